"""After the cards are wiped, on synthetic footage."""

import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
from click.testing import CliRunner

import vidaudit
from samples.portrait import write_video
from tests.report.test_programme import decide, run, words_of
from tests.scan.scenes import film
from vidaudit.cli import main
from vidaudit.files import sha256_of
from vidaudit.results.folder import Results

CABIN, ROAD = "2026_0601_081500_I.MP4", "2026_0601_081500_F.MP4"


@pytest.fixture(scope="module")
def scanned(tmp_path_factory, networks):
    """By a script with no main guard, which then wipes the cards. Also the packets of the cabin's file."""
    folder = tmp_path_factory.mktemp("wiped")
    for van, person, closure in (("van1", "Driver Ash", (12, 15)), ("van2", "Driver Birch", (3, 6))):
        (card := folder / "cards" / van).mkdir(parents=True)
        (card / "trip.toml").write_text(f'person = "{person}"', encoding="utf-8")
        film(card / CABIN, 24 if van == "van1" else 8, [closure])
    write_video(folder / "cards/van1" / ROAD, [np.full((180, 320, 3), shade, np.uint8) for shade in range(240)])
    recorded = packets(folder / "cards/van1" / CABIN)
    (folder / "weekly.py").write_text(
        'import vidaudit\nprint(vidaudit.scan("cards", results="a").kept.findings)', "utf-8"
    )
    done = subprocess.run([sys.executable, "weekly.py"], cwd=folder, capture_output=True, text=True, check=True)
    assert done.stdout == "2\n"
    shutil.rmtree(folder / "cards")
    return folder / "a", recorded


@pytest.fixture
def results(scanned, tmp_path):
    return Results(shutil.copytree(scanned[0], tmp_path / "a"))


def packets(path):
    with av.open(str(path)) as video:
        return [bytes(packet) for packet in video.demux() if packet.size]


def event_of(results, person):
    return vidaudit.open_results(results.path, driver=person).events.row(0, named=True)


def test_the_seconds_around_a_finding_are_kept_as_recorded_and_purged_with_it(results, scanned):
    kept = results.path / "evidence" / event_of(results, "Driver Ash")["source_sha256"]
    copied = [packet for path in kept.glob("cabin-*.mkv") for packet in packets(path)]
    assert len(copied) >= 100 and set(copied) <= set(scanned[1])
    assert list(kept.glob("road-*.mkv"))
    run("purge", results.path, "--driver", "Driver Ash", "--yes")
    assert not kept.exists() and list(results.path.glob("evidence/*/cabin-*.mkv"))


def test_a_pack_has_both_clips_in_step_the_hashes_and_the_history_and_nobody_else(results, tmp_path):
    event, pack = event_of(results, "Driver Ash"), tmp_path / "pack"
    decide(results, event["trip"], "dismissed", why="allowed")
    decide(results, event["trip"], "confirmed", comment="Worse than Birch")
    run("incident", results.path, event["event_id"], "--out", pack, "--jobs", 1)
    sums = dict(line.split()[::-1] for line in (pack / "SHA256SUMS").read_text("utf-8").splitlines())
    assert sums == {name: sha256_of(pack / name) for name in ("incident.pdf", "cabin.mp4", "road.mp4")}
    with av.open(str(pack / "road.mp4")) as road, av.open(str(pack / "cabin.mp4")) as cabin:
        assert next(road.decode()).to_ndarray(format="rgb24").mean() == pytest.approx(100, abs=5)  # at 10 s
        assert [road.duration / 1e6, cabin.duration / 1e6] == pytest.approx([6.5, 6.5], abs=0.4)
    text = words_of(pack / "incident.pdf")
    assert all(part in text for part in ("Driver Ash", event["source_sha256"], "as allowed", "than [someone else]"))
    assert "Birch" not in text and "No picture" not in text


def test_a_hold_outlasts_purge_until_it_is_released(results):
    event = event_of(results, "Driver Ash")
    run("incident", results.path, event["event_id"], "--hold")
    assert "on hold" in run("purge", results.path, "--to", "2027-01-01", "--yes")
    assert results.trip_names() == [event["trip"]]
    run("incident", results.path, event["event_id"], "--release")
    run("purge", results.path, "--to", "2027-01-01", "--yes")
    assert not results.trip_names() and not list(results.path.glob("evidence/*"))


def test_each_drivers_worst_finding_has_a_clip(results, tmp_path):
    run("report", results.path, "--out", page := tmp_path / "r.html", "--jobs", 1)
    assert page.read_text("utf-8").count("<video") == 2


def test_a_scan_says_whether_the_cards_may_be_wiped(tmp_path):
    (card := tmp_path / "card").mkdir()
    film(card / "a.mp4")
    scan = ["scan", str(card), "--out", str(tmp_path / "r.csv"), "--jobs", "1"]
    assert "may be wiped: the seconds around 1 filmed finding are kept.\nThe results take " in run(*scan)
    (card / "b.mp4").write_bytes(b"cut short" * 999)
    said = CliRunner().invoke(main, scan).output
    assert "would lose:\n  1 file" in said and "may be wiped" not in said


@pytest.mark.parametrize("known", [True, False], ids=["at the scan", "corrected later"])
def test_each_driver_of_one_clip_keeps_their_footage_whichever_is_purged(tmp_path, networks, known):
    (card := tmp_path / "cards/van7").mkdir(parents=True)
    film(card / CABIN, 22, [(4, 7), (14, 17)])
    write_video(card / ROAD, [np.full((180, 320, 3), number // 2, np.uint8) for number in range(220)])
    shifts = "van7,2026-06-01 08:00,2026-06-01 08:15:11,Driver Ash\nvan7,2026-06-01 08:15:11,,Driver Birch\n"
    (roster := tmp_path / "roster.csv").write_text(f"vehicle,from,to,person\n{shifts}", encoding="utf-8")
    stored = vidaudit.scan(tmp_path / "cards", results=tmp_path / "a", roster=roster if known else None).results
    shutil.rmtree(card)
    run("report", stored.path, "--roster", roster, "--out", tmp_path / "r.csv")
    for going, staying, kept_s in (("Driver Ash", "Driver Birch", 10), ("Driver Birch", "Driver Ash", 11)):
        results = Results(shutil.copytree(stored.path, tmp_path / going))
        run("purge", results.path, "--driver", going, "--yes")
        event = event_of(results, staying)
        for camera in ("cabin", "road"):
            (excerpt,) = (results.path / "evidence" / event["source_sha256"]).glob(f"{camera}-*.mkv")
            assert len(packets(excerpt)) / 10 == pytest.approx(kept_s, abs=1.2)
        run("incident", results.path, event["event_id"], "--out", pack := tmp_path / f"{going} gone", "--jobs", 1)
        assert "No " not in words_of(pack / "incident.pdf")


def test_a_clip_of_the_wrong_person_is_in_no_ones_export(results, tmp_path):
    run("export", results.path, "--driver", "Driver Birch", "--out", tmp_path / "before", "--jobs", 1)
    decide(results, event_of(results, "Driver Birch")["trip"], "dismissed", why="wrong_person")
    run("export", results.path, "--driver", "Driver Birch", "--out", tmp_path / "after", "--jobs", 1)
    assert [len(list(tmp_path.glob(f"{name}/clips/*.mp4"))) for name in ("before", "after")] == [1, 0]


def test_an_event_on_hold_outlasts_a_policy_that_drops_it(results, tmp_path):
    event = event_of(results, "Driver Ash")
    run("incident", results.path, event["event_id"], "--hold")
    (policy := tmp_path / "lax.toml").write_text("[eyes_closed]\nenabled = false\n", encoding="utf-8")
    run("report", results.path, "--policy", policy, "--out", tmp_path / "r.csv")
    assert vidaudit.open_results(results.path).events["event_id"].to_list() == [event["event_id"]]
