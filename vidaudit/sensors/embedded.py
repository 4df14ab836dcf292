"""GPS and motion inside video files, through exiftool where it is installed."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sensors import series, units
from vidaudit.sensors.log import NO_FIX, Part, Stream

_TAGS = "GPSDateTime GPSLatitude GPSLongitude GPSSpeed GPSSpeedRef GPSAltitude GPSMeasureMode SampleTime SampleDuration"
_MOTION: dict[Stream, str] = {"accel": "Accelerometer", "gyro": "Gyroscope"}
_SPEED_REFS = {"K": "km/h", "M": "mph", "N": "kt", "S": "m/s"}
_GOPRO_SIGN = "GPSMeasureMode"  # 0 without a fix
_GOPRO_IN_KMH = 13.04  # the first ExifTool that converts a GoPro's m/s, and that reads a HERO13's fixes
_TIMEOUT_S = 180  # a file

Packet = dict[str, list[Any]]  # each tag's values: a GoPro has 18 fixes in one


def extract(paths: Sequence[Path], motion: bool = False) -> dict[Path, list[Packet]]:
    """The timed records of each file that has some."""
    tags = [f"-{tag}" for tag in ["ExifToolVersion", *_TAGS.split(), *(_MOTION.values() if motion else ())]]
    # Only the deepest search finds the GPS in MPEG-TS, but in an MP4 it would parse every picture.
    streams = [path for path in paths if path.suffix.lower() == ".ts"]
    files = _exiftool(["-ee3", *tags], streams) + _exiftool(["-ee", *tags], sorted(set(paths) - set(streams)))
    found = {}
    for file in files:
        packets: dict[str, Packet] = {}
        for key, value in file.items():
            group, *_, tag = f"{key}:{key}".split(":")
            if group.startswith("Doc"):
                packets.setdefault(group, {}).setdefault(tag, []).append(value)
        if packets:
            found[Path(file["SourceFile"])] = _as_one_kind(packets, float(file.get("Main:ExifToolVersion", 0)))
    return found


def _as_one_kind(packets: dict[str, Packet], version: float) -> list[Packet]:
    """In order, and alike whichever ExifTool gave them. Later ones put each of a packet's fixes in a `Doc1-1`."""
    families: dict[str, list[Packet]] = {}
    for group in sorted(packets, key=lambda group: [int(part) for part in group[3:].split("-")]):
        parent = group.partition("-")[0]
        is_part = "SampleTime" in packets.get(parent, ()) and "SampleTime" not in packets[group]
        families.setdefault(parent if is_part else group, []).append(packets[group])
    return [_joined(family, version) for family in families.values()]


def _joined(family: list[Packet], version: float) -> Packet:
    stamps, fixes = ([len(each.get(tag, ())) for each in family] for tag in ("GPSDateTime", "GPSLatitude"))
    # A HERO11 gives its fixes twice: under one stamp, and then each with its own.
    twice, stamps[0] = 1 < sum(stamps) < sum(fixes), stamps[0] - 1
    packet: Packet = {}
    for part, stamped in zip(family, stamps, strict=True):
        for tag, values in part.items():
            packet.setdefault(tag, []).extend(values[len(values) - stamped :] if twice and "GPS" in tag else values)
    if _GOPRO_SIGN in packet:
        packet["GPSSpeedRef"] = ["K" if version >= _GOPRO_IN_KMH else "S"]
    return packet


def why_no_fix(packets: list[Packet]) -> str | None:
    """None if there is one."""
    if any(map(_fix_count, packets)):
        return None
    has_gps_tags = any(tag.startswith("GPS") for packet in packets for tag in packet)
    return NO_FIX + f"; a GoPro HERO13's needs ExifTool {_GOPRO_IN_KMH} or later" * (not has_gps_tags)


def _exiftool(options: list[str], paths: list[Path]) -> list[dict[str, Any]]:
    # Names go a line each, so one with a line break in it would pass for more options.
    names = [name for path in paths if len((name := os.fsencode(path.absolute())).splitlines()) == 1]
    if not names:
        return []
    if (program := shutil.which("exiftool")) is None:
        raise InputError("exiftool, which reads the GPS inside videos, is not installed")
    always = [
        "-config",
        "",
        "-n",
        "-b",
        "-j",
        "-G3:4",
        "-api",
        "LargeFileSupport=1",
        "-charset",
        "filename=utf8",
    ]
    try:
        done = subprocess.run(
            [program, *always, *options, "-@", "-"],
            input=b"\n".join(names),
            capture_output=True,
            timeout=_TIMEOUT_S * len(names),
        )
        return json.loads(done.stdout.decode("utf-8", "replace") or "[]")
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise InputError(f"exiftool could not read the GPS in the video ({type(error).__name__})") from error


def clock_ahead_s(packets: list[Packet], clip_start: datetime) -> float | None:
    """How far the camera's clock is ahead of UTC, where its GPS records show it."""
    stamped = next((packet for packet in packets if np.isfinite(_stamp_s(packet)) and _fix_count(packet)), None)
    if stamped is None:
        return None
    ahead_s = dates.reading(clip_start) - _stamp_s(stamped) + np.nan_to_num(_number(stamped, "SampleTime"))
    zone_s = round(ahead_s / dates.ZONE_STEP_S) * dates.ZONE_STEP_S
    # Some dashcams stamp their fixes with local time, so from them no difference is no evidence.
    telling = zone_s or _GOPRO_SIGN in stamped
    return zone_s if telling and abs(zone_s) <= 14 * 3600 and abs(ahead_s - zone_s) < 240 else None


def to_part(packets: list[Packet], clip_start: datetime | None) -> Part:
    """The records on the clock of their video."""
    fixes, motion = [], {name: [np.empty((0, 4))] for name in _MOTION}
    for packet in packets:
        start_s, length_s = _number(packet, "SampleTime"), np.nan_to_num(_number(packet, "SampleDuration"))
        for index in range(count := _fix_count(packet)):
            values = [_number(packet, f"GPS{tag}", index) for tag in ("Latitude", "Longitude", "Speed", "Altitude")]
            if _number(packet, _GOPRO_SIGN, index) != 0:
                fixes.append([start_s + length_s * index / count, *values, _stamp_s(packet)])
        for name, tag in _MOTION.items():
            with suppress(ValueError):
                xyz = np.array(" ".join(map(str, packet.get(tag, ()))).split(), dtype=float).reshape(-1, 3)
                t_s = start_s + length_s * np.arange(len(xyz)) / max(len(xyz), 1)
                motion[name].append(np.column_stack([t_s, xyz]))
    streams = _motion_streams({name: np.concatenate(blocks) for name, blocks in motion.items()})
    rows = np.array(fixes).reshape(-1, 6)
    if np.isnan(rows[:, 0]).all() and np.isfinite(rows[:, 5]).any():
        first_s = rows[np.isfinite(rows[:, 5]), 5][0]
        late_s = dates.first_fix_late_s(first_s - dates.reading(clip_start)) if clip_start else 0
        rows[:, 0] = rows[:, 5] - first_s + late_s
    gps = series.gps_stream(rows[rows[:, 0] >= 0, :5])
    unit = next((_SPEED_REFS.get(str(p["GPSSpeedRef"][0])) for p in packets if "GPSSpeedRef" in p), None) or "km/h"
    gps[:, 3] *= units.size("speed", units.checked_speed_unit(gps, unit))
    return Part("embedded GPS", "relative", streams | {"gps": series.with_speed(gps)})


def _motion_streams(motion: dict[Stream, np.ndarray]) -> dict[Stream, np.ndarray]:
    """Only where gravity bears out the unit: dashcams write counts, each on its own scale."""
    motion = {name: series.in_order(rows[np.isfinite(rows).all(axis=1)]) for name, rows in motion.items()}
    if not len(motion["accel"]) or units.gravity_unit(motion["accel"][:, 1:]) != "m/s2":
        return {}
    return motion


def _fix_count(packet: Packet) -> int:
    return 0 if set(packet.get(_GOPRO_SIGN, ())) == {0} else len(packet.get("GPSLatitude", ()))


def _number(packet: Packet, tag: str, index: int = 0) -> float:
    try:
        return float(packet[tag][index])
    except (LookupError, TypeError, ValueError):
        return nan


def _stamp_s(packet: Packet) -> float:
    try:
        stamp = datetime.fromisoformat(str(packet["GPSDateTime"][0]).replace(":", "-", 2))
        return dates.unrolled(dates.reading(stamp))
    except (KeyError, ValueError):
        return nan
