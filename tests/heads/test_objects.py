import subprocess
import sys

import numpy as np
import pytest

from vidaudit.errors import UsageError
from vidaudit.learn.examples import faces_by_size
from vidaudit.video.index import index_video
from vidaudit.video.picture import Picture
from vidaudit.video.reader import read_frames
from vidaudit.vision.detector import Box
from vidaudit.vision.objects import find_objects, object_names
from vidaudit.vision.patches import belongs, wide_crop
from vidaudit.weights import ModelSet, save_weights


@pytest.fixture
def frame(data, networks):
    def read(name, t_s, change=lambda rgb: rgb):
        index = index_video(path := next((data / "video").rglob(name)))
        [(_, picture)] = read_frames(path, index, index.nearest(np.array([t_s])))
        picture = Picture.from_rgb(change(picture.crop(picture.whole, int(picture.width), int(picture.height))))
        return picture, faces_by_size(networks, picture)[0]

    return read


def found(*arguments):
    return {name: sighting for name, sighting in find_objects(*arguments).items() if sighting.score >= 0.5}


def grey_and_mirrored(rgb):
    return rgb[:, ::-1, :1].repeat(3, axis=2)


@pytest.mark.parametrize("change", [np.asarray, grey_and_mirrored])
@pytest.mark.parametrize(
    ("name", "t_s", "behaviours"),
    [
        ("car_ir_call_passenger_hw051.mp4", 6, {"phone_call"}),
        ("car_day_eating_sandwich.mp4", 1.5, {"eating_drinking"}),
        ("hmdb_smoke_002.avi", 0.3, {"smoking"}),
        ("car_ir_yawn_hand_covered_hw078.mp4", 5, set()),
        ("desk_crying_hand_on_face_laughing.mp4", 8, set()),
    ],
)
def test_an_object_is_found_at_the_face_and_a_bare_hand_is_not(networks, frame, name, t_s, behaviours, change):
    picture, face = frame(name, t_s, change)
    sightings = found(networks, picture, face)
    assert set(sightings) == behaviours
    assert all(np.hypot(s.x - face.x, s.y - face.y) < 1.3 * face.size for s in sightings.values())


@pytest.mark.parametrize(("shift", "scale"), [(-0.15, 0.85), (0.15, 1.15)])
def test_a_rough_face_box_will_do(networks, frame, shift, scale):
    picture, face = frame("car_ir_call_passenger_hw051.mp4", 6)
    rough = Box(face.x + shift * face.size, face.y - shift * face.size, face.size * scale)
    assert "phone_call" in found(networks, picture, rough)


def test_a_neighbours_call_is_not_the_drivers(networks, frame):
    picture, caller = frame("car_ir_call_passenger_hw051.mp4", 6)
    phone = found(networks, picture, caller)["phone_call"]
    driver = Box(caller.x + np.sign(phone.x - caller.x) * 1.8 * caller.size, caller.y, caller.size)
    assert not found(networks, picture, driver, [caller])


def test_a_small_face_behind_the_driver_does_not_take_the_drivers_phone():
    driver, behind, beside = Box(400, 300, 100), Box(530, 270, 45), Box(650, 300, 100)
    at_ear, in_neighbours_lap = [465, 320], [600, 520]
    places = np.array([at_ear, in_neighbours_lap])
    assert belongs(places, driver, [behind, beside, Box(410, 305, 105)]).tolist() == [True, False]


@pytest.mark.parametrize("face", [Box(320, 100, 60), Box(0, 0, 4), Box(320, 180, 900), Box(900, 500, 50)])
def test_a_wide_crop_copes_with_a_face_anywhere(networks, face):
    patches = wide_crop(networks, Picture.from_rgb(np.zeros((360, 640, 3), np.uint8)), face)
    assert np.isfinite(patches.features).all()


def test_a_file_that_is_not_a_head_is_refused_by_name(tmp_path):
    save_weights(tmp_path / "heads" / "vaping.safetensors", {"hidden": np.zeros((3, 3))}, {})
    with pytest.raises(UsageError, match=r"vaping\.safetensors: not a classifier"):
        object_names(ModelSet.resolve(tmp_path))


def test_scoring_and_teaching_never_import_pytorch():
    code = "import sys, vidaudit.scanning, vidaudit.learn.classifiers, vidaudit.learn.posture"
    assert subprocess.run([sys.executable, "-c", code + "; sys.exit('torch' in sys.modules)"]).returncode == 0
