"""A sensor recording in SI units, whatever wrote it."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from vidaudit.dates import DateOrder

Stream = Literal["accel", "linear", "gravity", "gyro", "gps"]
Clock = Literal["utc", "local", "time of day", "relative"]

MAX_DURATION_S = 7 * 24 * 3600
NO_FIX = "its GPS gives no fix"


@dataclass(frozen=True)
class Hints:
    """What the user says about a table, where its header does not."""

    columns: tuple[tuple[str, str], ...] = ()  # role, and the column's name
    units: tuple[tuple[str, str | float], ...] = ()  # quantity, and its unit or its size in SI units
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class LogSource:
    """The files of one recording, and how to read them."""

    paths: tuple[Path, ...]
    kind: Literal["wrist", "vehicle"]
    wrist: Literal["left", "right"] | None = None
    hints: tuple[Hints, ...] = ()  # of `paths`
    time_zone: str | None = None
    clip_start: datetime | None = None  # by the camera's clock, where the log is a camera's own


@dataclass(frozen=True)
class Log:
    """`t_s` rises strictly and counts from the recording's first sample. Holes stay holes.

    A camera's own log counts from the start of its clip instead, and a whole card's from a fixed day.

    imu: `t_s`; `ax`, `ay`, `az` in m/s²; and, with a gyroscope, `gx`, `gy`, `gz` in rad/s. An axis that
    points up reads +9.8 at rest, where `has_gravity`.
    gps: `t_s`, `lat_deg`, `lon_deg`, `speed_ms`, `altitude_m`; null where unknown.
    Either may have no rows.
    """

    imu: pl.DataFrame
    gps: pl.DataFrame
    has_gravity: bool = True
    start_utc: datetime | None = None
    damage: tuple[str, ...] = ()  # what could not be read; the rest is here


@dataclass(frozen=True)
class Part:
    """What one file holds. Each stream has a row a sample, in SI units, and rising time in its first column.

    `accel` has gravity in it and `linear` has not. `gps` has the columns of `Log.gps`, NaN where unknown.
    """

    format: str
    clock: Clock
    streams: dict[Stream, np.ndarray]
    choices: dict[str, str] = field(default_factory=dict)  # the columns and units chosen, in words
    utc_offset_s: float | None = None  # of the place, where the file says
    is_flight: bool = False
    is_wrist: bool = False
    flight_number: str | None = None
    damage: tuple[str, ...] = ()
    of_card: bool = False  # a camera's log of all that it has filmed, on its own clock
