"""Hours and findings, added up over any set of trips."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from vidaudit import spans
from vidaudit.report import words
from vidaudit.results.judging import clear_share
from vidaudit.results.records import TripRecord
from vidaudit.rules.registry import BEHAVIOURS, describe
from vidaudit.terms import OF_THE_CREW, SEVERITIES, Group

Row = dict[str, Any]  # one event, with the columns of events.parquet

PARTS = ("eyes", "hands")
CREW = "crew"
_NO_BEHAVIOURS = (*PARTS, "wrist")  # among the keys of a record's `observed`


@dataclass(frozen=True)
class Line:
    """The findings of one behaviour or group, and the time in which they could have been found."""

    title: str
    by_severity: dict[str, int]
    observed_s: float

    @property
    def findings(self) -> int:
        return sum(self.by_severity.values())

    @property
    def per_hour(self) -> float | None:
        return per_hour(self.findings, self.observed_s)


@dataclass
class Tally:
    """Apart from `recorded_s`, time is counted for each seat: an hour of two pilots is two."""

    recorded_s: float = 0.0
    seat_s: float = 0.0
    filmed_s: float = 0.0  # a log may run on after the video
    lost_s: float = 0.0  # in which the eyes or the hands were hidden, on trips where that was too much
    in_view_s: float = 0.0  # eyes or hands could be seen
    observed_s: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))  # and `PARTS`
    group_s: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    found: Counter[tuple[str, str]] = field(default_factory=Counter)  # findings by behaviour and severity
    statuses: Counter[str] = field(default_factory=Counter)
    unreviewed: int = 0  # findings

    @classmethod
    def of(cls, record: TripRecord, events: list[Row]) -> "Tally":
        tally = cls(record.duration_s, record.duration_s * len(record.seats))
        tally.filmed_s = (record.filmed[1] - record.filmed[0]) * len(record.seats)
        for seat, observed in record.observed.items():
            visible = in_view(record, seat)
            tally.in_view_s += spans.total(visible)
            # A lens can always be seen to be covered, which says nothing of the person behind it. So that
            # rule's time counts for its group only where it found something or the person was in view.
            by_group: dict[Group, list[tuple[float, float]]] = defaultdict(list)
            by_group["interference"] = visible.tolist() + blocked(e for e in events if e["seat"] == seat)
            for name, pairs in observed.items():
                tally.observed_s[name] += sum(end_s - start_s for start_s, end_s in pairs)
                if name not in (*_NO_BEHAVIOURS, "camera_blocked"):
                    by_group[describe(name).group] += pairs
            by_group["fatigue"] = observed.get("eyes", [])  # no lack of yawns clears someone in dark glasses
            for group, pairs in by_group.items():
                tally.group_s[group] += spans.total(spans.merge(pairs))
        seen_s = min(tally.observed_s.get(part, 0.0) for part in PARTS)
        if tally.share(seen_s) < clear_share(record) or record.camera_faults or record.long_blind_s:
            tally.lost_s = (tally.filmed_s or tally.seat_s) - seen_s
        findings = [event for event in events if event["status"] == "finding"]
        tally.found.update((event["behaviour"], event["severity"]) for event in findings)
        tally.statuses.update(event["status"] for event in events)
        tally.unreviewed = sum(event["verdict"] is None for event in findings)
        return tally

    @classmethod
    def sum(cls, trips: Iterable["Trip"]) -> "Tally":
        total = cls()
        for tally in (trip.tally for trip in trips):
            total.recorded_s += tally.recorded_s
            total.seat_s += tally.seat_s
            total.filmed_s += tally.filmed_s
            total.lost_s += tally.lost_s
            total.in_view_s += tally.in_view_s
            total.unreviewed += tally.unreviewed
            total.found.update(tally.found)
            total.statuses.update(tally.statuses)
            for into, seconds in ((total.observed_s, tally.observed_s), (total.group_s, tally.group_s)):
                for name, value in seconds.items():
                    into[name] += value
        return total

    @property
    def findings(self) -> int:
        return self.found.total()

    def share(self, seconds: float, logged: bool = False) -> float:
        """Of the filmed time or, for what logs show, of all."""
        whole_s = self.seat_s if logged else self.filmed_s or self.seat_s
        return min(seconds / whole_s, 1.0) if whole_s else 0.0

    def line(self, title: str, behaviours: Iterable[str], observed_s: float) -> Line:
        names = list(behaviours)
        return Line(title, {s: sum(self.found[name, s] for name in names) for s in SEVERITIES[::-1]}, observed_s)

    def overall(self) -> Line:
        return self.line("All", {name for name, _ in self.found}, self.in_view_s)

    def behaviour(self, name: str) -> Line:
        return self.line(describe(name).title, [name], self.observed_s.get(name, 0.0))

    def group(self, group: Group) -> Line:
        return self.line(words.GROUP_TITLES[group], self.behaviours(group), self.group_s.get(group, 0.0))

    def behaviours(self, group: Group | None = None) -> list[str]:
        """Those with findings, the commonest first."""
        totals: Counter[str] = Counter()
        for (name, _), number in sorted(self.found.items()):
            if group in (None, describe(name).group):
                totals[name] += number
        return [name for name, _ in totals.most_common()]


@dataclass(frozen=True)
class Trip:
    """A trip as the report may show it. `stored` finds its signals, and is never shown."""

    record: TripRecord
    events: list[Row]  # worst first
    tally: Tally
    stored: TripRecord

    def local_time(self, event: Row) -> datetime | None:
        start = self.record.start_local
        return start + timedelta(seconds=event["trip_start_s"]) if start else None

    def heading(self) -> list[str]:
        """What follows the trip's name."""
        record = self.record
        start = record.start_local or record.start_utc
        when = start and words.moment(start)[:-3] + ("" if record.start_local else " UTC")
        crew = [f"{seat}: {person}" for seat, person in record.people.items() if record.is_flight]
        parts = [record.flight_number, when, words.span(record.duration_s), record.vehicle, *crew]
        return [part for part in parts if part]

    def person(self, event: Row) -> str | None:
        return None if event["dismissed_as"] == "wrong_person" else person(self.record, event["whose"])

    def details(self, event: Row) -> list[str]:
        """Whose event it is, and where."""
        record = self.record
        who = self.person(event)
        if record.is_flight:
            seat = CREW if event["whose"] == CREW else f"{event['seat']} seat"
            parts = [record.flight_number or record.trip, who, seat, event["phase"], words.height(event)]
        else:
            parts = [who, record.vehicle] if who or record.vehicle else [record.trip]
        return [part for part in parts if part]

    def basis(self, event: Row) -> str:
        """Where the threshold of the event's rule comes from."""
        rule = event["judged_behaviour"] if event["origin"] == "video" else event["origin"]
        return rule_tables(self.record).get(rule, {}).get("basis", "")


def person(record: TripRecord, whose: str) -> str | None:
    """A crew is named whole or not at all."""
    names = [record.people.get(seat, "") for seat in (record.seats if whose == CREW else [whose])]
    return ", ".join(names) if all(names) else None


def gather(records: list[TripRecord], events: pl.DataFrame, miles: bool = False) -> list[Trip]:
    """Each record with its events, which keep their order and gain `rank`, `duration_s` and `whose`."""
    by_trip = defaultdict(list)
    timed = events.with_columns(
        duration_s=pl.col("end_s") - pl.col("start_s"),
        whose=pl.when(pl.col("behaviour").is_in(OF_THE_CREW)).then(pl.lit(CREW)).otherwise("seat"),
    )
    for event in timed.with_row_index("rank", offset=1).iter_rows(named=True):
        by_trip[event["trip"]].append(event | {"reason": words.in_units(event["reason"], miles)})
    return [Trip(r, by_trip[r.trip], Tally.of(r, by_trip[r.trip]), r) for r in records]


def rule_tables(record: TripRecord) -> dict[str, dict[str, Any]]:
    """The settings of each rule that judged a trip, taught ones included."""
    settings = record.policy_settings
    return {name: settings[name] for name in (*BEHAVIOURS, "wrist", "vehicle") if name in settings} | settings.get(
        "taught", {}
    )


def blocked(events: Iterable[Row]) -> list[tuple[float, float]]:
    """When the camera was found blocked, on the trip's clock."""
    found = (e for e in events if e["behaviour"] == "camera_blocked" and e["status"] == "finding")
    return [(event["trip_start_s"], event["trip_start_s"] + event["duration_s"]) for event in found]


def in_view(record: TripRecord, seat: str) -> spans.Spans:
    return spans.union(*(record.observed.get(seat, {}).get(part, []) for part in PARTS))


def per_hour(number: float, seconds: float) -> float | None:
    return number * 3600 / seconds if seconds else None


def in_usual_order(behaviours: Iterable[str]) -> list[str]:
    places = {name: place for place, name in enumerate(BEHAVIOURS)}
    return sorted(set(behaviours) - set(_NO_BEHAVIOURS), key=lambda name: (places.get(name, len(places)), name))
