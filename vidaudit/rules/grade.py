"""How much of a trip could be seen, and what it comes to: findings, clear, partial or unobserved."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np

from vidaudit import spans
from vidaudit.rules import features
from vidaudit.rules.context import Context
from vidaudit.rules.phases import in_phases
from vidaudit.rules.registry import in_force
from vidaudit.rules.result import RuleResult
from vidaudit.rules.seat import SeatSignals
from vidaudit.signals import MAX_GAP_S, OBJECTS
from vidaudit.spans import Spans

Outcome = Literal["findings", "clear", "partial", "unobserved"]
Observed = dict[str, dict[str, Spans]]  # by seat and behaviour, and for "eyes", "hands" and "wrist"

_ON_CAMERA = (*OBJECTS, "turning_back", "infotainment")


def observed_time(results: Sequence[RuleResult], seat: SeatSignals | None, context: Context) -> dict[str, Spans]:
    """`results` are one seat's."""
    observed: dict[str, Spans] = defaultdict(
        lambda: spans.EMPTY, dict.fromkeys(("eyes", "hands", "wrist"), spans.EMPTY)
    )
    for result in results:
        names = [result.behaviour]
        if result.origin == "wrist":  # too weak a witness to clear anyone of what a camera could have seen
            names = ["wrist"] if result.behaviour in _ON_CAMERA else ["wrist", result.behaviour]
        for name in names:
            observed[name] = spans.union(observed[name], result.observed)
    if seat:
        scored = np.isfinite(np.fmax.reduce([seat[name] for name in OBJECTS]))
        observed["eyes"] = observed.get("eyes_closed", spans.EMPTY)
        observed["hands"] = seat.when(features.hands_in_view(seat) & scored)
    if context.policy.cockpit and "eating_drinking" in observed:
        observed["eating_drinking"] = spans.subtract(observed["eating_drinking"], in_phases(context.phases, "unknown"))
    return dict(observed)


def not_assessed(observed: Observed, context: Context) -> dict[str, str]:
    """Why each behaviour that could never be seen could not, where that is not simply the lack of a picture."""

    def ever(behaviour: str) -> bool:
        return any(len(own.get(behaviour, ())) for own in observed.values())

    in_view = ever("eyes") or ever("hands")
    reasons = {each.name: each.needs for each in in_force(context.policy) if each.needs and (in_view or not each.cue)}
    if context.phases and all(phase == "unknown" for *_, phase in context.phases):
        reasons |= dict.fromkeys(("eating_drinking", "deck_unattended"), "the flight's phase is unknown")
    return {name: why for name, why in reasons.items() if context.policy.is_on(name) and not ever(name)}


def long_blind_s(observed: Observed, seats: dict[str, SeatSignals], context: Context) -> float:
    """The longest that a driver could have slept unseen, if that is too long for the trip to be clear."""
    longest_s = 0.0
    for name, seat in seats.items():
        # A pilot may leave the seat.
        excused = (
            (context.parked, seat.when(features.absent(seat))) if context.policy.cockpit else (context.standstill,)
        )
        blind = spans.subtract(spans.merge(seat.steps, MAX_GAP_S), spans.union(observed[name]["eyes"], *excused))
        longest_s = spans.lengths(blind).max(initial=longest_s)
    return round(float(longest_s), 1) if longest_s > context.policy.visibility.max_blind_s else 0.0


def coverage(observed: Observed, filmed: tuple[float, float], duration_s: float) -> dict[str, float]:
    """The share in which each could be seen, averaged over the seats: of the filmed time, or for logs of the trip."""
    shares = defaultdict(list)
    for own in observed.values():
        for name, time in own.items():
            outside = spans.total(time) > spans.covered(time, *filmed) + 1
            start_s, end_s = (0, duration_s) if outside or filmed[0] >= filmed[1] else filmed
            shares[name].append(spans.covered(time, start_s, end_s) / max(end_s - start_s, spans.ROUNDING_S))
    return {name: round(float(np.sum(shares[name])) / len(observed), 4) for name in sorted(shares)}


def outcome(
    findings: Collection[str], shares: dict[str, float], clear_share: float, filmed: bool, doubt: bool
) -> Outcome:
    """`doubt` is a damaged file, a faulty camera, a long blind stretch or a driver who was only guessed."""
    watched = any(share for name, share in shares.items() if name != "camera_blocked")
    # A covered lens must not make a trip that nobody saw look audited.
    if any(watched or name != "camera_blocked" for name in findings):
        return "findings"
    if min(shares.get(name, 0) for name in ("eyes", "hands")) >= clear_share and not doubt:
        return "clear"
    return "partial" if watched or not filmed else "unobserved"
