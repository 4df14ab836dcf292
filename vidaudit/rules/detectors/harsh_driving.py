"""Harsh driving, from a vehicle's accelerations and its track."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.context import Context
from vidaudit.rules.result import Event, RuleResult
from vidaudit.rules.sampled import broken_curve, during, while_true
from vidaudit.rules.settings import Vehicle
from vidaudit.sensors.vehicle import MAX_FIX_STEP_S, MAX_HOLE_S, SMOOTHING_S, speed_changes
from vidaudit.signals import column
from vidaudit.spans import Spans
from vidaudit.terms import SEVERITIES


class _Measure(NamedTuple):
    """One acceleration from one instrument; NaN where it is not known."""

    t_s: np.ndarray
    values: np.ndarray
    max_step_s: float
    by_gps: bool = False

    def known(self) -> Spans:
        return while_true(self.t_s, np.isfinite(self.values), self.max_step_s)


def of_trip(context: Context, *_: object) -> list[RuleResult]:
    """A result for each of the four behaviours that these logs could show at some time."""
    vehicle, track, settings = context.signals.vehicle, context.signals.track, context.policy.vehicle
    t_s = column(vehicle, "t_s")
    change_s, change = speed_changes(track)
    # What shakes a standing vehicle is a door or a load, not driving.
    shaken = spans.contains(spans.widened(context.standstill, -settings.settled_s), t_s)
    forward, sideways, undirected = (
        np.where(shaken, values * 0, values) for values in _directed(vehicle, change_s, change, settings)
    )

    # GPS speed is the coarser witness: it speaks only where the accelerometer cannot tell which way is
    # forward, and never claims more than that felt.
    by_gps = np.where(spans.contains(_Measure(t_s, forward, MAX_HOLE_S).known(), change_s), np.nan, change)
    if len(t_s):
        felt = spans.contains(_Measure(t_s, undirected, MAX_HOLE_S).known(), change_s)
        most = np.interp(change_s[felt], t_s, column(vehicle, "horizontal_ms2"))
        by_gps[felt] = np.clip(by_gps[felt], -most, most)
    along = [_Measure(t_s, forward, MAX_HOLE_S), _Measure(change_s, by_gps, MAX_FIX_STEP_S, by_gps=True)]
    results = [
        _harsh("harsh_braking", [each._replace(values=-each.values) for each in along], settings.braking_ms2, settings),
        _harsh("harsh_acceleration", along, settings.acceleration_ms2, settings),
        _harsh("harsh_cornering", [_Measure(t_s, sideways, MAX_HOLE_S)], settings.cornering_ms2, settings),
        _harsh("harsh_manoeuvre", [_Measure(t_s, undirected, MAX_HOLE_S)], settings.manoeuvre_ms2, settings),
    ]
    return [result for result in results if len(result.observed)]


def _directed(
    vehicle: pl.DataFrame, change_s: np.ndarray, change: np.ndarray, settings: Vehicle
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
    for start_s, end_s in spans.merge(while_true(t_s, undirected >= least_ms2, MAX_HOLE_S), settings.one_manoeuvre_s):
        push = during(t_s, start_s, end_s)
        changes = np.append(
            np.nan_to_num(change[during(change_s, start_s - settings.gps_lag_s, end_s + settings.gps_lag_s)]), 0
        )
        greatest = changes[np.abs(changes).argmax()]
        if np.abs(yaw[push]).mean() >= settings.turning_rads:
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


def _harsh(behaviour: str, measures: list[_Measure], threshold_ms2: float, settings: Vehicle) -> RuleResult:
    strong = spans.union(*(while_true(m.t_s, m.values >= threshold_ms2, m.max_step_s) for m in measures))
    events = []
    for start_s, end_s in spans.merge(strong, settings.one_manoeuvre_s):
        peak, by_gps = max((np.nanmax(m.values[during(m.t_s, start_s, end_s)], initial=0), m.by_gps) for m in measures)
        reason = (
            f"{_WORDS[behaviour]} reached {peak:.1f} m/s² {'by GPS speed' if by_gps else 'over one second'}, "
            f"against a threshold of {threshold_ms2:.1f}."
        )
        ratio = float(peak / threshold_ms2)
        confidence = min(0.8 if by_gps else 0.99, ratio - 0.4)
        # Each sample is a mean, so the push itself began sooner and ended later.
        start_s, end_s = max(0.0, start_s - SMOOTHING_S / 2), end_s + SMOOTHING_S / 2
        severity = SEVERITIES[sum(ratio >= step for step in settings.harsh_graver_from)]
        events.append(Event(behaviour, float(start_s), float(end_s), confidence, severity, reason, origin="vehicle"))
    t_s, values = np.concatenate([np.stack([m.t_s, m.values])[:, np.isfinite(m.values)] for m in measures], axis=1)
    order = np.argsort(t_s, kind="stable")
    curve = broken_curve(f"{_WORDS[behaviour]}, m/s²", t_s[order], values[order], threshold_ms2, MAX_FIX_STEP_S)
    return RuleResult(behaviour, spans.union(*(m.known() for m in measures)), events, curve, origin="vehicle")


# One pass over the logs finds all four.
BRAKING = Behaviour("harsh_braking", "Harsh braking", "vehicle", of_trip=of_trip, cockpit=False)
ACCELERATION = Behaviour("harsh_acceleration", "Harsh acceleration", "vehicle", cockpit=False)
CORNERING = Behaviour("harsh_cornering", "Harsh cornering", "vehicle", cockpit=False)
MANOEUVRE = Behaviour("harsh_manoeuvre", "Harsh manoeuvre", "vehicle", cockpit=False)
