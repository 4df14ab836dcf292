import numpy as np
import polars as pl
import pytest

from tests.rules.stories import ASIDE, COVERED, EMPTY, SHUT, judged, video
from vidaudit.rules.policy import load_policy

COCKPIT = load_policy("cockpit")
MEAL = {"eating_drinking": 0.9}
FOOT_M = 0.3048


def track(feet_at_start, feet_a_minute):
    t_s = np.arange(-300.0, 600)
    altitude_m = (feet_at_start + feet_a_minute * t_s / 60) * FOOT_M
    return pl.DataFrame({"t_s": t_s, "speed_ms": 120.0, "altitude_m": altitude_m})


CRUISE = track(33000, 0)


def flown(left, right, policy=COCKPIT, rests=(), **streams):
    rows = pl.concat([video(*left, seat="left"), video(*right, seat="right")], how="diagonal").sort("t_s")
    return judged(rows, policy, rests, **{"track": CRUISE} | streams)


def found(*args, **options):
    return sorted((event.seat, event.behaviour, event.status) for event in flown(*args, **options).events)


def test_the_same_meal_is_a_finding_in_the_climb_and_none_in_cruise():
    meal = [20, (10, MEAL), 30]
    assert found([60], meal, track=track(3000, 500)) == [("right", "eating_drinking", "finding")]
    assert found([60], meal) == []


def test_without_a_track_rules_that_need_a_phase_are_not_assessed():
    judgement = flown([10, (20, EMPTY | MEAL), 30], [10, (20, EMPTY), (10, MEAL), 20], track=CRUISE.clear())
    assert judgement.events == []
    assert {"eating_drinking", "deck_unattended"} <= set(judgement.not_assessed)


def test_panels_and_one_empty_seat_are_normal_but_a_phone_is_not():
    assert found([10, (20, ASIDE), 30], [10, (50, EMPTY)]) == []
    assert found([10, (5, {"phone_call": 0.9}), 45], [60]) == [("left", "phone_call", "finding")]


def test_sleep_in_a_declared_rest_is_exempt_unless_the_policy_forbids_rest():
    sleep, rests = [20, (30, SHUT), 10], [("right", 15, 55)]
    assert found([60], sleep, rests=rests) == [("right", "eyes_closed", "exempt")]
    assert found(sleep, [60], rests=rests) == [("left", "eyes_closed", "finding")]
    forbidden = COCKPIT.rest_overrun.model_copy(update={"rest_allowed": False})
    policy = COCKPIT.model_copy(update={"rest_overrun": forbidden})
    assert found([60], sleep, policy, rests) == [("right", "eyes_closed", "finding")]


def test_sleep_past_the_rest_is_an_overrun():
    assert ("right", "rest_overrun", "finding") in found([90], [20, (60, SHUT), 10], rests=[("right", 15, 40)])


@pytest.mark.parametrize("other", [SHUT, EMPTY])
def test_nobody_awake_is_the_gravest_finding_even_in_rest(other):
    events = flown([30, (8, other), 22], [20, (30, SHUT), 10], rests=[("right", 15, 55)]).events
    (event,) = [event for event in events if event.behaviour == "crew_asleep"]
    assert (event.status, event.severity) == ("finding", "critical")
    assert (event.start_s, event.end_s) == pytest.approx((30, 38), abs=0.15)


def test_a_pilot_in_dark_glasses_is_not_taken_for_asleep():
    assert ("right", "crew_asleep", "finding") not in found([(60, {"eyes_hidden": 1})], [20, (30, SHUT), 10])


def test_two_empty_seats_are_unattended_only_if_the_camera_works():
    away, covered = [10, (15, EMPTY), 35], [10, (15, COVERED), 35]
    assert found(away, away) == [("left", "deck_unattended", "finding")]
    assert found(covered, covered) == [("left", "camera_blocked", "finding")]


def test_a_new_pilot_is_calibrated_afresh():
    wide_eyed, narrow = {"eye_ratio": 0.4}, {"eye_ratio": 0.2, "eyes_shut": -8}
    squint = {"eye_ratio": 0.2, "eyes_shut": 3}
    assert found([(100, wide_eyed), (6, EMPTY), (20, narrow), (3, squint), (11, narrow)], [140]) == []
    assert found([(106, wide_eyed), (20, narrow), (3, squint), (11, narrow)], [140]) != []
