"""One log, however it was saved, reads the same or says why not."""

import gzip
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidaudit import tables
from vidaudit.errors import InputError
from vidaudit.sensors import read
from vidaudit.sensors.log import Hints, LogSource

START = datetime(2026, 3, 14, 13, 5, tzinfo=UTC)
NAMES = ["time_s", "ax", "ay", "az", "gx", "gy", "gz"]
VALUES = np.column_stack(
    [np.arange(200) / 50, np.random.default_rng(0).normal([0, 0, 9.8, 0, 0, 0], 0.8, (200, 6))]
).round(4)


def as_text(names=NAMES, values=VALUES):
    return "\n".join(",".join(map(str, row)) for row in [names, *values]) + "\n"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")

    def load(content, name="log.csv", zone=None, **hints):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read.read_log(LogSource((folder / name,), "wrist", None, (Hints(**hints),), zone))

    return load


@given(
    separator=st.sampled_from([",", ";", "\t", "|", ", ", "  "]),
    decimal_comma=st.booleans(),
    title=st.sampled_from(["", "\ufeff", "\n\n", "Export of time, speed and more\n", "# rate: 50\nsep=;\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    order=st.permutations(range(7)),
    quoted=st.booleans(),
    trailing=st.booleans(),
    blank=st.sets(st.integers(0, 199), max_size=3),
    repeated=st.sets(st.integers(0, 199), max_size=5),
    backwards=st.booleans(),
    packed=st.booleans(),
)
def test_spelling_changes_nothing(
    load,
    separator,
    decimal_comma,
    title,
    case,
    line_end,
    order,
    quoted,
    trailing,
    blank,
    repeated,
    backwards,
    packed,
):
    def line(cells):
        cells = [str(cells[i]).replace(".", "," if decimal_comma else ".") for i in order]
        quote = '"' if quoted or (decimal_comma and "," in separator) else ""
        return separator.join(f"{quote}{cell}{quote}" for cell in cells) + separator * trailing + "\n"

    rows = [line(row) * (1 + (i in repeated)) + "\n" * (i in blank) for i, row in enumerate(VALUES)]
    text = title + line([case(name) for name in NAMES]) + "".join(rows[::-1] if backwards else rows)
    content = text.replace("\n", line_end).encode()
    log = load(gzip.compress(content), "log.csv.gz") if packed else load(content)
    assert log.imu.to_numpy() == pytest.approx(VALUES)
    assert (log.damage, log.has_gravity) == ((), True)


@given(
    time=st.sampled_from([("t", 1), ("t", 1e3), ("Time (ms)", 1e3), ("timestamp", 1e9), ("t_us", 1e6)]),
    accel=st.sampled_from(
        [
            ("a{}", 1),
            ("a{}", 1 / 9.80665),
            ("Acc {} [g]", 1 / 9.80665),
            ("accel_{}_mg", 1000 / 9.80665),
            ("{} acceleration (m/s²)", 1),
        ]
    ),
    gyro=st.sampled_from([("w{}", 1), ("g{}", 57.29578), ("Gyro {} (°/s)", 57.29578), ("g{}_mrad_s", 1000)]),
    dated=st.booleans(),
)
def test_units_change_nothing(load, time, accel, gyro, dated):
    names = [time[0], *(pattern.format(axis) for pattern, _ in (accel, gyro) for axis in "xyz")]
    values = (VALUES + np.eye(7)[0] * START.timestamp() * dated) * [time[1], *[accel[1]] * 3, *[gyro[1]] * 3]
    log = load(as_text(names, values))
    assert log.imu.to_numpy() == pytest.approx(VALUES, abs=1e-4)
    assert log.start_utc == (START if dated else None)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y/%m/%d %H:%M:%S.%f +00:00",
        "%d.%m.%Y %H:%M:%S:%f",
        "%m/%d/%y %I:%M:%S.%f %p",
        "%a %d %b %Y %H:%M:%S.%f UTC",
        "%Y-%m-%d %H:%M:%S",  # fifty samples to a tick
    ],
)
def test_dates_in_any_spelling_give_the_same_times(load, spelling):
    rows = [[f"{START + timedelta(seconds=row[0]):{spelling}}", *row[1:]] for row in VALUES]
    log = load(as_text(["time", *NAMES[1:]], rows), zone="Europe/London")
    assert (log.imu.to_numpy(), log.start_utc) == (pytest.approx(VALUES, abs=1e-4), START)


def test_parquet_with_a_zoned_clock(load, tmp_path):
    times = pl.Series([START + timedelta(seconds=t_s) for t_s in VALUES[:, 0]]).dt.convert_time_zone("Asia/Tokyo")
    pl.DataFrame(VALUES[:, 1:], NAMES[1:]).with_columns(time=times).write_parquet(tmp_path / "a")
    log = load((tmp_path / "a").read_bytes(), "log [1].parquet")
    assert (log.imu.to_numpy(), log.start_utc) == (pytest.approx(VALUES, abs=1e-4), START)


def test_a_time_of_day_runs_past_midnight(load):
    log = load("time,speed_kmh\n23:59:59,36\n00:00:00,36\n00:00:01,72\n")
    assert log.gps.select("t_s", "speed_ms").rows() == [(0, 10), (1, 10), (2, 20)]


def test_each_sensor_may_have_rows_of_its_own(load):
    rows = [each for row in VALUES for each in ([*row[:4], "", "", ""], [row[0], "", "", "", *row[4:]])]
    assert load(as_text(values=rows)).imu.to_numpy() == pytest.approx(VALUES)


@pytest.mark.parametrize("per_ms", [1, 3.6, 2.23694, 1.94384])
def test_positions_show_the_unit_of_a_speed(load, per_ms):
    rows = [[t_s, 50 + t_s * 20 / 111_195, 8, 20 * per_ms] for t_s in range(30)]
    assert load(as_text(["time", "lat", "lon", "speed"], rows)).gps["speed_ms"].mean() == pytest.approx(20, abs=0.01)


def test_a_position_held_between_fixes_gives_an_even_speed(load):
    rows = [[i / 10, 50 + i // 10 * 20 / 111_195, 8] for i in range(95)]
    assert load(as_text(["time_s", "lat", "lon"], rows)).gps["speed_ms"].to_numpy() == pytest.approx(20, abs=0.01)


AMBIGUOUS = {
    "units.speed": ("time_s,speed\n0,50\n1,52\n", {"units": (("speed", "mph"),)}),
    "units.time": ("t,ax,ay,az\n0,0,0,9.8\n1,0,0,9.8\n2,0,0,9.8\n", {"units": (("time", "ms"),)}),
    "units.accel": (as_text(NAMES[:4], VALUES[:, [0, 4, 5, 6]]), {"units": (("accel", "m/s2"),)}),
    "units.gyro": (as_text(values=VALUES[:40] * [1, 1, 1, 1, 10, 10, 10]), {"units": (("gyro", "deg/s"),)}),
    "units.altitude": (
        as_text(["time_s", "speed_mph", "altitude"], [[t_s, 400, 9000] for t_s in range(99)]),
        {"units": (("altitude", "ft"),)},
    ),
    "date_order": ("time,speed_ms\n01/02/2026 08:00:00,5\n01/02/2026 08:00:01,5\n", {"date_order": "dmy"}),
    "columns.ax": ("time_s,x,y,z\n0,30,2,-40\n0.1,31,2,-40\n", None),
    "would stay near 9.8 g": (
        "time_s,ax (g),ay (g),az (g)\n0,0,0,9.8\n0.1,0,0,9.8\n",
        {"units": (("accel", "m/s2"),)},
    ),
    "time runs backwards": (as_text(values=np.vstack([VALUES, VALUES + 0.001])), None),
    "too many cells": (as_text().replace(".", ","), None),
    "differ in 'Vehicle ID'": ("Vehicle ID,time_s,speed_ms\na,0,5\nb,0,25\n", None),
    "thousands separator": ("time_s,speed_kt,altitude_ft\n0,140,550\n9,150,1.100\n", None),
    "too small for any sensor": ("time,speed_ms\n46095.54514,5\n46095.54515,5\n", None),
    "not text": (bytes(range(256)) * 9, None),
}


@pytest.mark.parametrize("cause", AMBIGUOUS)
def test_what_is_ambiguous_is_refused_with_its_remedy(load, cause):
    content, hints = AMBIGUOUS[cause]
    with pytest.raises(InputError, match=cause):
        load(content)
    if hints:
        log = load(content, **hints)
        assert log.imu.height + log.gps.height >= 2


def test_a_few_spoilt_rows_are_damage_and_the_rest_is_read(load):
    lines = as_text().splitlines()
    lines[100] = lines[100].replace(",", ",#", 1)
    log = load("\n".join(lines))
    assert (log.imu.height, "line 101" in log.damage[0]) == (199, True)


def test_a_row_stamped_before_the_clock_was_set_does_not_move_the_start(load):
    values = VALUES + np.eye(7)[0] * START.timestamp()
    log = load(as_text(values=[VALUES[0], *values]))
    assert (log.start_utc, log.imu.height, len(log.damage)) == (START, 200, 1)


def test_a_pause_in_phyphox_is_a_hole(tmp_path):
    (tmp_path / "meta").mkdir()
    runs = "START,0,1750000000\nPAUSE,2,1750000002\nSTART,2,1750000062\nPAUSE,4,1750000064\n"
    (tmp_path / "meta/time.csv").write_text(f"event,experiment time,system time\n{runs}", encoding="utf-8")
    (path := tmp_path / "Accelerometer.csv").write_text(as_text(), encoding="utf-8")
    log = read.read_log(LogSource((path,), "vehicle"))
    assert (log.start_utc.timestamp(), log.imu["t_s"][-1]) == (1750000000, pytest.approx(63.98))


@pytest.mark.parametrize("name", ["long.csv", "long.csv.gz", "long.parquet"])
def test_a_partial_read_of_a_long_log_finds_its_ends(tmp_path, name):
    table = pl.DataFrame(np.tile(VALUES, (300, 1)), NAMES).with_columns(time_s=np.arange(60_000) / 50)
    if name.endswith("parquet"):
        table.write_parquet(tmp_path / name)
    else:
        content = table.write_csv().encode()
        (tmp_path / name).write_bytes(gzip.compress(content, 1) if name.endswith("gz") else content)
    accel = read.read_part(tmp_path / name, Hints(), on_wrist=True, partial=True).streams["accel"]
    assert (accel[0, 0], accel[-1, 0], len(accel) < 15_000) == (0, 1199.98, True)


def test_a_log_past_the_limit_is_refused_before_it_is_unpacked(load):
    stated = (tables.MAX_BYTES + 1).to_bytes(4, "little")
    noise = np.random.default_rng(0).bytes(2_000_000)
    with pytest.raises(InputError, match="at most 2,000 MB"):
        load(gzip.compress((as_text() * 20).encode() + noise, 1)[:-4] + stated, "huge.csv.gz")
    with pytest.raises(InputError, match="more than a week"):
        load(as_text(["time_s", "speed_ms"], [[day * 86_400, 5] for day in range(9)]))
