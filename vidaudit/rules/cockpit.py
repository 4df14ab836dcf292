"""What a flight adds: rules that depend on the phase, on both seats at once, and on declared rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vidaudit import spans
from vidaudit.rules.cues import event
from vidaudit.rules.outcome import Event, Outcome
from vidaudit.rules.phases import Phases, airborne
from vidaudit.rules.policy import Policy
from vidaudit.rules.subject import Subject
from vidaudit.spans import Spans

Rest = tuple[str, float, float]  # seat, start_s, end_s

SEATS = ("left", "right")
_ASLEEP = ("eyes_closed", "unresponsive")
_FATIGUE = (*_ASLEEP, "drowsiness", "yawn", "nod", "frequent_yawning", "frequent_nodding")
_WAKING_S = 10.0  # after a rest's end; declared times are seldom exact


def in_phases(phases: Phases, *, but: Sequence[str]) -> Spans:
    return spans.merge([(start_s, end_s) for start_s, end_s, phase in phases if phase not in but])


def by_phase(own: list[Outcome], policy: Policy, phases: Phases, sterile: Spans, rests: Spans) -> list[Outcome]:
    """One seat's outcomes, with meals kept to sterile phases, and fatigue excused at the gate and in rest."""
    parked = spans.subtract(in_phases(phases, but=()), in_phases(phases, but=["parked"]))
    allowed = spans.merge([(s, min(e + _WAKING_S, s + policy.rest_overrun.max_rest_s)) for s, e in rests])
    excuses = {"The aircraft was parked.": parked}
    if policy.rest_overrun.rest_allowed:
        # Sleep that runs on past a rest is its overrun, and not also a closure.
        excuses["It began in a declared rest."] = allowed
    outcomes = []
    for each in own:
        if each.behaviour == "eating_drinking":
            known = spans.intersect(each.observed, in_phases(phases, but=["unknown"]))
            each = replace(each, observed=known, events=list(_sterile_meals(each.events, sterile, policy)))
        elif each.behaviour in _FATIGUE:
            events = each.events
            for why, time in excuses.items():
                events = [_excused(e, why) if _is_excused(e, time) else e for e in events]
            each = replace(each, events=events)
        outcomes.append(each)
    return outcomes


def crew_outcomes(
    subjects: dict[str, Subject],
    own: dict[str, list[Outcome]],
    policy: Policy,
    phases: Phases,
    rests: Sequence[Rest],
) -> Iterator[tuple[str, Outcome]]:
    """Outcomes about the crew, each with the seat that it is filed under."""
    asleep = {seat: _asleep(outcomes) for seat, outcomes in own.items()}
    if policy.rest_overrun.enabled:
        for seat in subjects:
            declared = [(start_s, end_s) for whose, start_s, end_s in rests if whose == seat]
            events = list(_overruns(declared, asleep[seat], policy))
            yield seat, Outcome("rest_overrun", _observed(own[seat], "eyes_closed"), events)
    if set(subjects) != set(SEATS) or not any(subject.present.any() for subject in subjects.values()):
        return  # a seat out of view, or a camera that never found a pilot, says nothing of the crew
    empty = {seat: _empty(subject, policy) for seat, subject in subjects.items()}
    nobody = spans.intersect(*empty.values())

    if (rule := policy.crew_asleep).enabled:
        known = spans.intersect(*(spans.union(_observed(own[s], "eyes_closed"), asleep[s], empty[s]) for s in SEATS))
        off_watch = spans.intersect(*(spans.union(asleep[seat], empty[seat]) for seat in SEATS))
        off_watch = spans.intersect(spans.subtract(off_watch, nobody), in_phases(phases, but=["parked"]))
        found: dict[str, list[Event]] = {seat: [] for seat in SEATS}
        for span in spans.lasting(spans.merge(off_watch, rule.bridge_s), rule.min_duration_s):
            sleepers = [seat for seat in SEATS if spans.covered(asleep[seat], *span) > 0]
            who = "Both pilots were" if len(sleepers) == 2 else "With the other seat empty, the pilot was"
            reason = f"{who} asleep for {span[1] - span[0]:.1f} s (limit {rule.min_duration_s:.1f} s)."
            found[sleepers[0]].append(event("crew_asleep", rule, span, 0.6 + 0.1 * len(sleepers), reason))
        for seat in SEATS:
            yield seat, Outcome("crew_asleep", known, found[seat])

    if (rule := policy.deck_unattended).enabled:
        known = spans.intersect(*(spans.union(empty[s], subjects[s].when(subjects[s].present)) for s in SEATS))
        events = [
            event("deck_unattended", rule, span, 0.6, _unattended(span, rule.min_duration_s))
            for span in spans.lasting(spans.intersect(nobody, airborne(phases)), rule.min_duration_s)
        ]
        known = spans.intersect(known, in_phases(phases, but=["unknown"]))
        yield "left", Outcome("deck_unattended", known, events)
        yield "right", Outcome("deck_unattended", known)


def _unattended(span: np.ndarray, min_duration_s: float) -> str:
    return f"Both seats were empty in flight for {span[1] - span[0]:.0f} s (limit {min_duration_s:.0f} s)."


def _sterile_meals(meals: list[Event], sterile: Spans, policy: Policy) -> Iterator[Event]:
    for meal in meals:
        inside = spans.intersect(sterile, np.array([[meal.start_s, meal.end_s]]))
        for start_s, end_s in spans.lasting(inside, policy.eating_drinking.min_duration_s):
            yield replace(meal, start_s=start_s, end_s=end_s, reason=f"{meal.reason} The cockpit was sterile.")


def _is_excused(found: Event, time: Spans) -> bool:
    return found.status != "exempt" and bool(spans.contains(time, min(found.start_s + 1, found.end_s)))


def _excused(found: Event, why: str) -> Event:
    return replace(found, status="exempt", reason=f"{found.reason} {why}")


def _overruns(declared: list[tuple[float, float]], asleep: Spans, policy: Policy) -> Iterator[Event]:
    rule = policy.rest_overrun
    for start_s, end_s in declared if rule.rest_allowed else []:
        limit_s = min(end_s, start_s + rule.max_rest_s)
        sleep = spans.merge(asleep, _WAKING_S)
        # Sleep that began in the declared time, and was still going on after the limit.
        for from_s, to_s in sleep[(sleep[:, 0] < end_s + _WAKING_S) & (sleep[:, 1] > limit_s + _WAKING_S)]:
            reason = (
                f"Still asleep {(to_s - start_s) / 60:.1f} min into a rest whose limit was "
                f"{(limit_s - start_s) / 60:.1f} min."
            )
            yield event("rest_overrun", rule, np.array([max(from_s, limit_s), to_s]), 0.8, reason)


def _asleep(outcomes: list[Outcome]) -> Spans:
    return spans.merge([(e.start_s, e.end_s) for each in outcomes if each.behaviour in _ASLEEP for e in each.events])


def _observed(outcomes: list[Outcome], behaviour: str) -> Spans:
    return spans.union(*(each.observed for each in outcomes if each.behaviour == behaviour))


def _empty(subject: Subject, policy: Policy) -> Spans:
    """Neither a face nor a body, in a picture good enough to show one."""
    working = subject["detail"] >= 2 * policy.camera_blocked.max_detail
    return spans.merge(subject.when(working & ~subject.present), bridge_s=0.3)
