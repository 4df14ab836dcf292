"""The phases of a flight, from its ground speed and altitude."""

from typing import get_args

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.rules.settings import Phases, Policy
from vidaudit.sensors.motion import runs, without_spikes
from vidaudit.sensors.vehicle import speeds
from vidaudit.signals import column
from vidaudit.spans import Spans
from vidaudit.terms import Phase

Flight = list[tuple[float, float, Phase]]  # each phase's start and end

METRES_PER_FOOT = 0.3048
_MS_PER_KNOT = 0.5144
_NAMES: tuple[Phase, ...] = get_args(Phase)
_CODE = {name: code for code, name in enumerate(_NAMES)}


def flight_phases(track: pl.DataFrame, duration_s: float, limits: Phases) -> Flight:
    """Start, end and phase, covering the whole trip."""
    speed_s, speed_ms = speeds(track)
    altitude_s, altitude_ft, on_ground = _altitudes(track, limits)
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
    high = np.interp(speed_s, altitude_s, altitude_ft) >= limits.high_ft
    grounded = np.interp(t_s, altitude_s, on_ground) > 0.5
    has_altitude = spans.contains(_bridged(altitude_s, altitude_ft >= limits.high_ft, limits.trend_s, limits), t_s)
    known = spans.contains(_bridged(speed_s, high, 0.5, limits), t_s) & (has_altitude | (speed_kt <= limits.rolling_kt))
    codes = np.full(len(t_s), _CODE["unknown"])
    for first, stop in runs(known):
        codes[first:stop] = _unbroken(speed_kt[first:stop], height_ft[first:stop], grounded[first:stop], limits)

    codes = np.concatenate([[_CODE["unknown"]], codes, [_CODE["unknown"]]])
    changes = np.flatnonzero(np.diff(codes))
    edges_s = np.clip([0, *(np.floor(speed_s[0]) + changes), duration_s], 0, duration_s).tolist()
    names = [_NAMES[code] for code in codes[np.append(0, changes + 1)]]
    return [(start, end, name) for start, end, name in zip(edges_s, edges_s[1:], names, strict=False) if end > start]


def airborne(phases: Flight) -> Spans:
    """From the take-off roll to the end of the landing roll."""
    return in_phases(phases, "take-off", "climb", "cruise", "descent", "approach", "landing")


def sterile(track: pl.DataFrame, phases: Flight, policy: Policy) -> Spans:
    """Taxi, take-off, approach and landing at any altitude, and the rest below the ceiling, except cruise."""
    t_s, altitude_ft, _ = _altitudes(track, policy.phases)
    # A fix is added wherever the ceiling is crossed between two, which may lie minutes apart.
    over_ft = altitude_ft - policy.sterile_below_ft
    at = np.flatnonzero((over_ft[:-1] < 0) != (over_ft[1:] < 0))
    crossings_s = t_s[at] + (t_s[at + 1] - t_s[at]) * over_ft[at] / (over_ft[at] - over_ft[at + 1])
    edges_s = np.concatenate([[-np.inf] if len(t_s) and over_ft[0] < 0 else [], crossings_s])
    below = np.append(edges_s, [np.inf] * (len(edges_s) % 2)).reshape(-1, 2)
    always = in_phases(phases, "taxi", "take-off", "approach", "landing")
    return spans.union(always, spans.intersect(in_phases(phases, "climb", "descent"), below))


def heights(track: pl.DataFrame, phases: Flight, limits: Phases) -> tuple[np.ndarray, np.ndarray]:
    """Times, and feet above the airfields: from one to the next the ground is taken to slope evenly."""
    t_s, feet, _ = _altitudes(track, limits)
    rolling = spans.merge([(start_s, start_s + 5) for start_s, _, name in phases if name == "take-off"])
    rolling = spans.union(rolling, [(end_s - 5, end_s) for _, end_s, name in phases if name == "landing"])
    on_ground = spans.contains(spans.union(in_phases(phases, "parked", "taxi"), rolling), t_s)
    return t_s, np.maximum(feet - (np.interp(t_s, t_s[on_ground], feet[on_ground]) if on_ground.any() else 0), 0)


def rounded_ft(feet: np.ndarray) -> np.ndarray:
    """So coarsely that a flight level less the height does not give an airfield's elevation."""
    step = np.where(feet < 1000, 100, 1000)
    return np.round(feet / step) * step


def in_phases(phases: Flight, *names: Phase) -> Spans:
    return spans.merge([(start_s, end_s) for start_s, end_s, name in phases if name in names])


def _altitudes(track: pl.DataFrame, limits: Phases) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times, feet, and which fixes are on the ground: trackers write 0 there, however high it lies."""
    t_s, feet = column(track, "t_s"), column(track, "altitude_m") / METRES_PER_FOOT
    t_s, feet = t_s[np.isfinite(feet)], feet[np.isfinite(feet)]
    on_ground = feet == 0
    for first, stop in runs(on_ground):
        # The lowest that the airfield can be, given the next height and a steep climb or descent to it.
        sides = [(near, far) for near, far in ((first, first - 1), (stop - 1, stop)) if 0 <= far < len(feet)]
        least_ft = [feet[far] - abs(t_s[far] - t_s[near]) * limits.steep_fpm / 60 for near, far in sides]
        feet[first:stop] = max([0, *least_ft])
    return t_s, without_spikes(t_s, feet, limits.trend_s / 2), on_ground


def _bridged(t_s: np.ndarray, high: np.ndarray, margin_s: float, limits: Phases) -> Spans:
    longest_s = np.where(high[:-1] & high[1:], limits.max_high_gap_s, limits.max_gap_s)
    return spans.merge(np.column_stack([t_s[:-1] - margin_s, t_s[1:] + margin_s])[np.diff(t_s) <= longest_s])


def _unbroken(speed_kt: np.ndarray, altitude_ft: np.ndarray, grounded: np.ndarray, limits: Phases) -> np.ndarray:
    codes = np.full(len(speed_kt), _CODE["taxi"])
    fast = speed_kt > limits.rolling_kt
    # Slow flight into a headwind is not taxiing: it is far above the ground on which the log starts and ends.
    ground_ft = [altitude_ft[end] for end in (0, -1) if not fast[end]]
    if ground_ft:
        for first, stop in runs(~fast):
            if stop - first < limits.turnaround_s and speed_kt[first:stop].min() > limits.slow_flight_kt:
                fast[first:stop] = altitude_ft[first:stop].min() > max(ground_ft) + limits.take_off_ft

    for first, stop in runs(speed_kt < limits.moving_kt):
        if first == 0 or stop == len(codes) or (stop - first >= limits.turnaround_s and fast[:first].any()):
            codes[first:stop] = _CODE["parked"]
    for first, stop in runs(fast):
        departs, arrives = first > 0 or grounded[0], stop < len(codes) or grounded[-1]
        codes[first:stop] = _flown(altitude_ft[first:stop], departs, arrives, limits)
    return codes


def _flown(altitude_ft: np.ndarray, departs: bool, arrives: bool, limits: Phases) -> np.ndarray:
    """Phases, a second each, from the take-off roll to the landing roll or as much of that as was logged."""
    seconds = np.arange(len(altitude_ft))
    ground_ft = min([altitude_ft[end] for end, landed in ((0, departs), (-1, arrives)) if landed], default=0)
    top_ft, top_at = altitude_ft.max(), altitude_ft.argmax()
    if (departs or arrives) and np.ptp(altitude_ft) < limits.left_ground_ft:  # a roll, or a rejected take-off
        return np.full(len(seconds), _CODE["take-off" if departs else "landing"])

    before, after = (np.clip(seconds + shift, 0, seconds[-1]) for shift in (-limits.trend_s // 2, limits.trend_s // 2))
    rate_fpm = (altitude_ft[after] - altitude_ft[before]) / np.maximum(after - before, 1) * 60
    level = np.abs(rate_fpm) < limits.level_fpm
    # A level-off that is no cruise belongs to the climb or descent that led to it.
    last_sloped = np.maximum.accumulate(np.where(level, level.argmin(), seconds))
    codes = np.where(rate_fpm[last_sloped] > 0, _CODE["climb"], _CODE["descent"])

    # Turbulence and a step to the next level do not end a cruise.
    for first, stop in spans.merge(runs(level), limits.trend_s).astype(int):
        near_top = np.median(altitude_ft[first:stop]) - ground_ft >= limits.cruise_share_of_top * (top_ft - ground_ft)
        if stop - first >= min(limits.cruise_s if near_top else limits.long_cruise_s, len(seconds)):
            codes[first:stop] = _CODE["cruise"]

    if arrives:
        height_ft = altitude_ft - altitude_ft[-1]
        en_route = np.flatnonzero((height_ft > limits.approach_ft) | (codes == _CODE["cruise"]))
        codes[max(top_at, en_route.max(initial=-1) + 1) :] = _CODE["approach"]
        codes[np.flatnonzero(height_ft > limits.landing_ft).max(initial=top_at) + 1 :] = _CODE["landing"]
    if departs:
        height_ft = altitude_ft - altitude_ft[0]
        codes[: np.argmax(height_ft >= min(limits.take_off_ft, limits.take_off_share_of_top * height_ft.max()))] = (
            _CODE["take-off"]
        )
    return codes
