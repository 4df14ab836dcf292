import json
import shutil
from datetime import timedelta
from unittest.mock import Mock

import pytest

from tests.ledger.depot import MONDAY, clip, stamped, track
from vidaudit.results.cache import Cache
from vidaudit.results.folder import Results

CHANGE = MONDAY + timedelta(minutes=10)
LOG = {"start": MONDAY, "brakings_s": [60, 900, 1500]}


@pytest.fixture
def shared(depot):
    """Two people in one van, with a clip each and one log, which has grown. All is reviewed, and copied."""
    depot.clips = [stamped(depot.cards / "van", MONDAY + timedelta(minutes=minutes)) for minutes in (0, 12)]
    depot.duties = depot.roster(("van", MONDAY, CHANGE, "Driver 1"), ("van", CHANGE, "", "Driver 2"))
    for seconds in (1000, 1200):
        track(depot.cards / "van" / "day.gpx", seconds=seconds, **LOG)
        depot.scan(*depot.duties)
    shutil.copytree(depot.cards / "van", depot.cards / "backup")
    depot.scan(*depot.duties)
    for event in depot.events.iter_rows(named=True):
        depot.decide(event, "confirmed")
    return depot


def northmost(depot):
    """The least latitude that any stored track or cached log holds. The van drives north."""
    results = Results(depot.audit)
    tables = [results.signals(record.trip).track for record in depot.records]
    with Cache(results) as cache:
        logs = [file.hashes for record in depot.records for file in record.files if file.kind != "video"]
        assert not [h for own in logs for h in own if cache._run("SELECT 1 FROM entries WHERE owner = ?", h)]
    return min(table["lat_deg"].min() for table in tables if table.height)


def test_nothing_of_a_person_stays_and_the_other_loses_nothing(shared):
    hashes = [
        f.sha256 for r in shared.records if r.people["driver"] == "Driver 1" for f in r.files if f.kind == "video"
    ]
    other = shared.events.filter(person="Driver 2")
    said = shared.purge("--driver", "driver 1")
    assert shared.holding("Driver 1", *hashes, shared.clips[0].name) == []
    assert shared.events.equals(other)
    assert other["verdict"].to_list() == ["confirmed"] * 2
    assert northmost(shared) > 51.2 + 550 * 20 / 111_195
    assert all(str(path) in said for path in (shared.clips[0], shared.cards / "backup" / shared.clips[0].name))
    assert "day.gpx (a remaining trip's too)" in said
    (receipt,) = (json.loads(path.read_bytes()) for path in shared.audit.glob("receipts/*"))
    assert (receipt["chosen_by"], receipt["verdicts"], receipt["files_left"]) == ("person", 2, 4)


def test_purged_footage_is_not_audited_again_unless_asked_though_its_log_grows(shared):
    hashes = [
        f.sha256 for r in shared.records if r.people["driver"] == "Driver 1" for f in r.files if f.kind == "video"
    ]
    shared.purge("--driver", "Driver 1")
    for seconds in (1200, 1600, 1600):
        track(shared.cards / "van" / "day.gpx", seconds=seconds, **LOG)
        assert "--include-purged" in shared.scan(*shared.duties)
        assert shared.holding("Driver 1", *hashes) == []
        assert northmost(shared) > 51.2 + 550 * 20 / 111_195
    assert shared.events.height == 3
    shared.scan(*shared.duties, "--include-purged")
    assert shared.events.select("person", "verdict").rows()[:3] == [("Driver 1", None)] * 2 + [
        ("Driver 2", "confirmed")
    ]


def test_a_scan_of_nothing_but_purged_footage_is_no_error(depot):
    stamped(depot.cards, MONDAY)
    depot.scan()
    depot.purge("--to", "2026-12-31")
    assert "purged: 1." in depot.scan()
    assert depot.records == []


@pytest.mark.parametrize(
    "step", ["purge.Cache", "purge.Verdicts.keep_only", "purge.Summary.write", "folder.Results.sweep"]
)
@pytest.mark.parametrize("then", ["purge", "scan"])
def test_a_purge_that_is_interrupted_is_finished_by_the_next_command(shared, monkeypatch, step, then):
    with monkeypatch.context() as patched:
        patched.setattr(f"vidaudit.results.{step}", Mock(side_effect=KeyboardInterrupt))
        shared.purge("--driver", "Driver 1", status=(1,))
    if then == "purge":
        assert str(shared.clips[0]) in shared.purge("--driver", "Driver 1")
    else:
        shared.scan(*shared.duties)
    assert (shared.holding("Driver 1"), len(list(shared.audit.glob("receipts/*")))) == ([], 1)


def test_broken_and_skipped_files_go_with_their_person_for_good_and_nobody_elses_do(depot):
    for person in ("Driver 1", "Driver 17"):
        stamped(depot.cards / person, MONDAY)
        clip(depot.cards / person / "2026_0601_080000_F.MP4", "road")
        (depot.cards / person / "trip.toml").write_text(f'person = "{person}"\n')
        for name in ("notes.mp4", "2026_0601_080006_I.MP4"):
            (depot.cards / person / name).write_bytes(b"junk" * 100)
    depot.scan(status=(3,))
    left = depot.purge("--driver", "Driver 1").partition("Left for you to delete:")[2]
    assert (left.count("Driver 1/"), left.count("Driver 17/")) == (4, 0)
    depot.scan(status=(3,))
    assert (depot.holding("Driver 1/", 'Driver 1"'), len(depot.summary["problems"])) == ([], 2)


def test_other_footage_under_a_purged_clips_name_is_not_listed_for_deleting(depot):
    clip(depot.cards / "GRMN0001.MP4", "first")
    (depot.cards / "trip.toml").write_text('person = "Driver 1"\n')
    depot.scan()
    clip(depot.cards / "GRMN0001.MP4", "second")
    assert "GRMN0001.MP4" not in depot.purge("--driver", "Driver 1")
