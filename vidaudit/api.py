"""The Python interface, which `import vidaudit` gives and the command line uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal

import polars as pl

from vidaudit import scanning
from vidaudit.errors import UsageError
from vidaudit.files import new_folder
from vidaudit.report import export, tidy, words
from vidaudit.report.pseudonyms import log_lookup
from vidaudit.report.selection import EVERYTHING, Selection, as_marked
from vidaudit.report.view import View
from vidaudit.results.folder import Results
from vidaudit.rules.policy import load_policy
from vidaudit.scanning import Scanned
from vidaudit.scoring.labels import named_labels
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers

StrPath = str | PathLike[str]


def scan(
    paths: StrPath | Iterable[StrPath],
    out: StrPath | None = None,
    *,
    results: StrPath | None = None,
    policy: StrPath | None = None,
    labels: StrPath | None = None,
    roster: StrPath | None = None,
    rests: StrPath | None = None,
    units: Literal["km", "miles"] | None = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    exhaustive: bool = False,
    identify: bool = False,
    airline: bool = False,
    include_purged: bool = False,
    models: StrPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Scanned:
    """As `vidaudit scan`. Without `out` it writes no report, and needs `results`."""
    given = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if absent := [str(path) for path in given if not path.exists()] or ["any path"] * (not given):
        raise UsageError(f"there is nothing to scan at {absent[0]}")
    if not (results := results or (out and Path(out).with_suffix(".audit"))):
        raise UsageError("give out, for a report, or results, for a results folder")
    options = scanning.Options(
        out=_path(out),
        results_dir=Path(results),
        policy=load_policy(str(policy)) if policy else None,
        labels=named_labels(_path(labels)),
        roster=_path(roster),
        rests=_path(rests),
        units=units,
        device=device,
        exhaustive=exhaustive,
        identify=identify,
        models=ModelSet.resolve(_path(models)),
        airline=airline,
        include_purged=include_purged,
    )
    if cluster:
        from vidaudit.cluster import RayWorkers
    with RayWorkers(cluster) if cluster else Workers(jobs) as workers:
        return scanning.scan(given, options, workers)


def open_results(
    path: StrPath, *, driver: str | None = None, first: date | str | None = None, last: date | str | None = None
) -> "Audit":
    """A results folder, or one person's trips in it, or those that start from `first` to `last`."""
    try:
        first_day, last_day = (date.fromisoformat(str(day)[:10]) if day else None for day in (first, last))
    except ValueError as error:
        raise UsageError(f"first and last are dates, or text such as 2026-03-14 ({error})") from error
    return Audit(Results(Path(path)), Selection((driver,) if driver else (), first_day, last_day))


@dataclass(frozen=True)
class Audit:
    """Stored results as the tables that `vidaudit export` writes. They are read once, when first asked for."""

    results: Results
    selection: Selection = EVERYTHING

    @cached_property
    def events(self) -> pl.DataFrame:
        return tidy.events(self._views)

    @cached_property
    def trips(self) -> pl.DataFrame:
        return tidy.trips(self._views)

    @cached_property
    def driver_weeks(self) -> pl.DataFrame:
        return tidy.driver_weeks(self._views)

    def export(self, folder: StrPath, *, models: StrPath | None = None, jobs: int | None = None) -> list[Path]:
        """The three tables as Parquet and CSV, in a new folder. Of one person, also all else that is held."""
        tables = {"events": self.events, "trips": self.trips, "driver_weeks": self.driver_weeks}
        new_folder(folder := Path(folder))
        written = list(export.write_tables(folder, tables))
        if self.selection.people and (drives := self._views[0]).trips:
            with Workers(jobs) as workers:
                written += export.write_the_rest(folder, drives, workers, ModelSet.resolve(_path(models)))
        return written

    @cached_property
    def _views(self) -> tuple[View, View]:
        """Of the drives, and of the flights."""
        results, selection = self.results, self.selection
        stored = as_marked(results, results.records())
        chosen = selection.apply(stored, results)
        if selection.people or selection.first or selection.last:
            log_lookup(results, "export by person or date", chosen)
        earlier = View.of(results, selection.earlier(stored), False).trips
        drives = View.of(
            results, [r for r in chosen if not r.is_flight], False, personal=bool(selection.people), earlier=earlier
        )
        flights = View.of(results, [record for record in chosen if record.is_flight], True)
        wanted = set(map(words.folded, selection.people))
        for flight in flights.trips if wanted else ():  # the other pilot's events are not this one's
            others = {seat for seat, person in flight.stored.people.items() if words.folded(person) not in wanted}
            flight.events[:] = [event for event in flight.events if event["whose"] not in others]
        return drives, flights


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)
