"""Satellite tracks: GPX and NMEA."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import reduce
from math import nan
from operator import xor
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from vidaudit.dates import DAY_S
from vidaudit.errors import InputError
from vidaudit.sensors import series, units
from vidaudit.sensors.log import Part
from vidaudit.text import decoded, read_bytes

MAX_BYTES = 200_000_000

GPX_SIGN = re.compile(r"(?s)\A\s*(<[?!].{0,2000})?<(\w+:)?gpx\b")
NMEA_SIGN = re.compile(rb"\$?G[A-Z](RMC|GGA),[\d.]*,")
_SENTENCE = re.compile(rb"(?:\[(\d{13})\])?\$?(G[A-Z](?:RMC|GGA),[-\w.,]{20,120})(?:\*([0-9A-Fa-f]{2}))?")
_PARTIAL_STRETCHES, _PARTIAL_BYTES = 16, 1 << 17


class Fix(NamedTuple):
    utc_s: float
    lat_deg: float
    lon_deg: float
    speed_ms: float
    altitude_m: float
    camera_s: float  # the reading of the camera's clock, where one wrote it


def read_gpx(path: Path) -> Part | None:
    """None for a file of waypoints or planned routes."""
    rows, timeless, damage = [], 0, []
    try:
        for point in _track_points(decoded(read_bytes(path, MAX_BYTES))):
            values = {child.tag.rpartition("}")[2].lower(): child.text for child in point.iter()} | point.attrib
            try:
                moment = datetime.fromisoformat((values.get("time") or "").strip())
                utc_s = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
                rows.append([utc_s, *(float(values.get(key) or nan) for key in ("lat", "lon", "speed", "ele"))])
            except (ValueError, OverflowError):
                timeless += 1
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        if not rows:
            raise InputError(f"not valid GPX: {error}") from error
        damage.append(f"the GPX breaks off after {len(rows):,} points: {error}")
    if timeless and not rows:
        raise InputError("the track's points have no readable time; export it with times")
    if timeless:
        damage.append(f"{timeless:,} points have no readable time or position")
    if not rows:
        return None
    if not np.isfinite((gps := series.gps_stream(np.array(rows)))[:, 1]).any():
        raise InputError("no point of the track holds a fix")
    stated = (gps[:, 3] > 0).any()
    # GPX says m/s, but some apps write their display's unit.
    unit = (units.speed_unit(gps) if stated else None) or "m/s"
    gps[:, 3] *= units.size("speed", unit)
    choices = {"speed": f"speed in {unit}" if stated else "from positions"}
    return Part("GPX", "utc", {"gps": series.with_speed(gps)}, choices, damage=tuple(damage))


def _track_points(text: str) -> Iterator[ElementTree.Element]:
    if "<!ENTITY" in text:
        raise InputError("GPX has no use for XML entities, and this file declares one")
    data, parser = io.BytesIO(text.lstrip().encode()), ElementTree.XMLParser(encoding="utf-8")
    for _, element in ElementTree.iterparse(data, ["end"], parser):
        if element.tag.endswith("trkpt"):
            yield element
            element.clear()


def read_nmea(path: Path, partial: bool) -> Part:
    data = decoded(read_bytes(path, MAX_BYTES)).encode()
    if partial and len(data) > 2 * _PARTIAL_STRETCHES * _PARTIAL_BYTES:
        starts = np.linspace(0, len(data) - _PARTIAL_BYTES, _PARTIAL_STRETCHES).astype(int)
        data = b"\n".join(data[start : start + _PARTIAL_BYTES] for start in starts)
    gps = series.gps_stream(np.array([fix[:5] for fix in nmea_fixes(data)]))
    if not len(gps):
        raise InputError("no RMC sentence holds a valid fix")
    return Part("NMEA", "utc", {"gps": series.with_speed(gps)})


def nmea_fixes(data: bytes) -> list[Fix]:
    """The valid RMC sentences, each with the altitude of its moment's GGA."""
    sentences = _SENTENCE.findall(data)
    sound = [each for each in sentences if each[2] and reduce(xor, each[1]) == int(each[2], 16)]
    # Some cameras never get a checksum right, or write none.
    sentences = sound if 2 * len(sound) >= len(sentences) else sentences
    fixes: list[Fix] = []
    altitude_at_s, altitude_m = nan, nan
    for prefix, sentence, _ in sentences:
        kind, clock, *cells = sentence.decode().split(",")
        with suppress(ValueError, IndexError):
            time_s = 3600 * int(clock[:2]) + 60 * int(clock[2:4]) + float(clock[4:])
            if kind.endswith("GGA") and int(cells[4]):
                altitude_at_s, altitude_m = time_s, float(cells[7])
                if fixes and abs(fixes[-1].utc_s % DAY_S - time_s) < 0.01:
                    fixes[-1] = fixes[-1]._replace(altitude_m=altitude_m)
            elif kind.endswith("RMC") and cells[0] == "A" and len(day := cells[7]) == 6 and time_s <= DAY_S:
                year = int(day[4:]) + (1900 if day[4:] >= "80" else 2000)
                fixes.append(
                    Fix(
                        datetime(year, int(day[2:4]), int(day[:2]), tzinfo=UTC).timestamp() + time_s,
                        _degrees(cells[1], cells[2]),
                        _degrees(cells[3], cells[4]),
                        float(cells[5] or nan) * units.size("speed", "kt"),
                        altitude_m if abs(time_s - altitude_at_s) <= 2 else nan,
                        int(prefix) / 1000 if prefix else nan,
                    )
                )
    return fixes


def _degrees(degrees_and_minutes: str, hemisphere: str) -> float:
    degrees, minutes = divmod(float(degrees_and_minutes), 100)
    return (degrees + minutes / 60) * (-1 if hemisphere in ("S", "W") else 1)
