from datetime import UTC, datetime

import pytest

from vidaudit.errors import UsageError
from vidaudit.sensors.read import read_log


def clip(clock, card="van7"):
    return f"{card}/DCIM/Movie/2026_0314_{clock}_I.MP4"


def test_settings_are_inherited_even_from_above_the_scanned_folder(disk):
    disk.write("trip.toml", 'time_zone = "America/New_York"\ndrive_side = "right"\nperson = "Driver 1"')
    disk.write("van7/trip.toml", 'person = "Driver 17"\nvehicle = 107')
    disk.video(clip("080000"))
    trip = disk.trip("van7/DCIM")
    assert (trip.people, trip.vehicle, trip.drive_side) == ({"driver": "Driver 17"}, "107", "right")
    assert trip.start_utc == datetime(2026, 3, 14, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('persn = "Driver 17"', "unknown key 'persn'"),
        ('time_zone = "../../etc/passwd"', "'time_zone'"),
        ('units.accel = "furlongs"', "'furlongs' is no unit of accel"),
        ('columns.foo = "x"', "unknown key 'foo'"),
        ("seats.left = [0, 0, 640, 480]", "'seats.left'"),
        ('rest = [{seat = "left", start = 9, end = 3}]', "'rest.0'"),
        ('[files."*.csv"]\nwrist = "both"', "wrist'"),
        ("video_offset_s = 1e300", "'video_offset_s'"),
        ("person = Driver 17", "not valid TOML"),
    ],
)
def test_a_bad_trip_toml_names_its_key_and_holds_back_only_its_folder(disk, text, named):
    disk.write("van7/trip.toml", text)
    disk.video(clip("080000"), clip("080000", "van9"))
    found = disk.survey()
    (problem,) = found.problems
    assert problem.file == "van7/trip.toml" and named in problem.message
    assert ([trip.vehicle for trip in found.trips], list(found.skipped)) == (["van9"], [clip("080000")])


@pytest.mark.parametrize("camera", ['"B"', '"*b.mp4"', '"Back/*"'])
def test_the_user_names_the_cabin_camera(disk, camera):
    disk.video("Normal/Front/NO20260712-195504-000000F.MP4", "Normal/Back/NO20260712-195504-000000B.MP4")
    disk.write("trip.toml", f"camera = {camera}")
    assert [(each.name, each.role) for each in disk.trip().cameras] == [("B", "cabin")]


def test_a_camera_or_track_that_is_not_there_is_a_problem(disk):
    disk.video("a/CH1-20260314-080000.ts", "b/both.mp4", tracks=2)
    disk.write("a/trip.toml", "camera = 3")
    disk.write("b/trip.toml", "video_track = 2")
    found = disk.survey()
    assert found.trips == []
    assert ["'camera'" in found.problems[0].message, "0 to 1" in found.problems[1].message] == [True, True]
    disk.write("b/trip.toml", "video_track = 1")
    assert [(c.role, c.segments[0].track) for c in disk.trip("b").cameras] == [("cabin", 1)]


def test_a_flight_with_a_camera_for_each_seat(disk):
    disk.video("captain_1.mp4", "captain_2.mp4", "officer_1.mp4", "officer_2.mp4", "door.mp4")
    disk.write(
        "trip.toml",
        """
        flight_number = "XX123"
        join = true
        cameras = {left = "captain*", right = "officer*"}
        people = {left = "Pilot 1", right = "Pilot 2"}
        rest = [{seat = "right", start = 30, end = 90}]
        files."officer*".video_offset_s = 2
        """,
    )
    trip = disk.trip()
    assert [(c.seat, [s.trip_start_s for s in c.segments]) for c in trip.cameras] == [
        ("left", [0, 60]),
        ("right", [2, 62]),
    ]
    assert (trip.is_flight, trip.people["right"], trip.rests) == (True, "Pilot 2", (("right", 30, 90),))


@pytest.mark.parametrize(
    ("start", "end"),
    [('"23:50"', '"00:20"'), ("2026-03-14T23:50:00", "00:20:00"), ("2026-03-14T22:50:00Z", "3000")],
)
def test_rest_by_the_clock_may_pass_midnight(disk, start, end):
    disk.video(clip("233000"), seconds=7200)
    disk.write("trip.toml", f'time_zone = "+01:00"\nrest = [{{seat = "left", start = {start}, end = {end}}}]')
    assert disk.trip().rests == (("left", 1200, 3000),)


def test_rest_by_a_clock_that_the_trip_lacks_is_a_problem(disk):
    disk.video("deck.mp4")
    disk.write("trip.toml", 'rest = [{seat = "left", start = "10:00", end = "10:30"}]')
    assert "rest gives a clock time" in disk.survey().problems[0].message


def test_joining_can_be_forced_or_forbidden(disk):
    disk.video("a/part 10.mp4", "a/part 9.mp4", clip("080000", "b"), clip("080100", "b"))
    disk.write("a/trip.toml", "join = true")
    disk.write("b/trip.toml", "join = false")
    assert [len(trip) for trip in disk.layout()] == [2, 1, 1]
    assert disk.layout()[0] == ["part 9.mp4", "part 10.mp4"]


def test_columns_and_units_settle_a_table_and_reach_the_reader(disk):
    disk.write("band.csv", "tick,p,q,r\n" + "".join(f"{i},0,0,4096\n" for i in range(100)))
    assert "columns.time" in disk.survey().problems[0].message
    disk.write(
        "trip.toml",
        """
        [files."band*"]
        log_kind = "wrist"
        columns = {time = "Tick", ax = "p", ay = "q", az = "r"}
        units = {time = 0.02, accel = 0.002394}
        """,
    )
    source = disk.trip().logs[0].log
    assert source.kind == "wrist"
    assert read_log(source).imu.row(-1) == pytest.approx((1.98, 0, 0, 9.8), abs=0.01)


def test_a_roster_names_the_driver_and_a_change_of_driver_ends_the_trip(disk):
    disk.video(clip("135800"), clip("135900"), clip("140000"), clip("140000", "van9"))
    roster = disk.write(
        "roster.csv",
        "Week 11\n\nVehicle;From;To;Driver\nVan 7;14.03.2026 06:00;14:00;Driver 17\n;;;\n"
        "VAN-7;14.03.2026 2:00 PM;14.03.2026;Driver\u00a04\n",
    )
    found = disk.survey(roster=roster)
    assert [(trip.vehicle, trip.people, trip.duration_s) for trip in found.trips] == [
        ("Van 7", {"driver": "Driver 17"}, 120),
        ("Van 7", {"driver": "Driver 4"}, 60),
        ("van9", {}, 60),
    ]
    assert found.problems == []


def test_a_trip_that_two_people_may_have_driven_is_given_to_neither(disk):
    disk.video(clip("135000"), seconds=1200)
    rows = "van7,2026-03-14 06:00,2026-03-14 14:00,Driver 17\nvan7,2026-03-14 14:00,,Driver 4\n"
    (trip,) = disk.survey(roster=disk.write("roster.csv", f"vehicle,from,to,person\n{rows}")).trips
    assert trip.people == {} and "no one person" in trip.notes[-1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("van7,01/02/2026 06:00,01/02/2026 14:00,Driver 17", "day first or month first"),
        ("van7,2026-03-14 14:00,2026-03-14 06:00,Driver 17", "line 2 ends at"),
        ("van7,soon,2026-03-14,Driver 17", "line 2 has 'soon'"),
        ("van7,2026-03-14,2026-03-14,Driver, 17", "more cells than the header"),
    ],
)
def test_a_roster_that_could_blame_the_wrong_person_is_refused(disk, row, cause):
    with pytest.raises(UsageError, match=cause):
        disk.survey(roster=disk.write("roster.csv", f"vehicle,from,to,person\n{row}\n"))


def test_a_header_that_may_be_utc_or_local_names_nobody_near_a_change_of_driver(disk):
    disk.video("van7/a.mp4", created="2026-03-14T13:30:00Z")
    disk.video("van7/b.mp4", created="2026-03-14T09:00:00Z")
    disk.write("trip.toml", 'time_zone = "+02:00"')
    rows = "van7,2026-03-14 06:00,14:00,Driver 17\nvan7,2026-03-14 14:00,22:00,Driver 4\n"
    found = disk.survey(roster=disk.write("roster.csv", f"vehicle,from,to,person\n{rows}"))
    assert [trip.people for trip in found.trips] == [{}, {"driver": "Driver 17"}]
