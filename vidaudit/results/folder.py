"""The results folder: one sub-folder a trip, and a summary of them all."""

import gc
import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import polars as pl
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from vidaudit.errors import AuditError, Problem, StoreError, UsageError
from vidaudit.files import PARTIAL, RESULTS_MARKER, write_whole
from vidaudit.results.records import EVENT_SCHEMA, FORMAT_VERSION, TripOutline, TripRecord
from vidaudit.signals import STORED_COLUMNS, Signals, as_stored

_AIRLINE, _MILES, _PENDING, _READY = "airline", "miles", ".pending-", "ready.json"
_OF_A_TRIP = ("signals.parquet", "events.parquet", "trip.json")  # in the order in which they are written
_TRIP_NAME = re.compile(r".*-[0-9a-f]{6}(-\w+)*")  # any other folder there is the user's own
_MANY_TRIPS = 1000
_MEND = "scan that trip's footage again, or delete its folder"

Model = TypeVar("Model", bound=BaseModel)
Outline = TypeVar("Outline", bound=TripOutline)


class Results:
    def __init__(self, path: Path) -> None:
        if not (path / RESULTS_MARKER).is_file():
            raise UsageError(f"{path}: not a vidaudit results folder")
        self.path = path
        self._outlines: dict[str, tuple[tuple[int, int], TripOutline]] = {}

    @classmethod
    def create(cls, path: Path) -> "Results":
        """Open the folder, making it if need be. A folder that holds anything else is left alone."""
        if not (path / RESULTS_MARKER).is_file():
            if path.exists() and (not path.is_dir() or any(path.iterdir())):
                raise UsageError(f"{path}: exists and is not a results folder; name another with --results")
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(0o700)
            (path / RESULTS_MARKER).touch(0o600)
        return cls(path)

    @property
    def is_airline(self) -> bool:
        """Everything in it is a flight, and no fleet report is ever written from it."""
        return (self.path / _AIRLINE).exists()

    def mark_as_airline(self) -> None:
        write_whole(self.path / _AIRLINE, b"While this file is here, vidaudit takes every trip for a flight.\n")

    @property
    def in_miles(self) -> bool:
        return (self.path / _MILES).exists()

    def set_units(self, units: str | None) -> None:
        if units == "miles":
            write_whole(self.path / _MILES, b"While this file is here, vidaudit shows miles and mph.\n")
        elif units:
            (self.path / _MILES).unlink(missing_ok=True)

    def size(self) -> int:
        """In bytes."""
        total, folders = 0, [str(self.path)]
        for folder in folders:
            for entry in os.scandir(folder):
                with suppress(OSError):  # a review is at work in it
                    folders += [entry.path] * entry.is_dir(follow_symlinks=False)
                    total += entry.stat(follow_symlinks=False).st_size
        return total

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the right to change trips. The system frees it when its holder dies."""
        lock = FileLock(self.path / ".lock", mode=0o600)
        try:
            lock.acquire(timeout=2)
        except Timeout as error:
            raise AuditError(f"{self.path}: another vidaudit is writing here; wait for it to end") from error
        try:
            for pending in self.path.glob(f"{_PENDING}*/"):
                self._finish(pending)
            yield
        finally:
            lock.release()

    def sweep(self) -> None:
        """Delete what a writer that was killed left half done. Call with the folder locked."""
        for pattern in (f"{PARTIAL}*", f"trips/*/{PARTIAL}*"):
            for path in self.path.glob(pattern):
                path.unlink()
        for folder in self.path.glob("trips/*/"):
            if _TRIP_NAME.fullmatch(folder.name) and not (folder / "trip.json").exists():
                self.remove(folder.name)

    def folder(self, *parts: str) -> Path:
        """A private sub-folder, made if need be."""
        path = self.path
        for part in parts:
            path /= part
            path.mkdir(0o700, exist_ok=True)
        return path

    def trip_dir(self, trip: str) -> Path:
        return self.path / "trips" / trip

    def trip_names(self) -> list[str]:
        return sorted(self._stamps())

    def records(self) -> list[TripRecord]:
        """A user's copy of a trip's folder is no trip."""
        return [record for name in self.trip_names() if (record := self.record(name)).trip == name]

    def record(self, trip: str) -> TripRecord:
        return self._read_trip(trip, TripRecord)

    def outlines(self) -> tuple[list[TripOutline], list[Problem]]:
        """Those of all trips, and a problem for each that is damaged. Only what has changed is read again."""
        known, damaged = {}, []
        gc.disable()  # looking through a million new objects for cycles would take longer than reading them
        try:
            for name, stamp in sorted(self._stamps().items()):
                try:
                    before = self._outlines.get(name)
                    known[name] = (
                        before if before and before[0] == stamp else (stamp, self._read_trip(name, TripOutline))
                    )
                except StoreError as error:
                    damaged.append(Problem(f"trips/{name}/trip.json", str(error)))
        finally:
            if len(known) - len(self._outlines) > _MANY_TRIPS:
                gc.freeze()  # now or later
            gc.enable()
        self._outlines = known
        return [outline for name, (_, outline) in known.items() if outline.trip == name], damaged

    def signals(self, trip: str) -> Signals:
        with self._reading(trip, "signals.parquet") as path:
            return Signals.from_table(pl.read_parquet(path, glob=False))

    def events(self, trips: Iterable[str]) -> pl.DataFrame:
        if not (names := list(trips)):
            return pl.DataFrame(schema=EVENT_SCHEMA)
        paths = [self.trip_dir(trip) / "events.parquet" for trip in names]
        try:
            with self._reading(names[0], "events.parquet"):
                return pl.read_parquet(paths, glob=False, schema=EVENT_SCHEMA, missing_columns="insert")
        except StoreError:
            if len(names) == 1:
                raise
            return pl.concat(self.events([name]) for name in names)  # to name the one that is damaged

    def align_signals(self, written: Sequence[str]) -> None:
        """A column that a taught model gave one trip is given to all. Call with the folder locked."""

        def taught(trips: Iterable[str]) -> dict[str, set[str]]:
            found = {}
            for trip in trips:
                with suppress(StoreError), self._reading(trip, "signals.parquet") as path:
                    found[trip] = set(pl.read_parquet_schema(path)) - set(STORED_COLUMNS)
            return found

        names = self.trip_names()
        if any(taught([*written, *sorted(set(names) - set(written))[:2]]).values()):
            every = set().union(*(own := taught(names)).values())
            for trip in (trip for trip, columns in own.items() if columns != every):
                with suppress(StoreError), self._reading(trip, "signals.parquet") as path:
                    write_table(path, as_stored(pl.read_parquet(path, glob=False), every))

    def check(self, trip: str, *tables: str) -> None:
        """A `StoreError` if one of these tables is missing or cut short."""
        for table in tables:
            with self._reading(trip, f"{table}.parquet") as path:
                pl.read_parquet_schema(path)

    def save(self, record: TripRecord, events: pl.DataFrame | None = None, signals: Signals | None = None) -> None:
        """Store a new trip, or a stored one's new judgement. Its record goes last."""
        _write(self.folder("trips", record.trip), record, events, signals)

    def replace(self, old: Collection[str], new: Sequence[tuple[TripRecord, pl.DataFrame, Signals]]) -> None:
        """Store these trips in place of those. If that is cut short, the next writer finishes it or drops it."""
        pending = Path(tempfile.mkdtemp(prefix=_PENDING, dir=self.path))
        for record, events, signals in new:
            (pending / record.trip).mkdir()
            _write(pending / record.trip, record, events, signals)
        write_whole(pending / _READY, json.dumps(sorted(set(old) - {record.trip for record, _, _ in new})).encode())
        self._finish(pending)

    def remove(self, trip: str) -> None:
        for name in _OF_A_TRIP[::-1]:
            (self.trip_dir(trip) / name).unlink(missing_ok=True)
        with suppress(OSError):  # the user has put something of their own in it
            self.trip_dir(trip).rmdir()

    def read_json(self, name: str, model: type[Model], advice: str) -> Model | None:
        """None if there is no such file."""
        if not (path := self.path / name).exists():
            return None
        text = path.read_bytes()
        try:
            found = model.model_validate_json(text)
        except ValidationError as error:
            with suppress(ValidationError):
                _check_version(path, _Versioned.model_validate_json(text).format_version)
            raise StoreError(f"{path}: damaged; {advice}") from error
        _check_version(path, getattr(found, "format_version", 1))
        return found

    def write_json(self, name: str, model: BaseModel, indent: int | None = None) -> None:
        write_whole(self.path / name, model.model_dump_json(indent=indent).encode())

    def _stamps(self) -> dict[str, tuple[int, int]]:
        """By trip, what changes whenever its record is written."""
        stamps = {}
        for entry in os.scandir(self.path / "trips") if (self.path / "trips").is_dir() else ():
            with suppress(FileNotFoundError, NotADirectoryError):
                stat = os.stat(f"{entry.path}/trip.json")  # noqa: PTH116 - pathlib is five times as slow here
                stamps[entry.name] = stat.st_ino, stat.st_mtime_ns
        return stamps

    def _read_trip(self, trip: str, model: type[Outline]) -> Outline:
        record = self.read_json(f"trips/{trip}/trip.json", model, _MEND)
        if record is None:
            raise StoreError(f"{self.trip_dir(trip)}: its record is gone; {_MEND}")
        return record

    @contextmanager
    def _reading(self, trip: str, name: str) -> Iterator[Path]:
        path = self.trip_dir(trip) / name
        try:
            yield path
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise StoreError(f"{path}: damaged or missing; {_MEND}") from error

    def _finish(self, pending: Path) -> None:
        if (pending / _READY).exists():
            for folder in pending.glob("*/"):
                for path in (folder / name for name in _OF_A_TRIP if (folder / name).exists()):
                    path.replace(self.folder("trips", folder.name) / path.name)
            for trip in json.loads((pending / _READY).read_bytes()):
                self.remove(trip)
        shutil.rmtree(pending)


class _Versioned(BaseModel):
    format_version: int


def _write(folder: Path, record: TripRecord, events: pl.DataFrame | None, signals: Signals | None) -> None:
    if signals:
        write_table(folder / "signals.parquet", as_stored(signals.to_table().with_columns(trip=pl.lit(record.trip))))
    if events is not None:
        write_table(folder / "events.parquet", events)
    write_whole(folder / "trip.json", record.model_dump_json().encode())


def write_table(path: Path, table: pl.DataFrame) -> None:
    table.write_parquet(buffer := io.BytesIO())
    write_whole(path, buffer.getvalue())


def _check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise AuditError(f"{path}: its format is {version}, which needs a newer vidaudit; upgrade to open it")
