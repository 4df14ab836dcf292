"""Reading any sensor log: each file gives a part, and the parts of a recording give its `Log`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sensors import embedded, seventy_mai, sidecars, tracks
from vidaudit.sensors.columns import suffix
from vidaudit.sensors.log import MAX_DURATION_S, Hints, Log, LogSource, Part, Stream
from vidaudit.sensors.table_log import TABLE_SUFFIXES, read_table_log
from vidaudit.tables import is_parquet
from vidaudit.text import decoded, encoding_of, is_packed, read_head

# What a file is, its content says. One with such a name is at fault, and not passed over, if it cannot be read.
_SUFFIXES = (*TABLE_SUFFIXES, ".gpx", ".nmea", ".nma", ".txt", ".log", ".dat", ".gps")

_GPS_COLUMNS = ("t_s", "lat_deg", "lon_deg", "speed_ms", "altitude_m")
_IMU_COLUMNS = ("t_s", "ax", "ay", "az", "gx", "gy", "gz")
_MIN_GYRO_SHARE = 0.8
_MAX_READING_S = 7.3e9
_CARD_ZERO_S = 1e9  # a card's log gains earlier rows when its clock is put back, and stored times must not move


def read_log(source: LogSource) -> Log:
    first = source.paths[0]
    if source.clip_start and (parts := sidecars.read_parts(source.paths, source.clip_start)):
        return combine(parts, start_s=0)[0]
    if not may_be_log(first):
        packets = next(iter(embedded.extract([first], motion=True).values()), [])
        return combine([embedded.to_part(packets, source.clip_start)], start_s=0)[0]
    hints = source.hints or (Hints(),) * len(source.paths)
    read = [read_part(*each, source.kind == "wrist") for each in zip(source.paths, hints, strict=True)]
    if not (parts := [part for part in read if part and part.streams]):
        raise InputError("the file holds no sensor readings")
    log, start_s = combine(parts)
    return replace(log, start_utc=_start_utc(parts[0], start_s, source.time_zone))


def has_log_suffix(path: Path) -> bool:
    return suffix(path) in _SUFFIXES


def may_be_log(path: Path) -> bool:
    if has_log_suffix(path):
        return True
    try:
        head = read_head(path)
    except InputError:
        return False
    return is_parquet(head) or (
        bool(head) and bool(encoding_of(head) or (not suffix(path) and tracks.NMEA_SIGN.search(head)))
    )


def read_part(path: Path, hints: Hints, on_wrist: bool, partial: bool = False) -> Part | None:
    """None if the file is no sensor log. With `partial` it may leave out stretches from the middle."""
    ending, head = suffix(path), decoded(start := read_head(path))
    if tracks.GPX_SIGN.search(head):
        return tracks.read_gpx(path)
    if seventy_mai.SIGN.search(head):
        return seventy_mai.read_track(path)
    # A table may have a column of sentences, and prose may quote one.
    lines = [line[: 20 if ending in TABLE_SUFFIXES else None] for line in head.splitlines()]
    prose = 3 * sum(bool(re.search("[$]?G[A-Z]{4},", line)) for line in lines) < sum(len(line) > 20 for line in lines)
    if any(tracks.NMEA_SIGN.search(line.encode()) for line in lines) and not (
        prose and encoding_of(start) and ending not in (".log", ".nmea", ".nma", ".gps")
    ):
        return tracks.read_nmea(path, partial)
    with np.errstate(all="ignore"):
        part = read_table_log(path, hints, on_wrist, partial)
    if not part and path.suffix.lower() == ".gz" and not is_packed(path):
        raise InputError("it is neither gzip nor a log")
    if not part and ending in TABLE_SUFFIXES and not (is_parquet(start) or encoding_of(start)):
        raise InputError("it is not text, and may be damaged; save it again as CSV")
    if part or ending not in (".gpx", ".nmea", ".nma"):
        return part
    return tracks.read_gpx(path) if ending == ".gpx" else tracks.read_nmea(path, partial)


def combine(parts: Sequence[Part], start_s: float | None = None) -> tuple[Log, float]:
    """The parts as one log, and the reading of their clock at its zero."""
    streams: dict[Stream, np.ndarray] = {}
    damage = [message for part in parts for message in part.damage]
    for part in parts:
        for name, stream in part.streams.items():
            if len(stream) > len(streams.get(name, ())):
                streams[name] = stream if part.of_card else _without_strays(stream, damage)
    imu, has_gravity = _imu(streams)
    gps = streams.get("gps", np.empty((0, 5)))
    held = [stream for stream in (imu, gps) if len(stream)]
    if start_s is None:
        if not held:
            raise InputError("it holds no acceleration, position or speed; a gyroscope alone shows nothing")
        start_s = _CARD_ZERO_S if parts[0].of_card else float(min(stream[0, 0] for stream in held))
    if abs(start_s) > _MAX_READING_S:
        raise InputError("its times lie beyond the year 2200; set units.time in trip.toml")
    if not parts[0].of_card and any(stream[-1, 0] - start_s > MAX_DURATION_S for stream in held):
        raise InputError("its times span more than a week; split it, or set units.time in trip.toml")
    frames = []
    for stream, names in ((imu, _IMU_COLUMNS), (gps, _GPS_COLUMNS)):
        t_s = stream[:, 0] - start_s
        frame = pl.DataFrame(dict(zip(names, [t_s, *stream.T[1:]], strict=False)), nan_to_null=True)
        frames.append(frame.filter(np.diff(t_s, prepend=-np.inf) > 0))
    log = Log(frames[0], frames[1], has_gravity, damage=tuple(dict.fromkeys(damage)))
    return log, dates.unrolled(start_s) if parts[0].clock == "utc" and len(gps) else start_s


def _without_strays(stream: np.ndarray, damage: list[str]) -> np.ndarray:
    """Without the odd row stamped far from all others, as before a clock is set."""
    far = np.abs(stream[:, 0] - stream[len(stream) // 2, 0]) > MAX_DURATION_S
    if not 0 < far.sum() <= 1 + len(stream) // 100:
        return stream
    damage.append(f"{far.sum()} samples are stamped more than a week from the rest, and were left out")
    return stream[~far]


def _imu(streams: dict[Stream, np.ndarray]) -> tuple[np.ndarray, bool]:
    imu, has_gravity = streams.get("accel"), True
    if imu is None and "linear" in streams:
        imu, has_gravity = streams["linear"], False
        if (gravity := _at(imu, streams.get("gravity"))) is not None:
            imu, has_gravity = np.column_stack([imu[:, 0], imu[:, 1:] + gravity]), True
    if imu is None:
        return np.empty((0, 4)), True
    if (gyro := _at(imu, streams.get("gyro"))) is not None:
        imu = np.column_stack([imu, gyro])
    whole = np.isfinite(imu).all(axis=1)
    return imu if whole.all() else imu[whole], has_gravity


def _at(base: np.ndarray, other: np.ndarray | None) -> np.ndarray | None:
    """`other` at the times of `base`, NaN in its holes; None if it covers too little of them."""
    if other is None or len(other) < 2:
        return None
    t_s, other_s = base[:, 0], other[:, 0]
    if np.array_equal(t_s, other_s):
        return other[:, 1:]
    after = np.searchsorted(other_s, t_s).clip(1, len(other_s) - 1)
    nearest_s = np.minimum(np.abs(t_s - other_s[after - 1]), np.abs(t_s - other_s[after]))
    covered = nearest_s <= max(0.5, 2 * float(np.median(np.diff(other_s))))
    if covered.mean() < _MIN_GYRO_SHARE:
        return None
    values = np.column_stack([np.interp(t_s, other_s, axis) for axis in other[:, 1:].T])
    values[~covered] = np.nan
    return values


def _start_utc(part: Part, start_s: float, time_zone: str | None) -> datetime | None:
    if part.clock == "local" and time_zone:
        return dates.local_time(start_s).replace(tzinfo=dates.zone(time_zone)).astimezone(UTC)
    return dates.utc_time(start_s) if part.clock == "utc" else None
