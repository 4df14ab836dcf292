"""Putting samples in order, and what positions say about speed and flight."""

import numpy as np

from vidaudit.errors import InputError

_EARTH_RADIUS_M = 6_371_000
_HELD_S = 2.5  # a position repeated for longer is a stop, not a fix waiting for the next


def in_order(rows: np.ndarray) -> np.ndarray:
    """Rows whose first column is time, made to rise strictly."""
    if (np.diff(rows[:, 0]) > 0).all():
        return rows
    if (np.diff(rows[:, 0]) < 0).any():
        rows = _sorted(rows)
    first = np.flatnonzero(np.append(True, np.diff(rows[:, 0]) > 0))
    counts = np.diff(first, append=len(rows))
    filled = np.nan_to_num(rows)
    fresh = np.append(True, (filled[1:] != filled[:-1]).any(axis=1))
    if len(first) < 3 or np.percentile(np.add.reduceat(fresh.astype(int), first), 25) < 2:
        return rows[first]
    # The clock ticks more slowly than the sensor, so the samples of a tick are spread over it.
    steps = np.diff(rows[first, 0])
    ticks = np.minimum(np.append(steps, np.inf), np.median(steps))
    spread = rows.copy()
    spread[:, 0] += (np.arange(len(rows)) - np.repeat(first, counts)) * np.repeat(ticks / counts, counts)
    return spread[np.append(True, np.diff(spread[:, 0]) > 0)]


def _sorted(rows: np.ndarray) -> np.ndarray:
    restarts = np.flatnonzero(np.diff(rows[:, 0]) < -1)
    order = np.argsort(rows[:, 0], kind="stable")
    filled = np.nan_to_num(rows[order])
    order = order[np.append(True, (filled[1:] != filled[:-1]).any(axis=1))]
    # Sorting mends rows that are out of place, but would shuffle two recordings into each other.
    crossings = np.count_nonzero(np.diff(np.searchsorted(restarts, order)))
    if len(restarts) and crossings > 10 * len(restarts):
        raise InputError(
            f"time runs backwards after sample {restarts[0] + 1} and covers the same moments again; "
            "put each recording in a file of its own"
        )
    return rows[order]


def speeds_from_positions(gps: np.ndarray) -> np.ndarray:
    """The speed at each row of a `gps` stream, NaN where it has no position."""
    speed_ms = np.full(len(gps), np.nan)
    placed = np.isfinite(gps[:, 1:3]).all(axis=1)
    t_s, angles = gps[placed, 0], np.radians(gps[placed, 1:3])
    if len(t_s) < 2:
        return speed_ms
    moved = np.append(True, np.diff(angles, axis=0).any(axis=1))
    held_s = t_s - np.maximum.accumulate(np.where(moved, t_s, -np.inf))
    fresh = moved | (held_s > _HELD_S) | np.append(np.diff(t_s) > 0.7, True)
    # The last row of a short hold is no newer than its first.
    fresh[-1] = moved[-1] or held_s[-1] > _HELD_S or fresh.sum() <= 2
    lat, lon = angles[fresh].T
    haversine = np.sin(np.diff(lat) / 2) ** 2 + np.cos(lat[1:]) * np.cos(lat[:-1]) * np.sin(np.diff(lon) / 2) ** 2
    steps_m = 2 * _EARTH_RADIUS_M * np.arcsin(np.sqrt(haversine.clip(0, 1)))
    speed_ms[placed] = np.interp(t_s, t_s[fresh][1:], steps_m / np.diff(t_s[fresh]))
    return speed_ms


def gps_stream(rows: np.ndarray) -> np.ndarray:
    """Rows of time, latitude, longitude, speed and altitude, without what receivers write for "no fix"."""
    rows = np.array(rows, dtype=float).reshape(-1, 5)
    rows[~np.isfinite(rows)] = np.nan
    lat, lon = np.abs(rows[:, 1]), np.abs(rows[:, 2])
    rows[(lat + lon == 0) & (rows[:, 3] == 0), 3:] = np.nan
    rows[~((lat <= 90) & (lon <= 180) & (lat + lon > 0)), 1:3] = np.nan
    rows[rows[:, 3] < 0, 3] = np.nan
    return in_order(rows[np.isfinite(rows[:, 0]) & np.isfinite(rows[:, 1:]).any(axis=1)])


def with_speed(gps: np.ndarray) -> np.ndarray:
    if np.isnan(gps[:, 3]).all():
        gps[:, 3] = speeds_from_positions(gps)
    return gps


def flies(gps: np.ndarray) -> bool:
    """Whether some minute is too fast, too high or too steep for any road or railway."""
    gps = gps[np.isfinite(gps[:, 3])]
    if len(gps) < 4:
        return False
    gps = gps[np.append(True, np.diff(gps[:, 0] // 10) > 0)]  # a fix each 10 s, or fewer
    t_s, speed_ms, altitude_m = gps[:, 0], gps[:, 3], gps[:, 4]
    for first in map(int, np.flatnonzero(speed_ms > 28)):
        last = max(first + 3, int(np.searchsorted(t_s, t_s[first] + 55)))
        if last >= len(gps):
            break
        minute = slice(first, last + 1)
        slowest_ms = speed_ms[minute].min()
        # Every step must climb, since a receiver's altitude can jump once.
        climb_ms = np.diff(altitude_m[minute]) / np.diff(t_s[minute])
        steady = (climb_ms > 1).all() or (climb_ms < -1).all()
        steep = steady and abs(np.median(climb_ms)) > (2.4 if slowest_ms > 45 else 3.0)
        if slowest_ms > 100 or (slowest_ms > 28 and (steep or altitude_m[minute].min() > 6000)):
            return True
    return False
