"""What a review of flights answers first: how often, in which phase and in which seat."""

from collections import Counter
from dataclasses import dataclass, field
from typing import get_args

from vidaudit import spans
from vidaudit.report.tally import Trip, in_view, per_hour
from vidaudit.terms import Phase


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
