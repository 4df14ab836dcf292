from datetime import UTC, datetime

import pytest

MORNING, NOON = "DCIM/Movie/2026_0314_080000_I.MP4", "DCIM/Movie/2026_0314_120000_I.MP4"


def logs(trip):
    return [(log.sources[0], log.log.kind, log.trip_start_s) for log in trip.logs]


def test_a_lone_video_and_its_logs_start_together(disk):
    disk.video("cab.mp4")
    disk.imu("wrist_left.csv")
    disk.track("speed.csv", start="2026-03-14T08:00:00Z")
    trip = disk.trip()
    assert logs(trip) == [("speed.csv", "vehicle", 0), ("wrist_left.csv", "wrist", 0)]
    assert (trip.logs[1].log.wrist, trip.start_utc) == ("left", datetime(2026, 3, 14, 8, tzinfo=UTC))
    assert "start together" in trip.notes[0]


def test_logs_with_a_common_clock_keep_their_distance(disk):
    disk.video("cab.mp4")
    disk.track("gps.csv", start="2026-03-14T08:00:00Z")
    disk.imu("Watch/a.csv", start="2026-03-14T08:00:20Z")
    assert [start_s for *_, start_s in logs(disk.trip())] == [0, 20]


def test_a_log_that_starts_first_starts_the_trip(disk):
    disk.video(MORNING)
    disk.write("trip.toml", 'time_zone = "Europe/Berlin"')
    disk.imu("logs/wrist.csv", 120, "2026-03-14T06:59:30Z")
    trip = disk.trip()
    assert (trip.cameras[0].segments[0].trip_start_s, trip.logs[0].trip_start_s, trip.duration_s) == (
        30,
        0,
        120,
    )
    assert trip.start_utc == datetime(2026, 3, 14, 6, 59, 30, tzinfo=UTC)


def test_a_utc_log_shows_the_zone_of_a_lone_trip(disk):
    disk.video(MORNING, seconds=600)
    disk.track("gps.csv", 500, "2026-03-14T13:00:20Z")
    trip = disk.trip()
    assert (trip.logs[0].trip_start_s, trip.start_utc) == (20, datetime(2026, 3, 14, 13, tzinfo=UTC))


def test_a_log_of_another_day_gives_a_camera_no_zone(disk):
    disk.video(MORNING)
    disk.track("gps.csv", start="2019-01-01T10:00:00Z")
    trip = disk.trip()
    assert (trip.logs[0].trip_start_s, trip.start_utc) == (0, None)


def test_where_several_zones_would_fit_the_user_is_asked(disk):
    disk.video(MORNING, NOON)
    disk.track("gps.csv", start="2026-03-14T07:00:00Z")
    (problem,) = disk.survey().problems
    assert (problem.file, "time_zone" in problem.message) == ("gps.csv", True)
    disk.write("trip.toml", 'time_zone = "+01:00"')
    assert [len(trip.logs) for trip in disk.survey().trips] == [1, 0]


def test_a_days_log_is_shared_by_the_cards_trips(disk):
    disk.video(MORNING, "DCIM/Movie/2026_0314_081100_I.MP4")
    disk.track("gps.csv", 720, "2026-03-14T08:00:00")
    first, second = disk.survey().trips
    assert [(log.trip_start_s, log.skip_s, log.duration_s) for log in first.logs + second.logs] == [
        (0, 0, 360),
        (-360, 360, 720),
    ]
    assert second.cameras[0].segments[0].trip_start_s == 300


def test_a_log_that_fits_two_vehicles_is_reported_until_its_name_says_which(disk):
    disk.video(f"van7/{MORNING}", f"van70/{MORNING}")
    disk.track("gps.csv", start="2026-03-14T08:00:00")
    found = disk.survey()
    assert "fits several trips" in found.problems[0].message
    assert [bool(trip.cameras) for trip in found.trips if trip.logs] == [False]
    (disk.root / "gps.csv").rename(disk.root / "van7 gps.csv")
    assert [trip.vehicle for trip in disk.survey().trips if trip.logs] == ["van7"]


def test_a_log_in_one_vehicles_folder_never_joins_anothers(disk):
    disk.video(f"van7/{MORNING}")
    disk.track("van9/gps.csv", start="2026-03-14T08:00:00")
    found = disk.survey()
    assert [(trip.vehicle, len(trip.logs)) for trip in found.trips] == [("van7", 0), ("van9", 1)]


def test_a_log_goes_to_the_video_that_it_is_named_after(disk):
    disk.video("run1.mp4", "run10.mp4", "b_cabin.mp4")
    disk.imu("run10_wrist.csv")
    disk.track("b.csv")
    assert [[log[0] for log in logs(trip)] for trip in disk.survey().trips] == [
        ["b.csv"],
        [],
        ["run10_wrist.csv"],
    ]


def test_two_logs_that_could_each_be_the_videos_are_both_reported(disk):
    disk.video("cab.mp4")
    disk.track("a.csv")
    disk.track("b.csv")
    found = disk.survey()
    assert ([problem.file for problem in found.problems], len(found.trips)) == (["a.csv", "b.csv"], 3)


def test_clocks_that_disagree_are_reported_and_an_offset_mends_them(disk):
    disk.video(MORNING)
    disk.track("gps.csv", start="2026-03-14T08:10:00")
    assert "+600 s" in disk.survey().problems[0].message
    disk.write("trip.toml", "video_offset_s = 595")
    assert disk.trip().logs[0].trip_start_s == 5


def test_without_clocks_an_offset_says_how_much_later_the_video_starts(disk):
    disk.video("cab.mp4")
    disk.track("gps.csv", 600)
    disk.write("trip.toml", "video_offset_s = 400")
    assert disk.trip().cameras[0].segments[0].trip_start_s == 400


def test_logs_alone_join_only_where_they_complete_each_other(disk):
    disk.track("a/one.csv", start="2026-03-14T08:00:00Z")
    disk.track("a/two.csv", start="2026-03-14T08:00:00Z")
    disk.track("b/track.csv", start="2026-03-14T08:00:00Z")
    disk.imu("b/wrist.csv", start="2026-03-14T08:00:10Z")
    assert [len(trip.logs) for trip in disk.survey().trips] == [1, 1, 2]


def test_an_apps_export_is_one_recording_and_survives_a_bad_file(disk):
    disk.video(MORNING)
    rows = "".join(f"{i / 10},0,0.1,9.8\n" for i in range(600))
    disk.write("Export 1/Accelerometer.csv", "Time (s),X (m/s^2),Y (m/s^2),Z (m/s^2)\n" + rows)
    disk.write("Export 1/Gyroscope.csv", "Time (s),X (rad/s),Y (rad/s),Z (rad/s)\n1,a,b,c\n2,d,e,f\n")
    disk.write("Export 1/Magnetometer.csv", "Time (s),X (µT),Y (µT),Z (µT)\n" + rows)
    disk.write("Export 1/Gravity.csv")
    disk.track("Export 1/Location.csv")
    found = disk.survey()
    assert [log.sources for log in found.trips[0].logs] == [("Export 1/Accelerometer.csv", "Export 1/Location.csv")]
    assert ([p.file for p in found.problems], len(found.skipped)) == (["Export 1/Gyroscope.csv"], 2)


@pytest.mark.parametrize(
    ("speed_ms", "climb_ms", "is_flight"),
    [(36, 2.2, False), (88, 0, False), (15, 3.5, False), (40, 3.5, True), (55, -2.6, True), (130, 0, True)],
)
def test_a_track_that_no_car_or_train_could_make_is_a_flight(disk, speed_ms, climb_ms, is_flight):
    disk.video("cab.mp4")
    disk.track("track.csv", 120, speed_ms=speed_ms, climb_ms=climb_ms)
    assert disk.trip().is_flight is is_flight


def test_videos_beside_a_flight_log_that_cannot_be_placed_are_still_flights(disk):
    disk.video("a.mp4", "b.mp4", seconds=600)
    disk.track("track.csv", 120, speed_ms=200)
    assert [trip.is_flight for trip in disk.survey().trips] == [True] * 3
