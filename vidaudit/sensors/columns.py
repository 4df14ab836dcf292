"""What the columns of a log, and the name of its file, stand for."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vidaudit.errors import InputError
from vidaudit.sensors.log import Hints, Stream
from vidaudit.sensors.units import Quantity, unit_named
from vidaudit.tables import Header, is_number
from vidaudit.text import squash

AXES = "xyz"
# The roles that trip.toml may give to columns.
USER_ROLES = {
    **{f"a{axis}": f"accel_{axis}" for axis in AXES},
    **{f"g{axis}": f"gyro_{axis}" for axis in AXES},
    **{role: role for role in ("time", "date", "lat", "lon", "speed", "altitude")},
}

_ACCEL = "acc|accel|acceleration|accelerometer"
_SENSORS = {
    "accel": f"gf|gforce|(total|raw|accelerometer)?({_ACCEL})|a",
    "linear": f"(lin|linear|user|motionuser)({_ACCEL})",
    "gravity": "(motion)?gravity|grav",
    "gyro": "(gyro|motion)?rotation(rate)?|gyr|gyro|gyroscope|angularvelocity|g|w",
    "bare": "",
}
# Role, quantity and the names that mean it. Of two columns for one role, the earlier name here wins.
_NAMES: list[tuple[str, Quantity | None, list[str]]] = [
    (
        "time",
        "time",
        [
            "(unix|epoch)(time|timestamp)?",
            "(utc|gps)(date)?(time|timestamp)?|(date)?timeutc|timestamputc",
            "timestamp|(local)?datetime|loggingtime",
            "(lcl|local|device|sample)?time|t|ts",
        ],
    ),
    ("elapsed", "time", ["(seconds|time)?elapsed(time)?|seconds|secs|millis|timesincestart"]),
    ("date", None, ["(lcl|local|utc|gps)?date"]),
    ("utc_offset", None, ["utcofst|utcoffset"]),
    ("lat", None, ["(gps|location)?lat(itude)?(deg)?"]),
    ("lon", None, ["(gps|location)?(lon|lng|long|longitude)(deg)?"]),
    ("position", None, ["position"]),
    (
        "speed",
        "speed",
        ["gndspd|(gps)?groundspeed|gs", "(gps|location|vehicle)?(speed|velocity|spd)(gps)?", "obdspeed|speedobd"],
    ),
    (
        "altitude",
        "altitude",
        ["altmsl|altitudemsl", "(gps|location|baro)?(alt|altitude|ele|elevation|height)(gps)?"],
    ),
    ("callsign", None, ["callsign"]),
    *(
        (
            f"{sensor}_{axis}",
            "gyro" if sensor == "gyro" else "accel",
            [f"({word}){axis}(axis)?|{axis}(axis)?({word})" for word in re.split(r"\|(?![^(]*\))", words)],
        )
        for sensor, words in _SENSORS.items()
        for axis in AXES
    ),
]
_PATTERNS = [
    (role, quantity, rank, re.compile(name)) for role, quantity, names in _NAMES for rank, name in enumerate(names)
]
_FILE_SENSORS: dict[Stream, str] = {
    "linear": r"linear[ _-]?acc[a-z]*",
    "accel": r"(total[ _-]?)?(acc(el(erometer|eration)?)?)(?![a-z])",
    "gravity": r"gravity",
    "gyro": r"gyr(o(scope)?)?(?![a-z])",
    "gps": r"location|gps",
}
_OTHER_SENSORS = re.compile(
    "magnet|orientation|uncalibrated|baromet|compass|pressure|heartrate|pedometer|microphone|proximity|"
    "quaternion|euler|battery|annotation|metadata|headphone|temperature|humidity|brightness|^light$"
)


class Column(NamedTuple):
    index_: int
    name: str
    unit: str | None  # as the header spells it


def stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def recording_name(path: Path) -> str:
    """The file's name without its sensor and rate: the same for all files of one recording."""
    words = "|".join([*_FILE_SENSORS.values(), r"[\d.]+hz", "imu", "speed"])
    return squash(re.sub(words, "", stem(path).lower()))


def is_other_sensor(path: Path) -> bool:
    return bool(_OTHER_SENSORS.search(squash(stem(path))))


def sensor_in_name(path: Path) -> Stream | None:
    return next((sensor for sensor, word in _FILE_SENSORS.items() if re.search(word, stem(path), re.I)), None)


def header_score(names: Sequence[str], hints: Hints) -> int:
    given = {squash(name) for _, name in hints.columns}
    roles = {found[0] for name in names if (found := _role(name))}
    return len(roles) + sum(squash(name) in given for name in names)


def find_columns(header: Header, hints: Hints) -> dict[str, Column]:
    """The columns by role: `time`, `speed`, `accel_x` and so on."""
    below = header.rows[0] if header.rows and not any(map(is_number, header.rows[0])) else ()
    units_below = any(unit_named("accel", cell) or unit_named("speed", cell) for cell in below)
    ranked: dict[str, list[tuple[int, Column]]] = {}
    for index, name in enumerate(header.names):
        if found := _role(name):
            role, rank, unit = found
            unit = unit or (below[index].strip("()[]") if units_below else None) or None
            ranked.setdefault(_by_unit(role, unit, header.path), []).append((rank, Column(index, name, unit)))
    local = [each for each in ranked.get("time", ()) if "utc" not in each[1].name.lower()]
    if local and "utc_offset" in ranked:  # a date and an offset go with the local time
        ranked["time"] = local
    if (
        0
        < len(obd := [each for each in ranked.get("speed", ()) if "obd" in each[1].name.lower()])
        < len(ranked.get("speed", ()))
    ):
        ranked |= {"speed": [each for each in ranked["speed"] if each not in obd], "obd_speed": obd}
    given = {USER_ROLES[role]: (role, name) for role, name in hints.columns}
    columns = {}
    for role, found_columns in ranked.items():
        (rank, column), *others = sorted(found_columns)
        twin = next((c for r, c in others if r == rank and squash(c.name) == squash(column.name)), None)
        if twin and role not in given:
            raise InputError(f"two columns are named '{column.name}'; rename one")
        columns[role] = column
    squashed = [squash(name) for name in header.names]
    for role, (key, name) in given.items():
        # One trip.toml may serve several logs, so a name that this one lacks is no fault if it needs none.
        if squash(name) in squashed:
            index = squashed.index(squash(name))
            columns = {r: column for r, column in columns.items() if column.index_ != index}
            found = _role(header.names[index])
            columns[role] = Column(
                index, header.names[index], found[2] if found else _bracketed(header.names[index])[1]
            )
        elif role == "time" and not {"time", "elapsed"} & columns.keys():
            raise InputError(f"no column '{name}', which columns.{key} in trip.toml names")
    return columns


def _by_unit(role: str, unit: str | None, path: Path) -> str:
    """A bare x, y or z takes its sensor from the file's name or its unit; `gx (g)` is no gyroscope."""
    sensor, _, axis = role.partition("_")
    if sensor == "bare":
        named = sensor_in_name(path)
        if named and named != "gps":
            return f"{named}_{axis}"
        if unit and unit_named("gyro", unit):
            return f"gyro_{axis}"
    if sensor in ("bare", "gyro") and unit and unit_named("accel", unit):
        return f"accel_{axis}"
    return role


def _bracketed(name: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"(.*?)[(\[]([^()\[\]]*)[)\]]\s*", name[:200])
    return (match[1], match[2]) if match else (name[:200], None)


@lru_cache(maxsize=4096)
def _role(name: str) -> tuple[str, int, str | None] | None:
    """The role of a column, the rank of its name, and its unit."""
    words, unit = _bracketed(re.sub(r"(?i)\((gps|obd)\)", r"\1", name))
    key = squash(words.replace("°", "deg").replace("²", "2"))
    if not key or key[0].isdigit():
        return None
    for role, _, rank, pattern in _PATTERNS:
        if pattern.fullmatch(key):
            return role, rank, unit or ("g" if key.startswith("gf") else None)
    for role, quantity, rank, pattern in _PATTERNS:
        for cut in range(1, len(key)) if quantity and not unit else ():
            if pattern.fullmatch(key, 0, cut):
                either: tuple[Quantity, ...] = ("accel", "gyro") if role.startswith("bare") else ()
                if quantity and any(unit_named(each, key[cut:]) for each in (quantity, *either)):
                    return role, rank, key[cut:]
    return None
