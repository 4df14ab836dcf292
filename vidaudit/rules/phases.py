"""The phases of a flight, from its ground speed and altitude."""

from typing import get_args

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.behaviours import Phase
from vidaudit.rules.sampled import column
from vidaudit.sensors.motion import runs, without_spikes
from vidaudit.sensors.vehicle import speeds
from vidaudit.spans import Spans

Phases = list[tuple[float, float, Phase]]

METRES_PER_FOOT = 0.3048
_MS_PER_KNOT = 0.5144
_NAMES: tuple[Phase, ...] = get_args(Phase)
_CODE = {name: code for code, name in enumerate(_NAMES)}

_MAX_GAP_S = 600.0
# Receivers lose airliners over the sea. In an hour, none lands and returns to such a height.
_MAX_HIGH_GAP_S, _HIGH_FT = 3600.0, 20_000.0
_MOVING_KT, _ROLLING_KT = 2.0, 35.0  # nothing taxis faster than the second
_TURNAROUND_S = 600.0  # a standstill between two flights
_LEFT_GROUND_FT = 200.0
# Heights above the airfield. Take-off takes in the initial climb, and landing the short final.
_TAKE_OFF_FT, _APPROACH_FT, _LANDING_FT = 1000.0, 3000.0, 200.0
_TREND_S, _LEVEL_FPM, _STEEP_FPM = 60, 300.0, 3000.0
# A level-off far below the top of the flight is a step in the climb or descent, unless it goes on and on.
_CRUISE_S, _CRUISE_SHARE_OF_TOP, _LONG_CRUISE_S = 120, 0.7, 1800


def flight_phases(track: pl.DataFrame, duration_s: float) -> Phases:
    """Start, end and phase, covering the whole trip."""
    speed_s, speed_ms = speeds(track)
    altitude_s, altitude_ft, on_ground = _altitudes(track)
    if duration_s <= 0:
        return []
    if len(speed_s) < 2 or len(altitude_s) < 2:
        return [(0.0, duration_s, "unknown")]

    # The whole track is classified, one value a second, since a trip may show only part of its flight.
    t_s = np.arange(np.floor(speed_s[0]), np.ceil(speed_s[-1])) + 0.5
    speed_kt, height_ft = (
        np.interp(t_s, speed_s, speed_ms) / _MS_PER_KNOT,
        np.interp(t_s, altitude_s, altitude_ft),
    )
    high = np.interp(speed_s, altitude_s, altitude_ft) >= _HIGH_FT
    grounded = np.interp(t_s, altitude_s, on_ground) > 0.5
    has_altitude = spans.contains(_bridged(altitude_s, altitude_ft >= _HIGH_FT, _TREND_S), t_s)
    known = spans.contains(_bridged(speed_s, high, 0.5), t_s) & (has_altitude | (speed_kt <= _ROLLING_KT))
    codes = np.full(len(t_s), _CODE["unknown"])
    for first, stop in runs(known):
        codes[first:stop] = _unbroken(speed_kt[first:stop], height_ft[first:stop], grounded[first:stop])

    codes = np.concatenate([[_CODE["unknown"]], codes, [_CODE["unknown"]]])
    changes = np.flatnonzero(np.diff(codes))
    edges_s = np.clip([0, *(np.floor(speed_s[0]) + changes), duration_s], 0, duration_s).tolist()
    names = [_NAMES[code] for code in codes[np.append(0, changes + 1)]]
    return [(start, end, name) for start, end, name in zip(edges_s, edges_s[1:], names, strict=False) if end > start]


def airborne(phases: Phases) -> Spans:
    """From the take-off roll to the end of the landing roll."""
    return _when(phases, "take-off", "climb", "cruise", "descent", "approach", "landing")


def sterile(track: pl.DataFrame, phases: Phases, ceiling_ft: float) -> Spans:
    """Taxi, take-off, approach and landing at any altitude, and the rest below the ceiling, except cruise."""
    t_s, altitude_ft, _ = _altitudes(track)
    # A fix is added wherever the ceiling is crossed between two, which may lie minutes apart.
    over_ft = altitude_ft - ceiling_ft
    at = np.flatnonzero((over_ft[:-1] < 0) != (over_ft[1:] < 0))
    crossings_s = t_s[at] + (t_s[at + 1] - t_s[at]) * over_ft[at] / (over_ft[at] - over_ft[at + 1])
    edges_s = np.concatenate([[-np.inf] if len(t_s) and over_ft[0] < 0 else [], crossings_s])
    below = np.append(edges_s, [np.inf] * (len(edges_s) % 2)).reshape(-1, 2)
    always = _when(phases, "taxi", "take-off", "approach", "landing")
    return spans.union(always, spans.intersect(_when(phases, "climb", "descent"), below))


def _when(phases: Phases, *names: Phase) -> Spans:
    return spans.merge([(start_s, end_s) for start_s, end_s, name in phases if name in names])


def _altitudes(track: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times, feet, and which fixes are on the ground: trackers write 0 there, however high it lies."""
    t_s, feet = column(track, "t_s"), column(track, "altitude_m") / METRES_PER_FOOT
    t_s, feet = t_s[np.isfinite(feet)], feet[np.isfinite(feet)]
    on_ground = feet == 0
    for first, stop in runs(on_ground):
        # The lowest that the airfield can be, given the next height and a steep climb or descent to it.
        sides = [(near, far) for near, far in ((first, first - 1), (stop - 1, stop)) if 0 <= far < len(feet)]
        least_ft = [feet[far] - abs(t_s[far] - t_s[near]) * _STEEP_FPM / 60 for near, far in sides]
        feet[first:stop] = max([0, *least_ft])
    return t_s, without_spikes(t_s, feet, _TREND_S / 2), on_ground


def _bridged(t_s: np.ndarray, high: np.ndarray, margin_s: float) -> Spans:
    longest_s = np.where(high[:-1] & high[1:], _MAX_HIGH_GAP_S, _MAX_GAP_S)
    return spans.merge(np.column_stack([t_s[:-1] - margin_s, t_s[1:] + margin_s])[np.diff(t_s) <= longest_s])


def _unbroken(speed_kt: np.ndarray, altitude_ft: np.ndarray, grounded: np.ndarray) -> np.ndarray:
    codes = np.full(len(speed_kt), _CODE["taxi"])
    fast = speed_kt > _ROLLING_KT
    # Slow flight into a headwind is not taxiing: it is far above the ground on which the log starts and ends.
    ground_ft = [altitude_ft[end] for end in (0, -1) if not fast[end]]
    if ground_ft:
        for first, stop in runs(~fast):
            if stop - first < _TURNAROUND_S and speed_kt[first:stop].min() > 3 * _MOVING_KT:
                fast[first:stop] = altitude_ft[first:stop].min() > max(ground_ft) + _TAKE_OFF_FT

    for first, stop in runs(speed_kt < _MOVING_KT):
        if first == 0 or stop == len(codes) or (stop - first >= _TURNAROUND_S and fast[:first].any()):
            codes[first:stop] = _CODE["parked"]
    for first, stop in runs(fast):
        departs, arrives = first > 0 or grounded[0], stop < len(codes) or grounded[-1]
        codes[first:stop] = _flown(altitude_ft[first:stop], departs, arrives)
    return codes


def _flown(altitude_ft: np.ndarray, departs: bool, arrives: bool) -> np.ndarray:
    """Phases, a second each, from the take-off roll to the landing roll or as much of that as was logged."""
    seconds = np.arange(len(altitude_ft))
    ground_ft = min([altitude_ft[end] for end, landed in ((0, departs), (-1, arrives)) if landed], default=0)
    top_ft, top_at = altitude_ft.max(), altitude_ft.argmax()
    if (departs or arrives) and np.ptp(altitude_ft) < _LEFT_GROUND_FT:  # a roll, or a rejected take-off
        return np.full(len(seconds), _CODE["take-off" if departs else "landing"])

    before, after = (np.clip(seconds + shift, 0, seconds[-1]) for shift in (-_TREND_S // 2, _TREND_S // 2))
    rate_fpm = (altitude_ft[after] - altitude_ft[before]) / np.maximum(after - before, 1) * 60
    level = np.abs(rate_fpm) < _LEVEL_FPM
    # A level-off that is no cruise belongs to the climb or descent that led to it.
    last_sloped = np.maximum.accumulate(np.where(level, level.argmin(), seconds))
    codes = np.where(rate_fpm[last_sloped] > 0, _CODE["climb"], _CODE["descent"])

    # Turbulence and a step to the next level do not end a cruise.
    for first, stop in spans.merge(runs(level), _TREND_S).astype(int):
        near_top = np.median(altitude_ft[first:stop]) - ground_ft >= _CRUISE_SHARE_OF_TOP * (top_ft - ground_ft)
        if stop - first >= min(_CRUISE_S if near_top else _LONG_CRUISE_S, len(seconds)):
            codes[first:stop] = _CODE["cruise"]

    if arrives:
        height_ft = altitude_ft - altitude_ft[-1]
        en_route = np.flatnonzero((height_ft > _APPROACH_FT) | (codes == _CODE["cruise"]))
        codes[max(top_at, en_route.max(initial=-1) + 1) :] = _CODE["approach"]
        codes[np.flatnonzero(height_ft > _LANDING_FT).max(initial=top_at) + 1 :] = _CODE["landing"]
    if departs:
        height_ft = altitude_ft - altitude_ft[0]
        codes[: np.argmax(height_ft >= min(_TAKE_OFF_FT, 0.9 * height_ft.max()))] = _CODE["take-off"]
    return codes
