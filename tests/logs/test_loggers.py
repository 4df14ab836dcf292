"""What loggers really write: other names, zeros for unknown, and layouts of their own."""

import gzip
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from vidaudit.errors import InputError
from vidaudit.sensors import table_log
from vidaudit.sensors.log import Hints, LogSource
from vidaudit.sensors.read import read_log, read_part
from vidaudit.sensors.vehicle import vehicle_signals

START = datetime(2026, 6, 1, 8, tzinfo=UTC)
VARIED_MS = 15 + 5 * np.sin(np.arange(120) / 10)


def latitudes(speeds_ms):
    return 50 + np.cumsum(speeds_ms) / 111_195


def gpx(true_ms, stated_ms, start=START):
    points = (
        f'<trkpt lat="{lat:.7f}" lon="8"><time>{start + timedelta(0, n):%FT%TZ}</time><speed>{speed}</speed></trkpt>'
        for n, (lat, speed) in enumerate(zip(latitudes(true_ms), stated_ms, strict=True))
    )
    return f'<?xml version="1.0"?>\n<!-- a <b>drive</b> -->\n<gpx><trk><trkseg>{"".join(points)}</trkseg></trk></gpx>'


def table(header, row, speeds_ms=VARIED_MS):
    rows = (
        row(START + timedelta(0, n), *each) for n, each in enumerate(zip(latitudes(speeds_ms), speeds_ms, strict=True))
    )
    return "\n".join([header, *rows]) + "\n"


PLAIN = table("time,lat,lon,speed_ms", lambda at, lat, ms: f"{at:%FT%TZ},{lat:.7f},8,{ms:.3f}")
NMEA = table(
    "", lambda at, lat, ms: f"$GPRMC,{at:%H%M%S},A,50{(lat - 50) * 60:08.5f},N,00800.0,E,{ms / 0.514444:.3f},0,010626,,"
)


@pytest.fixture
def load(tmp_path):
    def load(content, name="log.csv", kind="vehicle"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(LogSource((tmp_path / name,), kind, time_zone="UTC"))

    return load


@pytest.mark.parametrize("name", ["a.gpx", "a.csv", "a.nmea", "a.txt", "a.xml", "a.dat", "a.001", "track"])
@pytest.mark.parametrize("content", [gpx(VARIED_MS, VARIED_MS), NMEA, PLAIN], ids=["gpx", "nmea", "table"])
def test_a_log_is_known_by_its_content(load, name, content):
    for encoding in ("utf-8", "utf-16"):
        log = load(content.encode(encoding), name)
        assert (log.start_utc, log.gps["speed_ms"].to_list()) == (START, pytest.approx(VARIED_MS, abs=0.01))


def test_packing_is_known_by_content_too(load, tmp_path):
    pl.read_csv(PLAIN.encode()).write_parquet(tmp_path / "made")
    for content, name in (
        (gzip.compress(PLAIN.encode()), "a.csv"),
        (PLAIN, "a.csv.gz"),
        ((tmp_path / "made").read_bytes(), "a.pq"),
    ):
        assert load(content, name).gps.height == 120


def test_a_unit_in_the_windows_code_page_is_read(load):
    text = "t (s);ax (m/s²);ay (m/s²);az (m/s²)\n" + "".join(f"{n / 10};0;0;3\n" for n in range(50))
    assert load(text.encode("cp1252")).imu["az"].to_list() == [3] * 50


@pytest.mark.parametrize("zeros", [slice(None), slice(40, 50), slice(0, 30), slice(60, 62), slice(100, None)])
def test_a_zero_for_unknown_gives_way_to_the_positions(load, zeros):
    stated_ms = VARIED_MS.copy()
    stated_ms[zeros] = 0
    assert load(gpx(VARIED_MS, stated_ms), "a.gpx").gps["speed_ms"].to_list() == pytest.approx(VARIED_MS, abs=0.6)


def test_a_true_stop_stays_one_though_the_positions_lag_and_wander(load):
    stated_ms = np.interp(np.arange(120), [20, 23, 90, 100], [18, 0, 0, 18])
    true_ms = np.roll(stated_ms, 1) + np.random.default_rng(0).normal(0, 0.7, 120)
    true_ms[[50, 51, 70]] += [40, -40, 25]
    assert load(gpx(true_ms, stated_ms), "a.gpx").gps["speed_ms"].to_list() == pytest.approx(stated_ms)


@pytest.mark.parametrize("then_ms", [0, 15])
def test_a_receiver_that_drifts_to_its_place_is_standing(load, then_ms):
    stated_ms = np.interp(np.arange(120), [60, 80], [0, then_ms])
    true_ms = stated_ms + np.pad([20, 15, 11, 7, 4, 3, 3, 1], (0, 112))
    assert load(gpx(true_ms, stated_ms), "a.gpx").gps["speed_ms"].to_list() == pytest.approx(stated_ms)


def test_of_two_speeds_the_one_that_was_logged_counts_though_it_starts_late(load):
    log = load(
        "time_s,Speed (GPS)(km/h),Speed (OBD)(km/h)\n" + "".join(f"{n},0,{144 * (n > 200)}\n" for n in range(300))
    )
    assert log.gps["speed_ms"].max() == pytest.approx(40)


@pytest.mark.parametrize("day", ["2026:06:01", "2026_06_01", "Mon 1 Juni 2026", "2026年6月1日"])
def test_days_in_loggers_spellings(load, day):
    assert load(PLAIN.replace("2026-06-01T", f"{day} ")).start_utc == START


def test_positions_overrule_a_header_that_names_the_wrong_unit(load):
    text = table("time,lat,lon,Speed (km/h)", lambda at, lat, ms: f"{at:%FT%TZ},{lat:.7f},8,{ms / 0.44704:.3f}")
    assert load(text).gps["speed_ms"].to_list() == pytest.approx(VARIED_MS, abs=0.01)


def test_a_receiver_whose_week_count_rolled_over_is_put_right(load):
    assert load(gpx(VARIED_MS, VARIED_MS, START - timedelta(weeks=1024)), "a.gpx").start_utc == START


def test_a_track_with_no_fix_says_so(load):
    with pytest.raises(InputError, match="fix"):
        load(gpx([0] * 9, [0] * 9).replace('lat="50.0000000" lon="8"', 'lat="0" lon="0"'), "a.gpx")


def test_garmin_g3x(tmp_path):
    header = (
        '#airframe_info,log_version="1.00"\nDate (yyyy-mm-dd),Time (hh:mm:ss),UTC Time (hh:mm:ss),UTC Offset (hh:mm),'
        "Latitude (deg),Longitude (deg),GPS Altitude (ft),GPS Fix Status,GPS Ground Speed (kt)\n"
        "Lcl Date,Lcl Time,UTC Time,UTCOfst,Latitude,Longitude,AltGPS,GPSfix,GndSpd"
    )
    west = timedelta(hours=9)
    text = table(header, lambda at, lat, _: f"{at - west:%F,%T},{at:%T},-09:00,{lat:.7f},8,1000,3D,30")
    (path := tmp_path / "log.csv").write_text(text)
    part = read_part(path, Hints(), on_wrist=False)
    assert (part.is_flight, part.utc_offset_s) == (True, -9 * 3600)
    assert part.streams["gps"][0, [0, 3, 4]] == pytest.approx([START.timestamp(), 15.43, 304.8], abs=0.01)


@pytest.mark.parametrize("speeds", ["{kmh:.2f},{kmh:.0f}", "-,{kmh:.2f}", "{kmh:.2f},-", "0,{kmh:.2f}"])
def test_torque(load, speeds):
    header = (
        "GPS Time, Device Time, Longitude, Latitude, Altitude, G(x), G(y), G(z),Speed (GPS)(km/h),Speed (OBD)(km/h)"
    )

    def row(at, lat, ms):
        clocks = f"{at:%a %b %d %T} GMT+00:00 2026,{at:%d-%b-%Y %T}.000"
        return f"{clocks},8,{lat:.7f},-,0.1,9.8,0.2,{speeds.format(kmh=ms * 3.6)}"

    log = load(
        table(header, row).replace(f"\n{START + timedelta(0, 60):%a %b %d %T}", f"\n{header}\n-"), "trackLog.csv"
    )
    assert (log.start_utc, log.damage) == (START, ())
    assert log.gps["speed_ms"].to_list() == pytest.approx(VARIED_MS, abs=0.01)


def test_gyroflow(load):
    about = "GYROFLOW IMU LOG\nversion,1.3\ntimestamp,1644159993\ntscale,0.001\ngscale,0.002\nascale,0.0005\n"
    log = load(about + "t,gx,gy,gz,ax,ay,az\n" + "".join(f"{n},50,0,0,0,200,2000\n" for n in range(3000)), "a.gcsv")
    assert log.imu.row(-1) == pytest.approx((2.999, 0, 0.981, 9.807, 0.1, 0, 0), abs=0.001)


def test_a_long_log_is_thinned_as_it_is_read_and_says_the_same(load, monkeypatch):
    t_s = np.arange(12_000) / 100
    braking, hum = -5.0 * ((t_s > 60) & (t_s < 63)), 2 * np.cos(2 * np.pi * 20 * t_s)
    lat = latitudes(VARIED_MS)[(t_s + 0.03).astype(int).clip(max=119)]
    text = pl.DataFrame({"time_s": t_s, "ax": braking + hum, "ay": 0.0, "az": 9.8, "lat": lat, "lon": 8}).write_csv()
    whole = load(text)
    monkeypatch.setattr(table_log, "_THIN_BYTES", 0)
    thinned = load(text)
    assert thinned.imu.height < whole.imu.height / 4
    one, other = (vehicle_signals(log)["horizontal_ms2"].to_numpy() for log in (whole, thinned))
    assert other == pytest.approx(one, abs=0.3)
    assert np.interp(t_s, *thinned.gps["t_s", "speed_ms"]) == pytest.approx(whole.gps["speed_ms"].to_numpy(), abs=0.05)
    assert load(text, kind="wrist").imu["ax"].max() == pytest.approx(2)
