import tarfile
from datetime import UTC, datetime

import numpy as np
import pytest

from vidaudit.sensors.read import read_log


def viofo(clock, camera="I", card="van7", folder="Movie"):
    return f"{card}/DCIM/{folder}/2026_0314_{clock}_000001{camera}.MP4"


def placed(trip):
    return [(round(s.trip_start_s, 2), round(s.skip_s, 2)) for s in trip.cameras[0].segments]


def test_a_card_gives_trips_of_its_cabin_camera_and_never_opens_the_others(disk):
    disk.video(*(viofo(clock) for clock in ("080000", "080100", "080200", "120000")))
    disk.video(viofo("080000", "F"), viofo("080000", "R"), broken=True)
    found = disk.survey()
    morning, noon = found.trips
    assert (placed(morning), morning.duration_s, noon.duration_s) == ([(0, 0), (60, 0), (120, 0)], 180, 60)
    assert (morning.vehicle, morning.start_local, morning.start_utc) == (
        "van7",
        datetime(2026, 3, 14, 8),
        None,
    )
    assert morning.cameras[0].role == "cabin"
    assert found.skipped == {viofo("080000", "F"): "road camera", viofo("080000", "R"): "rear camera"}
    assert (found.problems, len(disk.probed)) == ([], 4)


def test_repeated_seconds_count_once_and_a_locked_clip_keeps_its_place(disk):
    disk.video(viofo("080000"), viofo("080100"), viofo("080155", folder="Movie/RO"), seconds=61)
    assert placed(disk.trip()) == [(0, 0), (60, 1), (115, 6)]


def test_the_rounding_of_names_makes_no_gap_or_overlap(disk):
    disk.video(viofo("080000"), viofo("080300"), viofo("080601"), seconds=180.5)
    assert placed(disk.trip()) == [(0, 0), (180.5, 0), (361, 0)]


def test_copies_are_counted_once(disk):
    disk.video("a/Video/260314_080000_001_BH.MP4", "a/Video/260314_080000_001_BL.MP4")
    disk.video("a/Protected/260314_080020_002_BH.MP4", seconds=20)
    found = disk.survey()
    assert [len(trip.cameras[0].segments) for trip in found.trips] == [1]
    assert sorted(found.skipped.values()) == ["a low-quality copy", "repeats what another file holds"]


def test_two_vehicles_on_the_road_at_once_are_never_mixed(disk):
    disk.video(viofo("080000"), viofo("080100", card="van9"), viofo("080200", card="van9"))
    assert [(trip.vehicle, trip.duration_s) for trip in disk.survey().trips] == [("van7", 60), ("van9", 120)]


def test_nor_when_their_files_were_copied_into_one_folder(disk):
    disk.video(*(viofo(clock) for clock in ("080000", "080100", "080025", "080125")))
    assert [[name[10:16] for name in trip] for trip in disk.layout()] == [
        ["080000", "080100"],
        ["080025", "080125"],
    ]


def test_a_broken_clip_is_a_problem_and_time_that_was_not_seen(disk):
    disk.video(viofo("080000"), viofo("080200"))
    disk.video(viofo("080100"), viofo("080300"), broken=True)
    found = disk.survey()
    assert [problem.file for problem in found.problems] == [viofo("080100"), viofo("080300")]
    assert (placed(found.trips[0]), found.trips[0].duration_s) == ([(0, 0), (120, 0)], 240)


def test_streams_without_a_length_are_joined_by_their_names(disk):
    disk.video("CH1-20260314-080000.h264", "CH1-20260314-080300.h264", seconds=0)
    assert placed(disk.trip()) == [(0, 0), (180, 0)]


def test_parking_clips_do_not_bridge_the_day(disk):
    disk.video(viofo("080000"), viofo("080400", "PI", folder="Movie/Parking"), viofo("080800"))
    found = disk.survey()
    assert (len(found.trips), list(found.skipped.values())) == (2, ["recorded in parking mode"])


def test_an_unset_clock_orders_clips_but_gives_no_date(disk):
    disk.video("19700101_000100_NI.mp4", "19700101_000200_NI.mp4")
    disk.write("trip.toml", 'time_zone = "Europe/Berlin"')
    trip = disk.trip()
    assert (trip.duration_s, trip.start_local, trip.start_utc) == (120, None, None)


def test_gopro_chapters_follow_their_recording_not_the_alphabet(disk):
    disk.video("GH010001.MP4", "GH010002.MP4", "GH020001.MP4", created="2026-03-14T08:00:00Z")
    disk.video("GOPR0007.MP4", "GP010007.MP4")
    disk.write("GH010001.LRV")
    assert disk.layout() == [
        ["GH010001.MP4", "GH020001.MP4"],
        ["GH010002.MP4"],
        ["GOPR0007.MP4", "GP010007.MP4"],
    ]


def test_garmin_clips_go_by_their_headers(disk):
    for number, clock in ((240, "08:00"), (241, "08:01"), (242, "15:00")):
        disk.video(f"DCIM/104UNSVD/GRMN0{number}.MP4", created=f"2026-03-14T{clock}:00Z")
    assert disk.layout() == [["GRMN0240.MP4", "GRMN0241.MP4"], ["GRMN0242.MP4"]]


def test_unrelated_clips_are_a_trip_each_even_if_exported_together(disk):
    for number in (1, 2, 3):
        disk.video(f"clip_{number}.mp4", seconds=3, created=f"2026-03-14T08:00:0{number}Z")
    disk.video("front_yawn.mp4", "road.mp4", "rear_seat.mp4")
    found = disk.survey()
    assert (len(found.trips), found.skipped, {trip.vehicle for trip in found.trips}) == (6, {}, {None})


def test_numbered_clips_whose_headers_follow_on_are_one_trip(disk):
    disk.video("clip_9.mp4", created="2026-03-14T08:00:00Z")
    disk.video("clip_10.mp4", created="2026-03-14T08:01:00Z")
    assert disk.layout() == [["clip_9.mp4", "clip_10.mp4"]]


def test_any_names_with_a_clock_join_but_only_within_their_series(disk):
    disk.video("bus4_2026-03-14_08-00-00.mp4", "bus4_2026-03-14_08-01-00.mp4", "bus5_2026-03-14_08-02-00.mp4")
    assert [len(trip) for trip in disk.layout()] == [2, 1]


def test_a_road_file_is_skipped_where_a_cabin_file_is_beside_it(disk):
    disk.video("run_cabin.mp4", "run_road.mp4")
    assert (disk.layout(), disk.survey().skipped) == ([["run_cabin.mp4"]], {"run_road.mp4": "road camera"})


@pytest.mark.parametrize(
    ("names", "tracks", "cameras"),
    [
        (["H20190808-095851P1N1P0.avi", "H20190808-095852P1N2P0.avi"], 1, ["CH1", "CH2"]),
        (["ch01.mp4", "ch02.mp4"], 1, ["CH1", "CH2"]),
        (["both.mp4"], 2, ["track 0", "track 1"]),
        (["20251211_184930_01110_N_A.MP4", "20251211_184930_01110_N_B.MP4"], 1, ["B"]),
    ],
)
def test_cameras_that_names_do_not_explain_are_left_to_the_search_for_a_face(disk, names, tracks, cameras):
    disk.video(*names, tracks=tracks)
    assert [(camera.name, camera.role) for camera in disk.trip().cameras] == [(c, "unknown") for c in cameras]


def test_a_trips_name_is_safe_and_does_not_depend_on_its_neighbours(disk):
    disk.video("Zoë's van/CON..mp4")
    (before,) = disk.survey().trips
    disk.video("Zoë's van/CON..avi", "日本/映像.mp4")
    names = [trip.name for trip in disk.survey().trips]
    assert before.name in names and before.name.startswith("Zoe-s-van-CON-")
    assert len(set(names)) == 3 and all(name.isascii() for name in names)


def test_real_blackvue_sidecars_form_their_trips(disk, data):
    with tarfile.open(data / "sensors/vehicle/blackvue_trips/sidecars.tar.gz") as archive:
        archive.extractall(disk.root / "car/BlackVue/Record", filter="data")
    found = disk.survey()
    assert (found.problems, set(found.skipped.values())) == ([], {"recorded in parking mode"})
    assert [(f"{trip.start_local:%d %H:%M:%S}", len(trip.logs)) for trip in found.trips] == [
        ("08 22:14:49", 3),
        ("08 22:29:10", 4),  # recording starts 8 s before the first name says
        ("09 08:00:10", 2),
        ("09 08:10:32", 18),
    ]
    assert found.trips[0].start_utc == datetime(2017, 7, 8, 19, 14, 49, tzinfo=UTC)
    assert [round(log.skip_s) for log in found.trips[0].logs] == [0, 5, 0]
    t_s = [(read_log(log.log).gps["t_s"] + log.trip_start_s).to_numpy() for log in found.trips[1].logs]
    assert np.diff(np.concatenate(t_s)) == pytest.approx(1, abs=0.95)


def test_a_blackvue_cabin_clip_takes_the_start_and_zone_of_its_sidecar(disk):
    fix = "[1499552950577]$GPRMC,192910.00,A,5357.2,N,06440.8,E,7.5,62.6,080717,,,A\n"
    disk.write("20170708_222918_N.gps", fix)
    disk.video("20170708_222918_NI.mp4", "20170708_222918_NF.mp4", seconds=189)
    disk.video("20170708_223219_NI.mp4", seconds=180)
    trip = disk.trip()
    assert (placed(trip), len(trip.logs)) == ([(0, 0), (189, 0)], 1)
    assert trip.start_utc == datetime(2017, 7, 8, 19, 29, 10, tzinfo=UTC)


def test_a_cabin_clip_borrows_the_gps_and_zone_of_the_road_clip(disk, monkeypatch):
    disk.video(viofo("080000"), viofo("080001", "F"), viofo("080100"), viofo("080101", "F"))
    runs = []

    def extract(paths):
        runs.append(paths)
        stamps = {path: f"2026:03:14 06:{path.name[12:14]}:03Z" for path in paths}
        return {path: [{"GPSDateTime": [stamp], "GPSLatitude": [50]}] for path, stamp in stamps.items()}

    monkeypatch.setattr("vidaudit.sensors.embedded.extract", extract)
    trip = disk.trip()
    assert [(log.sources[0], log.trip_start_s) for log in trip.logs] == [
        (viofo("080001", "F"), 1),
        (viofo("080101", "F"), 61),
    ]
    assert (trip.start_utc, len(runs)) == (datetime(2026, 3, 14, 6, tzinfo=UTC), 1)
