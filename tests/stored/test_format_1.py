"""What release 0.1.0 stored must open, whole, in every later one.

format-1.tar.gz is never rebuilt. That release made it from the synthetic samples: a results folder with verdicts
and a flight, a taught head, posture and gesture, the user's policy, and the CSV reports that it wrote on them.
"""

import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import cv2
import polars as pl
import pytest
from click.testing import CliRunner

from samples.portrait import write_video
from tests.scan.scenes import driving, film
from vidaudit.cli import main
from vidaudit.results.folder import Results
from vidaudit.results.upkeep import writing

SAME = ["trip", "seat", "behaviour", "status", "severity", "trip_start_s", "duration_s", "reason", "verdict"]
REVIEW = ["event_id", "person", "reviewer", "reviewed_at", "comment"]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.gz"), tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def verdicts():
    events = pl.read_parquet("week.audit/trips/*/events.parquet").drop_nulls("verdict")
    return sorted(events.select("trip", "judged_behaviour", "verdict").rows())


def test_every_event_name_verdict_and_pseudonym_is_as_it_was(stored):
    run("report", "week.audit", "--out", "now.csv")
    for name, columns in (("", SAME + REVIEW), ("-flights", SAME)):
        now, then = (pl.read_csv(f"{stem}{name}.csv")[columns].sort(SAME) for stem in ("now", "events"))
        of_the_crew = pl.when(behaviour="crew_asleep").then(pl.lit("crew")).otherwise("seat")
        assert now.equals(then.with_columns(seat=of_the_crew).sort(SAME))


def test_its_report_has_the_kept_pictures_and_the_plots(stored):
    run("report", "week.audit", "--out", "now.html")
    page = Path("now.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("Driver 17", "Seen on the clip", "data:image/jpeg", 'class="plot"'))
    assert json.loads(run("evaluate", "week.audit", "--json"))["overall"]["precision"]["total"] > 0


def test_its_signals_can_be_judged_again_under_its_users_policy(stored):
    before = verdicts()
    run("report", "week.audit", "--policy", "ours.toml", "--out", "now.csv")
    assert verdicts() == before
    assert len(before) == 4
    run("report", "week.audit", "--policy", "cockpit", "--out", "now.csv")
    assert pl.read_csv("now-flights.csv").filter(behaviour="crew_asleep")["verdict"].to_list() == ["confirmed"]


def test_a_scan_adds_to_it_with_its_taught_models(stored, networks, samples):
    film(stored / "new" / "cab.mp4")
    header, _, *rows = (samples / "fleet" / "van-07" / "wrist.csv").read_bytes().splitlines(keepends=True)
    (stored / "new" / "wrist.csv").write_bytes(b"".join([header, *rows]))  # the whole of it is stored already
    before = verdicts()
    run("scan", "new", "--out", "now.csv", "--results", "week.audit", "--models", "models", "--policy", "ours.toml")
    records = Results(stored / "week.audit").records()
    (new,) = [record for record in records if record.trip.startswith("cab")]
    assert {"heads/vaping", "posture/taught", "gestures/fetching_item"} <= new.provenance.models.keys()
    assert new.coverage["vaping"] > 0
    assert new.coverage["fetching_item"] > 0
    assert (len(records), verdicts()) == (7, before)


def test_a_taught_classifier_is_judged_with_no_word_of_it_in_the_policy(stored, networks):
    frames = [cv2.line(frame, (440, 165), (490, 200), (30, 90, 230), 12) for frame in driving(6)]
    write_video(stored / "cab.mp4", frames)
    run("scan", "cab.mp4", "--out", "now.csv", "--models", "models")
    assert "vaping" in pl.read_csv("now.csv").filter(status="finding")["behaviour"]


def test_its_events_gain_their_speed_and_place_even_if_that_is_interrupted(stored, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("vidaudit.results.folder.write_whole", Mock(side_effect=KeyboardInterrupt))
        with writing(Results(stored / "week.audit")):
            pass
    run("report", "week.audit", "--out", "now.csv")
    events = pl.read_parquet("week.audit/trips/*/events.parquet")
    assert events.height == pl.read_csv("events.csv").height + pl.read_csv("events-flights.csv").height
    ((speed_kmh, lat_deg),) = events.filter(behaviour="harsh_braking").select("speed_kmh", "lat_deg").rows()
    assert (speed_kmh, lat_deg) == (pytest.approx(65, abs=5), pytest.approx(51.2, abs=0.01))


def test_a_table_that_was_cut_short_does_not_keep_it_from_opening(stored):
    next(stored.glob("week.audit/trips/truck*/events.parquet")).write_bytes(b"PAR1")
    run("report", "week.audit", "--out", "now.csv")
    assert "camera_blocked" in pl.read_csv("now.csv")["behaviour"]
