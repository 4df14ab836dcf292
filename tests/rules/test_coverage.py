"""Time that only seems to have been seen."""

import numpy as np
import polars as pl
import pytest

from tests.rules.stories import HIDDEN, SHUT, driven, judged, sampled, video
from vidaudit import spans
from vidaudit.rules.grade import long_blind_s

LIVE = {"picture_change": 0.2, "face_change": 0.2}
FLAT = LIVE | {"face_change": 0.02}


def seen_s(judgement, part):
    return spans.total(judgement.observed["driver"][part])


def test_hands_are_seen_only_where_they_could_be():
    assert seen_s(judged(video(30)), "hands") == pytest.approx(30)
    assert seen_s(judged(video(30, usual={"hand_to_face": 5})), "hands") == pytest.approx(30)
    assert seen_s(judged(video(30, usual={"hand_to_face": None, "torso_yaw_deg": None})), "hands") == 0
    assert seen_s(judged(video(30, usual={"hand_to_face": 5, "face_y": 0.8})), "hands") == 0


def test_a_picture_that_freezes_on_a_blink_is_unobserved():
    judgement = judged(video(5.8, (0.3, SHUT), (12, SHUT | {"picture_change": 0.005}), 5, usual=LIVE))
    assert judgement.events == []
    assert judgement.camera_faults == {"frozen": pytest.approx(12, abs=0.5)}
    assert seen_s(judgement, "eyes") == pytest.approx(11, abs=0.5)


@pytest.mark.parametrize("scan", [sampled, lambda rows: rows])
def test_a_face_that_never_moves_is_a_photograph_unless_it_blinks_or_sleeps(scan):
    photo = judged(scan(video(60, usual=FLAT)))
    assert (list(photo.camera_faults), seen_s(photo, "eyes")) == (["photo"], 0)
    assert judged(scan(video(4.3, (0.2, SHUT), 55.5, usual=FLAT))).camera_faults == {}
    assert [e.behaviour for e in judged(scan(video(6, (60, SHUT), usual=FLAT))).events] == ["eyes_closed"]


@pytest.mark.parametrize("scan", [sampled, lambda rows: rows])
def test_a_head_that_jumps_from_frame_to_frame_is_a_time_lapse(scan):
    rows, random = video(40, usual=LIVE), np.random.default_rng(0)
    jumping = pl.Series(random.normal(12, 8, rows.height))
    assert list(judged(scan(rows.with_columns(yaw_deg=jumping))).camera_faults) == ["time_lapse"]
    turning = jumping.rolling_mean(10, min_samples=1) * 3 - 24
    assert judged(scan(rows.with_columns(yaw_deg=turning))).camera_faults == {}


def test_one_frame_a_second_is_a_time_lapse():
    assert list(judged(video(40, rate=1)).camera_faults) == ["time_lapse"]


@pytest.mark.parametrize(("seconds", "kmh", "blind_s"), [(60, 90, 60), (60, None, 60), (60, 0, 0), (15, 90, 0)])
def test_a_long_blind_stretch_is_a_doubt_however_long_the_trip(seconds, kmh, blind_s):
    judgement = judged(video(300, (seconds, HIDDEN), 300), track=driven((661, kmh)))
    assert long_blind_s(judgement.observed, judgement.seats, judgement.context) == blind_s


def test_one_frame_and_a_short_still_are_unobserved():
    assert seen_s(judged(video(0.1)), "eyes") == seen_s(judged(video(7, usual=FLAT)), "eyes") == 0


def test_a_mask_leaves_yawns_unobserved_and_the_eyes_seen():
    observed = judged(sampled(video((20, {"mouth_mask": 0.9}), (10, {"mouth_mask": 0.1})))).observed["driver"]
    assert [round(spans.total(observed[name])) for name in ("yawn", "eyes")] == pytest.approx([10, 30], abs=1)
