"""Deleting trips with all that was kept about them. Source footage is never touched."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from vidaudit.results.cache import Cache
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord
from vidaudit.results.verdicts import Verdicts


def delete_by(record: TripRecord) -> date | None:
    days = record.policy_settings.get("retention_days")
    return None if days is None else record.scanned_on + timedelta(days)


def expired(records: Sequence[TripRecord], today: date) -> list[TripRecord]:
    return [record for record in records if (day := delete_by(record)) and day <= today]


@dataclass(frozen=True)
class Purge:
    """What would go."""

    records: list[TripRecord]
    sha256s: set[str]  # their files, less any that a remaining trip shares
    evidence: list[Path]
    pictures: int
    verdicts: int


def plan(results: Results, records: list[TripRecord]) -> Purge:
    going = {record.trip for record in records}
    kept = {f.sha256 for record in results.records() if record.trip not in going for f in record.files}
    own = {file.sha256 for record in records for file in record.files}
    # A shared file's pictures go too, since they may show this person; they are cut again when needed.
    # So do those of files that a rescan has left in no trip.
    safe = kept - own
    folders = [path for path in results.path.glob("evidence/*") if path.is_dir() and path.name not in safe]
    pictures = sum(1 for folder in folders for _ in folder.iterdir())
    verdicts = Verdicts(results)
    return Purge(records, own - kept, folders, pictures, sum(len(verdicts.latest(r)) for r in records))


def carry_out(results: Results, purge: Purge) -> None:
    """Call with the folder locked. The trips go last, so that a purge cut short can be run again."""
    for folder in purge.evidence:
        shutil.rmtree(folder)
    with Cache(results) as cache:
        cache.forget(purge.sha256s)
    going = {record.trip for record in purge.records}
    remaining = [record for record in results.records() if record.trip not in going]
    Verdicts(results).erase(purge.records, keep=remaining)
    named = {problem for record in purge.records for problem in record.problems}
    named -= {problem for record in remaining for problem in record.problems}
    problems = [problem for problem in results.problems() if problem not in named]
    for record in purge.records:
        results.remove(record.trip)
    results.write_summary(problems)
