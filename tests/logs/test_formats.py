"""Real devices' logs against their known readings."""

import csv
import shutil
from datetime import datetime

import numpy as np
import pytest

from vidaudit.sensors import embedded, read, series, sidecars, units
from vidaudit.sensors.log import Hints, LogSource

SETS = """sensor_logger_android sensor_logger_watch phyphox_ios_comma_car phyphox_semicolon
phyphox_long_headers physics_toolbox metawear xio_ngimu blackvue nmea gpx garmin_g1000 flightradar24
dashcam_embedded gopro_gpmf"""


@pytest.fixture
def formats(data):
    return data / "sensors" / "formats"


def mean_size(xyz):
    return np.linalg.norm(xyz, axis=1).mean()


def read_file(path):
    if path.suffix in (".gps", ".3gf"):
        return sidecars.read_parts([path], datetime.strptime(path.name[:15], "%Y%m%d_%H%M%S"))[0]
    if read.may_be_log(path):
        return read.read_part(path, Hints(), on_wrist=False)
    if not shutil.which("exiftool"):
        pytest.skip("exiftool is not installed")
    return embedded.to_part(embedded.extract([path], motion=True)[path], None)


@pytest.mark.parametrize("name", SETS.split())
def test_each_file_reads_as_expected(formats, name):
    with (formats / "expected.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["set"] == name]
    # These MP4s are stubs without an index, which exiftool cannot read.
    rows = [row for row in rows if not (name == "dashcam_embedded" and row["file"].endswith(".mp4"))]
    assert rows
    for row in rows:
        part = read_file(formats / name / row["file"])
        streams = part.streams
        if "gravity" in streams and "linear" in streams:
            log, start_s = read.combine([part])
            streams["accel"] = log.imu.to_numpy()[:, :4] + np.array([start_s, 0, 0, 0])
        main = next(streams[key] for key in ("accel", "linear", "gravity", "gyro", "gps") if key in streams)
        assert len(main) == int(row["rows"])
        # That file's latest fix is not its last.
        duration_s = 7.25 if row["file"] == "nmea+ms.txt" else float(row["duration_s"])
        assert main[-1, 0] - main[0, 0] == pytest.approx(duration_s, abs=0.002)
        if row["mean_abs_accel_ms2"]:
            assert mean_size(main[:, 1:]) == pytest.approx(float(row["mean_abs_accel_ms2"]), abs=0.001)
            assert ("accel" in streams) == row["gravity_included"].startswith("yes")
        if row["mean_abs_gyro_rads"]:
            assert mean_size(streams["gyro"][:, 1:]) == pytest.approx(float(row["mean_abs_gyro_rads"]), abs=0.001)
        if row["max_speed_ms"]:
            assert np.nanmax(streams["gps"][:, 3]) == pytest.approx(float(row["max_speed_ms"]), abs=0.001)
        if part.clock == "utc":
            assert main[0, 0] == pytest.approx(datetime.fromisoformat(row["first_timestamp"]).timestamp(), abs=0.002)
        assert part.damage == ()


def test_only_the_aircraft_fly(formats, data):
    tracks = ["garmin_g1000/garmin_g1000.csv", "flightradar24/JL516_3376ab31.csv", "gpx/garminconnect.gpx"]
    paths = [
        formats / name for name in (*tracks, "sensor_logger_android/Location.csv", "phyphox_ios_comma_car/Location.csv")
    ]
    assert [series.flies(read_file(path).streams["gps"]) for path in paths] == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_an_apple_watch_gets_the_sign_of_the_others_and_keeps_its_hole(formats):
    imu = read.read_log(LogSource((formats / "sensor_logger_watch/WristMotion.csv",), "wrist")).imu
    assert imu["az"][0] == pytest.approx((0.8513 + 0.0074) * 9.80665, abs=0.01)
    assert imu["t_s"].diff().max() == pytest.approx(12.367, abs=0.001)


def test_gravity_is_added_back_where_only_its_own_file_has_it(formats):
    names = ("Accelerometer.csv", "Gravity.csv", "Gyroscope.csv", "Location.csv")
    log = read.read_log(LogSource(tuple(formats / "sensor_logger_android" / name for name in names), "vehicle"))
    assert (log.has_gravity, log.imu.width, log.gps.height) == (True, 7, 1091)
    assert log.imu["az"].mean() == pytest.approx(9.69, abs=0.02)
    assert log.gps["t_s"][0] == pytest.approx(1.438, abs=0.001)


@pytest.mark.parametrize(
    "name",
    [
        "vehicle/comma2k19_highway/segment.csv.gz",  # so gentle that its deg/s could pass for rad/s
        "vehicle/ferreira_driver_behavior/trip17.csv.gz",
        "formats/sensor_logger_watch/WristMotion.csv",  # so wild that its rad/s could pass for deg/s
    ],
)
def test_a_real_gyroscope_shows_its_unit(data, name):
    streams = read.read_log(LogSource((data / "sensors" / name,), "vehicle")).imu.to_numpy()
    accel, gyro = streams[:, :4], streams[:, [0, 4, 5, 6]]
    assert units.gyro_unit(gyro, accel, on_wrist=False) == "rad/s"
    assert units.gyro_unit(gyro * [1, 57.3, 57.3, 57.3], accel, on_wrist=False) == "deg/s"
