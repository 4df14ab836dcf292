"""What ordinary weeks do to the footage, and what must stay of the results."""

import json
import shutil
from datetime import date, timedelta
from itertools import product

import av
import polars as pl
import pytest

from tests.ledger.depot import MONDAY, clip, stamped, track
from vidaudit.results.folder import Results

SAME = ["event_id", "trip", "behaviour", "status", "verdict", "start_utc", "person"]


def later(**time):
    return MONDAY + timedelta(**time)


def drive(folder, clips=3, start=MONDAY):
    return [stamped(folder, start + timedelta(seconds=6 * number)) for number in range(clips)]


def cut_short(path, share=0.6):
    """As a power cut leaves a file whose index is at its start."""
    with (
        av.open(path) as whole,
        av.open(copy := path.with_name("x.mp4"), "w", options={"movflags": "faststart"}) as out,
    ):
        stream = out.add_stream_from_template(whole.streams.video[0])
        for packet in (packet for packet in whole.demux() if packet.size):
            packet.stream = stream
            out.mux(packet)
    data = copy.read_bytes()
    copy.unlink()
    path.write_bytes(data[: int(len(data) * share)])
    return data


def test_a_name_used_again_after_a_clip_with_a_cut_off_tail_keeps_both(depot):
    cut_short(clip(depot.cards / "GRMN0001.MP4", "first"), 0.85)
    depot.scan(status=(3,))
    depot.decide(depot.events.row(0, named=True), "confirmed")
    clip(depot.cards / "GRMN0001.MP4", "second")
    depot.scan()
    assert (len(depot.records), sorted(depot.events["verdict"].fill_null(""))) == (2, ["", "confirmed"])


def test_other_footage_under_one_clips_name_takes_nothing_from_its_trip(depot):
    paths = drive(depot.cards)
    depot.scan()
    depot.decide(depot.events.row(1, named=True), "confirmed")
    before = depot.events.select(SAME)
    clip(paths[1], "other", closure=False)
    depot.scan()
    assert depot.events.select(SAME).equals(before)


def test_a_whole_copy_mends_a_clip_that_was_cut_short_and_a_cut_one_spoils_nothing(depot):
    whole = cut_short(path := clip(depot.cards / "cab.mp4", "cab"), 0.85)
    depot.scan(status=(3,))
    before = depot.events.select(SAME)
    for data in (whole, whole[: len(whole) // 2]):
        path.write_bytes(data)
        depot.scan()
        (record,) = depot.records
        assert (record.problems, record.duration_s, depot.events.select(SAME).equals(before)) == ([], 6, True)


@pytest.mark.parametrize("to", ["elsewhere", "cards/archive"])
def test_a_log_that_is_moved_away_keeps_its_findings(depot, to):
    drive(depot.cards / "van")
    log = track(depot.cards / "van" / "track.gpx", MONDAY, 60, [30])
    depot.scan()
    before = depot.events.select(*SAME, "speed_kmh")
    (depot.folder / to).mkdir()
    shutil.move(log, depot.folder / to)
    stamped(depot.cards / "van", later(seconds=18), closure=False)
    depot.scan()
    assert "harsh_braking" in before["behaviour"]
    assert (len(depot.records), depot.events.select(*SAME, "speed_kmh").equals(before)) == (1, True)


@pytest.mark.parametrize("filmed", [False, True])
def test_a_verdict_holds_when_a_logger_appends(depot, filmed):
    drive(depot.cards, 2 * filmed)
    track(depot.cards / "track.gpx", MONDAY, 100, [30])
    depot.scan()
    depot.decide(first := depot.events.row(-1, named=True), "dismissed")
    track(depot.cards / "track.gpx", MONDAY, 300, [30, 200])
    assert "length 99 s to 299 s" in depot.scan()
    brakings = depot.events.filter(behaviour="harsh_braking")
    assert (brakings["status"].to_list(), brakings["event_id"][0]) == (["dismissed", "finding"], first["event_id"])
    assert len(depot.records) == 1


def test_last_weeks_names_and_policy_stay_with_this_weeks_roster_and_no_policy(depot):
    drive(depot.cards / "van")
    (policy := depot.folder / "fleet.toml").write_text('retention_days = 400\n[eyes_closed]\nseverity = "critical"\n')
    depot.scan(*depot.roster(("van", MONDAY, later(hours=8), "Driver 1")), "--policy", policy)
    drive(depot.cards / "van", start=later(days=7))
    for options in (depot.roster(("van", later(days=7), later(days=8), "Driver 2")), ()):
        depot.scan(*options)
        assert [(r.people["driver"], r.policy_settings["retention_days"]) for r in depot.records] == [
            ("Driver 1", 400),
            ("Driver 2", 90),
        ]
        assert depot.events.filter(person="Driver 1")["severity"].to_list() == ["critical"] * 3


def test_a_name_is_corrected_though_the_trips_start_was_recorded_over(depot):
    oldest, *_ = drive(depot.cards)
    (depot.cards / "trip.toml").write_text('person = "Driver 1"\n')
    depot.scan()
    oldest.unlink()
    (depot.cards / "trip.toml").write_text('person = "Driver 2"\n')
    assert "named Driver 1 to Driver 2" in depot.scan()
    assert (depot.events["person"].to_list(), depot.holding("Driver 1")) == (["Driver 2"] * 3, [])


def test_a_card_in_two_folders_and_a_shorter_copy_over_it_count_once(depot):
    paths = drive(depot.cards / "van")
    track(depot.cards / "van" / "track.gpx", MONDAY, 200, [30, 150])
    shutil.copytree(depot.cards / "van", depot.cards / "backup")
    (depot.cards / "backup" / paths[0].name).unlink()
    assert "Added: 1." in depot.scan()
    before = depot.events.select(SAME)
    shutil.rmtree(depot.cards / "backup")
    paths[-1].unlink()
    track(depot.cards / "van" / "track.gpx", MONDAY, 100, [30])
    assert "Added: 0. Changed: 0." in depot.scan()
    assert (before.height, depot.events.select(SAME).equals(before)) == (5, True)


def test_two_overlapping_dumps_of_a_loop_recording_are_one_trip(depot):
    first, *_, last = drive(depot.cards / "monday", 4)
    shutil.copytree(depot.cards / "monday", depot.cards / "tuesday")
    last.unlink()
    (depot.cards / "tuesday" / first.name).unlink()
    depot.scan()
    assert ([record.duration_s for record in depot.records], depot.events.height) == ([24], 4)


def test_the_samples_moved_and_scanned_again_count_once(depot, samples):
    shutil.copytree(samples / "fleet", depot.cards / "fleet")
    depot.scan()
    before = depot.events.select(SAME)
    (depot.cards / "fleet").rename(depot.cards / "june")
    assert "Added: 0. Changed: 0." in depot.scan()
    assert (len(depot.records), depot.events.select(SAME).equals(before)) == (5, True)


def test_ids_pseudonyms_and_dates_hold_from_another_base_and_through_a_rename(depot):
    drive(depot.cards / "van")
    clip(depot.cards / "van" / "hop" / "deck.mp4", "deck")
    (depot.cards / "van" / "hop" / "trip.toml").write_text("flight = true\n")
    depot.scan(path=depot.cards / "van")
    for record in depot.records:
        Results(depot.audit).save(record.model_copy(update={"scanned_on": date(2026, 6, 8)}))
    before = depot.events["event_id"].sort(), (depot.folder / "week-flights.csv").read_text()
    for name in ("van", "renamed"):
        (depot.cards / "van").rename(depot.cards / name)
        depot.scan()
        assert depot.events["event_id"].sort().equals(before[0])
        assert (depot.folder / "week-flights.csv").read_text() == before[1]
        assert [record.scanned_on for record in depot.records] == [date(2026, 6, 8)] * 2
    assert all("renamed" in file.path for record in depot.records for file in record.files)


@pytest.mark.parametrize("filmed", [False, True])
def test_one_log_is_cut_where_the_driver_changes(depot, filmed):
    start, change = later(hours=5, minutes=50), later(hours=6)
    for minutes in (1, 45) if filmed else ():
        drive(depot.cards / "van", 1, start + timedelta(minutes=minutes))
    track(depot.cards / "van" / "day.gpx", start, 3300, [4 * 60, 12 * 60, 49 * 60])
    roster = depot.roster(("van", MONDAY, change, "Driver 1"), ("van", change, later(hours=12), "Driver 2"))
    for options in (roster, roster, ()):
        depot.scan(*options)
        assert depot.events.filter(behaviour="harsh_braking")["person"].to_list() == [
            "Driver 1",
            "Driver 2",
            "Driver 2",
        ]
        assert sum(record.duration_s for record in depot.records) == pytest.approx(3299, abs=0.1)


def test_a_roster_corrects_names_after_the_footage_is_gone_even_inside_a_clip(depot):
    drive(depot.cards / "van")
    depot.scan(*depot.roster(("van", MONDAY, later(hours=8), "Driver 1")))
    depot.decide(depot.events.row(2, named=True), "confirmed")
    before = depot.events
    shutil.rmtree(depot.cards)
    change = later(seconds=11)
    depot.report(*depot.roster(("van", MONDAY, change, "Driver 1"), ("van", change, later(hours=8), "Driver 2")))
    assert depot.events["person"].to_list() == ["Driver 1", "Driver 1", "Driver 2"]
    assert depot.events.select("event_id", "verdict", "start_utc").equals(
        before.select("event_id", "verdict", "start_utc")
    )
    assert pl.read_csv(depot.folder / "all.csv").filter(person="Driver 2")["verdict"].to_list() == ["confirmed"]
    assert sorted(record.duration_s for record in depot.records) == [7, 11]


def test_last_weeks_unreadable_files_stay_until_they_are_mended(depot):
    (broken := depot.cards / "week1" / "broken.mp4").parent.mkdir()
    broken.write_bytes(b"junk" * 100)
    depot.scan(status=(1,))
    drive(depot.cards / "week2")
    depot.scan(path=depot.cards / "week2")
    depot.report(out="all.html")
    assert [problem["file"] for problem in depot.summary["problems"]] == ["week1/broken.mp4"]
    assert "week1/broken.mp4" in (depot.folder / "all.html").read_text()
    clip(broken, "mended")
    depot.scan()
    assert depot.summary["problems"] == []


def test_footage_scanned_without_the_users_models_keeps_what_they_found(depot, monkeypatch):
    drive(depot.cards, 2)
    with monkeypatch.context() as patched:
        patched.setattr("vidaudit.measure.footage.taught", lambda _: ["heads/vaping"])
        depot.scan()
    (before,) = depot.records
    monkeypatch.setattr("vidaudit.measure.footage._REVISION", -1)
    monkeypatch.setattr("vidaudit.measure.dispatch.extract", None)
    depot.scan()
    assert [(record.provenance, record.findings) for record in depot.records] == [(before.provenance, 2)]


def test_a_scan_that_is_killed_while_it_stores_a_grown_trip_is_finished_by_the_next_writer(depot, monkeypatch):
    drive(depot.cards, 2, later(seconds=6))
    depot.scan()
    stamped(depot.cards, MONDAY)
    replace = type(depot.audit).replace

    def killed(path, target):
        if target.match("trips/*/events.parquet"):
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patched:
        patched.setattr("pathlib.Path.replace", killed)
        depot.scan(status=(1,))
    shutil.rmtree(depot.cards)
    depot.report()
    assert depot.events["trip_start_s"].round().to_list() == [1, 7, 13]
    assert json.loads((depot.audit / "summary.json").read_bytes())["trips"][0]["duration_s"] == 18


@pytest.mark.parametrize(("ends", "starts"), [(30, 60), (60, 30)])
def test_time_that_the_roster_gives_to_nobody_or_to_two_never_passes_to_a_neighbour(depot, ends, starts):
    track(depot.cards / "van" / "day.gpx", MONDAY, 5400, [300, 2100, 3300, 5000])
    roster = depot.roster(("van", "", later(minutes=ends), "Driver 1"), ("van", later(minutes=starts), "", "Driver 2"))
    for copy, options in enumerate((roster, roster, ())):
        depot.scan(*options)
        assert depot.events["person"].to_list() == ["Driver 1", None, None, "Driver 2"]
        shutil.copytree(depot.cards / "van", depot.cards / f"copy {copy}")


@pytest.mark.parametrize(("second_from", "last"), [(30, None), (300, "Driver 1")])
def test_a_trips_last_minutes_go_to_its_driver_unless_another_is_rostered_too(depot, second_from, last):
    track(depot.cards / "van" / "day.gpx", MONDAY, 2400, [300, 2100])
    ends = later(minutes=30 if last else 60)
    depot.scan(*depot.roster(("van", "", ends, "Driver 1"), ("van", later(minutes=second_from), "", "Driver 2")))
    assert depot.events["person"].to_list() == ["Driver 1", last]


@pytest.mark.parametrize("gone", ["CH1*", "*080000*"])
def test_a_second_camera_never_stands_in_for_stored_footage_nor_brings_a_purged_trip_back(depot, gone):
    for channel, second in product((1, 2), (0, 6)):
        clip(depot.cards / f"CH{channel}-20260601-0800{second:02}.mp4", (channel, second))
    depot.scan()
    before = depot.events
    for path in depot.cards.glob(gone):
        path.unlink()
    depot.scan()
    assert (before.height, depot.events.equals(before)) == (2, True)
    assert "CH2-20260601-080006.mp4" in depot.purge("--to", "2026-12-31")
    depot.scan()
    assert depot.records == []


@pytest.mark.parametrize("name", ["GRMN0001.MP4", "GRMN0004.MP4"])
def test_new_footage_in_the_place_of_a_clip_that_is_gone_is_audited(depot, name):
    (depot.cards / "trip.toml").write_text("join = true\n")
    paths = [clip(depot.cards / f"GRMN000{number}.MP4", number, closure=False) for number in (1, 2, 3)]
    depot.scan()
    paths[0 if name == paths[0].name else -1].unlink()
    clip(depot.cards / name, "new")
    for _ in range(2):
        depot.scan()
        assert (depot.events["source"].to_list(), sum(r.duration_s for r in depot.records)) == ([name], 24)


def test_clips_sorted_into_two_peoples_folders_are_theirs(depot):
    first, *paths = drive(depot.cards / "van", 5)
    depot.scan()
    first.unlink()
    for person, own in (("Driver 1", paths[:2]), ("Driver 2", paths[2:])):
        (depot.cards / person).mkdir()
        (depot.cards / person / "trip.toml").write_text(f'person = "{person}"\n')
        for path in own:
            shutil.move(path, depot.cards / person)
    depot.scan()
    assert depot.events["person"].to_list() == ["Driver 1"] * 3 + ["Driver 2"] * 2


def test_a_card_that_was_not_wiped_does_not_give_last_weeks_trips_to_this_weeks_driver(depot):
    for week in (1, 2):
        folder = depot.cards / f"week{week}"
        if week == 2:
            shutil.copytree(depot.cards / "week1", folder)
        stamped(folder, later(weeks=week))
        (folder / "trip.toml").write_text(f'person = "Driver {week}"\n')
        depot.scan(path=folder)
    depot.scan(path=folder)
    assert depot.events["person"].to_list() == ["Driver 1", "Driver 2"]


def test_deleting_a_broken_clip_does_not_make_its_trip_clear(depot):
    *_, last = (stamped(depot.cards, later(seconds=second), closure=False) for second in (0, 6, 12))
    last.write_bytes(b"junk" * 100)
    depot.scan(status=(3,))
    last.unlink()
    depot.scan(status=(3,))
    assert [(record.outcome, record.duration_s) for record in depot.records] == [("partial", 18)]


def test_settings_that_are_gone_move_no_clock_and_turn_no_wrist_into_a_vehicle(depot, samples):
    stamped(depot.cards / "van", MONDAY)
    (depot.cards / "band").mkdir()
    shutil.copy(samples / "fleet" / "van-07" / "wrist.csv", depot.cards / "band" / "june.csv")
    (depot.cards / "trip.toml").write_text('video_offset_s = 3600\nlog_kind = "wrist"\n')
    depot.scan()
    before = depot.events, [record.coverage for record in depot.records]
    (depot.cards / "trip.toml").unlink()
    depot.scan()
    assert (depot.events.equals(before[0]), [record.coverage for record in depot.records]) == (True, before[1])


def test_an_early_copy_of_a_log_and_another_of_the_same_time_add_nothing(depot):
    stamped(depot.cards / "friday", MONDAY, closure=False)
    track(depot.cards / "monday" / "van.gpx", MONDAY, 120, [30])
    log = track(depot.cards / "friday" / "van.gpx", MONDAY, 1000, [30, 800])
    depot.scan()
    log.unlink()
    track(log.with_name("export.gpx"), MONDAY, 1100, [30, 800])
    depot.scan()
    assert (depot.events.height, Results(depot.audit).signals(depot.records[0].trip).track.height) == (2, 1100)


def test_a_longer_export_of_several_files_replaces_one_that_shares_a_file_with_it(depot):
    for name, samples in (("a", 400), ("b", 600)):
        (folder := depot.cards / name / "export").mkdir(parents=True)
        times = [f"{1780300800 * 10**9 + n * 10**8},{n / 10}" for n in range(samples)]
        for sensor, z in (("Accelerometer", 0.03), ("Gravity", 9.8)):
            rows = "".join(f"{time},{z},0.01,0.02\n" for time in times)
            (folder / f"{sensor}.csv").write_text(f"time,seconds_elapsed,z,y,x\n{rows}")
        rows = "".join(f"{time},10,-1.9,{51.2 + n * 9e-5:.6f}\n" for n, time in enumerate(times[:400:10]))
        (folder / "Location.csv").write_text(f"time,seconds_elapsed,speed,longitude,latitude\n{rows}")
        depot.scan()
    assert [record.duration_s for record in depot.records] == [59.9]
