"""How a behaviour is declared. Each file in detectors/ holds one such declaration, or a few of one kind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from vidaudit.rules.context import Context
from vidaudit.rules.opinion import with_opinion
from vidaudit.rules.result import RuleResult
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Rule
from vidaudit.rules.temporal import Cue, detect
from vidaudit.spans import Spans
from vidaudit.terms import Group


@dataclass(frozen=True)
class Behaviour:
    """Only `cue`, or `of_trip`, or `counts` is needed. Each function is also given the behaviour's settings."""

    name: str
    title: str
    group: Group
    settings: type[Rule] | None = None  # of its table in the policy, if it has one of its own
    shown_by: str = ""  # the signal whose peak shows it best, if it is not its own score

    # In one seat: the evidence, which the shared filter turns into candidates and the planner reads too.
    cue: Callable[[SeatSignals, Any], Cue] | None = None
    detect: Callable[[SeatSignals, Cue], RuleResult] = detect
    dense_windows: Callable[[SeatSignals, Cue], Spans] | None = None  # replaces the planner's own choice

    of_trip: Callable[[Context, dict[str, SeatSignals], Any], Iterable[RuleResult]] | None = None
    counts: str = ""  # the behaviour whose events it counts

    cockpit: bool | None = None  # whether it is only for flights, or never
    teachable: bool = False  # whether a user's classifier of this name takes the detector's place
    needs: str = ""  # why it was not assessed, if it never could be

    def first_evidence(self, seat: SeatSignals) -> Cue:
        """Before any second opinion."""
        assert self.cue
        return self.cue(seat, seat.policy.rule(self.name))

    def evidence(self, seat: SeatSignals) -> Cue:
        return with_opinion(seat, self.first_evidence(seat))
