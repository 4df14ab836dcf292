"""Signals written as short stories: attentive for 10 s, then eyes shut for 3."""

import numpy as np
import polars as pl

from vidaudit.rules.judge import judge
from vidaudit.rules.policy import load_policy
from vidaudit.signals import Signals

ATTENTIVE = {
    **{"present": 1, "decoded": 1, "people": 1, "detail": 80, "aspect": 0.56},
    **{
        "face_x": 0.7,
        "face_y": 0.4,
        "face_size": 0.12,
        "face_px": 150,
        "face_brightness": 110,
        "face_contrast": 35,
    },
    **{"yaw_deg": 12, "pitch_deg": 4, "roll_deg": 0, "gaze_x": 0, "mouth_ratio": 0.02, "torso_yaw_deg": 10},
    **{"eye_ratio": 0.28, "eyes_shut": -25, "eyes_hidden": 0, "hand_to_mouth": 5, "hand_to_face": 2},
    **dict.fromkeys(("phone_call", "phone_use", "eating_drinking", "smoking", "turning_back"), 0.02),
}
_FACE = ("yaw_deg", "pitch_deg", "roll_deg", "gaze_x", "mouth_ratio", "eye_ratio", "eyes_shut", "eyes_hidden")
SHUT = {"eye_ratio": 0.06, "eyes_shut": 13}
HIDDEN = dict.fromkeys(_FACE)
EMPTY = dict.fromkeys(ATTENTIVE) | {"present": 0, "decoded": 1, "people": 0, "detail": 80}
COVERED = EMPTY | {"detail": 1}
BROKEN = EMPTY | {"decoded": 0, "detail": None}
YAWNING = {"mouth_ratio": 0.8}
ASIDE = {"yaw_deg": 55}
FLEET = load_policy("fleet")


def video(*story, rate=10, seat="driver", usual=None):
    """Each part of the story is seconds of attention, or seconds and what differs from it."""
    parts = [part if isinstance(part, tuple) else (part, {}) for part in story]
    ends_s = np.cumsum([seconds for seconds, _ in parts])
    t_s = np.arange(round(ends_s[-1] * rate)) / rate
    states = pl.DataFrame(
        [ATTENTIVE | (usual or {}) | changes for _, changes in parts],
        schema=dict.fromkeys({*ATTENTIVE, *(name for _, changes in parts for name in changes)}, pl.Float64),
    )
    return states[np.searchsorted(ends_s, t_s + 1e-6).clip(max=len(parts) - 1)].with_columns(
        t_s=t_s,
        until_s=t_s + 1 / rate,
        glance=np.diff(np.floor(t_s + 1e-6), prepend=-1) > 0,
        closely=True,
        seat=pl.lit(seat),
    )


def judged(rows, policy=FLEET, rests=(), **streams):
    seats = rows["seat"].unique().sort().to_list()
    return judge(Signals(rows, **streams), policy, rows["until_s"].max(), seats, rests)


def told(*story, policy=FLEET, **options):
    """Behaviour, start and end of each event, to the nearest half second."""
    events = judged(video(*story, **options), policy).events
    return [(event.behaviour, round(event.start_s * 2) / 2, round(event.end_s * 2) / 2) for event in events]
