"""What is usual for one person at one camera. Priors carry a short clip, and keep a bad habit from becoming usual."""

from typing import Any, NamedTuple

import numpy as np

from vidaudit.rules.settings import Calibration, Policy
from vidaudit.rules.timeline import Timeline

_CANDIDATES, _VOTERS = 100, 600  # these bound the work on a long trip


class Baseline(NamedTuple):
    eye_ratio: Any
    yaw_deg: Any = 0.0
    pitch_deg: Any = 0.0
    roll_deg: Any = 0.0
    shut_logit: Any = -np.inf  # how shut this person's open eyes look to the eye classifier
    face_y: Any = np.nan
    face_size: Any = np.nan
    torso_yaw_deg: Any = np.nan


def calibrate(seat: Timeline, samples: np.ndarray, slow: np.ndarray, policy: Policy) -> Baseline:
    """`samples` are one person's, and show the face. In `slow` ones they may look anywhere."""
    settings = policy.calibration
    if not len(samples):
        # Where the road is cannot be told without a face, unless the camera's own axes are to stand for it.
        return Baseline(settings.open_ratio, *(np.nan, np.nan) if settings.enabled else ())

    def percentile(name: str, rank: float, among: np.ndarray = samples) -> float:
        known = seat[name][among][np.isfinite(seat[name][among])]
        return float(np.percentile(known, rank)) if len(known) else np.nan

    def median(name: str, among: np.ndarray = samples) -> float:
        return percentile(name, 50, among)

    pose = np.column_stack([seat["yaw_deg"], seat["pitch_deg"]])[samples]
    ratio, shut_logit = seat["eye_ratio"][samples], seat["eyes_shut"][samples]
    uncovered = seat["eyes_hidden"][samples] < policy.visibility.max_eyes_hidden
    # Eyes are at their most open when they are on the road. They read narrower from the side.
    frontal = ratio / np.cos(np.radians(np.minimum(np.abs(pose[:, 0]), policy.visibility.max_yaw_deg)))
    weight = 1 + settings.open_eyes(np.where(uncovered, frontal / settings.open_ratio, 1))
    weight *= np.where(slow[samples], settings.slow_weight, 1)
    chest_deg = np.nan_to_num(percentile("torso_yaw_deg", settings.chest_percentile))
    limits_deg = _yaw_limits(chest_deg, median("face_x"), median("road_yaw_deg"), settings)
    usual = _usual_pose(pose, weight, max(chest_deg - settings.chest_error_deg, 0), limits_deg, settings)
    yaw_deg, pitch_deg = np.average(pose[usual], axis=0, weights=weight[usual])

    legible = uncovered & (np.hypot(*(pose - (yaw_deg, pitch_deg)).T) < settings.yaw_spread_deg)
    opened = ratio[legible & (shut_logit < 0)]
    open_ratio = np.percentile(opened, settings.open_percentile) if len(opened) else 0
    return Baseline(
        eye_ratio=np.average([open_ratio, settings.open_ratio], weights=[len(opened), settings.prior_samples]),
        yaw_deg=np.clip(yaw_deg, *limits_deg),
        pitch_deg=np.clip(pitch_deg, *settings.pitch_range_deg),
        roll_deg=median("roll_deg", samples[usual]),
        shut_logit=np.percentile(shut_logit[legible], settings.shut_percentile) if legible.any() else -np.inf,
        face_y=median("face_y", samples[usual]),
        face_size=median("face_size", samples[usual]),
        torso_yaw_deg=median("torso_yaw_deg"),
    )


def _yaw_limits(chest_deg: float, face_x: float, road_yaw_deg: float, settings: Calibration) -> tuple[float, float]:
    """Where the road can be: as on this vehicle's other trips, or else about where the chest points."""
    if np.isfinite(road_yaw_deg):
        return road_yaw_deg - settings.same_pose_deg, road_yaw_deg + settings.same_pose_deg
    outwards, inwards = chest_deg + settings.max_yaw_deg, max(chest_deg, settings.max_yaw_to_passengers_deg)
    # A camera that has the driver off to one side has the passengers on the other.
    side = 2 * face_x - 1
    return -(inwards if side > settings.off_centre else outwards), inwards if side < -settings.off_centre else outwards


def _usual_pose(
    pose: np.ndarray, weight: np.ndarray, chest_deg: float, limits_deg: tuple[float, float], settings: Calibration
) -> np.ndarray:
    """Which samples lie around the pose that is both common and likely."""
    possible = np.abs(pose[:, 0] - pose[:, 0].clip(*limits_deg)) <= settings.same_pose_deg
    candidates = pose[possible] if possible.any() else pose
    candidates = candidates[:: len(candidates) // _CANDIDATES + 1]
    voters = slice(None, None, len(pose) // _VOTERS + 1)
    apart = ((candidates[:, None] - pose[voters]) ** 2).sum(axis=2)
    votes = np.exp(-apart / (2 * settings.same_pose_deg**2)) @ weight[voters]
    yaw_deg, pitch_deg = candidates.T
    spread_deg = np.where(pitch_deg < 0, settings.up_spread_deg, settings.down_spread_deg)
    prior = np.exp(
        -(((np.abs(yaw_deg) - chest_deg) / settings.yaw_spread_deg) ** 2 + (pitch_deg / spread_deg) ** 2) / 2
    )
    return np.hypot(*(pose - candidates[np.argmax(votes * prior)]).T) <= settings.same_pose_deg * np.sqrt(2)
