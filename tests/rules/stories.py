"""Signals written as short stories: attentive for 10 s, then eyes shut for 3."""

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.rules.judge import context_of, judge
from vidaudit.rules.plan import dense_time_wanted
from vidaudit.rules.policy import load_policy
from vidaudit.rules.seat import seats_of
from vidaudit.signals import Signals

ATTENTIVE = {
    **{"present": 1, "decoded": 1, "people": 1, "detail": 80, "brightness": 100, "aspect": 0.56},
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
EMPTY = dict.fromkeys(ATTENTIVE) | {"present": 0, "decoded": 1, "people": 0, "detail": 80, "brightness": 100}
COVERED = EMPTY | {"detail": 1}
BROKEN = EMPTY | {"decoded": 0, "detail": None}
YAWNING = {"mouth_ratio": 0.8}
ASIDE = {"yaw_deg": 55}
CALL = {"phone_call": 0.9}
FLEET, COCKPIT = load_policy("fleet"), load_policy("cockpit")
FOOT_M = 0.3048


def changed(policy, table, **values):
    return policy.model_copy(update={table: getattr(policy, table).model_copy(update=values)})


def driven(*legs):
    """A fix each second. Each leg is seconds and km/h, or seconds and None where there is no fix."""
    speed_ms = np.concatenate([np.full(seconds, np.nan if kmh is None else kmh / 3.6) for seconds, kmh in legs])
    track = {"t_s": np.arange(len(speed_ms)) * 1.0, "speed_ms": speed_ms, "lon_deg": -1.5}
    return pl.DataFrame(track | {"lat_deg": 51 + np.nancumsum(speed_ms) / 111_195}).drop_nans()


def flight(*points):
    """A track through points of seconds, feet and knots."""
    t_s = np.arange(points[0][0], points[-1][0]) * 1.0
    at_s, feet, knots = zip(*points, strict=True)
    altitude_m, speed_ms = np.interp(t_s, at_s, feet) * FOOT_M, np.interp(t_s, at_s, knots) * 0.5144
    return pl.DataFrame({"t_s": t_s, "speed_ms": speed_ms, "altitude_m": altitude_m})


CRUISE = flight((-300, 33000, 230), (600, 33000, 230))


def video(*story, rate=10, seat="driver", usual=None):
    """Each part of the story is seconds of attention, or seconds and what differs from it."""
    parts = [part if isinstance(part, tuple) else (part, {}) for part in story]
    ends_s = np.cumsum([seconds for seconds, _ in parts])
    t_s = np.arange(round(ends_s[-1] * rate)) / rate
    states = pl.DataFrame(
        [ATTENTIVE | (usual or {}) | changes for _, changes in parts],
        schema=dict.fromkeys(
            {*ATTENTIVE, *(usual or {}), *(name for _, changes in parts for name in changes)}, pl.Float64
        ),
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
    return judge(context_of(Signals(rows, **streams), policy, rows["until_s"].max(), rests), seats)


def told(*story, policy=FLEET, **options):
    """Behaviour, start and end of each event, to the nearest half second."""
    events = judged(video(*story, **options), policy).events
    return [(event.behaviour, round(event.start_s * 2) / 2, round(event.end_s * 2) / 2) for event in events]


def verdicts(judgement):
    """Behaviour, status, start and end of each event, to the nearest second."""
    return [(e.behaviour, e.status, round(e.start_s), round(e.end_s)) for e in judgement.events]


def flown(left, right, policy=COCKPIT, rests=(), **streams):
    rows = pl.concat([video(*left, seat="left"), video(*right, seat="right")], how="diagonal").sort("t_s")
    return judged(rows, policy, rests, **{"track": CRUISE} | streams)


def sampled(rows, **streams):
    """The rows that an adaptive scan ends up with."""
    cells, dense, end_s = np.floor(rows["t_s"].to_numpy() + 1e-6), spans.EMPTY, rows["until_s"].max()
    while True:
        kept = rows.with_columns(closely=spans.covered(dense, cells, cells + 1) > 1e-3)
        kept = kept.filter(pl.col("glance") | pl.col("closely"))
        kept = kept.with_columns(until_s=pl.col("t_s").shift(-1, fill_value=end_s))
        wanted = dense_time_wanted(seats_of(context_of(Signals(kept, **streams), FLEET, end_s)).values())
        if not (spans.covered(wanted, cells, cells + 1) > 1e-3).any():
            return kept
        dense = spans.union(dense, wanted)
