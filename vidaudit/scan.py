"""A scan: files to trips, trips to signals, signals to events, events to a report."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from tqdm import tqdm

from vidaudit.errors import Problem
from vidaudit.measure.audit import Audited, audit_trip
from vidaudit.measure.bench import Bench
from vidaudit.measure.history import History
from vidaudit.report.write import check_output, write_report
from vidaudit.results.cache import Cache
from vidaudit.results.folder import Results
from vidaudit.results.judging import judge_again
from vidaudit.results.records import TripRecord
from vidaudit.rules.policy import Policy, load_policy
from vidaudit.scoring.labels import labels_in
from vidaudit.trips.survey import survey
from vidaudit.trips.trip import Trip
from vidaudit.workers import Workers

_MAX_TRIPS_AT_ONCE = 256
_PROGRESS = "{percentage:3.0f}% {bar} {n:.0f} of {total:.0f} s of footage, {remaining} left"


@dataclass(frozen=True)
class Options:
    out: Path
    results_dir: Path
    policy: Policy | None = None  # by default, cockpit for flights and fleet for the rest
    labels: pl.DataFrame | None = None
    roster: Path | None = None
    device: str = "auto"
    exhaustive: bool = False
    identify: bool = False
    models_dir: Path | None = None


@dataclass(frozen=True)
class Scanned:
    results: Results
    records: list[TripRecord]
    problems: list[Problem]
    reports: list[Path]


def scan(paths: Sequence[Path], options: Options, workers: Workers) -> Scanned:
    check_output(options.out)
    results = Results.create(options.results_dir)
    with results.locked(), Cache(results) as cache:
        results.sweep()
        bench = Bench(workers, cache, options.models_dir, options.exhaustive)
        found = survey(paths, bench.probe_all, options.roster)
        bench.equip(options.device, for_video=any(trip.cameras for trip in found.trips))

        history = History(results.records(), found.trips)
        audits = _audit_all(bench, results, history, found.trips, options.policy)
        records = list({record.trip: record for audit in audits for record in audit.records}.values())
        for trip in history.replaced_by(records):
            results.remove(trip)
        records = judge_again(results, records, options.policy, workers)
        labels, faults = (options.labels, []) if options.labels is not None else labels_in(paths, found.base)
        problems = sorted({*found.problems, *faults, *(problem for audit in audits for problem in audit.problems)})
        skipped = found.skipped | {source: why for audit in audits for source, why in audit.skipped.items()}
        results.write_summary(problems, skipped)

    reports = write_report(
        results,
        records,
        options.out,
        workers=workers,
        problems=problems,
        skipped=skipped,
        labels=labels,
        identify=options.identify,
        models_dir=options.models_dir,
    )
    return Scanned(results, records, problems, reports)


def _audit_all(
    bench: Bench, results: Results, history: History, trips: Sequence[Trip], chosen: Policy | None
) -> list[Audited]:
    """A few trips at a time, so that workers never wait and a scan cut short keeps what it finished."""
    road = chosen or load_policy("fleet")
    # A flight never lands in a fleet report by accident, whatever policy the road trips were given.
    flight = road if road.cockpit else load_policy("cockpit")
    footage_s = sum(trip.footage_s for trip in trips)
    threads = ThreadPoolExecutor(min((bench.looks.lanes + 1) * bench.workers.jobs + 2, _MAX_TRIPS_AT_ONCE))
    with tqdm(total=footage_s, bar_format=_PROGRESS, disable=not footage_s, mininterval=0.5) as progress:
        bench.advance = lambda done_s: progress.update(min(done_s, footage_s - progress.n))
        try:
            return list(
                threads.map(lambda t: audit_trip(bench, results, history, t, flight if t.is_flight else road), trips)
            )
        except BaseException:
            bench.workers.stop()
            raise
        finally:
            threads.shutdown(cancel_futures=True)
