import numpy as np
import polars as pl
import pytest

from tests.rules.stories import CALL, FLEET, HIDDEN, changed, judged, video
from vidaudit.rules.plan import opinions_wanted

FAINT = {"phone_call": 0.3}


def asked(rows, policy=FLEET):
    seat = judged(rows, policy).seats["driver"]
    return {round(seat.t_s[at]): names for at, names in opinions_wanted(seat).items()}


def answered(rows, name, logit):
    """The events, once every question about this behaviour has this answer."""
    at_s = [t_s for t_s, names in asked(rows).items() if name in names]
    opinion = pl.when(pl.col("t_s").round(1).is_in(np.array(at_s, float))).then(logit).alias(f"opinion_{name}")
    return [(e.behaviour, round(e.start_s), round(e.end_s)) for e in judged(rows.with_columns(opinion)).events]


def test_nothing_is_asked_about_calm_driving_one_faint_sign_or_a_call_beyond_doubt():
    assert asked(video(600, (1, {"phone_call": 0.15}), 60, (20, {"phone_call": 0.99}), 60)) == {}


def test_a_near_miss_costs_a_few_frames_however_long_it_lasts():
    assert 2 <= len(asked(video(20, (6, FAINT), 20))) <= 3
    assert len(asked(video(20, (600, FAINT), 20))) < 600 / 14


def test_the_most_suspect_sample_of_a_part_is_the_one_asked_about():
    assert 37 in asked(video(20, (17, FAINT), (1, {"phone_call": 0.45}), (20, FAINT), 10))


@pytest.mark.parametrize(
    ("seen", "logit", "events"),
    [
        (FAINT, 2.0, [("phone_call", 20, 26)]),
        (FAINT, -2.5, []),
        ({"phone_call": 0.7}, -2.2, [("phone_call", 20, 26)]),
        ({"phone_call": 0.7}, -6.0, []),
    ],
)
def test_an_opinion_settles_a_doubt_either_way(seen, logit, events):
    assert answered(video(20, (6, seen), 20), "phone_call", logit) == events


def test_an_opinion_speaks_only_for_its_own_suspicion():
    rows = video(20, (6, FAINT), 30, (6, CALL), 20)
    against = pl.when(pl.col("t_s") == 22).then(-9.0).alias("opinion_phone_call")
    assert [round(event.start_s) for event in judged(rows.with_columns(against)).events] == [56]


def test_a_policy_can_do_without():
    assert asked(video(20, (6, FAINT), 20), changed(FLEET, "phone_call", second_opinion=False)) == {}


@pytest.mark.parametrize("landmarks", [{"mouth_ratio": 0.05}, HIDDEN])
def test_a_mouth_that_looks_wide_is_a_yawn_though_the_landmarks_lose_it_if_the_opinion_agrees(landmarks):
    readings = [(1, landmarks | {"mouth_gape": score}) for score in (0.99, 0.97, 0.98, 0.96)]
    rows = video(20, *readings, 20, usual={"mouth_gape": 0.0})
    assert [name for name, *_ in answered(rows, "yawn", 3.0)] == ["yawn"]
    assert answered(rows, "yawn", -4.0) == []


def test_stronger_evidence_is_surer_and_nothing_is_certain():
    story = [20, (2.5, {"phone_call": 0.55}), 20, (5, {"phone_call": 0.8}), 20, (200, {"phone_call": 0.99999}), 20]
    first, second, third = (event.confidence for event in judged(video(*story)).events)
    assert 0.5 < first < second < third < 1


def test_no_opinion_speaks_against_a_yawn_behind_a_hand_with_the_eyes_screwed_up():
    covered = {"hand_to_mouth": 0.5, "eye_ratio": 0.15}
    rows = video(20, (0.3, {"mouth_ratio": 0.4}), (3, covered), 20)
    assert [name for name, *_ in answered(rows, "yawn", -5.0)] == ["yawn"]
    assert answered(video(20, (3, covered), 20), "yawn", -5.0) == []
