"""A scan: files to trips, trips to signals, signals to events, events to a report."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from tqdm import tqdm

from vidaudit.audit import Audited, Auditor
from vidaudit.errors import Problem, UsageError
from vidaudit.measure.dispatch import Dispatcher
from vidaudit.measure.footage import VideoStage
from vidaudit.measure.inputs import Inputs
from vidaudit.measure.logs import LogStage
from vidaudit.report.write import check_output, write_report
from vidaudit.results.cache import Cache
from vidaudit.results.folder import Results
from vidaudit.results.judging import judge_again
from vidaudit.results.matching import TripMatcher
from vidaudit.results.records import TripRecord
from vidaudit.rules.registry import check_object_name
from vidaudit.rules.settings import Policy
from vidaudit.scoring.labels import labels_in
from vidaudit.trips.survey import survey
from vidaudit.trips.trip import Trip
from vidaudit.vision.objects import object_names
from vidaudit.weights import SHIPPED_MODELS, ModelSet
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
    models: ModelSet = SHIPPED_MODELS


@dataclass(frozen=True)
class Scanned:
    results: Results
    records: list[TripRecord]
    problems: list[Problem]
    reports: list[Path]


def scan(paths: Sequence[Path], options: Options, workers: Workers) -> Scanned:
    check_output(options.out)
    check_objects(options.models)
    results = Results.create(options.results_dir)
    with results.locked(), Cache(results) as cache:
        results.sweep()
        inputs = Inputs(workers, cache)
        found = survey(paths, inputs.probe_all, options.roster)
        filmed = any(trip.cameras for trip in found.trips)
        dispatcher = Dispatcher.start(workers, options.models, options.device if filmed else None)
        video, logs = (
            VideoStage(inputs, dispatcher, cache, options.exhaustive),
            LogStage(workers, cache, options.models),
        )

        matcher = TripMatcher(results.records(), found.trips)
        with _progress(sum(trip.footage_s for trip in found.trips)) as advance:
            audits = _audit_all(Auditor(results, matcher, inputs, video, logs, options.policy, advance), found.trips)
        records = list({record.trip: record for audit in audits for record in audit.records}.values())
        for trip in matcher.replaced_by(records):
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
        models=options.models,
    )
    return Scanned(results, records, problems, reports)


def check_objects(models: ModelSet) -> None:
    """Refuse now a taught classifier or a user's detector that is faulty, or that takes a built-in name."""
    for name, path in object_names(models).items():
        try:
            check_object_name(name)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from error


@contextmanager
def _progress(footage_s: float) -> Iterator[Callable[[float], object]]:
    with tqdm(total=footage_s, bar_format=_PROGRESS, disable=not footage_s, mininterval=0.5) as bar:
        yield lambda done_s: bar.update(min(done_s, footage_s - bar.n))


def _audit_all(auditor: Auditor, trips: Sequence[Trip]) -> list[Audited]:
    """A few trips at a time, so that workers never wait and a scan cut short keeps what it finished."""
    vehicles: dict[object, list[Trip]] = defaultdict(list)
    for trip in trips:
        vehicles[trip.vehicle or (trip.name,)].append(trip)
    workers = auditor.video.workers
    at_once = min((auditor.video.dispatcher.lanes + 1) * workers.jobs + 2, _MAX_TRIPS_AT_ONCE)
    by_vehicle, by_trip = ThreadPoolExecutor(at_once), ThreadPoolExecutor(at_once)
    try:
        audits = by_vehicle.map(lambda own: auditor.audit_vehicle(own, by_trip), vehicles.values())
        return [audit for own in audits for audit in own]
    except BaseException:
        workers.stop()
        raise
    finally:
        by_trip.shutdown(cancel_futures=True)
        by_vehicle.shutdown(cancel_futures=True)
