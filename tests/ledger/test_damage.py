"""A damaged store, the user's own files in it, and our own bugs."""

import errno
import json
import shutil
from datetime import timedelta
from unittest.mock import Mock

import pytest

from tests.ledger.depot import MONDAY, read_brightness, stamped
from vidaudit.results import judging


@pytest.fixture
def stored(depot):
    for days in (0, 1):
        stamped(depot.cards, MONDAY + timedelta(days))
    depot.scan()
    depot.decide(depot.events.row(0, named=True), "dismissed")
    depot.before, depot.trip = depot.events, depot.audit / "trips" / depot.records[0].trip
    return depot


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("name", ["summary.json", "cache-v1.sqlite", "trips/*/events.parquet"])
@pytest.mark.parametrize("spoil", [cut, lambda path: path.write_bytes(b""), lambda path: path.write_bytes(b"x" * 5000)])
def test_what_can_be_worked_out_again_is(stored, name, spoil):
    spoil(min(stored.audit.glob(name)))
    shutil.rmtree(stored.cards)
    stored.report()
    assert (stored.events.equals(stored.before), len(stored.summary["trips"])) == (True, 2)
    stored.purge("--to", "2026-06-01")


@pytest.mark.parametrize(("name", "status"), [("signals.parquet", 3), ("trip.json", 1)])
def test_what_cannot_is_named_and_a_rescan_mends_it(stored, name, status):
    cut(stored.trip / name)
    assert f"{stored.trip / name}: damaged" in stored.report(out="all.html", status=(status,))
    stored.scan()
    assert stored.events.equals(stored.before)


def test_a_full_disk_is_a_clear_error(stored, monkeypatch):
    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    assert f"No space left on device: '{stored.audit}" in stored.report("--policy", "classic", status=(1,))


@pytest.mark.parametrize("name", ["summary.json", "trips/*/trip.json"])
def test_a_later_format_needs_a_newer_vidaudit(stored, name):
    (path := min(stored.audit.glob(name))).write_text('{"format_version": 99, "problems": 1}')
    assert "needs a newer vidaudit" in stored.report(status=(1,))
    assert "needs a newer vidaudit" in stored.scan(status=(1,))
    assert "99" in path.read_text()


def test_a_stored_policy_that_lacks_a_later_rule_opens(stored):
    record = json.loads((stored.trip / "trip.json").read_bytes())
    del record["policy_settings"]["seat_belt"], record["policy_settings"]["yawn"]["gaping"]
    (stored.trip / "trip.json").write_text(json.dumps(record | {"own_policy": True}))
    stored.report(out="all.html")
    stored.scan()
    assert stored.events.equals(stored.before)


def test_the_users_own_files_are_left_alone(stored):
    own = ["trips/mine/signals.parquet", "evidence/insurer/still.jpg", f"trips/{stored.trip.name}/notes.txt"]
    for path in (stored.audit / name for name in own):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    shutil.copytree(stored.trip, stored.audit / "trips" / "kept for the insurer")
    (stored.folder / "notes.html").write_text("<p>mine</p>")
    assert "not a vidaudit report" in stored.scan(out="notes.html", status=(2,))
    stored.scan(out="week.html")
    assert len(stored.summary["trips"]) == 2
    stored.purge("--to", "2026-12-31")
    assert [(stored.audit / name).read_text() for name in own] == ["mine"] * 3
    assert (stored.folder / "notes.html").read_text() == "<p>mine</p>"


@pytest.mark.parametrize("place", ["the rules", "a worker"])
def test_a_bug_costs_one_trip_and_verbose_shows_why(depot, monkeypatch, place):
    bad, _ = (stamped(depot.cards, MONDAY + timedelta(days)) for days in (0, 1))
    judgement = judging._judgement

    def in_the_rules(record, *rest):
        return 1 / 0 if record.files[0].source == bad.name else judgement(record, *rest)

    def in_a_worker(task, networks):
        return 1 / 0 if task.path == bad else read_brightness(task, networks)

    with monkeypatch.context() as patched:
        if place == "the rules":
            patched.setattr(judging, "_judgement", in_the_rules)
        else:
            patched.setattr("vidaudit.measure.dispatch.extract", in_a_worker)
        said = depot.scan(status=(3,))
        assert f"{bad.name}: vidaudit failed on it (ZeroDivisionError" in said
        assert ("Traceback" in said, depot.events.height) == (False, 1)
        assert all(part in depot.scan("--verbose", status=(3,)) for part in ("Traceback", "1 / 0", "Python 3."))
    depot.scan()
    assert (depot.events.height, depot.summary["problems"]) == (2, [])
