"""Deleting trips with all that was kept about them. Source footage is never touched."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path, PurePath
from typing import Literal

from pydantic import BaseModel, Field

from vidaudit.results.cache import Cache
from vidaudit.results.excerpts import EXCERPT, cut_down, excerpts_of
from vidaudit.results.folder import Results
from vidaudit.results.mentions import people_of, without_names
from vidaudit.results.purged import Purged
from vidaudit.results.records import StoredFile, TripRecord
from vidaudit.results.summary import CardProblem, Summary
from vidaudit.results.verdicts import Verdicts
from vidaudit.rules.policy import load_policy

_UNDER_WAY = "purging.json"
_OURS = re.compile(
    rf"[0-9a-f]{{64}}/([0-9a-f]{{20}}[-_\d]*\.(jpg|mp4)|{EXCERPT.pattern}|\.partial-.*)"
)  # under evidence/


Choice = Literal["person", "flight", "dates", "retention"]


def delete_by(record: TripRecord) -> date | None:
    days = record.policy_settings.get("retention_days")
    return None if days is None else record.scanned_on + timedelta(days)


def expired(records: Sequence[TripRecord], today: date) -> list[TripRecord]:
    return [record for record in records if (day := delete_by(record)) and day <= today]


class Receipt(BaseModel):
    """Proof of a purge, which says nothing of whom it was about."""

    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    chosen_by: Choice
    trips: int
    pictures: int
    verdicts: int
    problems: int
    files_left: int

    @property
    def file(self) -> str:
        return f"receipts/{self.at:%Y-%m-%dT%H%M%S.%f}.json"


class Purge(BaseModel):
    """What is to go. It is stored while it is carried out, so that it can be finished."""

    records: list[TripRecord]
    card_problems: list[CardProblem]
    left: list[str]  # the footage and logs that are still there, for the user to delete
    shared: list[str]  # those of them that are a remaining trip's too
    receipt: Receipt


def plan(
    results: Results, stored: Sequence[TripRecord], records: list[TripRecord], people: Sequence[str], chosen_by: Choice
) -> Purge:
    going = {record.trip for record in records}
    kept = [record for record in stored if record.trip not in going]
    paths = {path for record in records for file in record.files for path in (file.path, *file.other_paths)}
    # A broken file goes with the last trip in its folder, with the name in its path, or when it is old.
    emptied = {PurePath(path).parent for path in paths} - {PurePath(f.path).parent for r in kept for f in r.files}
    due = date.today() - timedelta(load_policy("fleet").retention_days)
    problems = [
        each
        for each in Summary(results).card_problems
        if PurePath(each.path).parent in emptied
        or (
            any(f" {_words(person)} " in f" {_words(each.path or each.file)} " for person in people)
            if people
            else chosen_by == "retention" and each.since <= due
        )
    ]
    paths = {path for record in records for path in _left_of(record)} | {each.path for each in problems}
    left = sorted(path for path in paths if Path(path).is_file())
    verdicts = Verdicts(results)
    receipt = Receipt(
        chosen_by=chosen_by,
        trips=len(records),
        pictures=len(_pictures(results, records, kept)),
        verdicts=sum(len(verdicts.latest(record)) for record in records),
        problems=len(problems),
        files_left=len(left),
    )
    shared = {path for record in kept for file in record.files for path in (file.path, *file.other_paths)} & set(left)
    return Purge(records=records, card_problems=problems, left=left, shared=sorted(shared), receipt=receipt)


def carry_out(results: Results, purge: Purge) -> None:
    """Call with the folder locked."""
    results.write_json(_UNDER_WAY, purge)
    finish(results)


def under_way(results: Results) -> Purge | None:
    return results.read_json(_UNDER_WAY, Purge, "delete it, and purge again")


def finish(results: Results) -> bool:
    """Carry out the purge that is under way, if any. Each step can be taken again. Call with the folder locked."""
    if not (purge := under_way(results)):
        return False
    purged, going = Purged.load(results), {record.trip for record in purge.records}
    purged.add(file for record in purge.records for file in record.files)
    purged.others |= {purged.token_of_path(Path(path)) for path in purge.left if path not in purge.shared}
    purged.save(results)
    for trip in going:
        results.remove(trip)
    kept = results.records()
    for file in _shared(purge.records, kept):
        cut_down(results, file)
    for path in _pictures(results, purge.records, kept):
        path.unlink()
        with suppress(OSError):  # until it is empty
            path.parent.rmdir()
    for sha256 in _hashes(purge.records):
        with suppress(OSError):
            (results.path / "evidence" / sha256).rmdir()
    with Cache(results) as cache:
        cache.keep_only(_hashes(kept) - _hashes(purge.records))
    gone = people_of(purge.records) - people_of(kept)
    Verdicts(results).keep_only(kept, without_names(gone, people_of(kept), for_good=True))
    summary = Summary(results)
    summary.card_problems = [each for each in summary.card_problems if each not in purge.card_problems]
    summary.skipped = {}
    summary.write()
    results.sweep()
    results.folder("receipts")
    results.write_json(purge.receipt.file, purge.receipt, indent=1)
    (results.path / _UNDER_WAY).unlink()
    return True


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", text.casefold()))


def _left_of(record: TripRecord) -> Iterator[str]:
    """The paths of its files, the unreadable ones too, unless a card has used the name again for other footage."""
    for file in record.files:
        for path in map(Path, (file.path, *file.other_paths)):
            renamed = path.name != PurePath(file.path).name
            if renamed or not file.sketch or file.sketch.is_at(path):
                yield str(path)
    first = record.files[0]
    yield from (
        first.path.removesuffix(first.source) + problem.file
        for problem in record.problems
        if problem.file not in {f.source for f in record.files}
    )


def _hashes(records: Sequence[TripRecord]) -> set[str]:
    return {sha256 for record in records for file in record.files for sha256 in file.hashes}


def _shared(going: Sequence[TripRecord], kept: Sequence[TripRecord]) -> list[StoredFile]:
    """The parts that stay of files of which another part goes."""
    hashes = _hashes(going)
    return [file for record in kept for file in record.files if hashes.intersection(file.hashes)]


def _pictures(results: Results, going: Sequence[TripRecord], kept: Sequence[TripRecord]) -> list[Path]:
    """A shared file's go too, since they may show this person, and so do those of files that are in no trip."""
    safe = _hashes(kept) - _hashes(going)
    paths = (path for path in results.path.glob("evidence/*/*") if path.parent.name not in safe)
    # The footage of another person's event in that file cannot be made again.
    theirs = {each.path for file in _shared(going, kept) for each in excerpts_of(results, file) if each.lies_in(file)}
    return [path for path in paths if _OURS.fullmatch(f"{path.parent.name}/{path.name}") and path not in theirs]
