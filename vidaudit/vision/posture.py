"""A body's landmarks as signals: its posture, and where its hands and head are."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from vidaudit.odds import logit, sigmoid
from vidaudit.vision.detector import Box
from vidaudit.vision.pose import ELBOWS, MOUTH, SHOULDERS, VISIBLE, WRISTS, Body
from vidaudit.vision.posture_model import CLASSES, PostureModel, Skeletons
from vidaudit.weights import ModelSet, by_name

SHIPPED, TAUGHT = "any_camera", "taught"
REPORTED = ("turning_back", "infotainment")  # the postures that are findings by themselves
SUPPORTING = ("phone_call", "phone_use", "eating_drinking")
HAND_AWAY = 5.0  # in face sizes: what a hand that is further off, or out of view, reads

_SIDE_VIEW_DEG = 40.0
_SHOULDERS_AT_CHIN = 0.35  # in face sizes below the head; the most hunched drivers sit at about 0.43
_SHOULDERS_IN_FACES = 1.75
_DOUBT = 0.35
_MAX_SUPPORT_LOGIT = 1.0


def posture_files(models: ModelSet) -> list[Path]:
    """The classifiers in use: ours, then the taught one if there is one."""
    files = by_name(models.postures)
    return [files[name] for name in (SHIPPED, TAUGHT) if name in files]


def body_signals(body: Body, face: Box, models: ModelSet) -> dict[str, float]:
    """Scalars, NaN where they cannot be told. Distances are in face sizes.

    While the face is hidden, `face` is where it was last seen.
    """
    shoulders_seen = bool((body.visibility[SHOULDERS] >= VISIBLE).any())
    shoulders_y = body.points[SHOULDERS, 1].mean() if shoulders_seen else math.nan
    hands = body.hands[body.visibility[WRISTS] >= VISIBLE]
    likely = postures(body, face, _classifiers(models))
    signals = {
        **{name: likely[name] for name in REPORTED},
        **{f"posture_{name}": likely[name] for name in SUPPORTING},
        "twisted": _twisted(body, face, shoulders_y),
        "hand_to_face": _nearest(hands, np.array([body.head.x, body.head.y]), face),
        "hand_to_mouth": _nearest(hands, body.points[MOUTH].mean(axis=0), face),
        "head_height": (shoulders_y - body.head.y) / face.size,
        "torso_yaw_deg": body.torso_yaw_deg if shoulders_seen else math.nan,
    }
    return {name: float(value) for name, value in signals.items()}


def postures(body: Body, face: Box, classifiers: Sequence[PostureModel]) -> dict[str, float]:
    """Each class's probability: from a taught model that is trusted on it, else ours if the view allows."""
    skeleton = Skeletons.of(body, face)
    likely, *taught = (dict(zip(CLASSES, m.probabilities(skeleton)[0], strict=True)) for m in classifiers)
    seen = body.visibility >= VISIBLE
    if not (seen[ELBOWS] & seen[SHOULDERS]).any():
        # Without an arm, square shoulders can clear a driver of a turn, and nothing can accuse them.
        square = seen[SHOULDERS].all() and likely["turning_back"] < 0.5
        likely = dict.fromkeys(CLASSES, math.nan) | ({"turning_back": likely["turning_back"]} if square else {})
    if body.torso_yaw_deg < _SIDE_VIEW_DEG:
        # From the front, the console is behind the camera, and a reach for it looks like a hand on the wheel.
        likely["infotainment"] = math.nan
    for model, probabilities in zip(classifiers[1:], taught, strict=True):
        likely |= {name: probabilities[name] for name in model.trusted}
    return likely


def supported(score: np.ndarray, posture_probability: np.ndarray) -> np.ndarray:
    """An object's score, moved a bounded way by the posture, so that an accusation still needs the object."""
    support = np.nan_to_num(np.clip(logit(posture_probability), 0, _MAX_SUPPORT_LOGIT))
    return sigmoid(logit(score) + support)


def _twisted(body: Body, face: Box, shoulders_y: float) -> float:
    """How surely someone whose face left sideways has turned back, and is not just looking aside.

    The network invents a face on the back of a head, so the classifier misses this turn. But twisting
    brings the shoulders up to the chin. Short of that, the score is a doubt that can only prolong a turn.
    """
    # A face last seen in profile measures too small.
    size = max(face.size, math.dist(*body.points[SHOULDERS]) / _SHOULDERS_IN_FACES)
    # In a slump, too, the head meets the shoulders, but they stay below where the face was.
    drop = (shoulders_y - min(body.head.y, face.y + 0.2 * size)) / size
    return float(np.interp(drop, _SHOULDERS_AT_CHIN + np.array([-0.25, 0, 0.1]), (1, 0.5, _DOUBT)))


@cache
def _classifiers(models: ModelSet) -> list[PostureModel]:
    return [PostureModel.load(path) for path in posture_files(models)]


def _nearest(hands: np.ndarray, place: np.ndarray, face: Box) -> float:
    return float(np.min(np.linalg.norm(hands - place, axis=1) / face.size, initial=HAND_AWAY))
