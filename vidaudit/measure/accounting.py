"""Accounting for the files of a scan that are in no trip, and for which of them may be a flight's."""

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from vidaudit.measure.intake import Intake
from vidaudit.results.folder import Results
from vidaudit.results.matching import files_of
from vidaudit.results.records import TripOutline, TripRecord
from vidaudit.results.summary import Summary, Unaudited
from vidaudit.trips.names import card_of
from vidaudit.trips.trip import Survey


def account(
    results: Results,
    summary: Summary,
    found: Survey,
    intake: Intake,
    records: Sequence[TripRecord],
    more: Unaudited,
    all_flights: bool,
) -> Unaudited:
    """Note them in the summary, and return all that a report must own up to. `more` is what auditing raised."""
    of_trips = {problem for record in records for problem in record.problems}
    loose = {*found.problems, *intake.problems, *more.problems} - of_trips
    loose = {problem for problem in loose if not intake.was_purged(found.base / problem.file)}
    skipped = found.skipped | intake.skipped | {s: why for record in records for s, why in record.skipped.items()}
    skipped = {source: why for source, why in skipped.items() if not intake.was_purged(found.base / source)}

    stored, damaged = results.outlines()
    sources = {*skipped, *(problem.file for problem in loose)}
    of_flights = sources if all_flights else _of_stored_flights(stored, summary, found.base, sources)
    # Nothing tells whether a damaged record was a flight's.
    of_flights |= {*found.of_flights, *more.of_flights, *(problem.file for problem in damaged)}
    summary.note_scan(found.given, found.base, {problem: problem.file in of_flights for problem in loose})
    summary.skipped = skipped
    return Unaudited(sorted({*loose, *of_trips, *damaged}), skipped, of_flights)


def beside_flight_logs(found: Survey, stored: Iterable[TripOutline]) -> set[str]:
    """The stored drives whose footage was where a flight's log has now arrived."""
    logs = (trip for trip in found.trips if trip.is_flight and not trip.cameras)
    folders = {path.parent for trip in logs for path in files_of(trip).values()}
    drives = (trip for trip in stored if trip.is_filmed and not trip.is_flight) if folders else ()
    return {trip.trip for trip in drives if card_of(Path(trip.files[0].path).parent) in folders}


def _of_stored_flights(stored: Iterable[TripOutline], summary: Summary, base: Path, sources: set[str]) -> set[str]:
    """Those beside a stored flight's files, their copies, and those that an earlier scan took for a flight's."""
    files = [file for trip in stored if trip.is_flight for file in trip.files]
    folders = {PurePath(file.path).parent for file in files}
    paths = {path for file in files for path in file.other_paths}
    paths |= {problem.path for problem in summary.card_problems if problem.of_flight}
    return {source for source in sources if (base / source).parent in folders or str(base / source) in paths}
