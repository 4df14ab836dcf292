from datetime import date

import polars as pl
import pytest

from tests.scoring.trips import events_of, trip, verdict_on
from vidaudit.results.decisions import Verdict
from vidaudit.results.verdicts import Verdicts, anchors_of
from vidaudit.scoring.reviewed import score_review
from vidaudit.scoring.stretches import sample_stretches

HOUR = trip("a", length_s=3600)
CALLS = events_of(HOUR, *(("phone_call", 100.0 * i, 100.0 * i + 10) for i in range(20)))


def watch(results, record, stretch, seen=None, **fields):
    anchors = anchors_of(record, "video", stretch.seat, stretch.start_s, stretch.end_s)
    decision = "missed" if seen else "clean"
    Verdicts(results).add(
        Verdict(reviewer="A", decision=decision, anchors=anchors, seat=stretch.seat, seen=seen, **fields)
    )


def test_nothing_is_known_before_a_review(results):
    assert score_review(results, [HOUR], CALLS) is None


def test_events_alone_give_precision_and_false_alarms_but_no_misses(results):
    for i, event in enumerate(CALLS.head(10).iter_rows(named=True)):
        Verdicts(results).add(verdict_on(HOUR, event, "dismissed" if i < 2 else "confirmed"))
    overall = score_review(results, [HOUR], CALLS).overall
    assert (overall.precision.value, overall.precision.total) == (pytest.approx(0.8), 10)
    assert overall.false_alarms_per_hour.value == pytest.approx(4)
    assert overall.mr is overall.recall is overall.pr is None


def test_one_miss_in_the_sample_stands_for_all_the_unflagged_time(results):
    for event in CALLS.iter_rows(named=True):
        Verdicts(results).add(verdict_on(HOUR, event, "confirmed"))
    first, *rest = sample_stretches([HOUR], CALLS, 20)
    for stretch in rest:
        watch(results, HOUR, stretch)
    unsure = score_review(results, [HOUR], CALLS).overall.mr
    assert unsure.value == 0
    assert unsure.high > 0.5, "three clean minutes cannot vouch for an hour"

    watch(results, HOUR, first, "phone_call", seen_s=(0, 5))
    missed_s = 3400 * 5 / 200
    overall = score_review(results, [HOUR], CALLS).overall
    assert overall.mr.value == pytest.approx(missed_s / (missed_s + 200))
    assert overall.pr.value == pytest.approx(1 - missed_s / 3600)
    assert overall.fr.value == 0


def test_a_week_that_was_sampled_more_does_not_count_more(results):
    later = trip("b", length_s=3600, scanned_on=date(2026, 3, 9))
    for stretch in sample_stretches([HOUR], CALLS.clear(), 9):
        watch(results, HOUR, stretch)
    watch(results, later, sample_stretches([later], CALLS.clear(), 1)[0], "smoking")
    assert score_review(results, [HOUR, later], CALLS.clear()).overall.pr.value == pytest.approx(0.5)


def test_a_relabelled_event_is_false_for_one_behaviour_and_missed_for_the_other(results):
    Verdicts(results).add(verdict_on(HOUR, CALLS.row(0, named=True), "relabelled", seen="smoking"))
    watch(results, HOUR, sample_stretches([HOUR], CALLS, 1)[0])
    scores = score_review(results, [HOUR], CALLS.head(1))
    assert scores.behaviours["phone_call"].precision.value == 0
    assert scores.behaviours["smoking"].mr.value == 1
    assert scores.overall.mr.value == 0


def test_the_sample_avoids_events_follows_length_and_is_kept_when_trips_are_added():
    short = trip("b", length_s=400)
    events = pl.concat([CALLS, events_of(short)])
    sample = sample_stretches([HOUR, short], events, 200)
    assert all(s.start_s % 100 >= 10 for s in sample if s.trip == "a" and s.start_s < 2000)
    assert 10 <= sum(s.trip == "b" for s in sample) <= 32
    alone = [s for s in sample if s.trip == "a"]
    assert alone == sample_stretches([HOUR], CALLS, len(alone))


def test_a_miss_counts_while_its_behaviours_events_are_unreviewed_and_one_case_proves_little(results):
    watch(results, HOUR, sample_stretches([HOUR], CALLS, 1)[0], "phone_call")
    overall = score_review(results, [HOUR], CALLS).overall
    assert overall.mr.value > 0.5 > overall.recall.value
    alone = score_review(results, [HOUR], CALLS.clear()).overall.mr
    assert alone.value == 1 and alone.low < 0.3


def test_an_allowed_act_is_no_false_alarm(results):
    for event, why in zip(CALLS.iter_rows(named=True), ("allowed", "mistaken", "wrong_person"), strict=False):
        Verdicts(results).add(verdict_on(HOUR, event, "dismissed", why=why))
    scores = score_review(results, [HOUR], Verdicts(results).apply(CALLS, HOUR))
    assert (scores.overall.precision.count, scores.overall.precision.total) == (1, 3)
    assert [(mistake.kind, mistake.start_s) for mistake in scores.mistakes] == [
        ("false_alarm", 100),
        ("false_alarm", 200),
    ]
