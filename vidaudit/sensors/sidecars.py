"""The logs that a camera writes for each clip.

BlackVue's are `.gps`, NMEA stamped with the camera's clock, and `.3gf`, its G-sensor; newer models put both inside the
MP4. DDPai's `.gpx` is NMEA too.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sensors import series
from vidaudit.sensors.log import Part
from vidaudit.sensors.tracks import MAX_BYTES, nmea_fixes
from vidaudit.sensors.units import G_MS2
from vidaudit.text import open_bytes, read_bytes, read_head

_STREAMS = {".gps": "gps", ".gpx": "gps", ".3gf": "accel"}
_BOXES = {b"gps ": "gps", b"3gf ": "accel"}
_RECORD = np.dtype([("t_ms", ">u4"), ("counts", ">i2", 3)])
_COUNTS_PER_G = 128
_MAX_CLIP_S = 3600
_END_BYTES = 1500
_MAX_BOXES = 16
_DDPAI_END = re.compile(rb"\$GPSENDTIME|\$GSENSOR|\0")  # its files are reused, and what follows is another clip's


class Outline(NamedTuple):
    stream: str
    start_s: float  # the reading of the camera's clock
    duration_s: float
    utc_offset_s: float | None


def is_sidecar(path: Path) -> bool:
    """Of a file that is named like a clip."""
    with suppress(InputError):
        if path.suffix.lower() == ".gpx" and b"<gpx" in read_head(path):
            return False
    return path.suffix.lower() in _STREAMS


def outlines(path: Path, named: datetime) -> list[Outline]:
    """When a clip really began, how long it ran and in which zone, without parsing all its track."""
    start_s = dates.reading(named)
    return [
        _track_outline(data, start_s)
        if stream == "gps"
        else Outline(stream, start_s, float(_accelerations(data)[:, 0].max(initial=0)), None)
        for stream, data in _blocks(path).items()
    ]


def read_parts(paths: Sequence[Path], clip_start: datetime) -> list[Part]:
    """None of a video that holds no such logs."""
    streams = {stream: data for path in paths for stream, data in _blocks(path).items()}
    return [
        Part("sidecar", "relative", {"gps": _track(data, dates.reading(clip_start))})
        if stream == "gps"
        else Part("sidecar", "relative", {"accel": series.in_order(_accelerations(data))})
        for stream, data in streams.items()
    ]


def _blocks(path: Path) -> dict[str, bytes]:
    if is_sidecar(path):
        stream, data = _STREAMS[path.suffix.lower()], read_bytes(path, MAX_BYTES)
        return {stream: _DDPAI_END.split(data, 1)[0] if data.startswith(b"$GPSCAMTIME") else data}
    with open_bytes(path) as file:
        for kind, start, end in _boxes(file, 0, path.stat().st_size):
            if kind == b"free" and end - start < MAX_BYTES:
                inner = _boxes(file, start, end)
                if found := {_BOXES[name]: file.read(stop - first) for name, first, stop in inner if name in _BOXES}:
                    return found
    return {}


def _boxes(file: IO[bytes], start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The first MP4 boxes in that stretch: each one's kind, and the start and end of its content."""
    for _ in range(_MAX_BOXES):
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8).ljust(8, b"\0"))
        if size < 8 or start + size > end:
            return
        yield kind, start + 8, (start := start + size)


def _track_outline(data: bytes, start_s: float) -> Outline:
    data = data.rstrip(b"\0")
    ends = data[:_END_BYTES] + b"\n" + data[_END_BYTES:][-_END_BYTES:]
    fixes = np.array(nmea_fixes(ends)).reshape(-1, 6)
    ahead_s = _ahead_s(fixes, start_s)
    stamps_s = [int(stamp) / 1000 for stamp in re.findall(rb"\[(\d{13})\]", ends)]
    # After power-on the camera records for some seconds before the time in the clip's name.
    if stamps_s and 2 < start_s - stamps_s[0] < 20:
        start_s = stamps_s[0] // 1
    duration_s = (stamps_s[-1] if stamps_s else fixes[-1, 0] + ahead_s if len(fixes) else start_s) - start_s
    ahead_s = start_s - dates.unrolled(start_s - ahead_s)
    zone_s = round(ahead_s / dates.ZONE_STEP_S) * float(dates.ZONE_STEP_S) if abs(ahead_s) < 15 * 3600 else None
    return Outline("gps", start_s, duration_s if 0 < duration_s < _MAX_CLIP_S else 0.0, zone_s)


def _ahead_s(fixes: np.ndarray, start_s: float) -> float:
    """How far the camera's clock is ahead of the receiver's."""
    # The stamps jitter and bunch up, so they only say where the receiver's own, even, clock starts.
    if (within := np.abs(fixes[:, 5] - start_s) < _MAX_CLIP_S).any():
        return float(np.median((fixes[:, 5] - fixes[:, 0])[within]))
    if not len(fixes) or np.isfinite(fixes[:, 5]).any():
        return np.nan
    # With no stamps the clocks differ by a zone.
    return float(start_s + dates.first_fix_late_s(fixes[0, 0] - start_s) - fixes[0, 0])


def _track(data: bytes, start_s: float) -> np.ndarray:
    fixes = np.array(nmea_fixes(data)).reshape(-1, 6)
    t_s = fixes[:, 0] + _ahead_s(fixes, start_s) - start_s
    return series.with_speed(series.gps_stream(np.column_stack([t_s, fixes[:, 1:5]])[(t_s >= 0) & (t_s < _MAX_CLIP_S)]))


def _accelerations(data: bytes) -> np.ndarray:
    records = np.frombuffer(data, _RECORD, count=len(data) // _RECORD.itemsize)
    ended = np.flatnonzero(records["t_ms"] == 0xFFFFFFFF)
    records = records[: ended[0] if len(ended) else None]
    records = records[records["counts"].any(axis=1)]  # zeros fill a file that was never written
    if (records["t_ms"] > 1000 * _MAX_CLIP_S).any():
        raise InputError("not a BlackVue G-sensor log, or a damaged one: its times run past an hour")
    return np.column_stack([records["t_ms"] / 1000, records["counts"][:, [1, 2, 0]] * (G_MS2 / _COUNTS_PER_G)])
