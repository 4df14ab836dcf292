"""The layouts of cards, and the logs that cameras keep on them."""

import struct
from datetime import datetime, timedelta

import pytest

from vidaudit.sensors import embedded
from vidaudit.sensors.read import read_log
from vidaudit.video.probe import VideoInfo

START = datetime(2026, 6, 1, 8)


def rmc(utc, knots=20):
    return f"$GPRMC,{utc:%H%M%S}.00,A,5000.0000,N,00800.0000,E,{knots},0,{utc:%d%m%y},,\n"


def box(kind, data):
    return struct.pack(">I4s", 8 + len(data), kind) + data


def raw(disk, *names, frames=1200):
    for name in names:
        disk.headers[disk.write(name)] = VideoInfo(((1152, 864),), 0, None, frames)


@pytest.mark.parametrize(
    "name",
    [
        "DCIM/Movie/Parking/clip7.mp4",
        "DCIM/Movie/Parking/20260601_230000_0021PR.MP4",
        "TeslaCam/SentryClips/2026-06-01_23-00-00/cabin.mp4",
        "Parking Mode/Cabin/0001.mp4",
        "Timelapse/0001.mp4",
        "BlackVue/Record/20260601_230000_II.mp4",
    ],
)
def test_parking_and_time_lapse_count_for_any_name(disk, name):
    disk.video(f"van/{name}")
    found = disk.survey()
    assert (found.trips, found.problems) == ([], [])
    assert found.skipped[f"van/{name}"] in ("recorded in parking mode", "time-lapse")


def test_the_channels_of_a_card_with_no_cabin_camera_are_one_trip_to_search(disk):
    disk.video(*(f"van/DCIM/Movie/20260601_080{n // 2}00_001{n}{'FR'[n % 2]}.MP4" for n in range(4)))
    assert [(c.name, c.role, len(c.segments)) for c in disk.trip().cameras] == [
        ("F", "outward", 2),
        ("R", "outward", 2),
    ]
    disk.write("van/trip.toml", 'camera = "none"')
    found = disk.survey()
    assert (found.trips, found.problems) == ([], [])


@pytest.mark.parametrize(
    ("folder", "start"),
    [
        ("2026-06-01--08-00-00--{}/", START),
        ("a2a0cc_2026-06-01--08-00-00--{}--", START),
        ("0000001a--8a3c1e7f2b--{}/", None),
    ],
)
def test_an_openpilot_route_is_one_trip_at_20_frames_a_second(disk, folder, start):
    for minute in range(11):
        raw(disk, *(f"van/realdata/{folder.format(minute)}{camera}camera.hevc" for camera in "def"))
        disk.video(f"van/realdata/{folder.format(minute)}qcamera.ts")
    trip = disk.trip()
    (camera,) = trip.cameras
    assert (trip.vehicle, trip.start_local, trip.duration_s, camera.role) == ("van", start, 660, "cabin")
    assert [(s.trip_start_s, s.fps, s.source[-12:]) for s in camera.segments] == [
        (60 * n, 20, "dcamera.hevc") for n in range(11)
    ]


def test_a_raw_stream_takes_its_rate_from_trip_toml_or_is_a_problem(disk):
    raw(disk, "a.hevc", frames=100)
    assert [(p.file, "set fps" in p.message) for p in disk.survey().problems] == [("a.hevc", True)]
    disk.write("trip.toml", "fps = 10")
    assert disk.trip().duration_s == 10


def test_blackvue_logs_inside_the_video(disk):
    disk.video(*(names := [f"BlackVue/Record/20260601_080000_N{channel}.mp4" for channel in "FI"]))
    stamps = ((START - datetime(1970, 1, 1)).total_seconds() + n for n in range(60))
    track = "".join(f"[{s * 1000:.0f}]{rmc(START + timedelta(0, n - 3 * 3600))}" for n, s in enumerate(stamps))
    motion = b"".join(struct.pack(">I3h", 100 * n, 128, 0, 0) for n in range(600))
    inside = box(b"cprt", b"Pittasoft") + box(b"gps ", track.encode() + bytes(9000)) + box(b"3gf ", motion)
    (disk.root / names[0]).write_bytes(box(b"ftyp", b"isom") + box(b"free", b"") + box(b"free", inside))
    trip = disk.trip()
    log = read_log(trip.logs[0].log)
    assert (trip.start_utc.hour, log.gps.height, log.imu.height) == (5, 60, 600)


def test_ddpai_logs_go_with_their_clips_without_what_older_clips_left_in_them(disk):
    for minute in range(2):
        began = START + timedelta(minutes=minute)
        disk.video(
            *(
                f"van/DCIM/200video/{each}".format(f"{began:%Y%m%d%H%M%S}_0060")
                for each in ("front/{}.mp4", "rear/{}_A.mp4")
            )
        )
        fixes = "".join(rmc(began + timedelta(0, n - 8 * 3600)) for n in range(20, 60))
        stale = rmc(began + timedelta(0, 5 - 8 * 3600), knots=90)
        disk.write(
            f"van/DCIM/203gps/{began:%Y%m%d%H%M%S}_0060_D.gpx",
            f"$GPSCAMTIME {began:%Y%m%d%H%M%S}\n{fixes}$GPSENDTIME\n{stale}",
        )
    trip = disk.trip()
    assert (trip.vehicle, trip.start_utc.hour, [log.trip_start_s for log in trip.logs]) == ("van", 0, [0, 60])
    assert read_log(trip.logs[1].log).gps["t_s"].to_list() == list(range(20, 60))


@pytest.mark.parametrize("name", ["GPSData000001.txt", ".GPS/GPSData000001.txt"])
@pytest.mark.parametrize(
    "row", ["{epoch},A,50.0,8.0,900,1000,4,84,44,NO{clip},0,0,0", "{utc},B,A,036km/h,50.0,8.0,0,{clip}"]
)
def test_each_trip_takes_its_own_time_of_a_70mai_log_of_months(disk, name, row):
    rows = []
    for days in (-90, 0, 1):
        began = START + timedelta(days)
        clip = f"{began:%Y%m%d-%H%M%S}-000001F.MP4"
        if days >= 0:
            disk.video(f"van/Normal/Front/NO{clip}", f"van/Normal/Cabin/NO{clip.replace('F.', 'C.')}")
        for utc in (began + timedelta(0, n - 9 * 3600) for n in range(10, 60)):
            rows.append(row.format(epoch=int((utc - datetime(1970, 1, 1)).total_seconds()), utc=utc, clip=clip))
    disk.write(f"van/{name}", "\n".join(["$V02"] * ("epoch" in row) + rows) + "\n")
    found = disk.survey()
    assert ([(t.start_local.day, t.duration_s) for t in found.trips], found.problems) == ([(1, 60), (2, 60)], [])
    for (placed,) in (trip.logs for trip in found.trips):
        t_s, speeds_ms = read_log(placed.log).gps["t_s", "speed_ms"]
        assert [t + placed.trip_start_s for t in t_s if placed.skip_s <= t <= placed.duration_s] == list(range(10, 60))
        assert speeds_ms.to_list() == pytest.approx([10] * 150)


def test_a_70mai_log_keeps_its_times_when_the_clock_is_put_back(disk):
    row = "17803{0:02}{1:03},A,50.0,8.0,900,1000,4,84,44,NO20260601-{0:02}0000-000001F.MP4,0,0,0\n"
    disk.write("GPSData000001.txt", "$V02\n" + (first := "".join(row.format(8, n) for n in range(50))))
    alone = disk.trip()
    assert (alone.start_local.hour, alone.duration_s) == (8, 49)
    before = read_log(alone.logs[0].log).gps["t_s"]
    disk.write("GPSData000001.txt", "$V02\n" + first + "".join(row.format(7, n) for n in range(50)))
    assert read_log(disk.trip().logs[0].log).gps["t_s"].tail(50).equals(before)


def test_a_camera_that_rolled_over_with_its_receiver_keeps_its_log(disk):
    disk.video("2006_1016_080000_I.MP4")
    disk.track("track.csv", start="2006-10-16T08:00:00Z")
    assert (disk.trip().start_local, len(disk.trip().logs)) == (START, 1)


def test_backups_and_prose_are_no_logs_and_no_sign_of_a_flight(disk):
    disk.video("a.mp4")
    for name in ("wrist.csv", "wrist.csv.bak", "wrist.csv~"):
        disk.imu(name)
    disk.write(
        "notes.md", f"ForeFlight is not used here. A fix reads:\n{rmc(START)}" + "Then there is some more prose.\n" * 5
    )
    trip = disk.trip()
    assert ([log.sources for log in trip.logs], trip.is_flight) == ([("wrist.csv",)], False)


def test_the_scanned_folder_may_be_called_parking(disk):
    disk.video("parking/20260601080000_0001.mp4")
    assert disk.trip("parking").cameras[0].role == "unknown"


def test_a_log_named_after_a_chapter_starts_with_it(disk):
    for chapter in (1, 2):
        disk.video(f"GH0{chapter}0007.MP4")
        disk.imu(f"GH0{chapter}0007.gcsv")
    assert [log.trip_start_s for log in disk.trip().logs] == [0, 60]


def test_a_gps_that_is_listed_but_gives_no_fix_says_so(disk, monkeypatch):
    disk.video("GX010001.MP4")
    monkeypatch.setattr(embedded, "extract", lambda paths: {path: [{"SampleTime": [0]}] for path in paths})
    assert ["gives no fix" in note for note in disk.trip().notes] == [True]
