"""The time of each row of a log's table."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sensors import units
from vidaudit.sensors.columns import Column
from vidaudit.sensors.log import Clock, Hints
from vidaudit.sheets import read_table, refuse
from vidaudit.tables import to_numbers

_MAX_RATE_HZ = {True: 8500, False: 500}  # with an IMU, and without


class Times(NamedTuple):
    t_s: np.ndarray  # NaN where a row has none
    clock: Clock
    choice: str
    utc_offset_s: float | None = None


def row_times(rows: pl.DataFrame, columns: dict[str, Column], hints: Hints, path: Path) -> Times:
    role = "time" if "time" in columns else "elapsed" if "elapsed" in columns else "date"
    times = _read(rows, role, columns, hints)
    if role == "time" and "elapsed" in columns and rows["elapsed"].n_unique() > 2 * rows["time"].n_unique():
        # A spreadsheet has rounded the long numbers, or the clock has only whole seconds.
        fine = _read(rows, "elapsed", columns, hints)
        if not np.nanmax(times.t_s) - np.nanmin(times.t_s) > 0.5 * (np.nanmax(fine.t_s) - np.nanmin(fine.t_s)):
            return fine
        return times._replace(t_s=fine.t_s + np.nanmedian(times.t_s - fine.t_s), choice=fine.choice)
    meta = path.parent / "meta" / "time.csv"
    return _with_phyphox_clock(times, meta) if times.clock == "relative" and meta.is_file() else times


def _read(rows: pl.DataFrame, role: str, columns: dict[str, Column], hints: Hints) -> Times:
    if rows[role].dtype == pl.String:
        return _spelt(rows, role, columns, hints)
    column, numbers = columns[role], rows[role].to_numpy()
    known = numbers[np.isfinite(numbers)]
    if not len(known):
        raise InputError(f"the column '{column.name}' holds no times")
    has_imu, has_gps = any("_x" in each for each in columns), bool({"lat", "speed"} & columns.keys())
    in_name = "ms" if "milli" in column.name.lower() else "s" if "sec" in column.name.lower() else None
    unit = (
        (dict(hints.units).get("time") if role == "time" or "time" not in columns else None)
        or units.unit_named("time", column.unit or "")
        or in_name
        or units.time_unit(known, has_imu, has_gps)
    )
    if unit is None:
        raise units.unsettled("time", f"the unit of '{column.name}' is not clear from its name or its steps")
    t_s = numbers * units.size("time", unit)
    if 0 < np.ptp(known) * units.size("time", unit) < (rows[role].n_unique() - 1) / _MAX_RATE_HZ[has_imu]:
        raise units.unsettled("time", f"in {unit}, the steps of '{column.name}' are too small for any sensor")
    is_epoch = units.is_epoch(float(np.median(known)) * units.size("time", unit))
    return Times(t_s, "utc" if is_epoch else "relative", f"{column.name} in {unit}")


def _spelt(rows: pl.DataFrame, role: str, columns: dict[str, Column], hints: Hints) -> Times:
    name, cells = columns[role].name, rows[role].str.strip_chars()
    if cells.drop_nulls().head(50).str.contains(r"^\d+:\d\d[.,]\d+$").mean() == 1:
        return Times(dates.to_durations(cells).to_numpy(), "relative", f"{name} as minutes and seconds")
    day_s, time_s, offset_s = dates.to_moments(cells, hints.date_order).to_numpy().T
    if np.isnan(time_s).all():
        example = cells.drop_nulls().first()
        raise InputError(f"'{example!s:.40}' in '{name}' is no time of day; set columns.time in trip.toml")
    if np.isnan(day_s).all() and "date" in columns:
        day_s = dates.to_moments(rows["date"], hints.date_order)["day_s"].to_numpy()
        if np.isnan(day_s).all():
            raise InputError(f"'{columns['date'].name}' holds no date that can be read; write YYYY-MM-DD")
    if np.isnan(day_s).all():
        known = np.isfinite(time_s)
        t_s = time_s.copy()
        t_s[known] = np.unwrap(time_s[known], period=dates.DAY_S)  # past midnight
        return Times(t_s, "time of day" if t_s[known][0] > 60 else "relative", f"{name} as time of day")
    if "utc_offset" in columns and "utc" not in name.lower():
        offset_s = dates.to_moments("0:00" + rows["utc_offset"].str.strip_chars())["offset_s"].to_numpy()
    if np.isfinite(offset_s).any():
        first_s = float(offset_s[np.isfinite(offset_s)][0])
        return Times(day_s + time_s - offset_s, "utc", f"{name} with its zone", first_s or None)
    if "utc" in name.lower():
        return Times(day_s + time_s, "utc", f"{name} as UTC")
    return Times(day_s + time_s, "local", f"{name} as local time")


def _with_phyphox_clock(times: Times, meta: Path) -> Times:
    """phyphox's own time stands still in a pause. Its `meta` folder says when each run began."""
    try:
        table, header = read_table(meta, ("event", "experiment time", "system time"), ("system time text",))
        own_s, utc_s = (to_numbers(table[f"{name} time"], header)[0].to_numpy() for name in ("experiment", "system"))
        refuse(table, pl.Series(~np.isfinite(own_s + utc_s)), "lacks a time")
    except InputError as error:
        raise InputError(f"meta/time.csv beside it: {error}") from error
    starts = (table["event"].str.to_uppercase() == "START").fill_null(False).to_numpy()
    if not starts.any() or (not starts[-1] and np.nanmax(times.t_s) > own_s[-1] + 1):
        return times  # the folder is another recording's
    run = (np.searchsorted(own_s[starts], times.t_s, side="right") - 1).clip(0)
    zone = table["system time text"].str.extract(r"(UTC.*)$")[0]
    return Times(times.t_s + (utc_s - own_s)[starts][run], "utc", times.choice, dates.zone_offset_s(zone or ""))
