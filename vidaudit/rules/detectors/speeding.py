"""Speed over the fleet's own limit. No map is consulted."""

from collections.abc import Iterator

import numpy as np

from vidaudit import spans
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.context import Context
from vidaudit.rules.result import Event, RuleResult
from vidaudit.rules.sampled import broken_curve, during, while_true
from vidaudit.sensors.vehicle import KMH_PER_MS, speeds
from vidaudit.terms import SEVERITIES


def of_trip(context: Context, *_: object) -> Iterator[RuleResult]:
    settings, max_step_s = context.policy.vehicle, context.policy.driving.max_fix_gap_s
    t_s, speed_ms = speeds(context.signals.track)
    speed_kmh, limit_kmh, min_s = speed_ms * KMH_PER_MS, settings.speed_limit_kmh, settings.speeding_min_duration_s
    if not limit_kmh or not len(t_s):
        return
    events = []
    for start_s, end_s in spans.lasting(
        spans.merge(while_true(t_s, speed_kmh > limit_kmh, max_step_s), min_s / 2), min_s
    ):
        top_kmh = float(speed_kmh[during(t_s, start_s, end_s)].max())
        reason = (
            f"Speed reached {top_kmh:.0f} km/h against a limit of {limit_kmh:.0f} km/h, "
            f"and stayed over it for {end_s - start_s:.0f} s."
        )
        ratio = top_kmh / limit_kmh
        severity = SEVERITIES[sum(ratio >= step for step in settings.speeding_graver_from)]
        confidence = min(0.99, 0.6 + 4 * (ratio - 1))
        events.append(Event("speeding", float(start_s), float(end_s), confidence, severity, reason, origin="vehicle"))
    curve = broken_curve("Speed, km/h", t_s, speed_kmh, limit_kmh, max_step_s)
    yield RuleResult("speeding", while_true(t_s, np.isfinite(speed_kmh), max_step_s), events, curve, origin="vehicle")


_NEEDS = "it needs a GPS track, and a speed limit in the policy"
SPEEDING = Behaviour("speeding", "Speeding", "vehicle", of_trip=of_trip, cockpit=False, needs=_NEEDS)
