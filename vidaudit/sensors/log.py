"""A sensor recording in SI units, whatever wrote it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import polars as pl


@dataclass(frozen=True)
class LogSource:
    """The files of one recording, and how to read them."""

    paths: tuple[Path, ...]
    kind: Literal["wrist", "vehicle"]
    wrist: Literal["left", "right"] | None = None


@dataclass(frozen=True)
class Log:
    """`t_s` rises strictly and counts from the recording's first sample. Holes stay holes.

    imu: `t_s`; `ax`, `ay`, `az` in m/s²; and, with a gyroscope, `gx`, `gy`, `gz` in rad/s. An axis that
    points up reads +9.8 at rest, where `has_gravity`.
    gps: `t_s`, `lat_deg`, `lon_deg`, `speed_ms`, `altitude_m`; null where unknown.
    Either may have no rows.
    """

    imu: pl.DataFrame
    gps: pl.DataFrame
    has_gravity: bool = True
    start_utc: datetime | None = None
