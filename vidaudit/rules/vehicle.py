"""Harsh driving, speeding and parking, from a vehicle's accelerations and its track."""

from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import PositiveFloat

from vidaudit import spans
from vidaudit.behaviours import Severity
from vidaudit.rules.outcome import Event, Outcome
from vidaudit.rules.sampled import broken_curve, column, during, while_true
from vidaudit.sensors.motion import runs
from vidaudit.sensors.vehicle import MAX_FIX_STEP_S, SMOOTHING_S, speed_changes, speeds
from vidaudit.settings import Settings
from vidaudit.spans import Spans

KMH_PER_MS = 3.6
_MAX_STEP_S = 1.0
_MAX_SPEED_STEP_S = 30.0  # a fleet tracker's sparse fixes still show speed, though not braking
_ONE_MANOEUVRE_S = 2.0  # the two swings of a lane change are one event
_GPS_LAG_S = 1.5
_STANDING_MS = 1.0  # a receiver at rest reports up to about this
_PARKING_DRIFT_M = 50.0
_EARTH_RADIUS_M = 6_371_000.0
_TURNING_RADS = 0.25  # a corner; a swerve at speed turns the vehicle more slowly


class VehicleSettings(Settings):
    basis: str = (
        "About 0.3 g parts harsh from gentle driving in public labelled car drives; a speed limit is the fleet's own."
    )

    # Means over one second. In Ferreira's labelled drives gentle manoeuvres stay under 2.3 m/s², while harsh
    # turns and most harsh brakings pass 3. A laden lorry needs lower figures.
    braking_ms2: PositiveFloat = 2.9
    acceleration_ms2: PositiveFloat = 2.9
    cornering_ms2: PositiveFloat = 2.9
    manoeuvre_ms2: PositiveFloat = 2.9

    # No map is consulted, so speeding is assessed only against a limit that the fleet sets.
    speed_limit_kmh: PositiveFloat | None = None
    speeding_min_duration_s: PositiveFloat = 10.0  # longer than a GPS error or a brief overtake

    # Stops in traffic count as driving (49 CFR 392.82). This outlasts a red light or a level crossing.
    parked_after_s: PositiveFloat = 300.0


class _Measure(NamedTuple):
    """One acceleration from one instrument; NaN where it is not known."""

    t_s: np.ndarray
    values: np.ndarray
    max_step_s: float
    by_gps: bool = False

    def known(self) -> Spans:
        return while_true(self.t_s, np.isfinite(self.values), self.max_step_s)


def judge_vehicle(vehicle: pl.DataFrame, track: pl.DataFrame, settings: VehicleSettings) -> list[Outcome]:
    """An Outcome for each behaviour that these logs could show at some time."""
    t_s = column(vehicle, "t_s")
    fix_s, speed = speeds(track)
    change_s, change = speed_changes(track)
    # What shakes a standing vehicle is a door or a load, not driving.
    standing = while_true(fix_s, speed < _STANDING_MS, MAX_FIX_STEP_S)
    shaken = spans.contains(spans.merge(standing + np.array([3, -3]) * _GPS_LAG_S), t_s)
    forward, sideways, undirected = (
        np.where(shaken, values * 0, values) for values in _directed(vehicle, change_s, change, settings)
    )

    # GPS speed is the coarser witness: it speaks only where the accelerometer cannot tell which way is
    # forward, and never claims more than that felt.
    by_gps = np.where(spans.contains(_Measure(t_s, forward, _MAX_STEP_S).known(), change_s), np.nan, change)
    if len(t_s):
        felt = spans.contains(_Measure(t_s, undirected, _MAX_STEP_S).known(), change_s)
        most = np.interp(change_s[felt], t_s, column(vehicle, "horizontal_ms2"))
        by_gps[felt] = np.clip(by_gps[felt], -most, most)
    along = [_Measure(t_s, forward, _MAX_STEP_S), _Measure(change_s, by_gps, MAX_FIX_STEP_S, by_gps=True)]
    outcomes = [
        _harsh("harsh_braking", [each._replace(values=-each.values) for each in along], settings.braking_ms2),
        _harsh("harsh_acceleration", along, settings.acceleration_ms2),
        _harsh("harsh_cornering", [_Measure(t_s, sideways, _MAX_STEP_S)], settings.cornering_ms2),
        _harsh("harsh_manoeuvre", [_Measure(t_s, undirected, _MAX_STEP_S)], settings.manoeuvre_ms2),
    ]
    if settings.speed_limit_kmh:
        outcomes.append(_speeding(fix_s, speed * KMH_PER_MS, settings.speed_limit_kmh, settings))
    return [outcome for outcome in outcomes if len(outcome.observed)]


def parked(track: pl.DataFrame, settings: VehicleSettings) -> Spans:
    """Long standstills in one place. One may span a gap in the track, as when the engine was off."""
    t_s, speed = speeds(track)
    placed_s, position_m = _positions(track)
    standing = speed < _STANDING_MS
    stops: list[tuple[float, float]] = []
    for first, stop in runs(standing):
        start_s, end_s = t_s[first], t_s[stop - 1]
        if end_s - start_s < settings.parked_after_s:
            continue
        places = position_m[during(placed_s, start_s, end_s)]
        if len(places) < 2:
            stops.extend(while_true(t_s[first:stop], standing[first:stop], _MAX_SPEED_STEP_S))
        elif np.linalg.norm(places[-1] - places[0]) <= _PARKING_DRIFT_M:  # or else it crept along in a queue
            stops.append((start_s, end_s))
    return spans.lasting(spans.merge(stops), settings.parked_after_s)


def _positions(track: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Times of the fixes that have a position, and that position in metres from the Earth's centre."""
    lat, lon = np.radians(column(track, "lat_deg")), np.radians(column(track, "lon_deg"))
    known = np.isfinite(lat + lon)
    directions = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return column(track, "t_s")[known], directions[known] * _EARTH_RADIUS_M


def _directed(
    vehicle: pl.DataFrame, change_s: np.ndarray, change: np.ndarray, settings: VehicleSettings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Acceleration forward, sideways, and in a direction that is not known.

    Where the sensor's axes are unknown, a strong push still has a direction if the GPS speed or the gyroscope
    accounts for it.
    """
    t_s, horizontal, yaw = (column(vehicle, name) for name in ("t_s", "horizontal_ms2", "yaw_rads"))
    forward, sideways = column(vehicle, "forward_ms2").copy(), column(vehicle, "sideways_ms2")
    sideways = np.where(np.isnan(sideways), yaw * 0, sideways)
    undirected = np.where(np.isnan(forward), horizontal, horizontal * 0)
    least_ms2 = min(settings.braking_ms2, settings.acceleration_ms2, settings.cornering_ms2, settings.manoeuvre_ms2)
    for start_s, end_s in spans.merge(while_true(t_s, undirected >= least_ms2, _MAX_STEP_S), _ONE_MANOEUVRE_S):
        push = during(t_s, start_s, end_s)
        changes = np.append(np.nan_to_num(change[during(change_s, start_s - _GPS_LAG_S, end_s + _GPS_LAG_S)]), 0)
        greatest = changes[np.abs(changes).argmax()]
        if np.abs(yaw[push]).mean() >= _TURNING_RADS:
            sideways[push] = horizontal[push]
        elif abs(greatest) >= np.nanmax(horizontal[push]) / 2:
            forward[push] = np.sign(greatest) * horizontal[push]
        else:
            continue
        undirected[push] *= 0
    return forward, sideways, undirected


_WORDS = {
    "harsh_braking": "Braking",
    "harsh_acceleration": "Acceleration",
    "harsh_cornering": "Sideways acceleration",
    "harsh_manoeuvre": "Acceleration in an unknown direction",
}


def _harsh(behaviour: str, measures: list[_Measure], threshold_ms2: float) -> Outcome:
    strong = spans.union(*(while_true(m.t_s, m.values >= threshold_ms2, m.max_step_s) for m in measures))
    events = []
    for start_s, end_s in spans.merge(strong, _ONE_MANOEUVRE_S):
        peak, by_gps = max((np.nanmax(m.values[during(m.t_s, start_s, end_s)], initial=0), m.by_gps) for m in measures)
        reason = (
            f"{_WORDS[behaviour]} reached {peak:.1f} m/s² {'by GPS speed' if by_gps else 'over one second'}, "
            f"against a threshold of {threshold_ms2:.1f}."
        )
        ratio = float(peak / threshold_ms2)
        confidence = min(0.8 if by_gps else 0.99, ratio - 0.4)
        # Each sample is a mean, so the push itself began sooner and ended later.
        start_s, end_s = max(0.0, start_s - SMOOTHING_S / 2), end_s + SMOOTHING_S / 2
        events.append(
            Event(
                behaviour,
                float(start_s),
                float(end_s),
                confidence,
                _severity(ratio, 1.4, 2),
                reason,
                origin="vehicle",
            )
        )
    t_s, values = np.concatenate([np.stack([m.t_s, m.values])[:, np.isfinite(m.values)] for m in measures], axis=1)
    order = np.argsort(t_s, kind="stable")
    curve = broken_curve(f"{_WORDS[behaviour]}, m/s²", t_s[order], values[order], threshold_ms2, MAX_FIX_STEP_S)
    return Outcome(behaviour, spans.union(*(m.known() for m in measures)), events, curve)


def _speeding(t_s: np.ndarray, speed_kmh: np.ndarray, limit_kmh: float, settings: VehicleSettings) -> Outcome:
    over = spans.merge(while_true(t_s, speed_kmh > limit_kmh, _MAX_SPEED_STEP_S), settings.speeding_min_duration_s / 2)
    events = []
    for start_s, end_s in spans.lasting(over, settings.speeding_min_duration_s).tolist():
        top_kmh = float(speed_kmh[during(t_s, start_s, end_s)].max())
        reason = (
            f"Speed reached {top_kmh:.0f} km/h against a limit of {limit_kmh:.0f}, "
            f"and stayed over it for {end_s - start_s:.0f} s."
        )
        ratio = top_kmh / limit_kmh
        confidence = min(0.99, 0.6 + 4 * (ratio - 1))
        events.append(
            Event("speeding", start_s, end_s, confidence, _severity(ratio, 1.1, 1.25), reason, origin="vehicle")
        )
    observed = while_true(t_s, np.isfinite(speed_kmh), _MAX_SPEED_STEP_S)
    return Outcome(
        "speeding",
        observed,
        events,
        broken_curve("Speed, km/h", t_s, speed_kmh, limit_kmh, _MAX_SPEED_STEP_S),
    )


def _severity(ratio: float, medium_from: float, high_from: float) -> Severity:
    return "high" if ratio >= high_from else "medium" if ratio >= medium_from else "low"
