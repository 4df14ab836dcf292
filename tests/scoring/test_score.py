import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from tests.scoring.trips import events_of, trip
from vidaudit.cli import main
from vidaudit.results.folder import Results
from vidaudit.scoring.estimates import per_hour, proportion
from vidaudit.scoring.score import score

A = trip("a")


def labels(*rows):
    names = ["file", "behaviour", "start_s", "end_s", "certainty", "seat"]
    types = [pl.String, pl.String, pl.Float64, pl.Float64, pl.String, pl.String]
    full = [(*row, *("sure", None)[len(row) - 4 :]) for row in rows]
    return pl.DataFrame(full, schema=dict(zip(names, types, strict=True)), orient="row")


def counts(estimate):
    return estimate.count, estimate.total


def test_a_late_event_is_right_but_misses_some_time():
    scores = score([A], events_of(A, ("yawn", 11, 15)), labels(("a.mp4", "yawn", 10, 14)))
    yawn = scores.behaviours["yawn"]
    assert counts(yawn.precision) == counts(yawn.recall) == (1, 1)
    assert (counts(yawn.mr), counts(yawn.fr), counts(yawn.pr)) == ((1, 4), (1, 56), (58, 60))


def test_a_second_event_on_one_label_is_a_false_alarm():
    scores = score([A], events_of(A, ("yawn", 10, 12), ("yawn", 13, 15)), labels(("a.mp4", "yawn", 10, 15)))
    assert counts(scores.overall.precision) == (1, 2)
    assert scores.overall.false_alarms_per_hour.value == pytest.approx(60)
    assert [(m.kind, m.start_s) for m in scores.mistakes] == [("false_alarm", 13)]


@pytest.mark.parametrize("certainty", ["sure", "unsure"])
def test_an_event_that_never_ends_scores_nothing(certainty):
    long = trip("long", length_s=600)
    marks = labels(*[("long.mp4", "yawn", at, at + 3, certainty) for at in range(50, 550, 100)])
    scores = score([long], events_of(long, ("yawn", 0, 600)), marks).overall
    assert counts(scores.precision) == (0, 1)
    assert scores.recall is None if certainty == "unsure" else counts(scores.recall) == (0, 5)


@pytest.mark.parametrize(("end_s", "found"), [(25.9, 1), (26.1, 0)])
def test_a_quarter_of_an_event_must_be_labelled_time(end_s, found):
    marks = labels(("a.mp4", "yawn", 10, 12), ("a.mp4", "yawn", 12, 14, "unsure"))
    assert counts(score([A], events_of(A, ("yawn", 10, end_s)), marks).overall.recall) == (found, 1)


def test_an_event_on_an_unsure_label_is_ignored_and_its_time_left_out():
    scores = score([A], events_of(A, ("nod", 10, 12)), labels(("a.mp4", "nod", 10, 15, "unsure")))
    assert scores.overall.precision is scores.overall.recall is scores.overall.mr is None
    assert counts(scores.overall.fr) == (0, 55)


def test_the_wrong_behaviour_is_a_miss_and_a_false_alarm_but_right_over_time():
    scores = score([A], events_of(A, ("smoking", 10, 15)), labels(("a.mp4", "phone_call", 10, 15)))
    assert scores.overall.precision.value == scores.overall.recall.value == 0
    assert scores.overall.pr.value == 1
    assert scores.behaviours["phone_call"].mr.value == 1


def test_every_status_counts_and_unlabelled_files_and_behaviours_do_not():
    b = trip("b")
    events = pl.concat(
        [
            events_of(A, ("yawn", 1, 3), ("camera_blocked", 20, 40), status="dismissed"),
            events_of(b, ("yawn", 1, 3)),
        ]
    )
    scores = score([A, b], events, labels(("a.mp4", "none", 0, 60)))
    assert counts(scores.overall.precision) == (0, 1)
    assert scores.hours == pytest.approx(1 / 60)


def test_an_event_from_the_file_before_finds_its_label():
    joined = trip("j", "1.mp4", "2.mp4")
    events = events_of(joined, ("phone_call", 58, 70), ("yawn", 5, 8))
    scores = score([joined], events, labels(("2.mp4", "phone_call", 0, 10)))
    assert scores.overall.recall.value == scores.overall.precision.value == scores.overall.pr.value == 1


def test_labels_that_fit_no_file_or_several_are_reported():
    records = [trip("x", "van1/clip.mp4"), trip("y", "van2/clip.mp4")]
    rows = [(name, "yawn", 1, 3) for name in ("clip.mp4", "gone.mp4", "van2\\clip.mp4")]
    scores = score(records, events_of(records[1], ("yawn", 1, 3)), labels(*rows, ("van1/clip.mp4", "nod", 90, 95)))
    assert [problem.file for problem in scores.unmatched] == ["clip.mp4", "gone.mp4", "van1/clip.mp4"]
    assert counts(scores.overall.recall) == (1, 1)


def test_the_other_pilots_event_does_not_find_a_label():
    flight = trip("f", seats=["left", "right"])
    events = events_of(flight, ("eyes_closed", 10, 15), seat="right")
    by_seat = score([flight], events, labels(("f.mp4", "eyes_closed", 10, 15, "sure", "left")))
    assert by_seat.overall.recall.value == by_seat.overall.precision.value == 0
    assert score([flight], events, labels(("f.mp4", "eyes_closed", 10, 15))).overall.recall.value == 1


def test_intervals_match_the_tables():
    assert (proportion(8, 10).low, proportion(8, 10).high) == pytest.approx((0.490, 0.943), abs=0.001)
    assert (per_hour(10, 2).low, per_hour(10, 2).high) == pytest.approx((2.398, 9.195), abs=0.01)
    assert (per_hour(0, 1).low, per_hour(0, 1).high) == pytest.approx((0, 3.69), abs=0.03)


def test_the_interval_of_mr_holds_the_truth_when_whole_events_are_missed():
    rng = np.random.default_rng(0)
    record = trip("a", length_s=600)
    held = 0
    for _ in range(100):
        found = [("yawn", 30.0 * i, 30 * i + rng.uniform(2, 20)) for i in range(15)]
        events = events_of(record, *(each for each in found if rng.random() > 0.3))
        mr = score([record], events, labels(*(("a.mp4", *each) for each in found)), ["yawn"]).overall.mr
        held += mr.low <= 0.3 <= mr.high
    assert held >= 92


SPAN = st.tuples(st.sampled_from(["yawn", "nod"]), st.integers(0, 590), st.integers(1, 120))


@given(st.lists(SPAN, max_size=6), st.lists(st.tuples(SPAN, st.booleans()), min_size=1, max_size=6))
def test_time_rates_equal_a_count_of_every_cell(found, truth):
    flagged, sure, unsure = np.zeros((3, 600), dtype=bool)
    for _, start, length in found:
        flagged[start : start + length] = True
    for (_, start, length), is_sure in truth:
        (sure if is_sure else unsure)[start : start + length] = True
    negative = ~sure & ~unsure
    events = events_of(A, *((name, at / 10, (at + n) / 10) for name, at, n in found))
    rows = [("a.mp4", b, at / 10, (at + n) / 10, "sure" if s else "unsure") for (b, at, n), s in truth]
    overall = score([A], events, labels(*rows)).overall
    for estimate, part, whole in [
        (overall.mr, sure & ~flagged, sure),
        (overall.fr, negative & flagged, negative),
        (overall.pr, sure & flagged | negative & ~flagged, sure | negative),
    ]:
        if whole.any():
            assert estimate.value == pytest.approx(part.sum() / whole.sum())
            assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
        else:
            assert estimate is None


def test_the_command_prints_json_and_names_what_it_could_not_score(tmp_path):
    results = Results.create(tmp_path / "r")
    results.save(A, events_of(A, ("yawn", 11, 15), ("nod", 30, 33)))
    truth = tmp_path / "labels.csv"
    truth.write_text("file,behaviour,start_s,end_s\na.mp4,yawn,10,14\nb.mp4,yawn,1,4\n", encoding="utf-8")

    def evaluate(*options):
        return CliRunner().invoke(main, ["evaluate", str(results.path), "--labels", str(truth), *options])

    run = evaluate("--json", "--behaviours", "yawn")
    assert run.exit_code == 3
    assert "b.mp4" in run.stderr
    assert json.loads(run.stdout)["overall"]["precision"]["value"] == 1
    assert "false_alarm  nod" in evaluate("--mistakes").stdout
    assert evaluate("--behaviours", "yawm").exit_code == 2


def test_a_label_on_a_log_that_trips_share_goes_to_the_trip_that_holds_it():
    records = [trip("am", "day.csv"), trip("pm", "day.csv")]
    for record, from_s in zip(records, (0, 1000), strict=True):
        part = {"kind": "vehicle", "trip_start_s": -from_s, "skip_s": from_s, "duration_s": from_s + 60}
        record.files = [record.files[0].model_copy(update=part)]
    braking = events_of(trip("pm", "day.csv"), ("harsh_braking", 10, 12)).with_columns(origin=pl.lit("vehicle"))
    scores = score(records, braking, labels(("day.csv", "harsh_braking", 1010, 1012)))
    assert list(scores.behaviours) == ["harsh_braking"]
    assert (counts(scores.overall.recall), counts(scores.overall.pr)) == ((1, 1), (120, 120))
