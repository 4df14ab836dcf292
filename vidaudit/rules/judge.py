"""A trip's signals to its events: a pure function of signals and policy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidaudit import spans
from vidaudit.behaviours import BEHAVIOURS
from vidaudit.rules import cockpit
from vidaudit.rules.activities import OBJECTS, POSTURES
from vidaudit.rules.outcome import Curve, Event, Outcome
from vidaudit.rules.phases import Phases, flight_phases, sterile
from vidaudit.rules.policy import Policy
from vidaudit.rules.seat import close_looks, judge_seat
from vidaudit.rules.subject import Subject
from vidaudit.rules.vehicle import judge_vehicle, parked
from vidaudit.rules.wrist import judge_wrist, reconcile
from vidaudit.signals import Signals
from vidaudit.spans import Spans


@dataclass(frozen=True)
class Judgement:
    events: list[Event]
    observed: dict[str, dict[str, Spans]]  # by seat and behaviour, and for "eyes" and "hands"
    not_assessed: dict[str, str]
    phases: Phases
    curves: dict[tuple[str, str, str], Curve]  # by seat, behaviour and origin
    subjects: dict[str, Subject]


def judge(
    signals: Signals,
    policy: Policy,
    duration_s: float,
    seats: Sequence[str],
    rests: Sequence[cockpit.Rest] = (),
) -> Judgement:
    subjects = subjects_of(signals, policy)
    video = {seat: judge_seat(subjects[seat], policy) if seat in subjects else [] for seat in seats}
    phases: Phases = []
    vehicle: list[Outcome] = []
    wrist: list[Outcome] = []  # stays empty in a cockpit, where nothing says whose wrist it is
    standing = spans.EMPTY
    if policy.cockpit:
        phases = flight_phases(signals.track, duration_s)
        crew = list(cockpit.crew_outcomes(subjects, video, policy, phases, rests))
        quiet = sterile(signals.track, phases, policy.sterile_below_ft)
        for seat in seats:
            own_rests = spans.merge([(start_s, end_s) for whose, start_s, end_s in rests if whose == seat])
            video[seat] = cockpit.by_phase(video[seat], policy, phases, quiet, own_rests)
            if seat != seats[0] and _one_lens(subjects):
                video[seat] = [replace(o, events=[]) if o.behaviour == "camera_blocked" else o for o in video[seat]]
            video[seat] += [outcome for whose, outcome in crew if whose == seat]
    else:
        vehicle = judge_vehicle(signals.vehicle, signals.track, policy.vehicle)
        wrist = [outcome for outcome in judge_wrist(signals.wrist, policy.wrist) if policy.is_on(outcome.behaviour)]
        standing = parked(signals.track, policy.vehicle)

    events: list[Event] = []
    curves: dict[tuple[str, str, str], Curve] = {}
    observed: dict[str, dict[str, Spans]] = {}
    for seat in seats:
        found = [*reconcile(video[seat], wrist), *(event for outcome in vehicle for event in outcome.events)]
        events += [replace(event, seat=seat) for event in found]
        observed[seat] = _observed([*video[seat], *vehicle], wrist)
        for origin, outcomes in {"video": video[seat], "wrist": wrist, "vehicle": vehicle}.items():
            curves |= {(seat, each.behaviour, origin): each.curve for each in outcomes if each.curve}
    events = [_unless_parked(event, standing) for event in events]
    events.sort(key=lambda event: (event.start_s, event.seat, event.behaviour))
    return Judgement(events, observed, _not_assessed(observed, policy, phases), phases, curves, subjects)


def subjects_of(signals: Signals, policy: Policy) -> dict[str, Subject]:
    by_seat = signals.video.partition_by("seat", as_dict=True) if signals.video.height else {}
    return {str(seat): Subject(rows, policy.calibration) for (seat,), rows in by_seat.items()}


def unseen_close_looks(subjects: dict[str, Subject], policy: Policy) -> Spans:
    """The time that this policy wants a close look at and has had none."""
    return spans.union(
        *(
            spans.subtract(spans.intersect(close_looks(subject, policy), subject.recorded), subject.closely_seen)
            for subject in subjects.values()
        )
    )


def _one_lens(subjects: dict[str, Subject]) -> bool:
    details = [subject["detail"] for subject in subjects.values()]
    return len(details) == 2 and np.array_equal(details[0], details[1], equal_nan=True)


def _observed(outcomes: list[Outcome], wrist: list[Outcome]) -> dict[str, Spans]:
    observed: dict[str, Spans] = defaultdict(lambda: spans.EMPTY)
    for outcome in outcomes:
        observed[outcome.behaviour] = spans.union(observed[outcome.behaviour], outcome.observed)
    # A wrist is too weak a witness to clear anyone of what a camera could have seen.
    observed |= {each.behaviour: each.observed for each in wrist if each.behaviour not in OBJECTS + POSTURES}
    hands = spans.union(*(observed.get(name, spans.EMPTY) for name in OBJECTS))
    logs = spans.union(*(each.observed for each in wrist))
    return {**observed, "eyes": observed.get("eyes_closed", spans.EMPTY), "hands": hands, "wrist": logs}


def _unless_parked(event: Event, standing: Spans) -> Event:
    moving_s = event.end_s - event.start_s - spans.covered(standing, event.start_s, event.end_s)
    if len(standing) and moving_s < min(2.0, (event.end_s - event.start_s) / 2):
        return replace(event, status="exempt", reason=f"{event.reason} The vehicle was parked.")
    return event


def _not_assessed(observed: dict[str, dict[str, Spans]], policy: Policy, phases: Phases) -> dict[str, str]:
    def ever(behaviour: str) -> bool:
        return any(len(own.get(behaviour, ())) for own in observed.values())

    reasons = {"seat_belt": "there is no model for seat belts"}
    in_view = ever("hands")
    if policy.cockpit:
        if all(phase == "unknown" for *_, phase in phases):
            reasons |= dict.fromkeys(("eating_drinking", "deck_unattended"), "the flight's phase is unknown")
        if in_view:
            reasons.setdefault("deck_unattended", "both seats must be in view")
            reasons["crew_asleep"] = "both seats must be in view"
    else:
        reasons["fetching_item"] = "it needs a wrist log, and a gesture taught with `vidaudit learn gesture`"
        reasons["speeding"] = "it needs a GPS track, and a speed limit in the policy"
        if in_view:
            reasons |= dict.fromkeys(POSTURES, "it is unreliable from this view until `vidaudit learn posture`")
    if in_view:
        reasons |= dict.fromkeys(policy.taught.keys() - BEHAVIOURS.keys(), "the scan had no model of that name")
    return {name: why for name, why in reasons.items() if policy.is_on(name) and not ever(name)}


def coverage(observed: dict[str, dict[str, Spans]], duration_s: float) -> dict[str, float]:
    """The share of the trip in which each behaviour could be seen, averaged over the seats."""
    names = sorted({name for own in observed.values() for name in own})
    return {
        name: round(float(np.mean([_share(own.get(name, spans.EMPTY), duration_s) for own in observed.values()])), 4)
        for name in names
    }


def _share(time: Spans, duration_s: float) -> float:
    return float(spans.covered(time, 0, duration_s)) / duration_s if duration_s else 0.0
