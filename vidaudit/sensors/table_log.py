"""Logs that are tables: a phone's, a watch's, an IMU's or an aircraft's."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from vidaudit import tables
from vidaudit.errors import InputError
from vidaudit.sensors import series, units
from vidaudit.sensors.columns import AXES, Column, find_columns, header_score, is_other_sensor, stem, suffix
from vidaudit.sensors.gesture_windows import SAMPLE_HZ
from vidaudit.sensors.log import Hints, Part, Stream
from vidaudit.sensors.table_rows import damage_in, read_rows
from vidaudit.sensors.table_times import row_times
from vidaudit.tables import LINE, Header, is_number
from vidaudit.text import decoded, read_head, squash, unpacked_size

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".gcsv")

_THIN_BYTES = 20_000_000  # a larger log is thinned, as it is read, to the rate that the rules use
_GYROFLOW_SCALES = {"tscale": ("time", 1), "gscale": ("gyro", 1), "ascale": ("accel", units.G_MS2)}
_TRACK_BYTES = 4_000_000  # a track is looked at whole up to this size, lest its climb be missed
_LOG_NAME = re.compile(r"wrist|(?<![a-z])(watch|imu|acc|accel\w*|gyro\w*|gps)(?![a-z])", re.I)
_OWNER = re.compile("(vehicle|device|sensor|subject)(id|name|type)?|registration")
_NOT_LOG_COLUMNS = {"behaviour", "behavior", "eventid", "starts"}


@dataclass(frozen=True)
class _Format:
    name: str
    signs: frozenset[str] = frozenset()  # columns that only this format has together
    units: dict[str, str] = field(default_factory=dict)  # where the header names none
    is_flight: bool = False
    is_wrist: bool = False


def _format(name: str, signs: str, is_flight: bool = False, is_wrist: bool = False, **units: str) -> _Format:
    return _Format(name, frozenset(signs.split()), units, is_flight, is_wrist)


_WATCH = _format("Sensor Logger watch", "secondselapsed rotationratex gravityx", is_wrist=True, gyro="rad/s")
_PHONE = _format("Sensor Logger", "time secondselapsed", linear="m/s2", gyro="rad/s", speed="m/s", altitude="m")
_TORQUE = _format("Torque", "gpstime devicetime")
_FORMATS = [
    _format("Garmin G1000", "lcldate lcltime gndspd", is_flight=True, speed="kt", altitude="ft"),
    _format("Garmin G3X", "dateyyyymmdd utcoffsethhmm gpsfixstatus", is_flight=True),
    _format("Flightradar24", "callsign position altitude", is_flight=True, speed="kt", altitude="ft"),
    _format("ForeFlight", "timestamp course speed bank pitch", is_flight=True, speed="kt", altitude="ft"),
    _TORQUE,
    _WATCH,
    _PHONE,
    _format("Physics Toolbox", "time gfx", gyro="rad/s"),
    _format("Physics Toolbox", "time ax at", linear="m/s2", gyro="rad/s"),
    _format("MetaWear", "epochms elapseds", is_wrist=True),
    _format("table", ""),
]


def read_table_log(path: Path, hints: Hints, on_wrist: bool, partial: bool) -> Part | None:
    """None if the table is no sensor log. With `partial` it reads only some stretches of a long one."""
    if is_other_sensor(path) and not hints.columns:
        return None
    header = tables.find_header(path, lambda names: header_score(names, hints))
    if header and _is_something_else(header):
        return None
    if not header and _LOG_NAME.search(stem(path)) and not read_head(path).strip():
        return Part("table", "relative", {})
    names = set(map(squash, header.names if header else ()))
    format_ = next(each for each in _FORMATS if each.signs <= names)
    given, hints = hints, _with_own(hints, header, format_) if header else hints
    columns = _usable(find_columns(header, hints)) if header else {}
    measured = any(role.endswith("_x") or role in ("lat", "position", "speed") for role in columns)
    if not header or not measured or not {"time", "elapsed", "date"} & columns.keys():
        _refuse_if_log(path, header, measured)
        return None
    for index, name in enumerate(header.names):
        if _OWNER.fullmatch(squash(name)) and len(set(header.cells(index))) > 1:
            raise InputError(f"its rows differ in '{name}'; give each a file of its own")
    sample_over = (_TRACK_BYTES if "altitude" in columns else 0) if partial else tables.MAX_BYTES
    on_wrist |= format_.is_wrist
    every = 1 if partial or unpacked_size(path) < _THIN_BYTES else _rows_a_sample(path, given, on_wrist)
    rows, bad = read_rows(header, columns, sample_over, every, on_wrist)
    # Of a speed by GPS and one from the engine, either may not have been logged.
    moving = rows.select(pl.col("^(obd_)?speed$").gt(0).sum()).row(0, named=True) if "obd_speed" in rows else {}
    if moving and moving["obd_speed"] > 1.2 * moving["speed"] and "speed" not in dict(hints.columns):
        rows, columns["speed"] = rows.with_columns(speed="obd_speed"), columns["obd_speed"]
    if rows.is_empty() and not len(bad):
        return Part(format_.name, "relative", {})
    damage = damage_in(bad, rows.height * every)
    times = row_times(rows, columns, hints, path)
    if np.isnan(times.t_s).all():
        raise InputError("no row has a date and time that can be read")
    timeless = rows[LINE].filter(np.isnan(times.t_s))
    # A receiver writes rows without a time until its first fix.
    lost = timeless.filter(timeless > rows[LINE].filter(~np.isnan(times.t_s)).min())
    damage = damage_in(pl.concat([bad, lost]), rows.height * every - len(lost)) if len(lost) else damage
    rows = rows.drop(LINE, "time", "date", "elapsed", strict=False)
    reader = _Reader(path, rows, times.t_s, columns, hints, format_, {"time": times.choice})
    streams = reader.motion(on_wrist) | reader.track(thin=every > 1)
    callsigns = header.cells(columns["callsign"].index_) if "callsign" in columns else []
    return Part(
        format_.name,
        times.clock,
        {name: stream for name, stream in streams.items() if len(stream)},
        reader.choices,
        times.utc_offset_s,
        format_.is_flight,
        format_.is_wrist,
        callsigns[0] if callsigns else None,
        damage,
    )


def _with_own(hints: Hints, header: Header, format_: _Format) -> Hints:
    """The user's hints, over what the file says outside its header."""
    above = {
        row[0].lower(): row[1]
        for row in header.above
        if len(row) > 1 and re.fullmatch(r"[\d.]+(e-?\d+)?", row[1], re.I)
    }
    scales = {quantity: float(above[key]) * si for key, (quantity, si) in _GYROFLOW_SCALES.items() if key in above}
    columns = {"time": "Device Time"} if format_ is _TORQUE else {}  # its GPS time names zones by three letters
    return replace(
        hints, columns=tuple((columns | dict(hints.columns)).items()), units=tuple((scales | dict(hints.units)).items())
    )


def _rows_a_sample(path: Path, hints: Hints, on_wrist: bool) -> int:
    part = read_table_log(path, hints, on_wrist, partial=True)
    motion = [stream for name, stream in part.streams.items() if name != "gps" and len(stream) > 1] if part else []
    step_s = max((float(np.median(np.diff(stream[:, 0]))) for stream in motion), default=1)
    return max(int(1.02 / SAMPLE_HZ / step_s), 1)


def _is_something_else(header: Header) -> bool:
    """Labels, exported events, or prose that happens to speak of time and speed."""
    if _NOT_LOG_COLUMNS & set(map(squash, header.names)):
        return True
    cells = [cell for row in header.rows for cell in row if cell]
    is_text = bool(header.separator) and suffix(header.path) not in TABLE_SUFFIXES
    return is_text and 2 * sum(map(is_number, cells)) < max(len(cells), 1)


def _usable(columns: dict[str, Column]) -> dict[str, Column]:
    """Without the columns that a better one makes needless, or that mean nothing alone."""
    for sensor in ("accel", "linear", "gravity", "gyro", "bare"):
        found = [columns[role].name for axis in AXES if (role := f"{sensor}_{axis}") in columns]
        needless = sensor == "bare" and bool({"accel_x", "lat", "speed"} & columns.keys())
        if sensor in ("accel", "gyro") and len(found) == 2:
            keys = ", ".join(f"columns.{sensor[0]}{axis}" for axis in AXES)
            raise InputError(f"'{found[0]}' and '{found[1]}' lack their third axis; set {keys} in trip.toml")
        if len(found) < 3 or needless:
            columns = {role: column for role, column in columns.items() if not role.startswith(f"{sensor}_")}
    if not {"lat", "lon"} <= columns.keys():
        columns = {role: column for role, column in columns.items() if role not in ("lat", "lon")}
    if "lat" in columns or not {"speed", "altitude"} & columns.keys():
        columns.pop("position", None)
    return columns


def _refuse_if_log(path: Path, header: Header | None, measured: bool) -> None:
    """Tell a log whose columns are unknown from a table of something else."""
    if suffix(path) not in (*TABLE_SUFFIXES, ".txt", ".log"):
        return
    numeric = tables.find_header(
        path, lambda cells: len(cells) * (len(cells) >= 4 and all(map(is_number, filter(None, cells))))
    )
    rows = numeric.rows if numeric else header.rows if header else ()
    mostly_numbers = len(rows) >= 20 and sum(map(is_number, rows[-2])) >= max(3, 0.7 * len(rows[-2]))
    if not mostly_numbers and not (_LOG_NAME.search(stem(path)) and (rows or header)):
        return
    if measured:
        raise InputError("no column is known to hold the time; name it as columns.time in trip.toml")
    if numeric and numeric.line == 1:
        raise InputError("the table has no header; add a first line such as time_s,ax,ay,az,gx,gy,gz")
    raise InputError(
        "no columns are known to hold acceleration, position or speed; name them in trip.toml, "
        "as columns.time and columns.ax, ay and az, or columns.lat and lon, or columns.speed"
    )


@dataclass
class _Reader:
    """Turns columns into streams, and notes which units it took."""

    path: Path
    rows: pl.DataFrame
    t_s: np.ndarray
    columns: dict[str, Column]
    hints: Hints
    format: _Format
    choices: dict[str, str]

    def motion(self, on_wrist: bool) -> dict[Stream, np.ndarray]:
        streams: dict[Stream, np.ndarray] = {}
        gravity_unit = None
        for sensor in ("gravity", "linear", "accel", "bare", "gyro"):
            if f"{sensor}_x" not in self.columns or not len(stream := self._axes(sensor)):
                continue
            names = ", ".join(self.columns[f"{sensor}_{axis}"].name for axis in AXES)
            if sensor == "gyro":
                unit = self._stated("gyro", "gyro_x") or units.gyro_unit(stream, streams.get("accel"), on_wrist)
                if unit is None:
                    raise units.unsettled("gyro", f"{names} may be in rad/s or in deg/s")
                name, size = "gyro", units.size("gyro", unit)
            else:
                name, unit = self._acceleration(sensor, stream[:, 1:], names, gravity_unit)
                if unit is None:
                    continue
                gravity_unit = unit if sensor == "gravity" else gravity_unit
                size = units.size("accel", unit) * (-1 if self._has_apple_sign(unit) else 1)
            stream[:, 1:] *= size
            streams[cast(Stream, name)] = stream
            self.choices[name] = f"{names} in {unit}"
        return streams

    def track(self, thin: bool) -> dict[Stream, np.ndarray]:
        if not {"lat", "speed"} & set(self.rows.columns):
            return {}
        roles = (
            role if role in self.rows else pl.lit(np.nan).alias(role) for role in ("lat", "lon", "speed", "altitude")
        )
        rows = self.rows.select(pl.Series("t_s", self.t_s), *roles)
        if thin:  # a fix is repeated on every row until the next
            given = rows.filter(pl.any_horizontal(pl.col("lat", "speed").is_finite()))
            changed = pl.col("lat").ne_missing(pl.col("lat").shift())
            rows = given.filter(
                (changed & ~changed.shift(fill_value=False)) | (pl.col("t_s") * 2).floor().diff().ne_missing(0)
            )
        if (np.abs(rows["lat"].to_numpy()) > 90).mean() > 0.5:
            raise InputError("the latitudes are beyond 90; write positions in decimal degrees")
        gps = series.gps_stream(rows.to_numpy())
        speed_unit = None
        if np.isfinite(gps[:, 3]).any():
            speed_unit = stated = self._stated("speed", "speed") or units.speed_unit(gps)
            if isinstance(stated, str) and "speed" not in dict(self.hints.units):
                speed_unit = units.checked_speed_unit(gps, stated)
            name = self.columns["speed"].name
            if speed_unit is None:
                raise units.unsettled("speed", f"'{name}' names no unit, and no positions bear one out")
            gps[:, 3] *= units.size("speed", speed_unit)
            if (gps[:, 3] > 0).any() or not np.isfinite(gps[:, 1]).any():
                self.choices["speed"] = f"{name} in {speed_unit}" + ", as the positions show" * (speed_unit != stated)
        gps = series.with_speed(gps)
        self.choices.setdefault("speed", "from positions" if len(gps) else "none: the GPS gives no fix")
        if np.isfinite(gps[:, 4]).any():
            name = self.columns["altitude"].name
            # Feet go with knots and metres with m/s. On the ground the unit changes nothing.
            unit = self._stated("altitude", "altitude") or {"kt": "ft", "m/s": "m"}.get(str(speed_unit))
            if unit is None and series.flies(gps):
                raise units.unsettled("altitude", f"'{name}' of a flight may be in feet or in metres")
            gps[:, 4] *= units.size("altitude", unit or "m")
            self.choices["altitude"] = f"{name} in {unit or 'm'}"
        return {"gps": gps}

    def _axes(self, sensor: str) -> np.ndarray:
        stream = np.column_stack([self.t_s, *(self.rows[f"{sensor}_{axis}"].to_numpy() for axis in AXES)])
        whole = np.isfinite(stream).all(axis=1)
        return series.in_order(stream if whole.all() else stream[whole])

    def _acceleration(
        self, sensor: str, xyz: np.ndarray, names: str, gravity_unit: str | float | None
    ) -> tuple[str, str | float | None]:
        """The stream that these axes are, and their unit; no unit if they are not needed."""
        stated = self._stated("accel", f"{sensor}_x")
        by_format = self.format is _WATCH or (self.format is _PHONE and squash(stem(self.path)) == "accelerometer")
        is_linear = sensor == "linear" or (sensor == "accel" and by_format)
        shown = None if is_linear else units.gravity_unit(xyz)
        if sensor == "bare" and not (stated or shown == "m/s2" or (shown and _LOG_NAME.search(stem(self.path)))):
            raise InputError(
                f"{names} may be any sensor's; put 'accelerometer' or 'gyroscope' in the file's name, "
                "or set columns.ax, ay and az in trip.toml"
            )
        unit = stated or shown or gravity_unit or self.format.units.get("linear")
        if unit is None and sensor == "linear" and "accel_x" in self.columns:
            return sensor, None
        if unit is None:
            raise units.unsettled("accel", f"{names} name no unit, and hold no gravity to show one")
        typical_g = (
            np.median(np.linalg.norm(xyz[:: 1 + len(xyz) // 20_000], axis=1)) * units.size("accel", unit) / units.G_MS2
        )
        if typical_g > 4 or (shown and typical_g < 0.5 and _is_constant(xyz)):
            raise units.unsettled("accel", f"in {unit}, {names} would stay near {typical_g:.2g} g")
        if sensor == "gravity":
            return sensor, unit
        return "linear" if is_linear or typical_g < 0.5 else "accel", unit

    def _stated(self, quantity: units.Quantity, role: str) -> str | float | None:
        column, given = self.columns[role], dict(self.hints.units).get(quantity)
        if given or not column.unit:
            return given or self.format.units.get(quantity)
        if unit := units.unit_named(quantity, column.unit):
            return unit
        raise units.unsettled(quantity, f"the unit of '{column.name}' is not known")

    def _has_apple_sign(self, unit: str | float) -> bool:
        """Apple's sensors read -1 g on an axis that points up, unless Sensor Logger was told to mend that."""
        if self.format is not _PHONE:
            return self.format is _WATCH and unit == "g"
        if not (metadata := self.path.with_name("Metadata.csv")).is_file():
            return False
        about = decoded(read_head(metadata)).lower().splitlines()
        facts = dict(zip(*(line.split(",") for line in [*about, "", ""][:2]), strict=False))
        return facts.get("platform") == "ios" and facts.get("standardisation") != "true"


def _is_constant(xyz: np.ndarray) -> bool:
    """Only gravity keeps its size so well: a vehicle's own acceleration comes and goes."""
    low, high = np.percentile(np.linalg.norm(xyz, axis=1), [10, 90])
    return bool(low > 0.7 * high)
