"""The weeks around an audit, on invented trips: trends, drivers' pages, exports, and a board's totals."""

import json
from datetime import date, timedelta

import duckdb
import polars as pl
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

import vidaudit
from tests.report.made_up import MONDAY, add_flight, add_trip, event
from tests.scoring.trips import verdict_on
from vidaudit.cli import main
from vidaudit.report.pseudonyms import Pseudonyms
from vidaudit.results.judging import settled
from vidaudit.results.verdicts import Verdicts
from vidaudit.signals import Signals

ASH, BIRCH = {"driver": "Driver Ash"}, {"driver": "Driver Birch"}


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def decide(results, trip, decision, **fields):
    record = results.record(trip)
    Verdicts(results).add(verdict_on(record, results.events([trip]).row(0, named=True), decision, **fields))
    settled(results, record, Verdicts(results))


def words_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())


@pytest.fixture
def fortnight(results):
    later = MONDAY + timedelta(days=7)
    calls = [event("phone_call", 60 * n, speed_kmh=80.5) for n in range(1, 9)]
    add_trip(results, "a1", calls[:2], people=ASH, vehicle="Van 1", hours=2)
    add_trip(results, "a2", calls, people=ASH, vehicle="Van 1", hours=2, start_local=later)
    add_trip(results, "b1", [event("smoking", 90)], people=BIRCH, vehicle="Van 2", hours=2)
    add_trip(results, "b2", people=BIRCH, vehicle="Van 2", hours=4, seen=0.9, start_local=later)
    decide(results, "a1", "coached", on=date(2031, 3, 12), comment="=Says Birch does it too")
    return results


def test_weeks_show_the_change_and_what_came_back_after_coaching(fortnight, read, tmp_path):
    run("report", fortnight.path, "--from", "2031-03-17", "--out", page := tmp_path / "r.html")
    weeks = read(page, "weeks")
    assert "Driver Ash 1.0 2 in 2.0 h ▲3.0 4.0 8 in 2.0 h Phone call 8 Phone call 8" in weeks
    assert weeks.endswith("Driver Birch 0.50 1 in 2.0 h ▼0.50 0 0 in 3.6 h")


def test_a_drivers_page_is_short_plain_and_theirs_alone(fortnight, tmp_path):
    run("report", fortnight.path, "--each-driver", tmp_path / "pages", "--units", "miles")
    ash, birch = sorted((tmp_path / "pages").iterdir())
    assert all(len(PdfReader(pdf).pages) <= 2 for pdf in (ash, birch))
    text = words_of(ash)
    assert all(part in text for part in ("at 50 mph", "Also found: phone call (5)", "Your signature", "12 Mar 2031"))
    assert not any(part in text for part in ("Birch", "km/h", "onfidence", "SHA", "threshold", "policy"))
    assert "Your last week was better" in words_of(birch) and "Ash" not in words_of(birch)


def test_a_comment_on_another_driver_is_in_no_copy_for_this_one_and_goes_with_their_purge(fortnight, read, tmp_path):
    run("report", fortnight.path, "--driver", "driver ash", "--out", page := tmp_path / "r.html")
    assert "coached on 12 Mar 2031" in read(page) and "Birch" not in read(page)
    run("export", fortnight.path, "--driver", "driver ash", "--out", folder := tmp_path / "own")
    assert pl.read_parquet(folder / "verdicts.parquet")["comment"].to_list() == ["=Says [someone else] does it too"]
    assert set(pl.read_parquet(folder / "signals.parquet")["trip"]) == {"a1", "a2"}
    assert not any(b"Birch" in path.read_bytes() for path in folder.glob("*.csv"))
    run("purge", fortnight.path, "--driver", "Driver Birch", "--yes")
    assert b"Birch" not in (fortnight.path / "verdicts.jsonl").read_bytes()


def test_days_may_be_given_to_python_as_text(fortnight):
    second_week = MONDAY.date() + timedelta(days=7)
    chosen = vidaudit.open_results(fortnight.path, first=str(second_week)).trips
    assert chosen.equals(vidaudit.open_results(fortnight.path, first=second_week).trips)
    assert 0 < chosen.height < vidaudit.open_results(fortnight.path).trips.height
    with pytest.raises(vidaudit.AuditError, match="such as 2026-03-14"):
        vidaudit.open_results(fortnight.path, last="yesterday")


def test_tables_are_tidy_and_the_same_from_python(fortnight, tmp_path):
    add_flight(fortnight, "XY123", [event("smoking", 2000)], people={"left": "Pilot Cedar"}, flight_number="XY123")
    run("export", fortnight.path, "--out", folder := tmp_path / "tables")
    audit = vidaudit.open_results(fortnight.path)
    for name in ("events", "trips", "driver_weeks"):
        assert pl.read_parquet(folder / f"{name}.parquet").equals(getattr(audit, name))
        assert pl.read_csv(folder / f"{name}.csv").shape == getattr(audit, name).shape
        assert not any(secret in (folder / f"{name}.csv").read_text("utf-8") for secret in ("XY123", "Cedar"))
    first = audit.events.filter(trip="a1").sort("start_local").row(0, named=True)
    assert (first["person"], first["vehicle"]) == ("Driver Ash", "Van 1")
    assert first["start_local"] == MONDAY + timedelta(seconds=60)
    assert "'=Says" in (folder / "events.csv").read_text("utf-8")
    assert audit.driver_weeks.select("hours_seen", "findings", "repeats_after_coaching").rows() == [
        (2, 2, 0),
        (2, 8, 8),
        (2, 1, 0),
        (3.6, 0, 0),
    ]
    assert audit.trips.filter("is_flight").select("person", "start_local", "findings").rows() == [(None, None, 1)]


def test_signals_of_every_kind_of_trip_read_as_one_table(fortnight):
    video = pl.DataFrame({"t_s": [0.0], "seat": ["driver"], "eye_ratio": [0.3], "yodelling": [0.9]})
    add_trip(fortnight, "filmed", signals=Signals(video=video))
    fortnight.align_signals(["filmed"])
    every = str(fortnight.path / "trips/*/signals.parquet")
    expected = [("a1", 240), ("a2", 240), ("b1", 240), ("b2", 240), ("filmed", 1)]
    assert pl.read_parquet(every).group_by("trip").len().sort("trip").rows() == expected
    assert duckdb.execute("select trip, count(*) from read_parquet(?) group by 1 order by 1", [every]).fetchall() == (
        expected
    )
    assert pl.read_parquet(every)["yodelling"].drop_nulls().to_list() == [pytest.approx(0.9)]


def test_a_board_sees_no_group_under_five_flights_even_by_subtraction(results, read, tmp_path):
    for number in range(16):
        behaviour = "smoking" if number < 2 else "eyes_closed" if number < 8 else "phone_use"
        add_flight(results, f"f{number}", [event(behaviour, 2000)])
        if number == 3:
            run("report", results.path, "--board", "--out", page := tmp_path / "board.html")
            assert "every total is hidden" in read(page) and "4" not in read(page)
    run("report", results.path, "--board", "--out", page)
    assert "Findings 16" in read(page) and "Phone use 8 Any other hidden" in read(page)
    assert not any(word in read(page) for word in ("Smoking", "Eyes closed", Pseudonyms(results).of("f0")))


def test_one_flight_is_identified_by_its_pseudonym_and_each_look_is_logged(results, read, tmp_path):
    for name in ("Cedar", "Larch"):
        add_flight(results, name, [event("smoking", 700, height_ft=3000.0)], people={"left": f"Pilot {name}"})
    run("report", results.path, "--out", page := tmp_path / "r.html")
    assert "climb · about 3,000 ft" in read(page, "evidence")
    assert not (results.path / "lookups.jsonl").exists()
    pseudonym = Pseudonyms(results).of("Cedar")
    run("report", results.path, "--flight", pseudonym.lower(), "--identify", "--out", page)
    assert "Pilot Cedar" in read(page) and "Larch" not in read(page)
    run("report", results.path, "--lookup", pseudonym)
    log = [json.loads(line) for line in (results.path / "lookups.jsonl").read_bytes().splitlines()]
    assert [(line["action"], line["flights"]) for line in log] == [
        ("chosen by pseudonym", [pseudonym]),
        ("identified report", [pseudonym]),
        ("look-up", [pseudonym]),
    ]


def test_a_purge_takes_a_name_out_of_comments_and_leaves_the_word_and_a_log_that_opens(fortnight):
    decide(fortnight, "b1", "confirmed", comment="Flicks ash, says Ash. " * 90)
    run("purge", fortnight.path, "--driver", "Driver Ash", "--yes")
    (comment,) = vidaudit.open_results(fortnight.path).events["comment"]
    assert comment.startswith("Flicks ash, says [someone else]. ") and "Ash" not in comment
