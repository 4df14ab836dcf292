"""GPX, NMEA, a camera's own logs, and what mangled files must not do to any reader."""

import struct
from datetime import UTC, datetime
from functools import reduce
from operator import xor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidaudit.errors import InputError
from vidaudit.sensors import embedded
from vidaudit.sensors.log import LogSource
from vidaudit.sensors.read import read_log

CLIP_START = datetime(2026, 3, 14, 9, 0, 0)


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def rmc(second, status="A"):
    return sentence(f"GNRMC,0800{second:02}.00,{status},3330.0000,S,07030.{second:02}00,W,19.44,90,140326,,")


def gpx(points, year=2026):
    point = '<trkpt lat="{}" lon="8"><ele>9</ele><time>{}-03-14T09:00:{:02}+01:00</time></trkpt>'
    rows = "".join(point.format(50 + i * 10 / 111_195, year, i) for i in range(points))
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{rows}</trkseg></trk></gpx>'


SAMPLES = {
    "a.gpx": gpx(9).encode(),
    "a.nmea": "".join(map(rmc, range(9))).encode(),
    "a.gps": "".join(f"[{1773478800900 + 1000 * i}]{rmc(i)}" for i in range(9)).encode(),
    "a.3gf": b"".join(struct.pack(">I3h", 120 * i, 128, 64, 0) for i in range(9)) + b"\xff" * 10 + bytes(40),
    "a.csv": b"time,lat,lon,speed,ax,ay,az\n"
    + b"".join(b"2026-03-14 08:00:0%d,50.000%d,8,11,0,0,9.8\n" % (i, i) for i in range(9)),
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")

    def load(name, content=None):
        content = SAMPLES[name] if content is None else content
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(LogSource((folder / name,), "vehicle", time_zone="Asia/Tokyo", clip_start=CLIP_START))

    return load


def test_gpx_gives_speed_from_positions_and_what_precedes_a_break(load):
    log = load("a.gpx", gpx(9)[:-60])
    assert log.gps["speed_ms"].to_list() == pytest.approx([10] * 8, abs=0.01)
    assert (log.start_utc, "breaks off" in log.damage[0]) == (datetime(2026, 3, 14, 8, tzinfo=UTC), True)


def test_gpx_may_not_declare_entities(load):
    with pytest.raises(InputError, match="entities"):
        load("a.gpx", '<!DOCTYPE gpx [<!ENTITY a "b">]>' + gpx(3))


def test_nmea_leaves_out_void_and_garbled_fixes(load):
    altitude = sentence("GNGGA,080000.00,3330.0000,S,07030.0000,W,1,08,1.0,520.5,M,0,M,,")
    log = load("track", rmc(0) + altitude + rmc(1, "V") + rmc(2).replace("19.44", "99.44") + rmc(9))
    assert log.gps["t_s"].to_list() == [0, 9]
    assert log.gps.row(0)[1:] == pytest.approx((-33.5, -70.5, 10, 520.5), abs=0.01)


def test_nmea_whose_checksums_are_all_wrong_is_still_read(load):
    assert load("a.nmea", SAMPLES["a.nmea"].replace(b"19.44", b"19.45")).gps.height == 9


def test_blackvue_sidecars_count_from_their_clips_start(load):
    assert load("a.gps").gps["t_s"][0] == pytest.approx(0.9)
    assert load("a.3gf").imu.row(-1) == pytest.approx((0.96, 4.903, 0, 9.807), abs=0.001)
    assert load("a.gps", "").gps.is_empty()


def test_embedded_fixes_after_a_cold_start_come_late_in_their_clip():
    packets = [
        {
            "GPSDateTime": [f"2026:03:14 07:00:{second}Z"],
            "GPSLatitude": [50],
            "GPSLongitude": [8],
            "GPSSpeed": [36],
        }
        for second in (40, 41)
    ]
    assert embedded.to_part(packets, CLIP_START).streams["gps"][:, [0, 3]].tolist() == [[40, 10], [41, 10]]
    assert embedded.clock_ahead_s(packets, CLIP_START) == 7200
    assert embedded.clock_ahead_s(packets, CLIP_START.replace(hour=7)) is None  # may be local time


@pytest.mark.parametrize(
    ("run", "cause"),
    [("START,0,", "meta/time.csv"), ("START,,1750000000", "meta/time.csv"), ("START,0,1e308", "2200")],
)
def test_a_mangled_phyphox_clock_is_refused(tmp_path, run, cause):
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/time.csv").write_text(f"event,experiment time,system time\n{run}\n", encoding="utf-8")
    (tmp_path / "a.csv").write_text("time_s,speed_ms\n0,5\n1,5\n", encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_log(LogSource((tmp_path / "a.csv",), "vehicle"))


def test_a_date_at_the_end_of_time_is_refused(load):
    with pytest.raises(InputError, match="2200"):
        load("a.gpx", gpx(3, year=9999))


JUNK = st.sampled_from([b'"', b",", b"\n", b"\0", b"1e308", b"nan", b"-", b"9999", b""]) | st.binary(max_size=4)


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), JUNK), min_size=1, max_size=4))
def test_a_mangled_file_is_read_soundly_or_refused(load, name, edits):
    content = bytearray(SAMPLES[name])
    for share, length, junk in edits:
        at = int(share * len(content))
        content[at : at + length] = junk
    try:
        log = load(name, bytes(content))
    except InputError:
        return
    assert np.isfinite(log.imu.to_numpy()).all()
    for frame in (log.imu, log.gps):
        assert (np.diff(frame["t_s"], prepend=-1e-9) > 0).all()
