import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from vidaudit.errors import UsageError
from vidaudit.scanning import check_objects
from vidaudit.video.picture import Picture
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks
from vidaudit.vision.objects import find_objects, object_files, object_names
from vidaudit.weights import ModelSet

CLASSES = ["cigarette", "phone", "bottle"]
MAP = 'cigarette = "smoking"\nphone = "phone"\nbottle = "eating_drinking"'
# In a 320 px input, this picture is a quarter of its size, under a grey band of 70 px.
PICTURE = Picture.from_rgb(np.zeros((720, 1280, 3), np.uint8))
DRIVER, PASSENGER = Box(400, 250, 120), Box(720, 250, 120)


def output_of(layout, *objects):
    rows = np.zeros((1, 50, 7), np.float32)
    for row, (label, x, y, confidence) in zip(rows[0], objects, strict=False):
        row[:4], row[4 + CLASSES.index(label)] = (x / 4, y / 4 + 70, 12, 12), confidence
    if layout == "yolov8":
        return rows.transpose(0, 2, 1)
    return np.concatenate([rows[..., :4], rows[..., 4:].max(2, keepdims=True), rows[..., 4:] > 0], axis=2)


def install(folder, layout, output, shape=(1, 3, 320, 320), keys="replaces_heads = true", behaviours=MAP):
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["output0"], value=numpy_helper.from_array(output))],
        "detector",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("output0", TensorProto.FLOAT, output.shape)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"names": str(dict(enumerate(CLASSES)))})
    onnx.save(model, folder / "best.onnx")
    text = f'[detector]\nfile = "best.onnx"\nlayout = "{layout}"\n{keys}\n[detector.behaviours]\n{behaviours}\n'
    (folder / "manifest.toml").write_text(text, encoding="utf-8")


def found(folder, others=()):
    sightings = find_objects(Networks(ModelSet.resolve(folder), "cpu"), PICTURE, DRIVER, others)
    return {name: (round(s.x), round(s.y)) for name, s in sightings.items() if s.score >= 0.5}


@pytest.mark.parametrize("layout", ["yolov5", "yolov8"])
def test_objects_are_placed_in_the_picture_and_doubtful_ones_do_not_count(tmp_path, layout):
    install(tmp_path, layout, output_of(layout, ("cigarette", 420, 300, 0.9), ("bottle", 400, 320, 0.3)))
    assert found(tmp_path) == {"smoking": (420, 300)}
    assert tmp_path / "best.onnx" in object_files(ModelSet.resolve(tmp_path))


@pytest.mark.parametrize("layout", ["end-to-end", "yolov5", "yolov8"])
def test_end_to_end_output_is_read_whichever_layout_is_named(tmp_path, layout):
    rows = np.zeros((1, 300, 6), np.float32)
    rows[0, :2] = (99, 139, 111, 151, 0.95, 0), (94, 144, 106, 156, 0.3, 2)
    install(tmp_path, layout, rows)
    assert found(tmp_path) == {"smoking": (420, 300)}


@pytest.mark.parametrize(("place", "name"), [((480, 270), "phone_call"), ((460, 560), "phone_use")])
def test_a_phone_is_a_call_only_at_the_head(tmp_path, place, name):
    install(tmp_path, "yolov8", output_of("yolov8", ("phone", *place, 0.9)))
    assert found(tmp_path) == {name: place}


def test_a_passengers_phone_and_a_bottle_in_its_holder_are_not_the_drivers(tmp_path):
    install(tmp_path, "yolov8", output_of("yolov8", ("phone", 640, 440, 0.9), ("bottle", 300, 600, 0.9)))
    assert found(tmp_path) == {"phone_use": (640, 440)}
    assert found(tmp_path, [PASSENGER]) == {}


def test_a_detector_adds_a_behaviour_at_its_own_threshold_beside_the_heads(networks, tmp_path):
    output, keys = output_of("yolov8", ("cigarette", 420, 300, 0.3)), "threshold = 0.25\nsize_px = 320"
    install(tmp_path, "yolov8", output, ("n", 3, "h", "w"), keys, 'cigarette = "vaping"')
    assert list(object_names(ModelSet.resolve(tmp_path))) == [
        "eating_drinking",
        "phone_call",
        "phone_use",
        "smoking",
        "vaping",
    ]
    assert found(tmp_path) == {"vaping": (420, 300)}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"layout": "yolov5"}, r"gives \[1, 7, 50\]; expected \[1, boxes, 8\]"),
        ({"output": np.full((1, 300, 6), 0.4, np.float32)}, r"expected \[1, 7, boxes\]"),
        ({"output": np.full((1, 300, 6), 3, np.float32), "layout": "end-to-end"}, "its class.s number"),
        ({"output": np.full((1, 7, 50), 0.4, np.float32)}, "as fractions"),
        ({"output": np.full((1, 7, 50), 4, np.float32)}, "outside 0 to 1"),
        ({"shape": (1, 320, 320, 3)}, r"expected floats of \[1, 3, height, width\]"),
        ({"behaviours": 'cup = "eating_drinking"'}, "'cup' is not among the classes"),
        ({"behaviours": 'phone = "yawn"'}, "not told by an object"),
        ({"keys": "treshold = 0.4"}, "unknown key 'detector.treshold'"),
    ],
)
def test_a_fault_is_named_before_any_scan(tmp_path, changes, message):
    install(tmp_path, **{"layout": "yolov8", "output": output_of("yolov8"), **changes})
    with pytest.raises(UsageError, match=rf"manifest\.toml: .*{message}"):
        check_objects(ModelSet.resolve(tmp_path))
