"""Choosing trips by person and date."""

import difflib
from dataclasses import dataclass
from datetime import date

from vidaudit.errors import UsageError
from vidaudit.report import words
from vidaudit.report.fleet import start_date
from vidaudit.report.pseudonyms import Pseudonyms, log_lookup
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord


@dataclass(frozen=True)
class Selection:
    people: tuple[str, ...] = ()
    first: date | None = None
    last: date | None = None
    flight: str | None = None  # a pseudonym

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise UsageError(f"--from {self.first} is after --to {self.last}")

    @property
    def words(self) -> str:
        """Empty when every trip is chosen."""
        parts = [", ".join(self.people)] if self.people else []
        parts += [f"{edge} {words.day(day)}" for edge, day in (("from", self.first), ("to", self.last)) if day]
        parts += [f"flight {self.flight}"] if self.flight else []
        return f"only {' '.join(parts)}" if parts else ""

    def apply(self, records: list[TripRecord], results: Results) -> list[TripRecord]:
        if self.flight:
            log_lookup(results, "chosen by pseudonym", records := Pseudonyms(results).find(self.flight, records))
        own = [record for record in records if self._is_own(record)]
        people = sorted({person for record in records for person in record.people.values()})
        for person in (each for each in self.people if words.folded(each) not in map(words.folded, people)):
            nearest = ", ".join(difflib.get_close_matches(person, people, 5, cutoff=0))
            advice = f"the nearest names are {nearest}" if people else "name people in trip.toml or a roster"
            raise UsageError(f"--driver: no trip names '{person}'; {advice}")
        if not (self.first or self.last):
            return own
        dated = [(day, record) for record in own if (day := start_date(record))]
        chosen = [record for day, record in dated if (self.first or day) <= day <= (self.last or day)]
        if not chosen:
            days = [day for day, _ in dated]
            known = f"they run from {min(days)} to {max(days)}" if days else "none has a known date"
            raise UsageError(f"no trip starts within those dates; {known}")
        return chosen

    def earlier(self, records: list[TripRecord]) -> list[TripRecord]:
        """The drives that only the first day leaves out."""
        own = (record for record in records if self._is_own(record) and not record.is_flight)
        return [record for record in own if self.first and (start_date(record) or date.max) < self.first]

    def undated(self, records: list[TripRecord]) -> int:
        """How many trips the dates leave out only because they have none."""
        return sum(self._is_own(r) and not start_date(r) for r in records) if self.first or self.last else 0

    def _is_own(self, record: TripRecord) -> bool:
        return not self.people or bool({*map(words.folded, self.people)} & {*map(words.folded, record.people.values())})


EVERYTHING = Selection()


def as_marked(results: Results, records: list[TripRecord]) -> list[TripRecord]:
    """In an airline's folder every trip is a flight."""
    return [record.model_copy(update={"is_flight": True}) for record in records] if results.is_airline else records
