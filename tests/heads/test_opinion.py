import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file
from skimage import data as photos

from vidaudit.learn.examples import faces_by_size
from vidaudit.signals import OPINIONS
from vidaudit.video.picture import Picture
from vidaudit.vision.networks import open_session
from vidaudit.vision.opinion import second_opinions
from vidaudit.vision.store import fetch, network_path
from vidaudit.weights import SHIPPED_MODELS


def test_both_builds_give_the_vector_that_transformers_gives_from_a_quarter_of_the_file(networks, tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    photo, path = cv2.resize(photos.astronaut(), (224, 224), interpolation=cv2.INTER_AREA), fetch("siglip", tmp_path)
    assert path.stat().st_size < 372e6
    state, config = {k: torch.from_numpy(a) for k, a in load_file(path).items()}, transformers.SiglipVisionConfig()
    model = transformers.SiglipVisionModel.from_pretrained(None, config=config, state_dict=state).eval()
    with torch.no_grad():
        theirs = model(torch.tensor(photo / 127.5 - 1).float().permute(2, 0, 1)[None]).pooler_output[0].numpy()
    for device, least_cosine in (("cpu", 0.99), ("cuda", 0.9999)):
        session = open_session(network_path("siglip", device, SHIPPED_MODELS), "cpu")
        (ours,) = session.run(None, {"rgb": np.stack([photo, photo])})
        assert (ours @ theirs / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs)).min() > least_cosine


def test_a_smiling_portrait_shows_no_behaviour(networks):
    picture = Picture.from_rgb(photos.astronaut())
    said = second_opinions(networks, picture, faces_by_size(networks, picture)[0], dict.fromkeys(OPINIONS))
    assert said.keys() == OPINIONS.keys()
    assert max(said.values()) < -1
