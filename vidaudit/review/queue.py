"""What a reviewer is shown, and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import polars as pl

from vidaudit.report.order import worst_first
from vidaudit.results.decisions import Verdict
from vidaudit.results.records import MISSED, TripRecord
from vidaudit.results.verdicts import Verdicts, event_span
from vidaudit.scoring.stretches import sample_stretches

EVENTS_A_STRETCH = 4


@dataclass(frozen=True)
class Item:
    """An event, or an unflagged stretch. Times are on the trip's clock."""

    id: str
    record: TripRecord
    seat: str
    start_s: float
    end_s: float
    event: dict[str, Any] | None = None

    @property
    def behaviour(self) -> str | None:
        return self.event["judged_behaviour"] if self.event else None

    @property
    def origin(self) -> str:
        return self.event["origin"] if self.event else "video"

    @property
    def is_added(self) -> bool:
        return bool(self.event and self.event["judged_status"] == MISSED)

    def verdict(self, verdicts: Verdicts) -> Verdict | None:
        return verdicts.on(self.record, self.seat, self.behaviour, self.origin, (self.start_s, self.end_s))

    def history(self, verdicts: Verdicts) -> list[tuple[Verdict, Verdict | None]]:
        return verdicts.history(self.record, self.seat, self.behaviour, self.origin, (self.start_s, self.end_s))


def event_items(records: Sequence[TripRecord], events: pl.DataFrame) -> list[Item]:
    """Worst first as the rules saw them, so that a verdict moves nothing. Exempt events need none."""
    by_trip = {record.trip: record for record in records}
    offered = events.filter(pl.col("judged_status") != "exempt").with_columns(
        status=pl.col("judged_status").replace(MISSED, "finding"), severity=pl.coalesce("judged_severity", "severity")
    )
    return [
        Item(event["event_id"], by_trip[event["trip"]], event["seat"], *event_span(event), event)
        for event in worst_first(offered).iter_rows(named=True)
    ]


def stretch_items(records: Sequence[TripRecord], events: pl.DataFrame, count: int) -> list[Item]:
    """`count` from each day's scans, so that new footage is always sampled too."""
    by_trip = {record.trip: record for record in records}
    stretches = []
    for day in {record.scanned_on for record in records} if count else ():
        own = [record for record in records if record.scanned_on == day]
        stretches += sample_stretches(own, events.filter(pl.col("trip").is_in([r.trip for r in own])), count)
    return [Item(s.lot, by_trip[s.trip], s.seat, s.start_s, s.end_s) for s in sorted(stretches)]


def mixed(events: list[Item], stretches: list[Item]) -> list[Item]:
    groups = [events[at : at + EVENTS_A_STRETCH] for at in range(0, len(events), EVENTS_A_STRETCH)]
    return [item for group, stretch in zip_longest(groups, stretches) for item in (*(group or ()), stretch) if item]
