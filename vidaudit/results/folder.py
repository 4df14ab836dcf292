"""The results folder: one sub-folder a trip, and a summary of them all."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout
from pydantic import ValidationError

from vidaudit import __version__
from vidaudit.errors import AuditError, Problem, UsageError
from vidaudit.files import PARTIAL, RESULTS_MARKER, replacing, write_whole
from vidaudit.results.records import EVENT_SCHEMA, FORMAT_VERSION, TripRecord
from vidaudit.rules.context import Context
from vidaudit.rules.policy import stored_policy
from vidaudit.signals import Signals

MARKER = RESULTS_MARKER
_SUMMARY_FIELDS = {"trip", "policy", "duration_s", "coverage", "outcome", "not_assessed", "people", "vehicle"}


class Results:
    def __init__(self, path: Path) -> None:
        if not (path / MARKER).is_file():
            raise UsageError(f"{path}: not a vidaudit results folder")
        self.path = path
        version = self._summary().get("format_version", 1)
        _check_version(path, version)
        self._is_current = version == FORMAT_VERSION

    @classmethod
    def create(cls, path: Path) -> "Results":
        """Open the folder, making it if need be. A folder that holds anything else is left alone."""
        if not (path / MARKER).is_file():
            if path.exists() and (not path.is_dir() or any(path.iterdir())):
                raise UsageError(f"{path}: exists and is not a results folder; name another with --results")
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(0o700)
            (path / MARKER).touch(0o600)
        return cls(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the right to change trips. The system frees it when its holder dies."""
        lock = FileLock(self.path / ".lock", mode=0o600)
        try:
            lock.acquire(timeout=2)
        except Timeout as error:
            raise AuditError(f"{self.path}: another vidaudit is writing here; wait for it to end") from error
        try:
            self._upgrade()
            yield
        finally:
            lock.release()

    def _upgrade(self) -> None:
        """Give format 1's events their speed and place, so that all trips read as one table. It can be run again."""
        if self._is_current:
            return
        for record in (record for record in self.records() if record.format_version < FORMAT_VERSION):
            context = Context(self.signals(record.trip), stored_policy(record.policy_settings), record.duration_s)
            rows = [row | context.speed_and_place(row["trip_start_s"]) for row in self.events([record.trip]).to_dicts()]
            self.save(record.model_copy(update={"format_version": FORMAT_VERSION}), pl.DataFrame(rows, EVENT_SCHEMA))
        if self._summary():
            self.write_summary()
        self._is_current = True

    def sweep(self) -> None:
        """Delete what a writer that was killed left half done. Call with the folder locked."""
        for pattern in (f"{PARTIAL}*", f"trips/*/{PARTIAL}*"):
            for path in self.path.glob(pattern):
                path.unlink()
        for folder in self.path.glob("trips/*/"):
            if not (folder / "trip.json").exists():
                shutil.rmtree(folder)

    def folder(self, *parts: str) -> Path:
        """A private sub-folder, made if need be."""
        path = self.path
        for part in parts:
            path /= part
            path.mkdir(0o700, exist_ok=True)
        return path

    def trip_dir(self, trip: str) -> Path:
        return self.path / "trips" / trip

    def records(self) -> list[TripRecord]:
        return [self.record(path.parent.name) for path in sorted(self.path.glob("trips/*/trip.json"))]

    def record(self, trip: str) -> TripRecord:
        path = self.trip_dir(trip) / "trip.json"
        try:
            record = TripRecord.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise AuditError(f"{path}: damaged; delete it and scan that trip again") from error
        _check_version(path, record.format_version)
        return record

    def signals(self, trip: str) -> Signals:
        return Signals.from_table(pl.read_parquet(self.trip_dir(trip) / "signals.parquet", glob=False))

    def events(self, trips: Iterable[str]) -> pl.DataFrame:
        paths = [self.trip_dir(trip) / "events.parquet" for trip in trips]
        return (
            pl.read_parquet(paths, glob=False, schema=EVENT_SCHEMA, missing_columns="insert")
            if paths
            else pl.DataFrame(schema=EVENT_SCHEMA)
        )

    def save(self, record: TripRecord, events: pl.DataFrame, signals: Signals | None = None) -> None:
        """Store a trip. Its record goes last, so a trip cut short is measured again."""
        folder = self.folder("trips", record.trip)
        tables = {"signals": signals.to_table()} if signals else {}
        for name, table in (tables | {"events": events}).items():
            with replacing(folder / f"{name}.parquet") as scratch:
                table.write_parquet(scratch)
        write_whole(folder / "trip.json", record.model_dump_json().encode())

    def remove(self, trip: str) -> None:
        (self.trip_dir(trip) / "trip.json").unlink()
        shutil.rmtree(self.trip_dir(trip))

    def problems(self) -> list[Problem]:
        return [Problem(**problem) for problem in self._summary().get("problems", [])]

    def write_summary(self, problems: Iterable[Problem] | None = None, skipped: dict[str, str] | None = None) -> None:
        """Summarise every stored trip. Without `problems`, the last scan's stay, and the files that it skipped."""
        records = self.records()
        if problems is None:
            problems = self.problems()
            skipped = {each["file"]: each["reason"] for each in self._summary().get("skipped", [])}
        summary = {
            "format_version": FORMAT_VERSION,
            "trips": [record.model_dump(mode="json", include=_SUMMARY_FIELDS) for record in records],
            "problems": [asdict(p) for p in sorted({*problems, *(p for record in records for p in record.problems)})],
            "skipped": [{"file": file, "reason": reason} for file, reason in sorted((skipped or {}).items())],
            "provenance": {
                "version": __version__,
                "devices": sorted({record.provenance.device for record in records}),
                "models": {k: v for record in records for k, v in record.provenance.models.items()},
                "policies": {record.policy: record.policy_sha256 for record in records},
                "inputs": {file.source: file.sha256 for record in records for file in record.files},
            },
        }
        write_whole(self.path / "summary.json", json.dumps(summary, indent=1).encode())

    def _summary(self) -> dict:
        path = self.path / "summary.json"
        return json.loads(path.read_bytes()) if path.exists() else {}


def _check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise AuditError(f"{path}: written by a newer vidaudit (format {version}); upgrade to open it")
