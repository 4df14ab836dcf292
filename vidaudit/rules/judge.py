"""A trip's signals to its events, as a pure function: detectors, then arbitration, then what could be seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidaudit import spans
from vidaudit.rules import grade
from vidaudit.rules.arbitrate import arbitrate
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.context import Context, Rest
from vidaudit.rules.policy import with_taught
from vidaudit.rules.registry import in_force
from vidaudit.rules.result import Curve, Event, RuleResult
from vidaudit.rules.seat import SeatSignals, seats_of
from vidaudit.rules.settings import Counted, Policy
from vidaudit.rules.temporal import candidate
from vidaudit.rules.wrist import judge_wrist
from vidaudit.signals import Signals


@dataclass(frozen=True)
class Judgement:
    context: Context
    seats: dict[str, SeatSignals]
    results: list[RuleResult]
    events: list[Event]
    observed: grade.Observed

    @property
    def curves(self) -> dict[tuple[str, str, str], Curve]:
        """By seat, behaviour and origin."""
        return {(each.seat, each.behaviour, each.origin): each.curve for each in self.results if each.curve}

    @property
    def camera_faults(self) -> dict[str, float]:
        """The seconds of each kind of fault that lasted long enough to need mending."""
        kinds = {kind for seat in self.seats.values() for kind in seat.camera.faults}
        total_s = {kind: max(spans.total(seat.camera.faults[kind]) for seat in self.seats.values()) for kind in kinds}
        least_s = min(self.context.policy.camera.fault_s, self.context.duration_s / 2)
        return {kind: round(total_s[kind], 1) for kind in sorted(kinds) if total_s[kind] >= least_s}


def context_of(signals: Signals, policy: Policy, duration_s: float, rests: Sequence[Rest] = ()) -> Context:
    """Whatever a taught model scored is judged, whether or not the policy names it."""
    return Context(signals, with_taught(policy, signals.taught), duration_s, rests)


def judge(context: Context, seat_names: Sequence[str]) -> Judgement:
    policy, behaviours = context.policy, in_force(context.policy)
    seats = {name: seat for name, seat in seats_of(context).items() if name in seat_names}
    results = [result for behaviour in behaviours for result in _detect(behaviour, context, seats)]
    if not policy.cockpit:  # where nothing says whose wrist it is
        results += [each for each in judge_wrist(context.signals.wrist, policy.wrist) if policy.is_on(each.behaviour)]
    events = arbitrate(results, context)
    counts = [
        _count(behaviour, policy.rule(behaviour.name), result, events)
        for behaviour in behaviours
        for result in results
        if (result.behaviour, result.origin) == (behaviour.counts, "video")
    ]
    events = sorted([*events, *arbitrate(counts, context)], key=lambda event: event.start_s)
    results += counts
    observed = {
        name: grade.observed_time([each for each in results if each.seat == name], seats.get(name), context)
        for name in seat_names
    }
    return Judgement(context, seats, results, events, observed)


def _detect(behaviour: Behaviour, context: Context, seats: dict[str, SeatSignals]) -> Iterator[RuleResult]:
    rule = context.policy.rule(behaviour.name)
    if behaviour.of_trip:
        yield from behaviour.of_trip(context, seats, rule)
    elif behaviour.cue:
        yield from (behaviour.detect(seat, behaviour.evidence(seat)) for seat in seats.values())


def _count(behaviour: Behaviour, rule: Counted, single: RuleResult, events: list[Event]) -> RuleResult:
    """One candidate a trip, placed at the event that reaches the count."""
    own = [e for e in events if (e.behaviour, e.seat, e.origin) == (single.behaviour, single.seat, "video")]
    own, found = [event for event in own if event.status != "exempt"], []
    if len(own) >= rule.min_count:
        reason = f"{len(own)} {single.behaviour}s in this trip, against a limit of {rule.min_count}."
        found.append(
            candidate(behaviour.name, rule, own[rule.min_count - 1].time, len(own) / rule.min_count - 1, reason)
        )
    at_s = np.array([event.start_s for event in own])
    curve = Curve(f"{single.behaviour.capitalize()}s so far", at_s, np.arange(1.0, len(own) + 1), rule.min_count)
    return RuleResult(behaviour.name, single.observed, found, curve, single.seat)
