"""What the wrist's, the vehicle's and the flight's samples have in common."""

from itertools import pairwise

import numpy as np
import polars as pl

ACCELERATION = ("ax", "ay", "az")
ROTATION = ("gx", "gy", "gz")


def has_gyroscope(imu: pl.DataFrame) -> bool:
    """Some loggers fill the columns of a sensor that they lack with zeros."""
    return all(axis in imu.columns for axis in ROTATION) and bool(
        imu.select(pl.any_horizontal(pl.col(ROTATION) != 0).mean().fill_null(0) > 0.01).item()
    )


def whole_samples(imu: pl.DataFrame) -> pl.DataFrame:
    """`t_s`, the three accelerations and, if they are real, the three rotations."""
    return imu.select("t_s", *ACCELERATION, *(ROTATION if has_gyroscope(imu) else ())).drop_nulls()


def unbroken(t_s: np.ndarray, max_step_s: float, min_duration_s: float) -> list[slice]:
    """The stretches between holes that are long enough to use."""
    edges = [0, *np.flatnonzero(np.diff(t_s) > max_step_s) + 1, len(t_s)]
    return [slice(a, b) for a, b in pairwise(edges) if b > a and t_s[b - 1] - t_s[a] >= min_duration_s]


def runs(holds: np.ndarray) -> np.ndarray:
    """The first index, and the one past the last, of each run of True."""
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)


def without_spikes(t_s: np.ndarray, values: np.ndarray, max_step_s: float) -> np.ndarray:
    """Each value as the median of itself and its neighbours, where those are near enough to judge it."""
    close = t_s[2:] - t_s[:-2] <= 2 * max_step_s
    steady = values.copy()
    steady[1:-1][close] = np.median([values[:-2], values[1:-1], values[2:]], axis=0)[close]
    return steady
