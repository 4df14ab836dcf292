import numpy as np
import polars as pl
import pytest

from tests.rules.stories import ASIDE, COVERED, EMPTY, FLEET, HIDDEN, judged, told, video
from vidaudit import spans
from vidaudit.rules.policy import Scored, load_policy

CALL = {"phone_call": 0.9}


def test_a_long_look_away_is_an_event_and_a_mirror_check_is_not():
    assert told(10, (1.2, ASIDE), 10, (3.5, ASIDE), 10) == [("looking_away", 21, 24.5)]


def test_away_is_measured_from_where_this_person_usually_looks():
    side_view = {"yaw_deg": 55, "torso_yaw_deg": 60}
    assert told(20, (4, {"yaw_deg": 5}), 10, usual=side_view) == [("looking_away", 20, 24)]


def test_a_habit_of_looking_down_does_not_become_normal():
    down = {"pitch_deg": 36, "eye_ratio": 0.17}
    assert [name for name, *_ in told(*[8, (12, down)] * 3)] == ["looking_away"] * 3


def test_a_face_that_turns_out_of_sight_is_away_but_one_merely_lost_is_not():
    assert told(10, (0.3, ASIDE), (3.4, HIDDEN), (0.3, ASIDE), 10) == [("looking_away", 10, 14)]
    assert told(10, (4, HIDDEN), 10) == []


def test_a_turn_back_needs_the_face_to_leave_sideways_and_the_shoulders_to_follow():
    twisted = HIDDEN | {"twisted": 0.9}
    assert told(10, (0.1, ASIDE), (2.5, twisted), 10) == [("turning_back", 10, 12.5)]
    assert told(10, (2.5, twisted), 10) == []


def test_short_looks_add_up_within_half_a_minute():
    assert [name for name, *_ in told(10, *[(2, ASIDE), 2.5] * 6, 20)] == ["looking_away"]
    assert told(10, *[(2, ASIDE), 9] * 6) == []


def test_one_call_is_one_event_though_the_phone_is_lost_for_a_moment():
    assert told(10, (6, CALL), 2, (6, CALL), 10) == [("phone_call", 10, 24)]


def test_a_hand_at_the_ear_is_no_call():
    assert told(10, (8, {"hand_to_mouth": 0.6, "phone_call": 0.35}), (1, CALL), 10) == []


def test_no_event_spans_a_long_blind_stretch():
    smoking = {"smoking": 0.8}
    assert told(5, (3, smoking), 12, (3, smoking), 5) == [("smoking", 5, 23)]
    assert told(5, (3, smoking), (12, EMPTY), (3, smoking), 5) == [("smoking", 5, 8), ("smoking", 20, 23)]


def test_a_pen_in_the_hand_is_no_cigarette_and_a_doubtful_phone_needs_a_hand():
    assert told(5, (6, {"smoking": 0.9, "smoking_x": 0.55, "smoking_y": 0.7}), 5) == []
    assert told(5, (6, {"phone_call": 0.6, "hand_to_face": 5}), 5) == []
    assert told(5, (6, {"phone_call": 0.6}), 5) == [("phone_call", 5, 11)]


def test_a_straw_is_a_drink_and_not_also_a_cigarette():
    assert told(5, (4, {"eating_drinking": 0.9, "smoking": 0.6}), 5) == [("eating_drinking", 5, 9)]


def test_a_passenger_disturbs_only_when_right_at_the_driver():
    assert told((20, {"other_face_distance": 4.5})) == []
    assert told(5, (3, {"other_face_distance": 1.5}), 5) == [("disturbance", 5, 8)]
    assert told(5, (3, {"other_face_distance": 4.5, "other_hand_distance": 0.6}), 5) == [("disturbance", 5, 8)]


def test_a_covered_lens_is_reported_and_an_empty_seat_is_only_unobserved():
    assert told(5, (12, COVERED), 5) == [("camera_blocked", 5, 17)]
    judgement = judged(video((20, EMPTY)))
    assert judgement.events == []
    assert spans.total(judgement.observed["driver"]["hands"]) == 0


def test_a_call_while_parked_is_exempt_and_one_at_a_red_light_is_not():
    def status(standing_s):
        t_s = np.arange(400.0)
        track = pl.DataFrame({"t_s": t_s, "speed_ms": np.where((t_s > 20) & (t_s < 20 + standing_s), 0.0, 3)})
        track = track.with_columns(lat_deg=51.0, lon_deg=0.0, altitude_m=10.0)
        events = judged(video(40, (10, CALL), 350, rate=2), track=track).events
        return [event.status for event in events if event.behaviour == "phone_call"]

    assert status(60) == ["finding"]
    assert status(350) == ["exempt"]


def test_a_policy_can_name_a_taught_behaviour():
    policy = FLEET.model_copy(update={"taught": {"vaping": Scored()}})
    assert told(5, (3, {"vaping": 0.9}), 5, policy=policy) == [("vaping", 5, 8)]
    assert "vaping" in judged(video(10), policy).not_assessed


@pytest.mark.parametrize(("share", "expected"), [(0.3, [("disturbance", 0, 10)]), (0.4, [])])
def test_classic_measures_a_disturbance_in_the_picture(share, expected):
    assert told((10, {"other_face_share": share}), policy=load_policy("classic")) == expected
