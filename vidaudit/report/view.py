"""The one view of an audit from which the HTML, the PDF and the CSV are written.

Parts are worked out when a template first asks, so a table that is cut costs only the lines that it shows.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from vidaudit.report import accuracy, fleet, flights, limits, safety, weeks, words
from vidaudit.report.cards import Card
from vidaudit.report.deidentify import Files, anonymous
from vidaudit.report.drawings import Drawings, draw
from vidaudit.report.order import worst_first
from vidaudit.report.policies import PolicyUsed, policy_used
from vidaudit.report.pseudonyms import Pseudonyms
from vidaudit.report.tally import CREW, Row, Tally, Trip, gather, in_usual_order
from vidaudit.results.decisions import REMARKS, Verdict
from vidaudit.results.folder import Results
from vidaudit.results.judging import SAMPLING_NOTE
from vidaudit.results.mentions import people_of, without_names
from vidaudit.results.purge import delete_by
from vidaudit.results.records import Provenance, TripRecord
from vidaudit.results.verdicts import Verdicts
from vidaudit.rules.registry import describe
from vidaudit.scoring.estimates import Scores


@dataclass(frozen=True)
class Coverage:
    behaviour: str
    observed_s: float
    share: float
    not_assessed: Counter[str]  # trips, by the reason


@dataclass
class View:
    results: Results
    trips: list[Trip]
    events: pl.DataFrame  # as stored, worst first: an event's `rank` less one is its row
    of_flights: bool
    named: bool
    labels: pl.DataFrame | None = None
    files: Files = field(default_factory=lambda: Files([], [], 0))
    scope: str = ""  # how the trips were chosen, in words
    personal: bool = False  # it may be handed to the person whom it is about
    about: set[str] | None = None  # who that is, if not everyone on its trips
    earlier: Sequence[Trip] = ()  # the same drivers' trips from before, for what has changed since
    cards: dict[int, Card] = field(default_factory=dict)  # by rank
    clips: dict[int, bytes | str] = field(default_factory=dict)
    _drawn: dict[str, Drawings] = field(default_factory=dict)

    @classmethod
    def of(
        cls, results: Results, records: list[TripRecord], of_flights: bool, identify: bool = False, **more: Any
    ) -> "View":
        """Flights are de-identified unless `identify`."""
        events = worst_first(results.events(record.trip for record in records))
        trips, named = gather(records, events, results.in_miles), identify or not of_flights
        shown = trips if named else anonymous(trips, Pseudonyms(results))
        return cls(results, shown, events, of_flights, named, **more)

    @property
    def title(self) -> str:
        return "Flight deck review" if self.of_flights else "Fleet safety audit"

    @property
    def noun(self) -> str:
        return "flight" if self.of_flights else "trip"

    @property
    def contents(self) -> list[tuple[str, str]]:
        sections = [
            ("summary", "Summary", True),
            ("evidence", "Evidence", self.cards),
            ("flights", "Flights", self.of_flights),
            ("weeks", "Weeks", not self.of_flights and len(self.mondays) > 1),
            ("drivers", "Drivers and trips", self.trips and not self.of_flights),
            ("coverage", "What could not be seen", True),
            ("accuracy", "Accuracy: PR, MR, FR", True),
            ("provenance", "Rules and provenance", True),
        ]
        return [(anchor, title) for anchor, title, present in sections if present]

    @cached_property
    def total(self) -> Tally:
        return Tally.sum(self.trips)

    @cached_property
    def outcomes(self) -> Counter[str]:
        return Counter(trip.record.outcome for trip in self.trips)

    @cached_property
    def period(self) -> str:
        return fleet.period(self.trips)

    @cached_property
    def delete_by(self) -> date | None:
        """When the first of these trips expires. A shared report has none: it would date the flights."""
        days = [day for trip in self.trips if (day := delete_by(trip.stored))]
        return min(days) if days and self.named else None

    @cached_property
    def ranked(self) -> list[tuple[Trip, Row]]:
        return sorted(((trip, e) for trip in self.trips for e in trip.events), key=lambda pair: pair[1]["rank"])

    @property
    def shown_events(self) -> int:
        """How many could have a card. They come first in `ranked`."""
        return self.total.statuses["finding"] + self.total.statuses["observation"]

    @property
    def most_clips(self) -> int:
        return max(limits.clips(self.total.filmed_s), len(self._on_top))

    def history(self, event: Row) -> list[tuple[Verdict, Verdict | None]]:
        """Who did what, when and why, and what took it back. A de-identified event has no id to find that by."""
        record = self._stored[event["trip"]] if event["event_id"] else None
        lines = self.log.history_of(record, event) if record and self.log.mention(record) else []
        return [(self.as_shown(line), undone) for line, undone in lines]

    def as_shown(self, line: Verdict) -> Verdict:
        return line.model_copy(update={name: self.reworded(getattr(line, name)) for name in ("comment", "reviewer")})

    def standing(self, event: Row) -> list[Verdict]:
        return [line for line, undone in self.history(event) if not undone]

    def verdict(self, event: Row) -> Verdict | None:
        return next((line for line in reversed(self.standing(event)) if line.decision not in REMARKS), None)

    def comment(self, event: Row) -> str | None:
        return " | ".join(line.comment for line in self.standing(event) if line.comment) or None

    @cached_property
    def reworded(self) -> Callable[[str], str]:
        """In one person's copy, a comment names no other."""
        if not self.personal:
            return str
        own = people_of(trip.stored for trip in self.trips) if self.about is None else self.about
        return without_names(people_of(self.results.outlines()[0]) - own, own)

    @cached_property
    def log(self) -> Verdicts:
        return Verdicts(self.results)

    @cached_property
    def _stored(self) -> dict[str, TripRecord]:
        return {trip.stored.trip: trip.stored for trip in self.trips}

    @cached_property
    def miles(self) -> bool:
        return self.results.in_miles

    @cached_property
    def weeks(self) -> dict[str, list[weeks.Week]]:
        """By driver, the riskiest first."""
        found = weeks.by_driver([*self.earlier, *self.trips])
        return {d.name: own for d in self.drivers if (own := found.get(words.folded(d.name)))}

    @cached_property
    def mondays(self) -> list[date]:
        """The weeks that the table of them shows."""
        return sorted({week.monday for own in self.weeks.values() for week in own})[-limits.WEEKS :]

    @cached_property
    def board(self) -> flights.Board:
        return flights.board(self.trips)

    @cached_property
    def pictured(self) -> list[tuple[Trip, Row]]:
        """Those that get a card, in the order in which they get a clip: first the worst of each driver on page one."""
        ranks = dict.fromkeys([*self._on_top, *range(1, min(self.shown_events, limits.CARDS) + 1)])
        return [self.ranked[rank - 1] for rank in ranks][: limits.CARDS]

    @property
    def _on_top(self) -> list[int]:
        return [] if self.of_flights else [driver.worst["rank"] for driver in self.to_talk_to[: limits.ON_TOP]]

    @cached_property
    def drivers(self) -> list[fleet.Driver]:
        return fleet.drivers(self.trips)

    @cached_property
    def to_talk_to(self) -> list[fleet.Driver]:
        return fleet.to_talk_to(self.trips)

    @cached_property
    def faults(self) -> list[fleet.Fault]:
        return fleet.faults(self.trips, {file for file, _ in self.files.problems})

    @cached_property
    def trend(self) -> fleet.Trend | None:
        return fleet.trend(self.trips)

    @cached_property
    def phases(self) -> list[flights.PhaseLine]:
        return flights.by_phase(self.trips)

    @cached_property
    def seats(self) -> list[str]:
        found = {seat for line in self.phases for seat in line.by_seat}
        return sorted(found.union(*(trip.record.seats for trip in self.trips)), key=lambda s: (s == CREW, s))

    def drawn_trips(self, most: limits.Limits) -> dict[str, Trip]:
        """The trips that get a timeline, by name. Every driver's worst comes before anyone's second worst."""
        if self.of_flights:
            chosen = sorted(self.trips, key=lambda trip: safety.risk(trip.tally))
        else:
            turns = [pair for driver in self.drivers[: most.drivers] for pair in enumerate(driver.trips)]
            chosen = [trip for _, trip in sorted(turns, key=lambda pair: pair[0])]
        return {trip.record.trip: trip for trip in chosen[: most.trips]}

    def drawings(self, trip: Trip) -> Drawings:
        name = trip.stored.trip
        if name not in self._drawn:
            self._drawn[name] = draw(trip, self.results.signals(name).track, self.named, self.miles)
        return self._drawn[name]

    @cached_property
    def places(self) -> dict[str, int]:
        """A number for each trip, to link to it by."""
        return {trip.record.trip: place for place, trip in enumerate(self.trips, 1)}

    @cached_property
    def common_notes(self) -> list[str]:
        """Notes that hold for every one of several trips, and so are said once."""
        notes = Counter(note for trip in self.trips for note in dict.fromkeys(trip.record.notes))
        return [note for note, number in notes.items() if number == len(self.trips) > 1]

    @cached_property
    def poorly_seen(self) -> list[Trip]:
        """The most time lost first."""
        poor = [trip for trip in self.trips if trip.tally.lost_s or trip.record.outcome == "unobserved"]
        return sorted(poor, key=lambda trip: -trip.tally.lost_s)

    @cached_property
    def coverage(self) -> list[Coverage]:
        reasons = Counter(pair for trip in self.trips for pair in trip.record.not_assessed.items())
        lines = []
        for name in in_usual_order([*self.total.observed_s, *(name for name, _ in reasons)]):
            observed_s = self.total.observed_s.get(name, 0.0)
            why = Counter({reason: number for (of, reason), number in reasons.items() if of == name})
            lines.append(Coverage(name, observed_s, self.total.share(observed_s, not describe(name).cue), why))
        return lines

    @cached_property
    def undersampled(self) -> int:
        """How many trips were judged under a policy that needs denser samples than their scan took."""
        return sum(any(note.startswith(SAMPLING_NOTE) for note in trip.stored.notes) for trip in self.trips)

    @cached_property
    def scores(self) -> Scores | None:
        records = [trip.stored for trip in self.trips]
        return accuracy.measured(self.results, records, self.events, self.labels)

    @cached_property
    def reference(self) -> accuracy.Reference:
        return accuracy.reference()

    @cached_property
    def policies(self) -> list[PolicyUsed]:
        records = {trip.stored.policy_sha256: trip.record for trip in self.trips}
        return [policy_used(record) for record in records.values()]

    @cached_property
    def runs(self) -> list[Provenance]:
        each = (trip.record.provenance for trip in self.trips)
        return list({(run.version, run.device, run.sampling): run for run in each}.values())

    @cached_property
    def models(self) -> list[tuple[str, str]]:
        return sorted({model for trip in self.trips for model in trip.record.provenance.models.items()})

    @cached_property
    def inputs(self) -> list[tuple[str, str]]:
        return sorted({(file.source, file.sha256) for trip in self.trips for file in trip.record.files})
