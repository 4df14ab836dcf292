import math
from dataclasses import replace

import numpy as np
import pytest

from vidaudit.errors import UsageError
from vidaudit.vision import pose
from vidaudit.vision.detector import Box
from vidaudit.vision.posture import HAND_AWAY, body_signals, posture_files, supported
from vidaudit.vision.posture_model import PostureModel, Skeletons
from vidaudit.weights import SHIPPED_MODELS, ModelSet, save_weights

FACE = Box(500, 200, 100)
HANDS_DOWN = [(590, 560), (410, 560)]


def seated(wrists=HANDS_DOWN, head_y=200, shoulders_y=290, unseen=()):
    """A driver seen from the front."""
    points = np.tile([500.0, head_y], (33, 1))
    points[pose.EYES] += [(18, -20), (-18, -20)]
    points[pose.EARS] += [(42, -10), (-42, -10)]
    points[pose.MOUTH] += [(15, 28), (-15, 28)]
    points[pose.SHOULDERS] = [(590, shoulders_y), (410, shoulders_y)]
    points[pose.ELBOWS] = [(590, 440), (410, 440)]
    points[pose.WRISTS] = points[pose.KNUCKLES] = wrists
    visibility = np.ones(33)
    visibility[list(unseen)] = 0
    world = np.column_stack([points / 550, np.zeros(33)])
    return pose.Body(points, visibility, world, Box(500, head_y, 100), 1.0, 0.0)


def signals(body, **more):
    return body_signals(body, FACE, SHIPPED_MODELS, **more)


def test_the_features_are_the_papers_29():
    features = Skeletons.of(seated(wrists=[(590, 590), (510, 440)]), FACE).features()[0]
    straight, bent, neck_to_wrist, wrist_to_wrist, valid = features[24:]
    assert (straight, bent, valid) == pytest.approx((180, 90, 12))
    assert (neck_to_wrist, wrist_to_wrist) == pytest.approx((math.hypot(0.1, 1.5), 1.7))


def test_an_arm_out_of_view_has_no_angle_and_no_place():
    features = Skeletons.of(seated(unseen=[13, 15]), FACE).features()[0]
    assert features[[24, 27, 28]].tolist() == [-1, -1, 10]
    assert not features[:24].reshape(12, 2)[[8, 10]].any()


def test_scale_place_and_side_of_drive_change_nothing():
    body = seated(wrists=[(555, 255), (410, 560)])
    other_side = [0, 4, 5, 6, 1, 2, 3, *np.arange(7, 33).reshape(-1, 2)[:, ::-1].ravel()]
    moved = replace(body, points=body.points[other_side] * (-2, 2) + (3000, 50), head=Box(2000, 450, 200))
    assert body_signals(moved, moved.head, SHIPPED_MODELS) == pytest.approx(signals(body), abs=1e-4, nan_ok=True)


def test_a_hand_at_the_ear_supports_a_call():
    calling, driving = signals(seated(wrists=[(555, 255), (410, 560)])), signals(seated())
    assert calling["posture_phone_call"] > 0.5 > 0.2 > driving["posture_phone_call"]
    assert calling["hand_to_face"] < 1 < 3 < driving["hand_to_face"]


def test_infotainment_is_not_assessed_from_the_front():
    assert math.isnan(signals(seated())["infotainment"])


def test_a_face_without_shoulders_tells_no_posture():
    told = {n: v for n, v in signals(seated(unseen=range(11, 33))).items() if not math.isnan(v)}
    assert told == {"hand_to_face": HAND_AWAY, "hand_to_mouth": HAND_AWAY}


def test_shoulders_that_come_up_to_the_chin_are_a_twist():
    assert signals(seated(shoulders_y=210))["twisted"] > 0.9
    assert signals(seated())["twisted"] < 0.4


def test_a_slump_lowers_the_head_and_is_no_twist():
    slumped = signals(seated(head_y=275))
    assert slumped["head_height"] < 0.3 < 0.8 < signals(seated())["head_height"]
    assert slumped["twisted"] < 0.5


def test_posture_tips_a_doubtful_head_but_makes_no_finding_alone():
    heads = np.array([0.05, 0.45, 0.45, 0.9, np.nan])
    scores = supported(heads, np.array([1, 0.9, np.nan, 0, 1]))
    assert scores[0] < 0.2 and scores[1] > 0.5 and scores[3] > 0.5
    assert scores[2] == pytest.approx(0.45) and np.isnan(scores[4])


def test_a_taught_model_speaks_only_for_the_classes_that_it_is_trusted_on(tmp_path):
    arrays = PostureModel.load(posture_files(SHIPPED_MODELS)[0]).arrays
    accuser = PostureModel(arrays | {"bias2": np.array([0, 0, 0, 0, 50, 49], np.float32)}, ("infotainment",))
    accuser.save(tmp_path / "posture" / "taught.safetensors")
    taught = body_signals(seated(), FACE, ModelSet.resolve(tmp_path))
    assert taught["infotainment"] > 0.5
    assert taught["turning_back"] == signals(seated())["turning_back"]
    assert len(posture_files(ModelSet.resolve(tmp_path))) == 2


def test_another_kind_of_model_is_refused_by_name(tmp_path):
    save_weights(tmp_path / "posture" / "taught.safetensors", {"hidden": np.zeros(3)}, {})
    with pytest.raises(UsageError, match=r"taught\.safetensors: not a model written by"):
        body_signals(seated(), FACE, ModelSet.resolve(tmp_path))
