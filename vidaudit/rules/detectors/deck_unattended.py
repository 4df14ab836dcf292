"""Both pilots' seats empty in flight."""

from collections.abc import Iterator

import numpy as np

from vidaudit import spans
from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.context import Context
from vidaudit.rules.phases import airborne, in_phases
from vidaudit.rules.result import RuleResult
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Timed
from vidaudit.rules.temporal import candidate


def of_trip(context: Context, seats: dict[str, SeatSignals], rule: Timed) -> Iterator[RuleResult]:
    if not features.crew_in_view(seats):
        return
    nobody = spans.intersect(*(seat.runs(features.absent(seat), rule.bridge_s) for seat in seats.values()))
    events = []
    for span in spans.lasting(spans.intersect(nobody, airborne(context.phases)), rule.min_duration_s):
        duration_s = span[1] - span[0]
        reason = f"Both seats were empty in flight for {duration_s:.0f} s (limit {rule.min_duration_s:.0f} s)."
        margin = np.log(duration_s / rule.min_duration_s) / 2
        events.append(candidate("deck_unattended", rule, span[None], margin, reason, rule.min_duration_s))
    known = spans.intersect(*(seat.when(seat.present | features.absent(seat)) for seat in seats.values()))
    known = spans.subtract(known, in_phases(context.phases, "unknown"))
    yield RuleResult("deck_unattended", known, events, seat="left")
    yield RuleResult("deck_unattended", known, seat="right")


UNATTENDED = Behaviour(
    "deck_unattended",
    "Flight deck unattended",
    "distraction",
    Timed,
    of_trip=of_trip,
    cockpit=True,
    needs="both seats must be in view",
)
