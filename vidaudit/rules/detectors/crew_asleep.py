"""No pilot awake: both asleep, or one asleep and the other seat empty."""

from collections.abc import Iterator

import numpy as np

from vidaudit import spans
from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.context import Context
from vidaudit.rules.result import Event, RuleResult
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Timed
from vidaudit.rules.temporal import Cue, candidate, episodes
from vidaudit.terms import PILOTS


def cue(seat: SeatSignals, rule: Timed) -> Cue:
    level = features.asleep(seat, rule.min_duration_s)
    return Cue("crew_asleep", rule, level, "", "Signs of sleep", level, 1)


def of_trip(context: Context, seats: dict[str, SeatSignals], rule: Timed) -> Iterator[RuleResult]:
    if not features.crew_in_view(seats):
        return
    cues = {name: cue(seat, rule) for name, seat in seats.items()}
    asleep = {name: episodes(seat, cues[name]) for name, seat in seats.items()}
    empty = {name: seat.runs(features.absent(seat), rule.bridge_s) for name, seat in seats.items()}
    known = spans.intersect(
        *(spans.union(seats[n].when(np.isfinite(cues[n].level)), asleep[n], empty[n]) for n in PILOTS)
    )
    off_watch = spans.intersect(*(spans.union(asleep[name], empty[name]) for name in PILOTS))
    off_watch = spans.merge(spans.subtract(off_watch, spans.intersect(*empty.values())), rule.bridge_s)
    found: dict[str, list[Event]] = {name: [] for name in PILOTS}
    for span in spans.lasting(off_watch, rule.min_duration_s):
        sleepers = [name for name in PILOTS if spans.covered(asleep[name], *span) > 0]
        who = "Both pilots were" if len(sleepers) > 1 else "With the other seat empty, the pilot was"
        reason = f"{who} asleep for {span[1] - span[0]:.1f} s (limit {rule.min_duration_s:.1f} s)."
        margin = np.log((span[1] - span[0]) / rule.min_duration_s) / 2
        found[sleepers[0]].append(candidate("crew_asleep", rule, span[None], margin, reason, rule.min_duration_s))
    yield from (RuleResult("crew_asleep", known, events, seat=name) for name, events in found.items())


CREW_ASLEEP = Behaviour(
    "crew_asleep",
    "Crew asleep",
    "fatigue",
    Timed,
    cue=cue,
    of_trip=of_trip,
    cockpit=True,
    needs="both seats must be in view",
)
