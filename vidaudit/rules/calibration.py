"""What is normal for one person at one camera. Priors carry a short clip, and keep a bad habit from becoming normal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_OPEN_RATIO, _PRIOR_GLANCES = 0.26, 4
_YAW_SPREAD_DEG, _PITCH_SPREAD_DEG = 30.0, 16.0  # about where the chest points, and level
_PITCH_RANGE_DEG = (-45.0, 25.0)
_SAME_POSE_DEG = 9.0
_CANDIDATES, _VOTERS = 100, 600


class Normal(NamedTuple):
    yaw_deg: Any = 0.0
    pitch_deg: Any = 0.0
    roll_deg: Any = 0.0
    gaze_x: Any = 0.0
    eye_ratio: Any = _OPEN_RATIO
    eyes_shut: Any = -np.inf  # how shut this person's open eyes look to the eye-state head
    face_y: Any = np.nan
    face_size: Any = np.nan


def calibrate(signal: Callable[[str], np.ndarray]) -> Normal:
    """`signal` gives a stored signal's values at this person's glances."""
    seen = np.isfinite(signal("eye_ratio"))
    if not seen.any():
        return Normal()
    pose = np.column_stack([signal("yaw_deg"), signal("pitch_deg")])[seen]
    ratio, shut, hidden = (signal(name)[seen] for name in ("eye_ratio", "eyes_shut", "eyes_hidden"))
    # Eyes are at their most open when they are on the road.
    frontal = ratio / np.cos(np.radians(np.minimum(np.abs(pose[:, 0]), 50)))  # they read narrower from the side
    weight = np.where(hidden < 0.5, np.clip(frontal / _OPEN_RATIO, 0.2, 1.1), 0.8) ** 3
    chest_deg = signal("torso_yaw_deg")[np.isfinite(signal("torso_yaw_deg"))]
    usual = _usual_pose(pose, weight, min(float(np.median(chest_deg)), 50) if len(chest_deg) else 0)
    yaw_deg, pitch_deg = np.average(pose[usual], axis=0, weights=weight[usual])

    legible = (hidden < 0.5) & (np.hypot(*(pose - (yaw_deg, pitch_deg)).T) < 2.5 * _SAME_POSE_DEG)
    opened = ratio[legible & (shut < 0)]
    open_ratio = np.percentile(opened, 65) if len(opened) else _OPEN_RATIO

    def typical(name: str) -> float:
        return float(np.median(signal(name)[seen][usual]))

    return Normal(
        yaw_deg=yaw_deg,
        pitch_deg=np.clip(pitch_deg, *_PITCH_RANGE_DEG),
        roll_deg=typical("roll_deg"),
        gaze_x=typical("gaze_x"),
        eye_ratio=np.average([open_ratio, _OPEN_RATIO], weights=[len(opened), _PRIOR_GLANCES]),
        eyes_shut=np.percentile(shut[legible], 25) if legible.any() else -np.inf,
        face_y=typical("face_y"),
        face_size=typical("face_size"),
    )


def _usual_pose(pose: np.ndarray, weight: np.ndarray, chest_deg: float) -> np.ndarray:
    """Which samples lie around the pose that is both common and likely."""
    candidates = pose[:: len(pose) // _CANDIDATES + 1]
    voters = slice(None, None, len(pose) // _VOTERS + 1)
    apart = ((candidates[:, None] - pose[voters]) ** 2).sum(axis=2)
    votes = np.exp(-apart / (2 * _SAME_POSE_DEG**2)) @ weight[voters]
    unlikely = (np.abs(candidates) - (chest_deg, 0)) / (_YAW_SPREAD_DEG, _PITCH_SPREAD_DEG)
    prior = np.exp(-(unlikely**2).sum(axis=1) / 2)
    return np.hypot(*(pose - candidates[np.argmax(votes * prior)]).T) <= 1.5 * _SAME_POSE_DEG
