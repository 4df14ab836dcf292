"""Putting samples in order, and what positions say about speed and flight."""

import numpy as np

from vidaudit.errors import InputError
from vidaudit.sensors.motion import runs

EARTH_RADIUS_M = 6_371_000
_DRIFT_S = 20
_AROUND_S = (-3, 0, 3)
_GOING_MS = 2.5  # faster than a standing receiver's position drifts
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
    t_s, angles = gps[placed, 0], gps[placed, 1:3]
    if len(t_s) < 2:
        return speed_ms
    moved = np.append(True, np.diff(angles, axis=0).any(axis=1))
    held_s = t_s - np.maximum.accumulate(np.where(moved, t_s, -np.inf))
    fresh = moved | (held_s > _HELD_S) | np.append(np.diff(t_s) > 0.7, True)
    # The last row of a short hold is no newer than its first.
    fresh[-1] = moved[-1] or held_s[-1] > _HELD_S or fresh.sum() <= 2
    fixes = gps[placed][fresh]
    speed_ms[placed] = np.interp(t_s, fixes[1:, 0], _speeds(fixes[:-1], fixes[1:]))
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
    """With the positions' speed where none is stated, or where a logger wrote 0 for one that it did not know."""
    t_s, stated_ms = gps[:, 0], gps[:, 3]
    if np.isnan(stated_ms).all():
        gps[:, 3] = speeds_from_positions(gps)
    elif (zero := stated_ms == 0).any() and len(known := gps[np.isfinite(gps[:, 1])]) > 1:
        true_ms = speeds_from_positions(gps)
        before, now, after = (known[np.searchsorted(known[:, 0], t_s + s).clip(max=len(known) - 1)] for s in _AROUND_S)
        # Going somewhere on both sides, as neither a stop, a start nor a stray fix is.
        pairs = (before, now), (now, after), (before, after)
        false_s = t_s[zero & (np.minimum.reduce([_speeds(*pair) for pair in pairs]) > _GOING_MS)]
        if len(false_s) and _agree(stated_ms, true_ms):
            nearest_s = np.abs(false_s[np.searchsorted((false_s[1:] + false_s[:-1]) / 2, t_s)] - t_s)
            unknown = np.zeros(len(gps), bool)
            for first, stop in runs(zero & (nearest_s <= _AROUND_S[-1])):
                # A receiver that has just started drifts to its place, but not for long, and not from a speed.
                at_speed = (stated_ms[max(first - 1, 0) : stop + 1] > _GOING_MS).any()
                unknown[first:stop] = at_speed or t_s[stop - 1] - t_s[first] >= _DRIFT_S
            unknown |= unknown.any() and not (stated_ms > 0).any()
            gps[unknown, 3] = true_ms[unknown]
    return gps


def _agree(stated_ms: np.ndarray, true_ms: np.ndarray) -> bool:
    """Positions that contradict the other speeds too, as scrambled ones do, are no witness."""
    both = (stated_ms > 0) & (true_ms > _GOING_MS)
    return not both.any() or bool(0.5 < np.median(stated_ms[both] / true_ms[both]) < 2)


def _speeds(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Between rows of `gps` streams."""
    (lat, lon), (next_lat, next_lon) = np.radians(before[:, 1:3].T), np.radians(after[:, 1:3].T)
    haversine = np.sin((next_lat - lat) / 2) ** 2 + np.cos(lat) * np.cos(next_lat) * np.sin((next_lon - lon) / 2) ** 2
    steps_m = 2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(haversine.clip(0, 1)))
    return steps_m / np.maximum(after[:, 0] - before[:, 0], 1e-9)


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
