import zipfile

import numpy as np
import onnxruntime
import pytest
from skimage.data import astronaut

from vidaudit.errors import AuditError
from vidaudit.video.picture import Picture, Region
from vidaudit.vision import from_tflite, store

litert = pytest.importorskip("ai_edge_litert.interpreter")

# LiteRT lacks the attention mesh's own operators, so the plain mesh stands in; test_faces.py covers the rest.
PLAIN_MESH = {
    "member": "mediapipe/modules/face_landmark/face_landmark.tflite",
    "outputs": ["conv2d_21", "conv2d_31"],
    "darkest": 0,
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return zipfile.ZipFile(store.fetch("mediapipe", tmp_path_factory.mktemp("wheel")))


@pytest.mark.parametrize("for_cpu", [True, False])
@pytest.mark.parametrize("name", ["face_detector", "face_mesh", "iris", "palm", "pose"])
def test_a_converted_network_gives_what_litert_does(wheel, name, for_cpu):
    entry = PLAIN_MESH if name == "face_mesh" else store.manifest()["networks"][name]
    data = wheel.read(entry["member"])
    original = litert.Interpreter(model_content=data)
    original.allocate_tensors()
    (image,) = original.get_input_details()
    regions = [Region(225, 120, 170, 170), Region(230, 300, 600, 600)]
    batch = np.stack([Picture.from_rgb(astronaut()).crop(region, image["shape"][1]) for region in regions])
    model = from_tflite.convert(data, entry["outputs"], entry["darkest"], for_cpu).SerializeToString()
    ours = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]).run(None, {"rgb": batch})

    for place, rgb in enumerate(batch):
        original.set_tensor(image["index"], np.float32([rgb / 255 * (1 - entry["darkest"]) + entry["darkest"]]))
        original.invoke()
        theirs = {each["name"]: original.get_tensor(each["index"])[0] for each in original.get_output_details()}
        compared = [(ours[entry["outputs"].index(n)][place], theirs[n]) for n in theirs if n in entry["outputs"]]
        assert len(compared) >= 2
        for mine, expected in compared:
            np.testing.assert_allclose(mine, expected, atol=0.02, rtol=1e-3)


def test_a_download_with_the_wrong_hash_is_refused(tmp_path, monkeypatch):
    (tmp_path / "other.whl").write_bytes(b"something else")
    monkeypatch.setattr(store, "_from_package_index", lambda *_: tmp_path / "other.whl")
    with pytest.raises(AuditError, match="SHA-256"):
        store.fetch("mediapipe", tmp_path)
