"""BlackVue's sidecars: `.gps`, NMEA stamped with the camera's clock, and `.3gf`, its G-sensor."""

import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sensors import series
from vidaudit.sensors.log import Part
from vidaudit.sensors.tracks import nmea_fixes, read_bytes
from vidaudit.sensors.units import G_MS2
from vidaudit.tables import open_bytes

SUFFIXES = (".gps", ".3gf")

_RECORD = np.dtype([("t_ms", ">u4"), ("counts", ">i2", 3)])
_COUNTS_PER_G = 128
_MAX_CLIP_S = 3600
_END_BYTES = 1500


class Outline(NamedTuple):
    start_s: float  # the reading of the camera's clock
    duration_s: float
    utc_offset_s: float | None


def outline(path: Path, named: datetime) -> Outline:
    """When a clip really began, how long it ran and in which zone, without parsing its track."""
    start_s = dates.reading(named)
    if path.suffix.lower() == ".3gf":
        return Outline(start_s, float(_accelerations(path)[:, 0].max(initial=0)), None)
    with open_bytes(path) as file:
        ends = file.read(_END_BYTES)
        file.seek(max(file.tell(), path.stat().st_size - _END_BYTES))
        ends += b"\n" + file.read(_END_BYTES)
    stamps_s = [int(stamp) / 1000 for stamp in re.findall(rb"\[(\d{13})\]", ends)] or [start_s]
    # After power-on the camera records for some seconds before the time in the clip's name.
    if 2 < start_s - stamps_s[0] < 20:
        start_s = stamps_s[0] // 1
    duration_s = stamps_s[-1] - start_s
    ahead_s = [fix.camera_s - fix.utc_s for fix in nmea_fixes(ends)]
    zone_s = round(ahead_s[-1] / 900) * 900.0 if ahead_s and abs(ahead_s[-1]) < 15 * 3600 else None
    return Outline(start_s, duration_s if 0 < duration_s < _MAX_CLIP_S else 0.0, zone_s)


def read_sidecar(path: Path, clip_start: datetime) -> Part:
    if path.suffix.lower() == ".3gf":
        return Part("BlackVue", "relative", {"accel": series.in_order(_accelerations(path))})
    fixes = np.array(nmea_fixes(read_bytes(path))).reshape(-1, 6)
    t_s = fixes[:, 5] - dates.reading(clip_start)
    # The stamps jitter and bunch up, so they only say where the receiver's own, even, clock starts.
    within = np.abs(t_s) < _MAX_CLIP_S
    if within.any():
        t_s = fixes[:, 0] + np.median((t_s - fixes[:, 0])[within])
    rows = np.column_stack([t_s, fixes[:, 1:5]])[(t_s >= 0) & (t_s < _MAX_CLIP_S)]
    return Part("BlackVue", "relative", {"gps": series.gps_stream(rows)})


def _accelerations(path: Path) -> np.ndarray:
    data = read_bytes(path)
    records = np.frombuffer(data, _RECORD, count=len(data) // _RECORD.itemsize)
    ended = np.flatnonzero(records["t_ms"] == 0xFFFFFFFF)
    records = records[: ended[0] if len(ended) else None]
    records = records[records["counts"].any(axis=1)]  # zeros fill a file that was never written
    if (records["t_ms"] > 1000 * _MAX_CLIP_S).any():
        raise InputError("not a BlackVue G-sensor file, or a damaged one: its times run past an hour")
    return np.column_stack([records["t_ms"] / 1000, records["counts"][:, [1, 2, 0]] * (G_MS2 / _COUNTS_PER_G)])
