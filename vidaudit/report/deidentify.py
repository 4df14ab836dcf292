"""Keeping flights' identities out of what is shared.

Only listed fields are copied, so one added to a record or an event later stays private until it is listed.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePosixPath

from vidaudit.report.pseudonyms import Pseudonyms
from vidaudit.report.tally import Trip
from vidaudit.report.words import folded
from vidaudit.results.records import TripRecord
from vidaudit.results.summary import Unaudited
from vidaudit.rules.policy import SHIPPED, load_policy

_RECORD_FIELDS = (
    *("duration_s", "is_flight", "seats", "rests", "phases"),
    *("observed", "not_assessed", "coverage", "outcome"),
)
_EVENT_FIELDS = {
    *("rank", "seat", "whose", "behaviour", "judged_behaviour", "status", "verdict", "origin", "phase"),
    *("trip_start_s", "duration_s", "confidence", "severity", "reason", "height_ft", "judged_status", "dismissed_as"),
}
_FILE_OR_DATE = re.compile(r"\S\.[A-Za-z]|\d{4}(?!\d* s\b)|\d[-/:]\d")


@dataclass(frozen=True)
class Files:
    """What one report may say of the inputs that were not audited in full, as (file, why)."""

    problems: list[tuple[str, str]]
    skipped: list[tuple[str, str]]
    unlisted_problems: int  # files that this report must not name


def anonymous(flights: list[Trip], pseudonyms: Pseudonyms) -> list[Trip]:
    """In the order of their pseudonyms, since any other would hint at dates or names."""
    shipped = [load_policy(name).model_dump(mode="json") for name in SHIPPED]
    own_words = {value for policy in shipped for value in _texts(policy)}
    copies = []
    for flight in flights:
        stored = flight.stored
        record = TripRecord(
            **{name: getattr(stored, name) for name in _RECORD_FIELDS},
            trip=f"Flight {pseudonyms.of(stored.trip)}",
            fingerprint="",
            scanned_on=date.min,
            files=[],
            notes=[note for note in stored.notes if not _may_identify(note, stored)],
            provenance=stored.provenance.model_copy(update={"models": {}}),
            policy=stored.policy if stored.policy in SHIPPED else "custom",
            policy_settings=_without_free_text(stored.policy_settings, own_words),
        )
        events = [{k: v if k in _EVENT_FIELDS else None for k, v in event.items()} for event in flight.events]
        events = [event | {"seat": event["whose"]} for event in events]
        copies.append(replace(flight, record=record, events=events))
    return sorted(copies, key=lambda flight: flight.record.trip)


def files_for(records: list[TripRecord], files: Unaudited, *, flights: bool, named: bool) -> Files:
    """What the fleet's report, or the flights', may say about files."""
    problems, skipped, near_flights = files.problems, files.skipped, _flight_files(records)

    def of_flights(source: str) -> bool:
        return source in files.of_flights or near_flights(source)

    damaged = sorted({(p.file, p.message) for p in problems if of_flights(p.file) == flights})
    left_out = sorted(item for item in skipped.items() if of_flights(item[0]) == flights)
    unlisted = 0 if flights and named else len({p.file for p in problems if of_flights(p.file)})
    return Files(damaged, left_out, unlisted) if named else Files([], [], unlisted)


def _flight_files(records: list[TripRecord]) -> Callable[[str], bool]:
    """A file that is in no trip goes with the nearest folder that holds trips: with its flights, if any."""
    near_flights: dict[PurePosixPath, bool] = {}
    for record in records:
        for source in [file.source for file in record.files] + [problem.file for problem in record.problems]:
            for place in _outwards(source):
                near_flights[place] = near_flights.get(place, False) or record.is_flight

    def of_flights(source: str) -> bool:
        return next((near_flights[place] for place in _outwards(source) if place in near_flights), False)

    return of_flights


def _may_identify(note: str, record: TripRecord) -> bool:
    names = [*record.people.values(), record.vehicle, record.camera, record.flight_number]
    return bool(_FILE_OR_DATE.search(note)) or any(folded(name) in folded(note) for name in names if name)


def _outwards(source: str) -> list[PurePosixPath]:
    return [PurePosixPath(source), *PurePosixPath(source).parents]


def _texts(settings: object) -> list[str]:
    if isinstance(settings, dict | list):
        values = settings.values() if isinstance(settings, dict) else settings
        return [text for value in values for text in _texts(value)]
    return [settings] if isinstance(settings, str) else []


def _without_free_text(settings: dict, own_words: set[str]) -> dict:
    """A user's policy can say anything, so only numbers and the project's own words pass."""
    return {
        key: _without_free_text(value, own_words) if isinstance(value, dict) else value
        for key, value in settings.items()
        if isinstance(value, dict) or own_words.issuperset(_texts(value))
    }
