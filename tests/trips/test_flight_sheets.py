"""One flight however its video is cut, and rests from a sheet."""

import pytest

from vidaudit.errors import UsageError


def fly(disk, folder, day="0314", number="XY123"):
    """Two files of ten minutes, with half an hour between them."""
    disk.write(f"{folder}/trip.toml", f'flight_number = "{number}"')
    disk.video(f"{folder}/2026_{day}_020000.mp4", f"{folder}/2026_{day}_024000.mp4", seconds=600)


def test_a_pause_does_not_split_a_flight_but_another_day_does(disk):
    fly(disk, "xy")
    fly(disk, "xy", "0315")
    assert [(len(trip.cameras[0].segments), trip.duration_s) for trip in disk.survey().trips] == [(2, 3000)] * 2


def test_numbered_parts_beside_one_flight_log_are_one_flight(disk):
    disk.video("hop/part1.mp4", "hop/part2.mp4", "hop/part10.mp4", seconds=300)
    disk.track("hop/track.csv", 900, speed_ms=120, climb_ms=5)
    assert disk.layout() == [["part1.mp4", "part2.mp4", "part10.mp4"]]


@pytest.mark.parametrize(
    "sheet",
    [
        "flight,date,seat,start,end\nXY123,2026-03-15,right,02:05,02:45\nXY9,,left,01:00,01:10\n",
        "\ufeffFlight No;Date;Seat;From;To\r\nxy 123;15.03.2026;R;0205;0245\r\nXY9;;L;0100;0110\r\n",
    ],
)
def test_a_rest_goes_to_its_flight_and_day_and_one_for_no_flight_is_told(disk, sheet):
    fly(disk, "a")
    fly(disk, "b", "0315")
    disk.write("rests.csv", sheet)
    found = disk.survey()
    assert [list(trip.rests) for trip in found.trips] == [[], [("right", 300, 2700)]]
    assert not found.problems and "line 3 has the flight 'XY9'" in found.unmatched[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("XY123,right,02:05,02:45", "fits 2 flights"), ("a,middle,02:05,02:45", "seat"), ("a,left,soon,02:45", "soon")],
)
def test_a_doubtful_rest_stops_the_scan(disk, line, cause):
    fly(disk, "a")
    fly(disk, "b", "0315")
    with pytest.raises(UsageError, match=rf"breaks\.csv.*line 2.*{cause}"):
        disk.survey(rests=disk.write("breaks.csv", f"flight,seat,start,end\n{line}\n"))
