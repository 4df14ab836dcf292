import errno
import shutil

import pytest

from tests.scan.scenes import about, film
from vidaudit.measure.dispatch import Dispatcher
from vidaudit.results.decisions import Verdict
from vidaudit.results.folder import Results
from vidaudit.results.judging import judge_again
from vidaudit.results.verdicts import Verdicts, anchors_of
from vidaudit.rules.policy import load_policy
from vidaudit.weights import SHIPPED_MODELS, ModelSet


@pytest.fixture
def tasks(monkeypatch):
    """Every task that measures footage."""
    seen, submit = [], Dispatcher.submit
    monkeypatch.setattr(Dispatcher, "submit", lambda self, task: seen.append(task) or submit(self, task))
    return seen


def segment(folder, start_s, closures=((3, 6),)):
    return film(folder / f"2026_0601_0800{start_s:02}_I.MP4", closures=closures, start_s=start_s)


def test_only_new_footage_is_measured_and_moved_footage_is_not_new(scan, tmp_path, tasks):
    film(tmp_path / "trips" / "a.mp4")
    first = scan(tmp_path / "trips")
    tasks.clear()
    assert scan(tmp_path / "trips").events.equals(first.events)
    film(tmp_path / "trips" / "b.mp4", closures=[(1, 4)])
    (tmp_path / "trips" / "a.mp4").rename(tmp_path / "trips" / "renamed.mp4")
    again = scan(tmp_path / "trips")
    assert {task.path.name for task in tasks} == {"b.mp4"}
    assert len(again.summary["trips"]) == again.events.height == 2


def test_last_weeks_trip_stays_when_a_card_reuses_its_file_name(scan, tmp_path):
    film(tmp_path / "card" / "GRMN0001.MP4")
    scan(tmp_path / "card")
    film(tmp_path / "card" / "GRMN0001.MP4", closures=[])
    for _ in range(2):
        later = scan(tmp_path / "card")
        assert later.found() == []
        assert sorted(trip["outcome"] for trip in later.summary["trips"]) == ["clear", "findings"]


def test_a_trip_whose_start_was_recorded_over_is_neither_lost_nor_counted_twice(scan, tmp_path):
    closures = [(3, 6), (10, 13), (19, 22)]
    oldest, _ = segment(tmp_path / "card", 0, closures), segment(tmp_path / "card", 8, closures)
    scan(tmp_path / "card")
    oldest.unlink()
    segment(tmp_path / "card", 16, closures)
    for _ in range(2):
        later = scan(tmp_path / "card")
        assert later.found() == about(("eyes_closed", 3, 6), ("eyes_closed", 2, 5), ("eyes_closed", 3, 6))
        assert sum(trip["duration_s"] for trip in later.summary["trips"]) == pytest.approx(24)


def test_a_verdict_outlives_a_move_a_longer_trip_and_the_footage_itself(scan, tmp_path, workers):
    segment(tmp_path / "card", 8, [(10, 13)])
    (record,), results = scan(tmp_path / "card").records, Results(tmp_path / "out.audit")
    anchors = anchors_of(record, "video", "driver", 2, 5)
    Verdicts(results).add(
        Verdict(
            reviewer="Auditor 1",
            decision="dismissed",
            anchors=anchors,
            seat="driver",
            behaviour="eyes_closed",
        )
    )
    (tmp_path / "card").rename(tmp_path / "archive")
    segment(tmp_path / "archive", 0, [])
    assert scan(tmp_path / "archive").events["status"].to_list() == ["dismissed"]
    shutil.rmtree(tmp_path / "archive")
    (record,), _ = judge_again(results, results.records(), load_policy("classic"), workers)
    assert results.events([record.trip]).filter(behaviour="eyes_closed")["status"].to_list() == ["dismissed"]


def test_the_default_samples_little_densely_and_finds_what_exhaustive_does(scan, tmp_path):
    film(tmp_path / "cab.mp4", seconds=40, closures=[(28.4, 31.7)], yawns=[(9.3, 12)])
    adaptive = scan(tmp_path / "cab.mp4")
    signals = Results(tmp_path / "out.audit").signals(adaptive.records[0].trip).video
    exhaustive = scan(tmp_path / "cab.mp4", exhaustive=True)
    assert signals.height < 150
    assert adaptive.found() == exhaustive.found() == about(("yawn", 9.2, 12.0), ("eyes_closed", 28.4, 31.7))

    assert scan(tmp_path / "cab.mp4").records == exhaustive.records  # leaving the option out corrects nothing

    shutil.rmtree(tmp_path / "out.audit" / "trips")
    scan(tmp_path / "cab.mp4")  # with every dense sample now cached
    assert Results(tmp_path / "out.audit").signals(adaptive.records[0].trip).video.equals(signals)


def test_a_stricter_policy_says_what_it_lacks_and_a_rescan_fills_in_only_that(scan, tmp_path, workers, tasks):
    film(tmp_path / "cab.mp4", seconds=12, closures=[(1.2, 1.9), (5.5, 8.2)])
    (tmp_path / "strict.toml").write_text("[eyes_closed]\nmin_duration_s = 0.5\n")
    first, results = scan(tmp_path / "cab.mp4"), Results(tmp_path / "out.audit")
    before = {cell for task in tasks for cell in task.cells}
    (record,), _ = judge_again(results, first.records, load_policy(str(tmp_path / "strict.toml")), workers)
    assert "stricter than the stored sampling" in record.notes[0]

    tasks.clear()
    again = scan(tmp_path / "cab.mp4", policy=tmp_path / "strict.toml")
    assert again.found() == about(("eyes_closed", 1.2, 1.9), ("eyes_closed", 5.5, 8.2))
    assert not again.records[0].notes
    assert all(task.known and before.isdisjoint(task.cells) for task in tasks)


def test_teaching_a_gesture_keeps_what_was_measured_of_the_video(scan, tmp_path, tasks):
    film(tmp_path / "cab.mp4")
    scan(tmp_path / "cab.mp4")
    tasks.clear()
    (tmp_path / "kit" / "gestures").mkdir(parents=True)
    shutil.copy(SHIPPED_MODELS.gestures[0], tmp_path / "kit" / "gestures" / "ours.safetensors")
    again = scan(tmp_path / "cab.mp4", models=ModelSet.resolve(tmp_path / "kit"))
    assert "gestures/ours" in again.records[0].provenance.models
    assert tasks == []


def test_footage_once_scanned_as_a_flight_stays_one(scan, tmp_path):
    film(tmp_path / "deck.mp4")
    scan(tmp_path / "deck.mp4", policy="cockpit")
    (record,) = scan(tmp_path / "deck.mp4").records
    assert (record.is_flight, record.policy) == (True, "cockpit")


def test_a_full_disk_corrupts_nothing(scan, tmp_path, monkeypatch):
    film(tmp_path / "trips" / "a.mp4")
    scan(tmp_path / "trips")
    film(tmp_path / "trips" / "b.mp4", closures=[(1, 4)])

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(OSError, match="No space"):
        patched.setattr("os.fsync", full)
        patched.setattr(scan.workers, "stop", lambda: None)  # other tests share them
        scan(tmp_path / "trips")
    assert len(Results(tmp_path / "out.audit").records()) == 1
    assert scan(tmp_path / "trips").events.height == 2
