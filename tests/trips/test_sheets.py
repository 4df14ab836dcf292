"""Rosters, labels and settings as people save and type them."""

from datetime import date, datetime, time

import openpyxl
import pytest

from vidaudit.errors import InputError, UsageError
from vidaudit.scoring.labels import labels_in, read_labels

NAMES = ["Conductor Muñoz", "Fører Ågård"]


@pytest.fixture
def people(disk):
    """Of van01's trips at 08:00 and 23:00 on 4 January 2027."""
    disk.video("van01/2027_0104_080000_I.MP4", "van01/2027_0104_230000_I.MP4")

    def people(roster=None):
        found = disk.survey(roster=roster)
        assert found.problems == []
        return [trip.people.get("driver") for trip in found.trips]

    return people


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Kept by the office"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "vehicle,from,to,person\nvan01,2027-01-04 06:00,2027-01-04 14:00,{}\nvan01,2027-01-04 14:00,,{}",
        "Week 1\r\n\r\nDate;Van;Driver;Start;End\r\n04.01.2027;Van 1;{};6:00;14:00\r\n04.01.2027;VAN-01;{};22:00;6:00",
        'Day,Date,Van,Driver Name,Start Time,End Time\nMon,"Jan 4, 2027",1,{},6 AM,2:00 PM\nMon,4-Jan-27,1,{},2pm,',
        "Reg\tName\tStart date\tStart time\tEnd date\tEnd time\n"
        "van1\t{}\tMonday 4th January 2027\t0600\t2027/1/4\t14.00\nvan1\t{}\t20270104\t14h00\t5 Jan 2027\t2:00",
        "Vehicle ID,Driver,Shift start,Shift end\nvan01,{},1/3/2027 6:00,1/4/2027 14:00\n"
        "van01,{},1/4/2027 14:00,1/13/2027",
    ],
)
def test_a_roster_reads_the_same_however_it_is_typed_and_saved(disk, people, text, encoding):
    (disk.root / "Roster.csv").write_bytes(text.format(*NAMES).encode(encoding))
    assert people() == NAMES


def test_serial_days_idle_vehicles_and_capitals_in_settings(disk, people):
    disk.write("roster.csv", "Date,Van,Driver,Start,End\n46391,Van 1,A,6:00,14:00\n46391,Van 2,,OFF,OFF\n")
    disk.write("trip.toml", 'drive_side =\xa0"Right"\rjoin = false\r')
    assert (people(), disk.survey().trips[0].drive_side) == (["A", None], "right")


def test_a_workbook_with_a_sheet_a_week(disk, people):
    header = ["Date", "Van", "Driver", "Start", "End"]
    workbook(
        disk.root / "roster.xlsx",
        early=[["Early"], [], header, [date(2027, 1, 4), "Van 1", NAMES[0], time(6), time(14)]],
        late=[header[::-1], [time(0), time(14), NAMES[1], 1, date(2027, 1, 4)]],
    )
    disk.write("~$roster.xlsx", "Excel's lock")
    assert people() == NAMES


def test_each_sheet_speaks_of_its_own_vehicles_and_a_list_of_them_is_no_rota(disk, people):
    workbook(
        disk.root / "roster.xlsx",
        fleet=[["Van", "Name"], [1, "Panel van"]],
        trucks=[["Date", "Truck", "Driver"], [date(2027, 1, 4), 1, "B"]],
        vans=[["Date", "Van", "Driver"], [date(2027, 1, 4), 1, "A"], [date(2027, 1, 4), 1, "#N/A"]],
    )
    assert people() == ["A", "A"]


def test_a_column_of_days_leaves_full_dates_and_open_ends_alone(disk, people):
    disk.write("roster.csv", "Day,vehicle,from,to,person\nSat,van01,13/12/2026 06:00,,A")
    disk.write("trip.toml", 'date_order = "mdy"')
    assert people() == ["A", "A"]


def test_a_roster_of_pilots_fails_closed(disk, people):
    disk.write("roster.csv", "Aircraft,Date,Pilot\nvan01,2027-01-04,A")
    assert [trip.is_flight for trip in disk.survey().trips] == [True, True]
    disk.write("roster.csv", "vehicle,from,to,person,seat\nvan01,,,A,rigth")
    with pytest.raises(UsageError, match="rigth"):
        disk.survey()


def test_in_a_workbook_a_date_is_the_whole_day_and_midnight_is_not(disk, people):
    for end, last in ((date(2027, 1, 4), "A"), (datetime(2027, 1, 4), None)):
        rows = [["vehicle", "from", "to", "person"], ["van01", date(2027, 1, 1), end, "A"]]
        assert people(workbook(disk.root.parent / "crew.xlsx", crew=rows)) == [last, last]


def test_date_order_settles_a_roster_wherever_it_lies(disk, people):
    (roster := disk.root.parent / "crew.csv").write_text("Date,Van,Driver\n1/4/2027,Van 1,A\n")
    with pytest.raises(UsageError, match="date_order"):
        people(roster)
    for order, person in (("mdy", "A"), ("dmy", None)):
        (disk.root / "trip.toml").write_bytes(f'# Café\r\ndate_order = "{order}"'.encode("utf-16"))
        assert people(roster) == [person, person]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Van,Driver\nvan01,A", "must name from and to"),
        ("Date,Van,Driver,Start,End\n2027-01-04,van01,A,0.25,0.75", "line 2"),
        ("Date,Van,Driver,Start,End\n,van01,A,6:00,14:00", "line 2"),
        ("Date,Van,Driver\n4-Jan,van01,A", "line 2"),
        ("Date,Van,Driver\n2027-01-04,van02,A\n,van01,B", "line 3 has no date"),
        ("PK\x03\x04 cut short", "not a workbook"),
    ],
)
def test_a_doubtful_roster_in_the_folder_is_a_problem_and_names_nobody(disk, people, text, cause):
    disk.write("roster.csv", text)
    found = disk.survey()
    assert [(p.file, cause in p.message) for p in found.problems] == [("roster.csv", True)]
    assert [trip.people for trip in found.trips] == [{}, {}]


def test_labels_in_a_workbook(tmp_path):
    rows = [["Clip", "Event", "Start time", "End time"], ["café.mp4", "Yawn", 1.5, time(1, 23)]]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "labels.xlsx", labels=rows))
    book["labels"]["D2"].number_format = "h:mm"  # as Excel takes a typed 1:23
    book.save(path)
    assert labels_in([tmp_path], tmp_path)[0].rows() == [("café.mp4", "yawn", 1.5, 83, "sure", None)]
    with pytest.raises(InputError, match="line 2 of 'labels' has 'soon'"):
        read_labels(workbook(path, labels=[rows[0], ["a.mp4", "yawn", "soon", 2]]))
