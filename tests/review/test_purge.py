import json
from datetime import date, timedelta

import pytest
from click.testing import CliRunner

from tests.review.film import filmed_trip
from tests.scoring.trips import events_of, trip, verdict_on
from vidaudit.cli import main
from vidaudit.errors import Problem
from vidaudit.evidence.gather import gather_stills
from vidaudit.results.summary import Summary
from vidaudit.results.verdicts import Verdicts
from vidaudit.weights import SHIPPED_MODELS
from vidaudit.workers import InProcess


@pytest.fixture
def fleet(results, card):
    """Driver 17's trip is overdue and has pictures; Driver 4's is new. Each has a verdict."""
    kept = {"policy_settings": {"retention_days": 30}}
    old, signals = filmed_trip(
        card,
        people={"driver": "Driver 17"},
        scanned_on=date.today() - timedelta(31),
        problems=[Problem("driver17/3.mp4", "the file is empty")],
        **kept,
    )
    new = trip("lorry", people={"driver": "Driver 4"}, scanned_on=date.today(), **kept)
    for record in (old, new):
        events = events_of(record, ("yawn", 2, 4))
        results.save(record, events, signals)
        comment = f"Spoke to {record.people['driver']}"
        Verdicts(results).add(verdict_on(record, events.row(0, named=True), "confirmed", comment=comment))
    gather_stills(results, [old], results.events(["van"]), InProcess(), SHIPPED_MODELS)
    Summary(results).write()
    return results


def purge(results, *options, answer=None):
    return CliRunner().invoke(main, ["purge", str(results.path), *options], input=answer)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "lock" not in path.name}


def test_an_expired_trip_leaves_no_trace_and_its_footage_stays(fleet, card):
    footage, hashes = contents(card), [file.sha256 for file in fleet.record("van").files]
    run = purge(fleet, "--yes")
    assert run.exit_code == 0
    assert "3 pictures and 1 verdict" in run.output
    left = contents(fleet.path)
    for trace in ["Driver 17", "driver17", *hashes]:
        assert not [path for path, data in left.items() if trace in str(path) or trace.encode() in data]
    assert [t["trip"] for t in json.loads(left[fleet.path / "summary.json"])["trips"]] == ["lorry"]
    assert len(Verdicts(fleet).latest(fleet.record("lorry"))) == 1
    assert contents(card) == footage
    assert "Nothing to delete" in purge(fleet).output


def test_one_driver_goes_whatever_the_date_and_the_others_keep_their_pictures(fleet):
    assert purge(fleet, "--driver", "driver 4", answer="y\n").exit_code == 0
    assert [record.trip for record in fleet.records()] == ["van"]
    assert len(list(fleet.path.rglob("*.jpg"))) == 3


@pytest.mark.parametrize(
    ("options", "answer", "status"),
    [
        ([], "n\n", 1),
        ([], "", 1),
        (["--dry-run"], "y\n", 0),
        (["--yes", "--driver", "Driver 1"], "", 2),
        (["--yes", "--driver", ""], "", 2),
    ],
)
def test_nothing_goes_without_a_yes_or_for_a_name_that_is_only_near(fleet, options, answer, status):
    before = contents(fleet.path)
    assert purge(fleet, *options, answer=answer).exit_code == status
    assert contents(fleet.path) == before
