"""Which files are sensor logs, and which of them make up one recording."""

import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from vidaudit import dates
from vidaudit.errors import OUT_OF_MEMORY, InputError
from vidaudit.sensors import columns, read, series
from vidaudit.sensors.log import LogSource, Part
from vidaudit.trips.discover import Found, Leftovers
from vidaudit.trips.names import stamp_in
from vidaudit.trips.trip import PlacedLog

_WRIST = re.compile(r"wrist|(?<![a-z])(smart|apple|galaxy|pixel)?watch(?!ing|ed|dog|man|list)", re.I)
_OF_A_LOG = ("log_offset_s", "log_kind", "wrist", "columns", "units", "date_order")
_VEHICLE = re.compile(r"(?<![a-z])(vehicle|car)(?![a-z])", re.I)


@dataclass(frozen=True)
class Recording:
    found: Found
    log: PlacedLog  # at zero
    local_s: float | None  # clock readings at its first sample
    utc_s: float | None
    time_of_day_s: float | None
    clock_is_sure: bool  # not so if it comes from the file's name, which may tell when it was saved
    utc_offset_s: float | None
    is_flight: bool
    flight_number: str | None
    of_card: bool


def read_recordings(files: list[Found], leftovers: Leftovers) -> list[Recording]:
    groups: dict[Hashable, list[tuple[Found, Part]]] = defaultdict(list)
    for found in files:
        if not (part := _read(found, leftovers)):
            continue
        key = found.path.parent, columns.recording_name(found.path), _on_wrist(found, part), part.clock
        # Two files of the same sensor are two recordings, whatever their names.
        twice = any(part.streams.keys() & other.streams.keys() for _, other in groups[key])
        groups[found if twice else key].append((found, part))
    recordings = []
    for group in groups.values():
        try:
            recordings.append(_recording(group))
        except InputError as error:
            for found, _ in group:
                leftovers.fault(found, error)
    return recordings


def _read(found: Found, leftovers: Leftovers) -> Part | None:
    path = found.path
    if found.config.log_kind == "none" or path.parent.name == "meta":
        leftovers.skip(found, "not a sensor log")
        return None
    try:
        part = read.read_part(path, found.config.hints, _on_wrist(found), partial=True)
    except InputError as error:
        if found.named or read.has_log_suffix(path):
            leftovers.fault(found, error)
        else:
            leftovers.skip(found, "not a sensor log that can be read")
        return None
    except MemoryError:
        leftovers.fault(found, OUT_OF_MEMORY)
        return None
    if part and part.streams:
        return part
    if part and "speed" in part.choices:
        leftovers.fault(found, "no row holds a GPS fix")
    elif part and columns.recording_name(path):
        leftovers.fault(found, "the log holds no readings")
    elif found.named:
        leftovers.fault(found, "neither a video nor a sensor log with columns that are known; see columns in trip.toml")
    else:  # apps leave empty files for the sensors that were off
        leftovers.skip(found, "an unused sensor" if part else "not a sensor log")
    return None


def _on_wrist(found: Found, part: Part | None = None) -> bool:
    if found.config.log_kind:
        return found.config.log_kind == "wrist"
    names = [found.path.name]
    if not _VEHICLE.search(found.path.name):  # folders above the scanned one say nothing about its files
        names += [*Path(found.source).parts, found.path.parent.name]
    return bool(part and part.is_wrist) or any(_WRIST.search(name) for name in names)


def _recording(group: list[tuple[Found, Part]]) -> Recording:
    # Events are told from the first file, so it is the one that holds the motion.
    group.sort(key=lambda each: [name not in each[1].streams for name in ("accel", "linear", "gps")])
    files, parts = [found for found, _ in group], [part for _, part in group]
    first, clock, config = files[0], parts[0].clock, files[0].config
    log, start_s = read.combine(parts)
    on_wrist = _on_wrist(first, parts[0]) and not log.imu.is_empty()
    named_side = re.search(r"(?<![a-z])(left|right)", first.path.name.lower())
    side = config.wrist or (("left" if named_side[1] == "left" else "right") if named_side else None)
    source = LogSource(
        tuple(found.path for found in files),
        "wrist" if on_wrist else "vehicle",
        side if on_wrist else None,
        tuple(found.config.hints for found in files),
        config.time_zone if clock == "local" else None,
    )
    choices = {role: words for part in reversed(parts) for role, words in part.choices.items()}
    if "gyro" in choices and "gx" not in log.imu.columns:
        choices["gyro"] = "not used: it does not cover the accelerometer's time"
    placed = PlacedLog(
        source,
        tuple(found.source for found in files),
        0.0,
        max(frame["t_s"][-1] for frame in (log.imu, log.gps) if frame.height),
        log.gps["t_s"][0] if parts[0].of_card else 0.0,
        format=parts[0].format,
        has_imu=not log.imu.is_empty(),
        has_gps=not log.gps.is_empty(),
        choices=choices,
        settings=tuple(key for key in _OF_A_LOG if key in config.model_fields_set),
    )
    stamp = stamp_in(first.path.name) if clock == "relative" else None
    start_s = (dates.reading(stamp) if stamp else start_s) + config.log_offset_s
    start_s += config.video_offset_s * parts[0].of_card
    local_s, utc_s = start_s if clock == "local" or stamp else None, start_s if clock == "utc" else None
    if (local_s or utc_s) and (offset_s := config.utc_offset_s(start_s, clock == "utc")) is not None:
        local_s, utc_s = (start_s + offset_s, start_s) if utc_s else (start_s, start_s - offset_s)
    return Recording(
        first,
        placed,
        local_s,
        utc_s,
        start_s if clock == "time of day" else None,
        clock in ("utc", "local"),
        parts[0].utc_offset_s,
        any(part.is_flight for part in parts) or series.flies(log.gps.to_numpy()),
        next((part.flight_number for part in parts if part.flight_number), None),
        parts[0].of_card,
    )
