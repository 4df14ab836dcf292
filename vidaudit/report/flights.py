"""What a review of flights answers first: how often, in which phase and in which seat."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import get_args

from vidaudit import spans
from vidaudit.report.tally import Row, Tally, Trip, in_view, per_hour
from vidaudit.terms import Phase

MIN_GROUP = 5  # flights


@dataclass(frozen=True)
class Board:
    """Totals from which no flight can be picked out. A group that is hidden is None."""

    total: Tally | None
    findings: int | None
    by_phase: dict[str, int | None]
    by_behaviour: dict[str, int]  # a rare one is not even named


@dataclass
class PhaseLine:
    phase: str
    recorded_s: float = 0.0
    in_view_s: float = 0.0  # added over the seats
    by_seat: Counter[str] = field(default_factory=Counter)
    by_behaviour: Counter[str] = field(default_factory=Counter)

    @property
    def per_hour(self) -> float | None:
        return per_hour(self.by_seat.total(), self.in_view_s)


def board(flights: list[Trip]) -> Board:
    if len(flights) < MIN_GROUP:
        return Board(None, None, {}, {})
    findings = [
        (place, event) for place, each in enumerate(flights) for event in each.events if event["status"] == "finding"
    ]

    def counted(key: Callable[[Row], str]) -> dict[str, int]:
        """Groups go, the smallest first, until those that are gone are together large enough to hide in."""
        groups: dict[str, list[int]] = defaultdict(list)
        for place, event in findings:
            groups[key(event)].append(place)
        hidden: set[int] = set()
        for name in sorted(groups, key=lambda name: len(set(groups[name]))):
            if len(set(groups[name])) < MIN_GROUP or 0 < len(hidden) < MIN_GROUP:
                hidden.update(groups.pop(name))
        return {name: len(own) for name, own in sorted(groups.items(), key=lambda item: -len(item[1]))}

    phases = counted(lambda event: event["phase"] or "unknown")
    return Board(
        Tally.sum(flights),
        len(findings) if len({place for place, _ in findings}) >= MIN_GROUP else None,
        {phase: phases.get(phase) for phase in get_args(Phase)},
        counted(lambda event: event["behaviour"]),
    )


def by_phase(flights: list[Trip]) -> list[PhaseLine]:
    """The phases that occur, in the order of a flight. Time that no phase covers is `unknown`."""
    lines = {phase: PhaseLine(phase) for phase in get_args(Phase)}
    for flight in flights:
        record = flight.record
        views = [in_view(record, seat) for seat in record.seats]
        left = spans.merge([(0, record.duration_s)])
        for name, line in lines.items():
            during = spans.merge([span[:2] for span in record.phases if span[2] == name])
            during = left if name == "unknown" else during  # which comes last
            left = spans.subtract(left, during)
            line.recorded_s += spans.total(during)
            line.in_view_s += sum(spans.total(spans.intersect(during, view)) for view in views)
        for event in flight.events:
            if event["status"] == "finding":
                line = lines[event["phase"] or "unknown"]
                line.by_seat[event["whose"]] += 1
                line.by_behaviour[event["behaviour"]] += 1
    return [line for line in lines.values() if line.recorded_s >= 1 or line.by_seat]
