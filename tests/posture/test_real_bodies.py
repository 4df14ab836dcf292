import numpy as np
import pytest

from vidaudit.learn.examples import faces_by_size
from vidaudit.video.picture import Picture
from vidaudit.vision.detector import Box
from vidaudit.vision.pose import fit_body
from vidaudit.vision.posture import body_signals
from vidaudit.weights import SHIPPED_MODELS


def test_a_driver_who_twists_round_is_seen_turning_back(networks, frames):
    before, *turned = frames("car_ir_turn_back_hw094.mp4", [0.7, 2, 2.5, 3])
    face = faces_by_size(networks, before)[0]
    assert body_signals(fit_body(networks, before, face), face, SHIPPED_MODELS)["turning_back"] < 0.2
    for picture in turned:
        assert body_signals(fit_body(networks, picture, face), face, SHIPPED_MODELS)["twisted"] > 0.5


def test_a_look_out_of_the_window_is_no_turn(networks, frames):
    before, looking = frames("car_day_look_window_passenger_hw052.mp4", [2, 4])
    face = max(faces_by_size(networks, before), key=lambda face: face.x)
    assert body_signals(fit_body(networks, looking, face), face, SHIPPED_MODELS)["twisted"] < 0.5


def test_the_empty_seat_beside_a_driver_holds_no_body(networks, frames):
    for picture in frames("car_ir_eyes_closed_hw095.mp4", [1, 3, 5]):
        face = faces_by_size(networks, picture)[0]
        assert fit_body(networks, picture, face)
        assert fit_body(networks, picture, Box(picture.width - face.x, face.y, face.size)) is None


def test_mirrored_footage_from_the_side_gives_the_same_signals(networks, frames):
    (frame,) = frames("car_side_driving_then_texting_intel.mp4", [13])
    rgb = frame.crop(frame.whole, int(frame.width), int(frame.height))
    picture, mirror = Picture.from_rgb(rgb), Picture.from_rgb(rgb[:, ::-1])
    face = faces_by_size(networks, picture)[0]
    mirrored_face = Box(picture.width - face.x, face.y, face.size)
    body, mirrored = fit_body(networks, picture, face), fit_body(networks, mirror, mirrored_face)
    signals = body_signals(body, face, SHIPPED_MODELS)
    assert signals["torso_yaw_deg"] > 40 and body.lean_deg < -18
    assert body_signals(mirrored, mirrored_face, SHIPPED_MODELS) == pytest.approx(signals, 0.05, 0.05, nan_ok=True)
    assert np.isclose(mirrored.lean_deg, -body.lean_deg, atol=1)
