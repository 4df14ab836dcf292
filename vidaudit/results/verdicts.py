"""What reviewers decided: an append-only log, and how its entries find their events again."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal
from uuid import uuid4

import polars as pl
from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from vidaudit.errors import AuditError, StoreError
from vidaudit.files import write_whole
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord

FORMAT_VERSION = 1
MAX_COMMENT_CHARS = 2000
_MAX_LINE_BYTES = 1 << 16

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

    format_version: int = Field(default=FORMAT_VERSION, le=FORMAT_VERSION)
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
    return event["trip_start_s"], event["trip_start_s"] + max(event["end_s"] - event["start_s"], _MIN_LENGTH_S)


class Verdicts:
    """The log as it stood when loaded, and what was added through this object."""

    def __init__(self, results: Results) -> None:
        self._path = results.path / "verdicts.jsonl"
        # Its own lock, held for an instant: a verdict must not wait for a scan.
        self._lock = FileLock(results.path / ".verdicts.lock", mode=0o600)
        self._index(self._read())

    def add(self, verdict: Verdict) -> Verdict:
        """Append to the log. It is on the disk when this returns."""
        with self._lock, open(self._path, "ab+", opener=lambda p, flags: os.open(p, flags, 0o600)) as log:
            start = log.seek(max(log.seek(0, os.SEEK_END) - _MAX_LINE_BYTES, 0))
            last = (tail := log.read()).rpartition(b"\n")[2]
            if last and _is_torn(last):
                log.truncate(start + len(tail) - len(last))
            elif last:
                log.write(b"\n")
            log.write(_line(verdict))
            log.flush()
            os.fsync(log.fileno())
        self._note(verdict)
        return verdict

    def undo(self, verdict_id: str, reviewer: str) -> None:
        """Take a verdict back. Any that it had replaced stands again."""
        self.add(Verdict(reviewer=reviewer, decision="undone", undoes=verdict_id))

    def keep_only(self, records: Sequence[TripRecord]) -> None:
        """Remove every line that is about none of these trips. Only for purging."""
        with self._lock:
            lines = list(self._read())
            self._index(lines)
            kept = {verdict.id for record in records for _, verdict, _, _ in self._about(record)}
            if len(left := [line for line in lines if (line.undoes or line.id) in kept]) < len(lines):
                write_whole(self._path, b"".join(map(_line, left)))
                self._index(left)

    def mention(self, record: TripRecord) -> bool:
        """Whether any line is about this trip's files, even one that was undone."""
        return any(sha256 in self._by_file for file in record.files for sha256 in file.hashes)

    def of_events(self, events: pl.DataFrame, record: TripRecord) -> dict[str, Verdict]:
        """Who decided what, when and why, by `event_id`. Unreviewed events are absent."""
        alike = self._alike(record)
        if not alike:
            return {}
        found = {}
        for event in events.filter(pl.col("trip") == record.trip).iter_rows(named=True):
            candidates = alike.get((event["seat"], event["judged_behaviour"], event["origin"]), [])
            if verdict := _prevailing(candidates, *event_span(event)):
                found[event["event_id"]] = verdict
        return found

    def on(
        self, record: TripRecord, seat: str, behaviour: str | None, origin: str, span: tuple[float, float]
    ) -> Verdict | None:
        """The verdict that holds for one event, or with no behaviour for one stretch."""
        return _prevailing(self._alike(record).get((seat, behaviour, origin), []), *span)

    def latest(self, record: TripRecord) -> list[Placed]:
        """This trip's verdicts, less those that a later one on the same thing has replaced."""
        return [placed for alike in self._alike(record).values() for placed in _unreplaced(alike)]

    def apply(self, events: pl.DataFrame, record: TripRecord) -> pl.DataFrame:
        """One trip's events, with `behaviour`, `status` and `verdict` following the verdicts."""
        found = self.of_events(events, record)
        if not found and events["verdict"].null_count() == events.height:
            return events
        judged = events.select("event_id", "judged_behaviour", "judged_status").iter_rows()
        rows = [_decide(found.get(event_id), behaviour, status) for event_id, behaviour, status in judged]
        schema = dict.fromkeys(("behaviour", "status", "verdict"), pl.String)
        return events.with_columns(pl.DataFrame(rows, schema=schema, orient="row"))

    def _about(self, record: TripRecord) -> Iterator[tuple[int, Verdict, float, float]]:
        """Every line on this trip's time. A long log, or a clip in which the driver changed, is other trips' too."""
        for file in record.files:
            for order, verdict, anchor in (line for sha256 in file.hashes for line in self._by_file.get(sha256, ())):
                start_s, end_s = file.trip_start_s + anchor.start_s, file.trip_start_s + anchor.end_s
                if end_s > 0 and start_s < record.duration_s + _MIN_LENGTH_S:
                    yield order, verdict, start_s, end_s

    def _alike(self, record: TripRecord) -> dict[tuple[str, str | None, str], list[Placed]]:
        """The standing verdicts on this trip's files by seat, behaviour and origin, oldest first."""
        placed: dict[int, Placed] = {}
        for order, verdict, start_s, end_s in self._about(record):
            if verdict.id in self._standing:
                placed.setdefault(order, (verdict, start_s, end_s))
        alike = defaultdict(list)
        for _, (verdict, start_s, end_s) in sorted(placed.items()):
            alike[verdict.seat, verdict.behaviour, verdict.origin].append((verdict, start_s, end_s))
        return alike

    def _read(self) -> Iterator[Verdict]:
        lines = self._path.read_bytes().split(b"\n") if self._path.exists() else []
        for number, line in enumerate(lines, 1):
            if not line.strip() or (number == len(lines) and _is_torn(line)):
                continue
            try:
                verdict = Verdict.model_validate_json(line)
            except ValidationError as error:
                if not any(each["loc"] == ("format_version",) for each in error.errors()):
                    raise StoreError(f"{self._path}: line {number} is not a verdict; mend or remove it") from error
                raise AuditError(f"{self._path}: line {number} needs a newer vidaudit; upgrade to open it") from error
            yield verdict

    def _index(self, lines: Iterable[Verdict]) -> None:
        self._standing: set[str] = set()
        self._by_file: dict[str, list[tuple[int, Verdict, Anchor]]] = defaultdict(list)
        self._count = 0
        for verdict in lines:
            self._note(verdict)

    def _note(self, verdict: Verdict) -> None:
        self._count += 1
        if verdict.undoes:
            self._standing.discard(verdict.undoes)
            return
        self._standing.add(verdict.id)
        for anchor in verdict.anchors:
            self._by_file[anchor.sha256].append((self._count, verdict, anchor))


def _is_torn(last_line: bytes) -> bool:
    """Whether a crash cut it short, so that it was never acknowledged."""
    try:
        json.loads(last_line)
    except ValueError:
        return True
    return False


def _line(verdict: Verdict) -> bytes:
    return verdict.model_dump_json(exclude_none=True).encode() + b"\n"


def _same_time(start_s: float, end_s: float, other_start_s: float, other_end_s: float) -> bool:
    overlap_s = min(end_s, other_end_s) - max(start_s, other_start_s)
    return overlap_s >= _MIN_OVERLAP * min(end_s - start_s, other_end_s - other_start_s)


def _unreplaced(alike: list[Placed]) -> list[Placed]:
    standing: list[Placed] = []
    for placed in alike:
        standing = [older for older in standing if not _same_time(*older[1:], *placed[1:])] + [placed]
    return standing


def _prevailing(alike: list[Placed], start_s: float, end_s: float) -> Verdict | None:
    def covers(from_s: float, to_s: float) -> bool:
        growth_s = (end_s - start_s) - (to_s - from_s)
        return _same_time(start_s, end_s, from_s, to_s) and growth_s <= max(_MAX_GROWTH_S, to_s - from_s)

    standing = _unreplaced([placed for placed in alike if covers(*placed[1:])])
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
