import numpy as np
import polars as pl
import pytest

from vidaudit import spans
from vidaudit.rules.arbitrate import arbitrate
from vidaudit.rules.context import Context
from vidaudit.rules.policy import load_policy
from vidaudit.rules.result import Event, RuleResult
from vidaudit.rules.wrist import judge_wrist
from vidaudit.signals import Signals

T_S = np.arange(200) + 0.5


def matching(*stretches, score=0.9):
    return np.where(spans.contains(spans.merge(stretches), T_S), score, 0.05)


def events_of(settings=None, **columns):
    outcomes = judge_wrist(pl.DataFrame({"t_s": T_S, **columns}), settings or load_policy("fleet").wrist)
    return [event for outcome in outcomes for event in outcome.events]


def times(events):
    return [(event.behaviour, event.start_s, event.end_s) for event in events]


def test_one_sip_is_no_event_and_three_are_one_observation():
    assert events_of(score_eating_drinking=matching((10, 15))) == []
    [event] = events_of(score_eating_drinking=matching((10, 15), (25, 30), (40, 45)))
    assert (event.start_s, event.end_s, event.status, event.origin) == (10, 45, "observation", "wrist")
    assert "0.90 against 0.70" in event.reason


def test_a_hand_that_passes_the_ear_again_and_again_is_no_call():
    assert events_of(score_phone_call=matching((10, 14), (24, 28), (38, 42), (52, 56))) == []
    assert len(events_of(score_phone_call=matching((10, 40)))) == 1


def test_a_meal_does_not_span_the_cigarette_in_its_middle():
    events = events_of(score_eating_drinking=matching((0, 10), (22, 30)), score_smoking=matching((11, 21)))
    assert times(events) == [("eating_drinking", 0, 10), ("eating_drinking", 22, 30), ("smoking", 11, 21)]


def test_a_taught_gesture_may_be_a_single_reach():
    assert times(events_of(score_fetching_item=matching((10, 14)))) == [("fetching_item", 10, 14)]


def test_setting_one_gestures_count_leaves_the_others(tmp_path):
    (tmp_path / "ours.toml").write_text("[wrist]\nmin_matches = { smoking = 4 }")
    settings = load_policy(str(tmp_path / "ours.toml")).wrist
    events = events_of(settings, score_smoking=matching((10, 15)), score_eating_drinking=matching((50, 55)))
    assert times(events) == [("smoking", 10, 15)]


def test_the_papers_method_names_the_best_match_if_it_passes_its_threshold():
    events = events_of(
        load_policy("classic").wrist,
        degree_smoking=matching((10, 11), score=0.8) + matching((50, 51), score=0.68),
        degree_phone_call=matching((10, 11), score=0.78),
    )
    assert times(events) == [("smoking", 8, 13)]


def test_time_without_scores_is_not_observed():
    score = pl.Series(np.where(T_S < 100, 0.1, np.nan)).fill_nan(None)
    [outcome] = judge_wrist(pl.DataFrame({"t_s": T_S, "score_phone_use": score}), load_policy("fleet").wrist)
    assert outcome.observed.tolist() == [[-2, 102]]


def wrist_saw(*stretches):
    events = [Event("smoking", *each, 0.8, "low", "Matched.", "observation", origin="wrist") for each in stretches]
    return [RuleResult("smoking", spans.merge([0, 200]), events, origin="wrist")]


def video_saw(behaviour, observed, *stretches):
    events = [Event(behaviour, *each, 0.6, "medium", "Seen.") for each in stretches]
    return [RuleResult(behaviour, spans.merge(observed), events)]


def reconcile(video, wrist):
    return arbitrate(video + wrist, Context(Signals(), load_policy("fleet"), 200))


def test_gestures_support_a_video_event_once_and_add_none():
    [event] = reconcile(video_saw("smoking", [0, 200], (10, 60)), wrist_saw((12, 20), (45, 62)))
    assert (event.origin, event.status, event.start_s) == ("video", "finding", 10)
    assert event.confidence == pytest.approx(0.76)
    assert event.reason.count("wrist") == 1


def test_video_that_saw_no_smoking_overrules_the_wrist():
    [event] = reconcile(video_saw("smoking", [0, 200]), wrist_saw((12, 30)))
    assert (event.origin, event.status) == ("wrist", "exempt")


def test_video_that_saw_a_drink_overrules_a_cigarette():
    events = reconcile(video_saw("eating_drinking", [0, 200], (10, 30)), wrist_saw((12, 30)))
    assert [(event.behaviour, event.status) for event in events] == [
        ("eating_drinking", "finding"),
        ("smoking", "exempt"),
    ]


def test_a_gesture_stands_where_the_camera_could_not_see():
    [event] = reconcile(video_saw("smoking", [0, 14]), wrist_saw((12, 30)))
    assert (event.origin, event.status) == ("wrist", "observation")
