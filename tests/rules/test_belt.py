import pytest

from tests.rules.stories import COCKPIT, FLEET, HIDDEN, driven, judged, sampled, video
from vidaudit import spans
from vidaudit.rules.policy import stored_policy
from vidaudit.rules.registry import check_object_name

ON, OFF = ({"chest_belt": score, "chest_brightness": 110} for score in (0.95, 0.03))


def belt_events(judgement, status="finding"):
    own = [event for event in judgement.events if (event.behaviour, event.status) == ("seat_belt", status)]
    return [(round(event.start_s), round(event.end_s)) for event in own]


def observed_s(judgement):
    return spans.total(judgement.observed["driver"]["seat_belt"])


def test_a_belt_that_is_off_for_half_a_minute_is_found_from_sparse_samples_alone():
    rows = sampled(video((20.2, ON), (40, OFF), (20, ON), (20, OFF), (20, ON)))
    assert [end_s - start_s for start_s, end_s in belt_events(judged(rows))] == [40]
    assert not rows["closely"].any()


def test_a_belt_that_shows_only_now_and_then_is_worn():
    assert not belt_events(judged(sampled(video(*[(12, OFF), (3, ON)] * 8))))


def test_a_look_aside_does_not_break_an_unbelted_minute():
    assert len(belt_events(judged(sampled(video(*[(18, OFF), (2, OFF | HIDDEN)] * 3))))) == 1


@pytest.mark.parametrize("view", [{"face_y": 0.8}, {"face_x": 0.93}, {"chest_brightness": 25}, {"torso_yaw_deg": 70}])
def test_a_chest_that_cannot_be_seen_is_unobserved_unless_the_belt_shows(view):
    unseen, showing = (judged(sampled(video((60, belt | view)))) for belt in (OFF, ON))
    assert (belt_events(unseen), observed_s(unseen)) == ([], 0)
    assert observed_s(showing) > 58


def test_it_counts_only_while_moving_and_never_in_a_cockpit():
    rows = sampled(video((100, OFF)))
    judgement = judged(rows, track=driven((50, 4), (51, 60)))
    assert [(start_s > 48, end_s) for start_s, end_s in belt_events(judgement)] == [(True, 100)]
    assert belt_events(judgement, "exempt")
    assert not COCKPIT.is_on("seat_belt")


def test_a_classifier_that_a_user_taught_under_this_name_takes_the_rules_place():
    rows = sampled(
        video((40.2, OFF | {"seat_belt": 0.1}), (5, OFF | {"seat_belt": 0.9}), (9, OFF | {"seat_belt": 0.1}))
    )
    own = stored_policy(FLEET.model_dump() | {"taught": {check_object_name("seat_belt"): {"severity": "low"}}})
    assert [event.severity for event in judged(rows, own).events] == ["low"]
    assert [end_s - start_s for start_s, end_s in belt_events(judged(rows))] == [5]
