import pytest

from tests.rules.stories import ASIDE, BROKEN, EMPTY, HIDDEN, SHUT, YAWNING, driven, judged, told, video
from vidaudit import spans
from vidaudit.rules.policy import load_policy

DROPPED = SHUT | {"pitch_deg": 42, "face_y": 0.5}


@pytest.mark.parametrize(("seconds", "severity"), [(2.2, "medium"), (3.5, "high"), (6.5, "critical")])
def test_a_closure_is_graver_the_longer_it_lasts(seconds, severity):
    (event,) = judged(video(10, (seconds, SHUT), 10)).events
    assert (event.behaviour, event.status, event.severity) == ("eyes_closed", "finding", severity)
    assert f"{seconds} s" in event.reason


def test_blinks_and_a_short_closure_are_nothing():
    assert told(5, (0.3, SHUT), 0.5, (0.3, SHUT), 5, (1.7, SHUT), 5) == []


def test_narrow_eyes_are_open_eyes_and_can_still_be_seen_to_shut():
    narrow = {"eye_ratio": 0.16, "eyes_shut": -6}
    assert told(30, usual=narrow) == []
    assert told(20, (3, SHUT), 7, usual=narrow) == [("eyes_closed", 20, 23)]
    assert told(30, usual=narrow, policy=load_policy("classic")) == [("eyes_closed", 0, 30)]


def test_a_short_clip_with_the_eyes_mostly_shut_does_not_make_shut_normal():
    assert told(0.5, (7.5, SHUT)) == [("eyes_closed", 0.5, 8)]


def test_lids_that_follow_a_look_down_are_no_closure():
    assert told(10, (2.5, {"pitch_deg": 27, "eye_ratio": 0.1, "eyes_shut": 5}), 10) == []


def test_a_head_that_sinks_after_the_eyes_shut_is_still_a_closure():
    assert told(10, (1.5, SHUT), (2.5, SHUT | {"pitch_deg": 30}), 10) == [("eyes_closed", 10, 14), ("nod", 11.5, 14)]


@pytest.mark.parametrize("hiding", [SHUT | {"eyes_hidden": 0.9}, HIDDEN, BROKEN, SHUT | {"face_px": 20}])
def test_eyes_that_cannot_be_seen_are_unobserved_and_never_shut(hiding):
    judgement = judged(video(10, (1.2, SHUT), (5, hiding), (1.2, SHUT), 10))
    assert judgement.events == []
    assert spans.total(judgement.observed["driver"]["eyes"]) == pytest.approx(22.4, abs=0.2)


def test_eyes_that_never_look_plainly_open_are_unobserved():
    judgement = judged(video(30, usual={"eye_ratio": 0.17, "eyes_shut": 1.5}))
    assert judgement.events == []
    assert spans.total(judgement.observed["driver"]["eyes"]) == 0


def test_many_slow_closures_are_drowsiness_and_as_many_blinks_are_not():
    assert [name for name, *_ in told(*[4, (1, SHUT)] * 16)] == ["drowsiness"]
    assert told(*[1.2, (0.3, SHUT)] * 50) == []


def test_a_yawn_is_an_observation_and_its_shut_eyes_are_no_closure():
    (event,) = judged(video(10, (4, YAWNING | SHUT), 10)).events
    assert (event.behaviour, event.status) == ("yawn", "observation")


def test_singing_is_no_yawn():
    assert told(5, *[(0.7, YAWNING), 0.6] * 8, (1.8, {"mouth_ratio": 0.45}), 5) == []


def test_a_yawn_goes_on_behind_a_hand_but_a_hand_alone_is_none():
    hand = {"hand_to_mouth": 0.5, "eye_ratio": 0.18}
    assert told(10, (0.5, YAWNING), (2, hand), (0.5, YAWNING), 10) == [("yawn", 10, 13)]
    assert told(10, (3, hand), 10) == []


def test_the_fifteenth_yawn_is_a_finding():
    def findings(count):
        return [e.behaviour for e in judged(video(*[8, (2, YAWNING)] * count, 5)).events if e.status == "finding"]

    assert findings(14) == []
    assert findings(15) == ["frequent_yawning"]


def test_a_nod_may_hide_the_face_but_an_alert_dip_is_none():
    assert told(10, (0.5, DROPPED), (1.5, HIDDEN | {"face_y": 0.55}), (0.5, DROPPED), 10) == [("nod", 10, 12.5)]
    assert told(10, (2, {"pitch_deg": 42}), 10) == []


def test_a_slumped_head_is_unresponsive_even_with_the_face_hidden():
    assert told(20, (0.5, DROPPED), (12, HIDDEN | {"face_y": 0.6})) == [("unresponsive", 20, 32.5)]


@pytest.mark.parametrize(
    "thing",
    [
        {"phone_use": 0.55, "hand_to_face": 5},
        {"phone_call": 0.55, "hand_to_face": 5},
        {"smoking": 0.9, "smoking_x": 0.55, "smoking_y": 0.7},
        {"smoking": 0.9, "smoking_x": 0.7, "smoking_y": 0.46},
        {"eating_drinking": 0.9},
        YAWNING,
    ],
)
def test_nothing_explains_half_a_minute_of_shut_eyes(thing):
    (closure,) = [e for e in judged(video(20, (30, SHUT | thing), 10)).events if e.behaviour == "eyes_closed"]
    assert (closure.status, closure.severity, round(closure.end_s - closure.start_s)) == ("finding", "critical", 30)


def test_lids_that_shut_just_before_the_head_drops_are_a_finding():
    findings = [e for e in judged(video(20, (0.6, SHUT), (4.8, DROPPED), 10)).events if e.status == "finding"]
    assert [(e.behaviour, round(e.end_s - e.start_s, 1)) for e in findings] == [("eyes_closed", 5.4)]


def test_a_long_nod_with_the_face_hidden_is_a_finding():
    (event,) = judged(video(20, (0.3, DROPPED), (4, HIDDEN | {"face_y": 0.55}), 10)).events
    assert (event.behaviour, event.status) == ("nod", "finding")


@pytest.mark.parametrize("asleep", [SHUT | {"pitch_deg": 29}, SHUT | ASIDE, SHUT | {"yaw_deg": 75}])
def test_two_minutes_asleep_at_speed_are_one_finding_however_the_head_lies(asleep):
    (event,) = judged(video(60, (130, asleep), 20), track=driven((211, 100))).events
    assert (event.status, round(event.start_s), round(event.end_s)) == ("finding", 60, 190)


def test_a_driver_who_sleeps_through_most_of_a_trip_is_still_seen_to():
    assert told(10, (120, {"eye_ratio": 0.15, "eyes_shut": 6})) == [("eyes_closed", 10, 130)]


def test_a_drop_with_the_lids_shut_is_more_of_a_nod_than_a_deeper_one_without():
    assert ("nod", 20, 21.5) in told(20, (1.7, SHUT | {"pitch_deg": 29}), 10)
    assert told(20, (1.7, {"pitch_deg": 34}), 10) == []


def test_a_long_yawn_behind_a_hand_is_no_closure_and_a_half_open_one_counts_if_it_lasts():
    hand = SHUT | {"hand_to_mouth": 0.5}
    assert told(20, (0.5, YAWNING), (4.5, hand), (0.5, YAWNING), 10) == [("yawn", 20, 25.5)]
    assert told(20, (4, {"mouth_ratio": 0.45}), 10) == [("yawn", 20, 24)]


def test_a_mouth_that_hangs_open_excuses_no_string_of_closures():
    ajar = {"mouth_ratio": 0.4}
    events = judged(video(60, *[(5.5, SHUT | ajar), (0.5, ajar)] * 20, 60)).events
    assert {e.behaviour for e in events if e.status == "finding"} == {"eyes_closed", "drowsiness"}
    assert any(e.status == "finding" for e in judged(video(60, (4, SHUT | YAWNING), (4, ASIDE | YAWNING), 9)).events)


def test_short_closures_and_short_looks_in_turn_add_up():
    assert told(60, *[(1.8, SHUT), (2.6, ASIDE)] * 3, 60) == [("looking_away", 60, 73)]


def test_a_head_that_drops_out_of_sight_with_shut_eyes_is_a_nod():
    dropping = {"pitch_deg": 21, "eyes_shut": 8, "eye_ratio": 0.1}
    assert [name for name, *_ in told(30, (0.3, dropping), (1, HIDDEN), (2.5, EMPTY), 20)] == ["nod"]
