"""From candidates to events, by two tables: what is exempt and when, and what explains what.

A candidate may be exempted, demoted or merged into another, and its event says why. None is deleted: each is
among the `candidates` of some event.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidaudit import spans
from vidaudit.rules.context import Context
from vidaudit.rules.phases import in_phases, sterile
from vidaudit.rules.registry import describe
from vidaudit.rules.result import Event, RuleResult
from vidaudit.rules.settings import Arbitration, Policy, Table
from vidaudit.sensors.gesture_windows import WINDOW_S
from vidaudit.signals import OBJECTS
from vidaudit.spans import Spans
from vidaudit.terms import SEVERITIES, Status


class Explanation(NamedTuple):
    """`behaviour` is merged into the first of `by` that it overlaps, if together they cover most of it."""

    behaviour: str
    by: tuple[str, ...]
    brief: bool = False  # only if it is shorter than `explains_up_to_s`
    keeps_grade: bool = True  # the merged event is at least as grave as it was
    weaker: bool = False  # only into a surer event
    any_seat: bool = False


_IN_HAND = ("phone_use", "eating_drinking")
EXPLANATIONS = (
    # One object can raise two scores.
    Explanation("phone_use", ("phone_call",), weaker=True, keeps_grade=False),
    Explanation("phone_call", ("phone_use",), weaker=True, keeps_grade=False),
    Explanation("smoking", ("eating_drinking",), weaker=True, keeps_grade=False),
    Explanation("eating_drinking", ("smoking",), weaker=True, keeps_grade=False),
    # A yawn shuts the eyes and tips the head, and lids drop to what is in the hand. Neither does so for long.
    Explanation("eyes_closed", ("yawn",), brief=True, keeps_grade=False),
    Explanation("looking_away", ("yawn",), brief=True, keeps_grade=False),
    Explanation("crew_asleep", ("yawn",), brief=True, keeps_grade=False, any_seat=True),
    Explanation("eyes_closed", _IN_HAND, brief=True),
    Explanation("nod", _IN_HAND, brief=True),
    # One act is one finding, under the name that says most.
    Explanation("unresponsive", ("eyes_closed", "nod")),
    Explanation("eyes_closed", ("unresponsive",)),
    Explanation("looking_away", ("eyes_closed", "unresponsive", *_IN_HAND, "turning_back", "infotainment", "nod")),
    Explanation("eyes_closed", ("crew_asleep",), any_seat=True),
    Explanation("unresponsive", ("crew_asleep",), any_seat=True),
    Explanation("eyes_closed", ("rest_overrun",), keeps_grade=False),
    Explanation("unresponsive", ("rest_overrun",), keeps_grade=False),
)
_OF_THE_CREW = ("crew_asleep", "rest_overrun")


class Exemption(NamedTuple):
    time: Spans
    why: str
    status: Status = "exempt"
    wholly: bool = False  # only for a candidate that lies within it


def exemptions(candidate: Event, context: Context) -> Iterator[Exemption]:
    policy, rule = context.policy, _table(candidate, context.policy)
    if rule.exempt_when_parked:
        yield Exemption(context.parked, f"the {'aircraft' if policy.cockpit else 'vehicle'} was parked")
    yield Exemption(context.slower_than(rule.min_speed_kmh), f"the speed was under {rule.min_speed_kmh:g} km/h")
    if not policy.cockpit:
        if rule.at_standstill == "observation":
            yield Exemption(context.standstill, "the vehicle stood still", "observation", wholly=True)
        return
    unknown, rest = in_phases(context.phases, "unknown"), policy.rule("rest_overrun")
    if candidate.behaviour == "eating_drinking":
        strict = spans.union(unknown, sterile(context.signals.track, context.phases, policy))
        yield Exemption(spans.subtract(candidate.time, strict), "the cockpit was not sterile")
        yield Exemption(unknown, "the flight's phase was unknown", "observation")
    elif (
        rest.rest_allowed
        and describe(candidate.behaviour).group == "fatigue"
        and candidate.behaviour not in _OF_THE_CREW
    ):
        own = [
            (s, min(e, s + rest.max_rest_s) + rest.waking_s) for seat, s, e in context.rests if seat == candidate.seat
        ]
        declared = spans.merge(own)
        yield Exemption(spans.intersect(declared, in_phases(context.phases, "cruise")), "a rest was declared")
        yield Exemption(spans.intersect(declared, unknown), "a rest was declared, in an unknown phase", "observation")


def arbitrate(results: Sequence[RuleResult], context: Context) -> list[Event]:
    """The events of these results' candidates, in order of time."""
    policy, events = context.policy, []
    for result in results:
        for candidate in result.events:
            placed = replace(candidate, seat=result.seat, origin=result.origin, candidates=(candidate,))
            events += _exempted(placed, context)
    filmed = [event for event in events if event.origin == "video"]
    for explanation in EXPLANATIONS:
        filmed = _explained(filmed, explanation, policy)
    gestures = [event for event in events if event.origin == "wrist"]
    events = [*_with_gestures(filmed, gestures, results, policy), *(e for e in events if e.origin == "vehicle")]
    return sorted(events, key=lambda event: (event.start_s, event.seat, event.behaviour))


def _table(event: Event, policy: Policy) -> Table:
    if event.origin == "vehicle":
        return policy.vehicle
    return policy.wrist if event.origin == "wrist" else policy.rule(event.behaviour)


def _exempted(candidate: Event, context: Context) -> list[Event]:
    """An exemption covers only its own time: what is left of the candidate stands, if that is enough."""
    left, settled = [candidate], []
    for exemption in exemptions(candidate, context):
        pieces = [piece for event in left for piece in _split(event, exemption, context.policy)]
        left = [piece for piece, covered in pieces if not covered]
        settled += [piece for piece, covered in pieces if covered]
    return settled + left


def _split(event: Event, exemption: Exemption, policy: Policy) -> list[tuple[Event, bool]]:
    """The event's pieces, and whether each is covered."""
    outside = spans.subtract(event.time, spans.within(exemption.time, event.start_s, event.end_s))
    why = exemption.why
    if np.array_equal(outside, event.time) or (exemption.wholly and len(outside)):
        return [(event, False)]
    if event.parts is None:
        # A moment's exemption does not make two events of one.
        standing = [span[None] for span in spans.lasting(spans.merge(outside, event.needs_s), event.needs_s)]
    else:
        standing = [outside] if len(outside) and spans.total(outside) >= event.needs_s else []
    if not standing:
        return [(replace(event, status=exemption.status, reason=f"{event.reason} Not counted: {why}."), True)]

    def piece(time: Spans, status: Status, words: str) -> Event:
        start_s, end_s = float(time[0, 0]), float(time[-1, 1])
        regraded = event.parts is None and event.origin == "video"
        severity = _table(event, policy).severity_of(end_s - start_s) if regraded else event.severity  # type: ignore[attr-defined]
        parts = None if event.parts is None else time
        reason = f"{event.reason} {words.format(spans.total(time))}"
        return replace(
            event, start_s=start_s, end_s=end_s, parts=parts, severity=severity, status=status, reason=reason
        )

    covered = spans.lasting(spans.subtract(event.time, spans.union(*standing)), event.needs_s)
    return [
        *((piece(time, event.status, f"{{:.1f}} s of it count; for the rest, {why}."), False) for time in standing),
        *((piece(span[None], exemption.status, f"{{:.1f}} s of it are not counted: {why}."), True) for span in covered),
    ]


def _explained(events: list[Event], explanation: Explanation, policy: Policy) -> list[Event]:
    others = [event for event in events if event.behaviour != explanation.behaviour]
    places = [place for name in explanation.by for place, event in enumerate(others) if event.behaviour == name]
    edges = np.array([(others[place].start_s, others[place].end_s) for place in places]).reshape(-1, 2)
    kept = []
    for event in (event for event in events if event.behaviour == explanation.behaviour):
        near = (places[n] for n in np.flatnonzero((edges[:, 0] < event.end_s) & (edges[:, 1] > event.start_s)))
        fitting = [place for place in near if _may_explain(others[place], event, explanation)]
        if fitting and _covers([others[place] for place in fitting], event, explanation, policy.arbitration):
            others[fitting[0]] = _merged(others[fitting[0]], event, explanation)
        else:
            kept.append(event)
    return others + kept


def _covers(others: list[Event], event: Event, explanation: Explanation, settings: Arbitration) -> bool:
    shown = [other.time if other.shown is None or not explanation.brief else other.shown for other in others]
    total_s, left_s = spans.total(event.time), spans.total(spans.subtract(event.time, spans.union(*shown)))
    if left_s >= min(total_s, max(event.needs_s if event.parts is None else 0, (1 - settings.min_overlap) * total_s)):
        return False
    if explanation.brief and not _passes_on_grade(others[0], explanation):
        # What is excused adds up, or one long yawn could take in a whole sleep.
        excused = (each.time for each in others[0].candidates if each.behaviour != others[0].behaviour)
        total_s = spans.total(spans.union(event.time, *excused))
    return not explanation.brief or total_s < settings.explains_up_to_s - spans.ROUNDING_S


def _passes_on_grade(into: Event, explanation: Explanation) -> bool:
    """Lids that drop to an allowed meal, or to a phone at a standstill, make no finding of it."""
    return explanation.keeps_grade and (into.status == "finding" or not explanation.brief)


def _may_explain(other: Event, event: Event, explanation: Explanation) -> bool:
    alike = (other.status == "exempt") == (event.status == "exempt")
    # An allowed meal lowers the lids as well as any other.
    alike |= other.status == "exempt" and explanation.brief and other.behaviour == "eating_drinking"
    surer = other.confidence >= event.confidence or not explanation.weaker
    # Where the grade is not kept, only a brief explanation may take away a finding.
    safe = explanation.keeps_grade or explanation.brief or other.status == "finding" or event.status != "finding"
    return alike and surer and safe and (other.seat == event.seat or explanation.any_seat)


def _merged(into: Event, event: Event, explanation: Explanation) -> Event:
    whose = f" in the {event.seat} seat" if explanation.any_seat else ""
    title, duration_s = describe(event.behaviour).title.lower(), spans.total(event.time)
    merged = replace(
        into,
        start_s=min(into.start_s, event.start_s),
        end_s=max(into.end_s, event.end_s),
        parts=None,
        reason=f"{into.reason} It takes in {duration_s:.1f} s of “{title}”{whose}.",
        candidates=into.candidates + event.candidates,
    )
    if event.status == "finding" and _passes_on_grade(into, explanation):
        return replace(merged, status="finding", severity=max(into.severity, event.severity, key=SEVERITIES.index))
    return merged


def _with_gestures(
    filmed: list[Event], gestures: list[Event], results: Sequence[RuleResult], policy: Policy
) -> list[Event]:
    """The wrist is the weaker witness. It supports what the camera saw, and speaks alone only where that was blind."""
    settings, filmed, alone = policy.arbitration, list(filmed), []
    at_hand = spans.union(*(event.time for event in filmed if event.behaviour in (*OBJECTS, "infotainment")))
    for gesture in gestures:
        reach = spans.widened(gesture.time, WINDOW_S / 2)  # a gesture's edges are known only to half a window
        same = [
            n for n, e in enumerate(filmed) if e.behaviour == gesture.behaviour and len(spans.touching(e.time, reach))
        ]
        for place in same:
            event = filmed[place]
            if all(each.origin == "video" for each in event.candidates):
                doubt = (1 - event.confidence) * (1 - settings.wrist_support * gesture.confidence)
                reason = f"{event.reason} The wrist's movement supports it (match {gesture.confidence:.2f})."
                event = replace(event, confidence=1 - doubt, reason=reason)
            filmed[place] = replace(event, candidates=event.candidates + gesture.candidates)
        if not same:
            watched = (
                each.observed for each in results if (each.behaviour, each.origin) == (gesture.behaviour, "video")
            )
            seen_s = spans.covered(spans.union(at_hand, *watched), gesture.start_s, gesture.end_s)
            if seen_s >= settings.wrist_overruled_share * spans.total(gesture.time):
                reason = f"{gesture.reason} Not counted: the camera could see, and did not see that."
                gesture = replace(gesture, status="exempt", reason=reason)
            alone.append(gesture)
    return filmed + alone
