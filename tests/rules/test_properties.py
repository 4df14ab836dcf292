import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.stories import ASIDE, EMPTY, SHUT, YAWNING, judged, sampled, video

STATES = [SHUT, YAWNING, ASIDE, EMPTY, {"phone_call": 0.9}, {"turning_back": 0.9}]
# Lengths stay clear of the rules' limits, where a frame more or less decides.
happenings = st.tuples(st.floats(6, 9), st.sampled_from([0.3, 0.8, 2.5, 3.6, 7.3]), st.sampled_from(STATES))
stories = st.lists(happenings, min_size=1, max_size=3).map(
    lambda parts: [*(part for calm_s, seconds, state in parts for part in (calm_s, (seconds, state))), 40]
)


def timeline(rows, within_s=0.0):
    events = [event for event in judged(rows).events if event.behaviour != "drowsiness"]
    return [(e.behaviour, *(pytest.approx(t_s, abs=within_s) for t_s in (e.start_s, e.end_s))) for e in events]


def plain(rows):
    return [(name, a.expected, b.expected) for name, a, b in timeline(rows)]


@given(stories, st.sampled_from([7, 12.5, 25, 29.97]))
def test_events_do_not_depend_on_the_frame_rate(story, rate):
    assert plain(video(*story, rate=rate)) == timeline(video(*story), within_s=0.2)


@given(stories, st.floats(1, 40), st.floats(0, 0.2))
def test_events_do_not_depend_on_where_files_are_cut(story, cut_s, lost_s):
    rows = video(*story)
    assert plain(rows.filter(~pl.col("t_s").is_between(cut_s, cut_s + lost_s))) == timeline(rows, within_s=0.3)


@given(stories)
def test_mirrored_signals_give_the_same_events(story):
    rows = video(*story)
    mirrored = rows.with_columns(-pl.col("yaw_deg", "roll_deg", "gaze_x"), face_x=1 - pl.col("face_x"))
    assert plain(mirrored) == timeline(rows)


@given(stories)
def test_sampling_densely_only_where_there_is_doubt_loses_no_event(story):
    rows = video(*story)
    assert plain(sampled(rows)) == timeline(rows, within_s=0.01)


def test_drowsiness_and_restless_looks_survive_sampling():
    for state, calm_s, seconds in ((SHUT, 3.37, 0.9), (ASIDE, 2.13, 1.6)):
        rows = video(10, *[calm_s, (seconds, state)] * 18, 10)
        assert judged(sampled(rows)).events[0].behaviour == judged(rows).events[0].behaviour


@pytest.mark.parametrize("story", [[*[4.9, (0.2, SHUT)] * 40], [(200, EMPTY)], [(200, SHUT | {"eyes_hidden": 1})]])
def test_blinks_an_empty_seat_and_dark_glasses_need_no_dense_samples(story):
    assert not sampled(video(*story))["closely"].any()
