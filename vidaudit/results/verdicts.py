"""What reviewers decided: an append-only log, and how its entries find their events again."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import polars as pl
from filelock import FileLock
from pydantic import ValidationError

from vidaudit.errors import AuditError, StoreError
from vidaudit.files import change_mark, write_whole
from vidaudit.results.decisions import REMARKS, Anchor, Verdict, decided, followed_up
from vidaudit.results.folder import Results
from vidaudit.results.mentions import SOMEONE
from vidaudit.results.records import TripRecord

_MAX_LINE_BYTES = 1 << 16

# An event that has grown by more than this, and more than doubled, holds footage that nobody looked at.
_MAX_GROWTH_S = 10.0
_MIN_OVERLAP = 0.25  # of the shorter of the two
_MIN_LENGTH_S = 0.1  # so that an instant can overlap itself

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
        self._mark: tuple[int, ...] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Take in what others have added."""
        if (mark := self._mark_now()) != self._mark:
            self._index(self._read())
            self._mark = mark

    def add(self, verdict: Verdict) -> Verdict:
        """Append to the log. It is on the disk when this returns."""
        with self._lock, open(self._path, "ab+", opener=lambda p, flags: os.open(p, flags, 0o600)) as log:
            was_fresh = self._mark_now() == self._mark
            start = log.seek(max(log.seek(0, os.SEEK_END) - _MAX_LINE_BYTES, 0))
            last = (tail := log.read()).rpartition(b"\n")[2]
            if last and _is_torn(last):
                log.truncate(start + len(tail) - len(last))
            elif last:
                log.write(b"\n")
            log.write(_line(verdict))
            log.flush()
            os.fsync(log.fileno())
            self._mark = self._mark_now() if was_fresh else None
        self._note(verdict)
        return verdict

    def undo(self, verdict_id: str, reviewer: str) -> None:
        """Take a verdict back. Any that it had replaced stands again."""
        self.add(Verdict(reviewer=reviewer, decision="undone", undoes=verdict_id))

    def keep_only(self, records: Sequence[TripRecord], reword: Callable[[str], str] = str) -> None:
        """Remove every line that is about none of these trips, and reword the other comments. Only for purging."""
        with self._lock:
            lines = list(self._read())
            self._index(lines)
            kept = {verdict.id for record in records for _, verdict, _, _ in self._about(record)}
            left = [line for line in lines if (line.undoes or line.id) in kept]
            if (left := [_reworded(line, reword) for line in left]) != lines:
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

    def additions(self, record: TripRecord) -> list[Placed]:
        """The events that reviewers saw and the rules did not, each at its own time."""
        added = [placed for placed in self._standing_on(record) if placed[0].decision == "added"]
        misses = [placed for placed in self.latest(record) if placed[0].adds_an_event]
        return [_as_seen(*placed) for placed in (*misses, *added)]

    def history(
        self, record: TripRecord, seat: str, behaviour: str | None, origin: str, span: tuple[float, float]
    ) -> list[tuple[Verdict, Verdict | None]]:
        """Every line on one event or stretch, oldest first, each with the line that took it back."""
        lines = []
        for line, start_s, end_s, _ in self.lines_on(record):
            is_its = line.behaviour == behaviour and line.decision != "added" and _same_time(*span, start_s, end_s)
            gave_it = (
                line.adds_an_event and line.seen == behaviour and _same_time(*span, *_as_seen(line, start_s, end_s)[1:])
            )
            if (line.seat, line.origin) == (seat, origin) and (is_its or gave_it):
                lines.append((line, self._undone.get(line.id)))
        return lines

    def history_of(self, record: TripRecord, event: dict[str, Any]) -> list[tuple[Verdict, Verdict | None]]:
        return self.history(record, event["seat"], event["judged_behaviour"], event["origin"], event_span(event))

    def lines_on(self, record: TripRecord) -> list[tuple[Verdict, float, float, bool]]:
        """All of a trip's, oldest first, each with its time and whether it was taken back."""
        lines: dict[int, tuple[Verdict, float, float, bool]] = {}
        for order, line, start_s, end_s in self._about(record):
            lines.setdefault(order, (line, start_s, end_s, line.id in self._undone))
        return [lines[order] for order in sorted(lines)]

    def place_of(self, line: Verdict) -> int:
        """In the log."""
        return next(order for order, own, _ in self._by_file[line.anchors[0].sha256] if own is line)

    def holds(self, record: TripRecord) -> list[Placed]:
        return [placed for placed in self._standing_on(record) if placed[0].decision == "held"]

    def apply(self, events: pl.DataFrame, record: TripRecord) -> pl.DataFrame:
        """One trip's events, with the columns that reviewers decide following the log."""
        if not self.mention(record) and events["verdict"].null_count() == events.height:
            return events
        found = self.of_events(events, record)
        remarked = any(verdict.on for verdict, _, _ in self._standing_on(record))
        rows = [
            decided(event, found.get(event["event_id"]), record)
            | followed_up(line for line, undone in (self.history_of(record, event) if remarked else ()) if not undone)
            for event in events.iter_rows(named=True)
        ]
        return pl.DataFrame(rows, schema=events.schema)

    def _about(self, record: TripRecord) -> Iterator[tuple[int, Verdict, float, float]]:
        """Every line on this trip's time. A long log, or a clip in which the driver changed, is other trips' too."""
        for file in record.files:
            for order, verdict, anchor in (line for sha256 in file.hashes for line in self._by_file.get(sha256, ())):
                start_s, end_s = file.trip_start_s + anchor.start_s, file.trip_start_s + anchor.end_s
                if end_s > 0 and start_s < record.duration_s + _MIN_LENGTH_S:
                    yield order, verdict, start_s, end_s

    def _standing_on(self, record: TripRecord) -> list[Placed]:
        return [(line, start_s, end_s) for line, start_s, end_s, undone in self.lines_on(record) if not undone]

    def _alike(self, record: TripRecord) -> dict[tuple[str, str | None, str], list[Placed]]:
        """The standing verdicts on this trip's files by seat, behaviour and origin."""
        alike = defaultdict(list)
        for verdict, start_s, end_s in self._standing_on(record):
            if verdict.decision not in (*REMARKS, "added"):
                alike[verdict.seat, verdict.behaviour, verdict.origin].append((verdict, start_s, end_s))
        return alike

    def _mark_now(self) -> tuple[int, ...]:
        return change_mark(self._path) if self._path.exists() else ()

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
        self._undone: dict[str, Verdict] = {}  # by the id of the line that it takes back
        self._by_file: dict[str, list[tuple[int, Verdict, Anchor]]] = defaultdict(list)
        self._count = 0
        for verdict in lines:
            self._note(verdict)

    def _note(self, verdict: Verdict) -> None:
        self._count += 1
        if verdict.undoes:
            self._undone[verdict.undoes] = verdict
            return
        for anchor in verdict.anchors:
            self._by_file[anchor.sha256].append((self._count, verdict, anchor))


def _reworded(line: Verdict, reword: Callable[[str], str]) -> Verdict:
    reviewer = SOMEONE if reword(line.reviewer) == SOMEONE else line.reviewer
    return line.model_copy(update={"comment": reword(line.comment), "reviewer": reviewer})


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


def _as_seen(verdict: Verdict, start_s: float, end_s: float) -> Placed:
    from_s, to_s = verdict.seen_s or (0, end_s - start_s)
    return verdict, start_s + from_s, start_s + to_s
