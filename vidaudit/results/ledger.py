"""Entering trips: what was measured is joined to what is stored, cut where the driver changes, judged and stored.

A scan adds or corrects. What it did not find stays as it is stored, and so does what makes a trip the same trip: its
name, its events' ids and the day from which it is kept.
"""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count
from pathlib import PurePosixPath

import polars as pl

from vidaudit import spans
from vidaudit.errors import StoreError
from vidaudit.results.folder import Results
from vidaudit.results.judging import carried_over, judged, policy_of, with_verdicts
from vidaudit.results.names import Declared, Shift, rostered_vehicle, shifts_of
from vidaudit.results.pieces import Piece, filled, joined, signals_of
from vidaudit.results.records import EVENT_SCHEMA, StoredFile, TripRecord
from vidaudit.results.verdicts import Verdicts
from vidaudit.rules.settings import Policy
from vidaudit.signals import Signals
from vidaudit.trips.roster import NO_NAME, Roster
from vidaudit.workers import WorkerLost, Workers

_NOBODY = Declared()
_MIN_SHARE_S = 0.01
_IF_UNKNOWN = ("flight_number", "camera", "occupancy")


@dataclass(frozen=True)
class Earlier:
    """A stored trip that a new one goes on from."""

    record: TripRecord
    shift_s: float  # its zero, on the new trip's clock
    kept: list[StoredFile] = field(default_factory=list)  # its files that were not measured again, on its own clock


@dataclass(frozen=True)
class Entry:
    fresh: Piece  # what was measured, which may be nothing
    extent_s: tuple[float, float] | None  # of what was found, where all of that was measured
    earlier: list[Earlier]
    policy: Policy
    declared: Declared
    present: frozenset[str] = frozenset()  # the names of the files that were found, whose problems are found anew


class Ledger:
    """Call with the folder locked. Threads may share it."""

    def __init__(self, results: Results, roster: Roster, names: Iterable[str], workers: Workers | None = None) -> None:
        """`names` are those of the stored trips. Given `workers`, they do the judging."""
        self._results, self._roster, self._names, self._workers = results, roster, set(names), workers
        self._verdicts, self._lock = Verdicts(results), threading.Lock()

    def enter(self, entries: Sequence[Entry]) -> list[TripRecord]:
        """Store these in place of the trips that they go on from, all at once."""
        replaced = {each.record.trip: each.record for entry in entries for each in entry.earlier}
        events = pl.concat([pl.DataFrame(schema=EVENT_SCHEMA), *map(self._events, replaced)])
        pieces = [(entry, *cut) for entry in entries for cut in self._pieces(entry)]
        unclaimed, stored = dict(replaced), []
        # The piece that holds most of a stored trip is that trip.
        for entry, piece, shares in sorted(pieces, key=lambda each: -max(each[2].values(), default=0)):
            before = [replaced[name] for name in sorted(shares, key=lambda name: (replaced[name].scanned_on, name))]
            heirs = [record for record in before if unclaimed.pop(record.trip, None)]
            identity = {
                "trip": heirs[0].trip if heirs else self._new_name(piece.record),
                "former_names": sorted(
                    {n for r in heirs for n in (r.trip, *r.former_names)} - {r.trip for r in heirs[:1]}
                ),
                # A rescan does not put off the day on which the trip must be deleted.
                "scanned_on": (before[0] if before else piece.record).scanned_on,
            }
            record, own = self._judged(piece.record.model_copy(update=identity), piece.signals, entry.policy)
            same_rules = all(each.policy == record.policy for each in before)
            own = carried_over(own, events, record, self._verdicts, keep_upheld=same_rules)
            events = events.filter(~pl.col("event_id").is_in(own["event_id"].implode()))
            stored.append((*with_verdicts(record, own, self._verdicts, piece.signals), piece.signals))
        self._results.replace(replaced, stored)
        return [record for record, _, _ in stored]

    def amend(
        self, record: TripRecord, declared: Declared = _NOBODY, vehicle: str | None = None, is_flight: bool = False
    ) -> list[TripRecord]:
        """Bring a stored trip's names up to the roster and trip.toml. Nothing is measured."""
        amended = record.model_copy(update={"vehicle": vehicle, "vehicle_declared": True}) if vehicle else record
        if not record.is_no_flight and (is_flight or self._roster.has_pilots(rostered_vehicle(amended, self._roster))):
            amended = amended.model_copy(update={"is_flight": True})
        first, *others = shifts_of(amended, [Shift(0, record.duration_s, record.people)], self._roster, declared)
        if others:
            whole = Piece(amended, self._results.signals(record.trip))
            return self.enter([Entry(whole, (0, record.duration_s), [Earlier(record, 0)], policy_of(record), declared)])
        if (amended := self._named(amended, first.people)) != record:
            self._results.save(amended)
        return [amended]

    def _judged(self, record: TripRecord, signals: Signals, policy: Policy) -> tuple[TripRecord, pl.DataFrame]:
        if self._workers:
            with suppress(WorkerLost):
                return self._workers.submit(judged, record, signals, policy).result()
        return judged(record, signals, policy)

    def _pieces(self, entry: Entry) -> list[tuple[Piece, dict[str, float]]]:
        """Each with the seconds that it shares with each stored trip."""
        whole, zero_s = self._whole(entry)
        starts = {each.record.trip: (each.shift_s - zero_s, each.record) for each in entry.earlier}
        stored = {name: Shift(start_s, start_s + r.duration_s, r.people) for name, (start_s, r) in starts.items()}
        pieces = []
        recorded = spans.merge([file.span for file in whole.record.files])
        shifts = shifts_of(whole.record, list(stored.values()), self._roster, entry.declared)
        for from_s, to_s, people in shifts:
            shares = {name: min(to_s, s.to_s) - max(from_s, s.from_s) for name, s in stored.items()}
            if len(shifts) == 1:
                pieces.append((Piece(self._named(whole.record, people), whole.signals), shares))
            elif len(own := spans.lasting(spans.within(recorded, from_s, to_s), _MIN_SHARE_S)):
                piece = whole.cut(float(own[0, 0]), float(own[-1, 1]))
                shares = {name: shared_s for name, shared_s in shares.items() if shared_s > _MIN_SHARE_S}
                pieces.append((Piece(self._named(piece.record, people), piece.signals), shares))
        return pieces

    def _whole(self, entry: Entry) -> tuple[Piece, float]:
        """What was measured with what is kept, on a clock of its own; and that clock's zero on the found trip's."""
        record, signals = entry.fresh.record.model_copy(), entry.fresh.signals
        fresh = {(file.kind, file.sha256) for file in record.files}
        edges_s = list(entry.extent_s or ())
        for each in entry.earlier:
            old = each.record
            _inherit(record, old, each.shift_s)
            if each.kept:
                signals = filled(signals_of(self._results.signals(old.trip), each.kept, each.shift_s), signals)
                _keep(record, each)
            # A file that was audited and has been spoilt since takes nothing from its trip, and one that could
            # not be read is not mended by being deleted.
            kept = {PurePosixPath(file.source).name for file in each.kept}
            standing = [p for p in old.problems if PurePosixPath(p.file).name not in entry.present - kept]
            record.problems = sorted(
                {*standing, *(p for p in record.problems if PurePosixPath(p.file).name not in kept)}
            )
            if len(each.kept) == len(old.files) or (standing and len(entry.earlier) == 1):
                edges_s += [each.shift_s, each.shift_s + old.duration_s]
        record.files = joined(record.files)
        # A log that runs on is cut where the survey has cut it, unless it is only kept.
        edges_s += [
            t_s for f in record.files if not entry.extent_s or (f.kind, f.sha256) not in fresh for t_s in f.span
        ]
        edges_s += [file.span[0] for file in record.files]
        record.duration_s = max(edges_s)
        return Piece(record, signals).cut(min(edges_s), max(edges_s)), min(edges_s)

    def _named(self, record: TripRecord, people: dict[str, str]) -> TripRecord:
        notes = [note for note in record.notes if not (people and note.startswith(NO_NAME))]
        vehicle = rostered_vehicle(record, self._roster)
        rostered = {"vehicle": vehicle, "vehicle_declared": True} if vehicle else {}
        return record.model_copy(update={"people": people, "notes": notes} | rostered)

    def _new_name(self, record: TripRecord) -> str:
        """Cards use their files' names again, and one recording may be several people's trips."""
        others = (f"{record.trip}-{record.files[0].sha256[:8]}{f'-{n}' if n else ''}" for n in count())
        with self._lock:
            name = record.trip if record.trip not in self._names else next(n for n in others if n not in self._names)
            self._names.add(name)
        return name

    def _events(self, trip: str) -> pl.DataFrame:
        try:
            return self._results.events([trip])
        except StoreError:  # they are about to be made anew
            return pl.DataFrame(schema=EVENT_SCHEMA)


def _inherit(record: TripRecord, old: TripRecord, shift_s: float) -> None:
    """What this scan did not learn stays as it was."""
    for name in _IF_UNKNOWN:
        setattr(record, name, getattr(record, name) or getattr(old, name))
    if old.vehicle and not record.vehicle_declared:  # a folder's name is only a guess, and may be "archive"
        record.vehicle, record.vehicle_declared = old.vehicle, old.vehicle_declared
    earlier = timedelta(seconds=shift_s)
    if old.clock_is_set and not record.clock_is_set:
        record.clock_is_set, record.start_utc, record.start_local = True, None, None
    if old.start_utc and not record.start_utc:
        record.start_utc, record.clock_doubt_s = old.start_utc - earlier, 0.0
    record.start_local = record.start_local or (old.start_local and old.start_local - earlier)
    moved = ({"start_s": rest.start_s + shift_s, "end_s": rest.end_s + shift_s} for rest in old.rests)
    record.rests = record.rests or [rest.model_copy(update=times) for rest, times in zip(old.rests, moved, strict=True)]


def _keep(record: TripRecord, earlier: Earlier) -> None:
    old, kept = earlier.record, earlier.kept
    record.files = [
        *record.files,
        *(f.model_copy(update={"trip_start_s": f.trip_start_s + earlier.shift_s}) for f in kept),
    ]
    if any(file.kind == "video" for file in kept):
        filmed = any(file.kind == "video" for file in record.files[: -len(kept)])
        record.seats = sorted({*old.seats, *(record.seats if filmed else ())})
        record.seat_doubt, record.notes = old.seat_doubt, sorted({*old.notes, *record.notes})
        record.provenance = old.provenance
