import pytest

from tests.rules.stories import (
    ASIDE,
    CALL,
    COCKPIT,
    COVERED,
    CRUISE,
    EMPTY,
    SHUT,
    YAWNING,
    changed,
    flight,
    flown,
    verdicts,
)
from vidaudit.rules.grade import not_assessed

MEAL = {"eating_drinking": 0.9}
CLIMB = flight((-300, 500, 230), (600, 8000, 230))
# At the stand for a minute, a minute's taxi, and away.
DEPARTURE = flight((0, 300, 0), (60, 300, 0), (62, 300, 15), (120, 300, 15), (150, 300, 150), (600, 15000, 280))
ARRIVAL = flight((-900, 6000, 220), (60, 6000, 220), (400, 0.1, 130), (430, 0.1, 15), (600, 0.1, 10))


def found(*args, **options):
    return sorted((event.seat, event.behaviour, event.status) for event in flown(*args, **options).events)


def test_the_same_meal_is_a_finding_in_the_climb_and_exempt_in_cruise():
    meal = [20, (10, MEAL), 30]
    assert found([60], meal, track=CLIMB) == [("right", "eating_drinking", "finding")]
    assert found([60], meal) == [("right", "eating_drinking", "exempt")]


def test_without_a_track_rules_that_need_a_phase_are_not_assessed():
    judgement = flown([10, (20, EMPTY | MEAL), 30], [10, (20, EMPTY), (10, MEAL), 20], track=CRUISE.clear())
    assert verdicts(judgement) == [("eating_drinking", "observation", 30, 40)]
    assert {"eating_drinking", "deck_unattended"} <= set(not_assessed(judgement.observed, judgement.context))


def test_panels_and_one_empty_seat_are_normal_but_a_phone_is_not():
    assert found([10, (20, ASIDE), 30], [10, (50, EMPTY)]) == []
    assert found([10, (5, {"phone_call": 0.9}), 45], [60]) == [("left", "phone_call", "finding")]


def test_sleep_in_a_declared_rest_is_exempt_unless_the_policy_forbids_rest():
    sleep, rests = [20, (30, SHUT), 10], [("right", 15, 55)]
    assert found([60], sleep, rests=rests) == [("right", "eyes_closed", "exempt")]
    assert found(sleep, [60], rests=rests) == [("left", "eyes_closed", "finding")]
    policy = changed(COCKPIT, "rest_overrun", rest_allowed=False)
    assert found([60], sleep, policy, rests) == [("right", "eyes_closed", "finding")]


def test_sleep_past_the_rest_is_an_overrun():
    judgement = flown([90], [20, (60, SHUT), 10], rests=[("right", 15, 40)])
    assert verdicts(judgement) == [("eyes_closed", "exempt", 20, 50), ("rest_overrun", "finding", 40, 80)]


@pytest.mark.parametrize("other", [SHUT, EMPTY])
def test_nobody_awake_is_the_gravest_finding_even_in_rest(other):
    events = flown([30, (8, other), 22], [20, (30, SHUT), 10], rests=[("right", 15, 55)]).events
    (event,) = [event for event in events if event.behaviour == "crew_asleep"]
    assert (event.status, event.severity) == ("finding", "critical")
    assert (event.start_s, event.end_s) == pytest.approx((30, 38), abs=0.15)


def test_a_pilot_in_dark_glasses_is_not_taken_for_asleep():
    assert found([(60, {"eyes_hidden": 1})], [20, (30, SHUT), 10]) == [("right", "eyes_closed", "finding")]


def test_two_empty_seats_are_unattended_only_if_the_camera_works():
    away, covered = [10, (15, EMPTY), 35], [10, (15, COVERED), 35]
    assert found(away, away) == [("left", "deck_unattended", "finding")]
    assert found(covered, covered) == [("left", "camera_blocked", "finding")]


def test_a_new_pilot_is_calibrated_afresh():
    wide_eyed, narrow = {"eye_ratio": 0.4}, {"eye_ratio": 0.2, "eyes_shut": -8}
    squint = {"eye_ratio": 0.2, "eyes_shut": 3}
    assert found([(100, wide_eyed), (6, EMPTY), (20, narrow), (3, squint), (11, narrow)], [140]) == []
    assert found([(106, wide_eyed), (20, narrow), (3, squint), (11, narrow)], [140]) != []


@pytest.mark.parametrize("also", [{}, MEAL, {"pitch_deg": 29}])
def test_two_sleeping_pilots_are_one_finding_even_over_a_meal_or_with_chins_down(also):
    sleep = [60, (120, SHUT | also), 20]
    findings = [each for each in verdicts(flown(sleep, sleep)) if each[1] == "finding"]
    assert findings == [("crew_asleep", "finding", 60, 180)]


def test_a_yawn_beside_a_resting_pilot_is_no_sleeping_crew():
    events = found([30, (4, YAWNING | SHUT), 26], [20, (30, SHUT), 10], rests=[("right", 15, 55)])
    assert events == [("left", "yawn", "observation"), ("right", "eyes_closed", "exempt")]


def test_sleep_that_begins_at_the_gate_is_a_finding_from_the_first_movement():
    judgement = flown([240], [30, (170, SHUT), 40], track=DEPARTURE)
    assert verdicts(judgement) == [("eyes_closed", "exempt", 30, 60), ("eyes_closed", "finding", 60, 200)]


def test_a_declared_rest_excuses_only_the_cruise():
    exempt, finding = flown([400], [20, (330, SHUT), 50], rests=[("right", 0, 380)], track=ARRIVAL).events
    assert (exempt.status, finding.status, finding.severity) == ("exempt", "finding", "critical")
    assert exempt.end_s == finding.start_s < 60
    assert finding.end_s == pytest.approx(350, abs=0.1)


def test_a_declared_rest_in_an_unknown_phase_is_neither_excused_nor_scored():
    judgement = flown([60], [20, (30, SHUT), 10], rests=[("right", 15, 55)], track=CRUISE.clear())
    assert verdicts(judgement) == [("eyes_closed", "observation", 20, 50)]


def test_at_the_gate_a_call_is_exempt_and_a_cigarette_is_not():
    events = found([10, (20, CALL), 20], [10, (20, {"smoking": 0.9}), 20], track=DEPARTURE)
    assert events == [("left", "phone_call", "exempt"), ("right", "smoking", "finding")]
