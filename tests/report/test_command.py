import csv
from datetime import timedelta

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.report_scale import signals, store_judged
from tests.report.made_up import MONDAY, add_trip
from vidaudit.cli import main
from vidaudit.results.summary import CardProblem, Summary
from vidaudit.rules.policy import load_policy


@pytest.fixture
def report(results, tmp_path):
    """Runs the command on three trips, judged from signals with twenty acts each."""
    trips = {"mon": ("Zoë 1", MONDAY), "wed": ("Driver 2", MONDAY + timedelta(2)), "undated": ("Zoë 1", None)}
    for name, (person, start) in trips.items():
        record = add_trip(results, name, hours=0.5, people={"driver": person}, start_local=start)
        store_judged(results, record, signals(np.random.default_rng(0)), load_policy("fleet"))
    summary = Summary(results)
    summary.card_problems = [CardProblem(file="wed/broken.mp4", message="the file is empty")]
    summary.write()

    def run(name, *options):
        arguments = ["report", str(results.path), "--out", str(tmp_path / name), *map(str, options)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


def column(path, name):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[name] for row in csv.DictReader(file)}


def test_another_policy_is_judged_from_the_stored_signals(report, tmp_path):
    (tmp_path / "lenient.toml").write_text("[eyes_closed]\nmin_duration_s = 9\n", encoding="utf-8")
    assert report("before.csv").exit_code == 0
    assert report("after.csv", "--policy", tmp_path / "lenient.toml").exit_code == 0
    before, after = (column(tmp_path / f"{name}.csv", "behaviour") for name in ("before", "after"))
    assert before - after == {"eyes_closed"}
    assert column(tmp_path / "after.csv", "policy") == {"lenient"}


def test_page_one_warns_when_a_policy_needs_more_than_was_sampled(report, tmp_path, read):
    report("fleet.html")
    report("classic.html", "--policy", "classic")
    assert "may be missing" not in read(tmp_path / "fleet.html")
    assert "Events may be missing from 3 trips" in read(tmp_path / "classic.html", "summary")
    assert "wed/broken.mp4" in read(tmp_path / "fleet.html")
    assert "Eye opening, of this person's usual" in read(tmp_path / "fleet.html", "evidence")


def test_one_drivers_report_holds_no_one_else(report, tmp_path, read):
    report("one.html", "--driver", " zoe\u0308  1")
    text = read(tmp_path / "one.html")
    assert "2 trips" in text and "Zoë 1" in text
    assert "Driver 2" not in text and "wed/" not in text


def test_dates_include_both_ends_and_undated_trips_are_counted(report, tmp_path):
    result = report("x.csv", "--from", "2031-03-12", "--to", "2031-03-12")
    assert column(tmp_path / "x.csv", "trip") == {"wed"}
    assert "date is unknown: 1" in result.stderr


def test_a_choice_that_fits_nothing_says_what_would(report, tmp_path):
    for options, advice in [
        (["--driver", "Driver 3"], "the nearest names are Driver 2"),
        (["--from", "2032-01-01"], "they run from 2031-03-10 to 2031-03-12"),
        (["--from", "2031-03-12", "--to", "2031-03-10"], "is after --to"),
        (["--policy", "cockpit"], "these trips need fleet"),
        (["--lookup", "BCDF-GHJK"], "give --out FILE"),
    ]:
        result = report("x.html", *options)
        assert result.exit_code == 2 and advice in result.stderr
    assert not (tmp_path / "x.html").exists()
