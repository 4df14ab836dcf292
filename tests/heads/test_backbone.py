import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file
from skimage import data as photos

from vidaudit.vision.networks import open_session
from vidaudit.vision.patches import BACKBONE, GRID
from vidaudit.vision.store import fetch, network_path
from vidaudit.weights import SHIPPED_MODELS


@pytest.fixture(scope="module")
def photo():
    return cv2.resize(photos.astronaut(), tuple(GRID * 14), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def reference(networks, photo, tmp_path_factory):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    weights = load_file(fetch("dinov2", tmp_path_factory.mktemp("dinov2")))
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518, patch_size=14)
    state = {name: torch.from_numpy(array) for name, array in weights.items()}
    model = transformers.Dinov2Model.from_pretrained(None, config=config, state_dict=state).eval()
    pixels = torch.tensor((photo / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).float()
    with torch.no_grad():
        states = model(pixels.permute(2, 0, 1)[None], output_hidden_states=True).hidden_states
    return [torch.nn.functional.layer_norm(states[depth][0, 1:], [384]).numpy() for depth in BACKBONE["depths"]]


@pytest.mark.parametrize(("device", "least_cosine"), [("cpu", 0.975), ("cuda", 0.999)])
def test_both_builds_give_the_tokens_that_transformers_gives(photo, reference, device, least_cosine):
    session = open_session(network_path("dinov2", device, SHIPPED_MODELS), "cpu")
    for ours, theirs in zip(session.run(None, {"rgb": np.stack([photo, photo])}), reference, strict=True):
        assert ours.dtype == np.float32
        assert (ours * theirs).mean(axis=(1, 2)).min() > least_cosine
