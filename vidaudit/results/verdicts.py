"""What reviewers decided: an append-only log, and how its entries find their events again."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import Any, Literal
from uuid import uuid4

import polars as pl
from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from vidaudit.errors import AuditError
from vidaudit.files import write_whole
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord

FORMAT_VERSION = 1
MAX_COMMENT_CHARS = 2000

# An event that has grown by more than this, and more than doubled, holds footage that nobody looked at.
_MAX_GROWTH_S = 10.0
_MIN_OVERLAP = 0.25  # of the shorter of the two
_MIN_LENGTH_S = 0.1  # so that an instant can overlap itself
_ONLY_IN_NUMBERS = ("yawn", "nod")  # one of these is an observation

Decision = Literal["confirmed", "dismissed", "relabelled", "clean", "missed", "undone"]


class Anchor(BaseModel):
    """The reviewed time, in seconds from the start of one of the files that it touches."""

    sha256: str
    start_s: float
    end_s: float


class Verdict(BaseModel):
    """One line of the log: on an event, on a sampled unflagged stretch, or taking another line back."""

    format_version: int = FORMAT_VERSION
    id: str = Field(default_factory=lambda: uuid4().hex)
    at: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    reviewer: str
    decision: Decision
    comment: str = Field(default="", max_length=MAX_COMMENT_CHARS)
    anchors: list[Anchor] = []
    seat: str = ""
    origin: str = "video"
    behaviour: str | None = None  # as the rules named it; None for a stretch
    seen: str | None = None  # what the reviewer saw instead, when relabelled or missed
    seen_s: tuple[float, float] | None = None  # when a missed behaviour showed, from the stretch's start
    undoes: str | None = None


Placed = tuple[Verdict, float, float]  # with its start and end on a trip's clock


def anchors_of(record: TripRecord, origin: str, seat: str, start_s: float, end_s: float) -> list[Anchor]:
    """A time on the trip's clock, by every file that it touches, so that any one of them finds it again."""
    first = record.file_at(start_s, origin, seat) or record.files[0]
    return [
        Anchor(sha256=f.sha256, start_s=start_s - f.trip_start_s, end_s=end_s - f.trip_start_s)
        for f in record.files
        if f is first or (f.kind == origin and f.seat in (None, seat) and start_s < f.trip_start_s < end_s)
    ]


def event_span(event: dict[str, Any]) -> tuple[float, float]:
    """An event row's start and end on its trip's clock."""
    return event["trip_start_s"], event["trip_start_s"] + max(
        event["end_s"] - event["start_s"], _MIN_LENGTH_S
    )


class Verdicts:
    """The log as it stood when loaded, and what was added through this object."""

    def __init__(self, results: Results) -> None:
        self._path = results.path / "verdicts.jsonl"
        # Its own lock, held for an instant: a verdict must not wait for a scan.
        self._lock = FileLock(results.path / ".verdicts.lock", mode=0o600)
        self._standing: dict[str, Verdict] = {}
        self._by_file: dict[str, list[tuple[int, Verdict]]] = defaultdict(list)
        self._count = 0
        for verdict in self._read():
            self._note(verdict)

    def __contains__(self, verdict_id: str) -> bool:
        return verdict_id in self._standing

    def add(self, verdict: Verdict) -> Verdict:
        """Append to the log. It is on the disk when this returns."""
        with self._lock, open(self._path, "ab+", opener=lambda p, flags: os.open(p, flags, 0o600)) as log:
            if log.seek(0, os.SEEK_END):
                log.seek(-1, os.SEEK_END)
                if log.read(1) != b"\n":  # a crash cut the last line short
                    log.write(b"\n")
            log.write(_line(verdict))
            log.flush()
            os.fsync(log.fileno())
        self._note(verdict)
        return verdict

    def undo(self, verdict_id: str, reviewer: str) -> None:
        """Take a verdict back. Any that it had replaced stands again."""
        self.add(Verdict(reviewer=reviewer, decision="undone", undoes=verdict_id))

    def erase(self, sha256s: Collection[str]) -> None:
        """Remove every line about these files. Only purging may do this."""
        with self._lock:
            lines = list(self._read())
            gone = {v.id for v in lines if any(anchor.sha256 in sha256s for anchor in v.anchors)}
            if gone:
                kept = (v for v in lines if v.id not in gone and v.undoes not in gone)
                write_whole(self._path, b"".join(map(_line, kept)))
        for verdict_id in gone:
            self._standing.pop(verdict_id, None)

    def in_trip(self, record: TripRecord) -> list[Placed]:
        """The standing verdicts on this trip's files, oldest first."""
        placed = {}
        for file in record.files:
            for order, verdict in self._by_file.get(file.sha256, ()):
                if verdict.id in self._standing and order not in placed:
                    anchor = next(a for a in verdict.anchors if a.sha256 == file.sha256)
                    placed[order] = (
                        verdict,
                        file.trip_start_s + anchor.start_s,
                        file.trip_start_s + anchor.end_s,
                    )
        return [placed[order] for order in sorted(placed)]

    def of_events(self, events: pl.DataFrame, record: TripRecord) -> dict[str, Verdict]:
        """Who decided what, when and why, by `event_id`. Unreviewed events are absent."""
        alike: dict[tuple[str, str | None, str], list[Placed]] = defaultdict(list)
        for placed in self.in_trip(record):
            alike[placed[0].seat, placed[0].behaviour, placed[0].origin].append(placed)
        if not alike:
            return {}
        found = {}
        for event in events.filter(pl.col("trip") == record.trip).iter_rows(named=True):
            candidates = alike.get((event["seat"], event["judged_behaviour"], event["origin"]), [])
            if verdict := _prevailing(candidates, *event_span(event)):
                found[event["event_id"]] = verdict
        return found

    def of_stretches(self, record: TripRecord) -> list[Placed]:
        """The latest verdict on each sampled stretch of this trip."""
        latest: list[Placed] = []
        for placed in self.in_trip(record):
            if placed[0].behaviour is None:
                seat = placed[0].seat
                latest = [p for p in latest if p[0].seat != seat or not _same_time(*p[1:], *placed[1:])]
                latest.append(placed)
        return latest

    def apply(self, events: pl.DataFrame, record: TripRecord) -> pl.DataFrame:
        """One trip's events, with `behaviour`, `status` and `verdict` following the verdicts."""
        found = self.of_events(events, record)
        if not found and events["verdict"].null_count() == events.height:
            return events
        judged = events.select("event_id", "judged_behaviour", "judged_status").iter_rows()
        rows = [_decide(found.get(event_id), behaviour, status) for event_id, behaviour, status in judged]
        schema = dict.fromkeys(("behaviour", "status", "verdict"), pl.String)
        return events.with_columns(pl.DataFrame(rows, schema=schema, orient="row"))

    def _read(self) -> Iterator[Verdict]:
        lines = self._path.read_bytes().split(b"\n") if self._path.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                fields = json.loads(line)
            except ValueError:
                continue  # cut short by a crash, so never acknowledged
            if isinstance(fields, dict) and fields.get("format_version", 0) > FORMAT_VERSION:
                raise AuditError(f"{self._path}: written by a newer vidaudit; upgrade to open it")
            try:
                yield Verdict.model_validate(fields)
            except ValidationError as error:
                raise AuditError(
                    f"{self._path}: line {number} is not a verdict; mend or remove it"
                ) from error

    def _note(self, verdict: Verdict) -> None:
        self._count += 1
        if verdict.undoes:
            self._standing.pop(verdict.undoes, None)
            return
        self._standing[verdict.id] = verdict
        for anchor in verdict.anchors:
            self._by_file[anchor.sha256].append((self._count, verdict))


def _line(verdict: Verdict) -> bytes:
    return verdict.model_dump_json(exclude_none=True).encode() + b"\n"


def _same_time(start_s: float, end_s: float, other_start_s: float, other_end_s: float) -> bool:
    overlap_s = min(end_s, other_end_s) - max(start_s, other_start_s)
    return overlap_s >= _MIN_OVERLAP * min(end_s - start_s, other_end_s - other_start_s)


def _prevailing(candidates: list[Placed], start_s: float, end_s: float) -> Verdict | None:
    standing: list[Placed] = []
    for verdict, from_s, to_s in candidates:
        growth_s = (end_s - start_s) - (to_s - from_s)
        if _same_time(start_s, end_s, from_s, to_s) and growth_s <= max(_MAX_GROWTH_S, to_s - from_s):
            standing = [p for p in standing if not _same_time(*p[1:], from_s, to_s)]
            standing.append((verdict, from_s, to_s))
    # Where a rescan joins a dismissed event to a real one, the whole is real.
    upheld = [p for p in standing if p[0].decision != "dismissed"] or standing
    return upheld[-1][0] if upheld else None


def _decide(verdict: Verdict | None, behaviour: str, status: str) -> tuple[str, str, str | None]:
    if verdict is None:
        return behaviour, status, None
    if verdict.decision == "dismissed":
        return behaviour, "dismissed", verdict.decision
    if verdict.seen and status != "exempt":
        if verdict.seen in _ONLY_IN_NUMBERS:
            status = "observation"
        elif behaviour in _ONLY_IN_NUMBERS:
            status = "finding"
    return verdict.seen or behaviour, status, verdict.decision
