import pytest

from tests.rules.stories import ASIDE, CALL, COVERED, EMPTY, FLEET, HIDDEN, judged, sampled, told, video
from vidaudit import spans
from vidaudit.rules.grade import not_assessed
from vidaudit.rules.policy import load_policy


def test_a_long_look_away_is_an_event_and_a_mirror_check_is_not():
    assert told(10, (1.2, ASIDE), 10, (3.5, ASIDE), 10) == [("looking_away", 21, 24.5)]


def test_away_is_measured_from_where_this_person_usually_looks():
    side_view = {"yaw_deg": 55, "torso_yaw_deg": 60}
    assert told(20, (4, {"yaw_deg": 5}), 10, usual=side_view) == [("looking_away", 20, 24)]


def test_a_habit_of_looking_down_does_not_become_normal():
    down = {"pitch_deg": 36, "eye_ratio": 0.17}
    assert [name for name, *_ in told(*[8, (12, down)] * 3)] == ["looking_away"] * 3


def test_nor_does_a_look_down_that_lasts_most_of_the_trip():
    assert told(20, (130, {"pitch_deg": 28})) == [("looking_away", 20, 150)]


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


def test_a_taught_behaviour_is_judged_whether_or_not_the_policy_names_it():
    assert told(5, (3, {"vaping": 0.9}), 5) == [("vaping", 5, 8)]
    policy = FLEET.model_copy(update={"taught": {"vaping": FLEET.defaults.model_copy(update={"min_duration_s": 4})}})
    assert told(5, (3, {"vaping": 0.9}), 5, policy=policy) == []
    judgement = judged(video(10), policy)
    assert "vaping" in not_assessed(judgement.observed, judgement.context)


def test_five_short_sightings_of_a_cigarette_are_smoking_and_one_is_not():
    puff = (0.6, {"smoking": 0.7})
    assert told(5, *[puff, 4.4] * 5, 5) == [("smoking", 5, 25.5)]
    assert told(5, puff, 30) == []


def test_a_long_look_that_hovers_at_the_limit_adds_up():
    assert told(20, *[(0.5, {"yaw_deg": 43}), (0.5, {"yaw_deg": 39})] * 5, 20) == [("looking_away", 20, 25)]


def test_where_the_phone_is_tells_a_call_from_phone_use():
    def phone(x, y):
        return {
            f"phone_{act}{axis}": value for act in ("call", "use") for axis, value in (("", 0.9), ("_x", x), ("_y", y))
        }

    assert told(5, (5, phone(0.765, 0.43)), 5) == [("phone_call", 5, 10)]
    assert told(5, (5, phone(0.7, 0.7)), 5) == [("phone_use", 5, 10)]


@pytest.mark.parametrize("thing", ["phone_use", "eating_drinking"])
def test_looking_at_a_phone_or_at_food_is_one_finding_as_grave_as_the_look(thing):
    (event,) = judged(video(20, (7, {thing: 0.9, "pitch_deg": 34}), 20)).events
    assert (event.behaviour, event.status, event.severity) == (thing, "finding", "high")
    assert "looking away" in event.reason


def test_a_face_that_is_always_near_is_no_disturbance():
    assert told(30, usual={"other_face_distance": 1.6}) == []
    assert told(30, (3, {"other_face_distance": 0.9}), 7, usual={"other_face_distance": 1.6}) == [
        ("disturbance", 30, 33)
    ]


def test_a_habit_of_facing_the_passengers_is_not_learnt_as_the_road():
    chatting = {"yaw_deg": -48}
    assert told((40, chatting)) == [("looking_away", 0, 40)]
    assert [name for name, *_ in told(*[2, (18, chatting)] * 3)] == ["looking_away"] * 3
    centred = {"face_x": 0.5, "yaw_deg": -30}
    assert told(20, usual=centred) == []
    assert told(20, usual=centred | {"road_yaw_deg": 15}) == [("looking_away", 0, 20)]


@pytest.mark.parametrize(("share", "expected"), [(0.3, [("disturbance", 0, 10)]), (0.4, [])])
def test_classic_measures_a_disturbance_in_the_picture(share, expected):
    assert told((10, {"other_face_share": share}), policy=load_policy("classic")) == expected


def test_a_phone_that_lies_in_one_place_all_trip_is_in_use_only_while_a_hand_is_at_it():
    cradled = {"phone_use": 0.9, "phone_use_x": 0.5, "phone_use_y": 0.7, "hand_to_face": 3.2}
    held = cradled | {"hand_to_face": 2.2}
    events = judged(sampled(video((200.2, cradled), (6, held), (200, cradled)))).events
    assert [(event.behaviour, round(event.start_s), round(event.end_s)) for event in events] == [
        ("phone_use", 200, 206)
    ]
    assert [round(event.end_s - event.start_s) for event in judged(sampled(video((400, held)))).events] == [400]


def test_with_no_face_to_learn_the_road_from_a_side_view_is_no_look_away():
    glimpse = (0.3, {"yaw_deg": 70})
    assert told((5.2, HIDDEN), glimpse, (9.7, HIDDEN), glimpse, (5, HIDDEN)) == []


def test_a_phone_at_the_ear_that_only_the_other_classifier_sees_is_still_reported():
    at_the_ear = {"phone_use": 0.8, "phone_use_x": 0.7 + 0.55 * 0.12, "phone_use_y": 0.43}
    assert told(20, (5, at_the_ear), 20) == [("phone_use", 20, 25)]


def test_from_the_side_a_chest_that_opens_to_the_camera_adds_to_a_turn():
    side, faint = {"torso_yaw_deg": 80, "yaw_deg": 58}, {"turning_back": 0.15}
    assert told(30, (4, faint), 20, usual=side) == []
    assert told(30, (4, faint | {"torso_yaw_deg": 30}), 20, usual=side) == [("turning_back", 30, 34)]
