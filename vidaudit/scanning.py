"""A scan: files to trips, trips to signals, signals to events, events to a report."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from tqdm import tqdm

from vidaudit.audit import Audited, Auditor
from vidaudit.errors import Problem, UsageError
from vidaudit.evidence.keeping import Kept, keep_footage
from vidaudit.measure.accounting import account, beside_flight_logs
from vidaudit.measure.dispatch import Dispatcher
from vidaudit.measure.footage import VideoStage
from vidaudit.measure.inputs import Inputs
from vidaudit.measure.intake import Intake
from vidaudit.measure.jobs import Planner
from vidaudit.measure.logs import LogStage
from vidaudit.report.write import check_output, write_report
from vidaudit.results.cache import Cache
from vidaudit.results.changes import Changes
from vidaudit.results.folder import Results
from vidaudit.results.judging import judge_again
from vidaudit.results.ledger import Ledger
from vidaudit.results.matching import Match
from vidaudit.results.records import TripOutline, TripRecord
from vidaudit.results.summary import Unaudited
from vidaudit.results.upkeep import writing
from vidaudit.rules.registry import check_object_name
from vidaudit.rules.settings import Policy
from vidaudit.scoring.labels import labels_in
from vidaudit.trips.survey import survey
from vidaudit.vision.objects import object_names
from vidaudit.weights import SHIPPED_MODELS, ModelSet
from vidaudit.workers import Workers

_MAX_TRIPS_AT_ONCE = 4096
_PROGRESS = "{percentage:3.0f}% {bar} {n:.0f} of {total:.0f} s of footage, {remaining} left"


@dataclass(frozen=True)
class Options:
    out: Path | None
    results_dir: Path
    policy: Policy | None = None  # by default, cockpit for flights and fleet for the rest
    labels: pl.DataFrame | None = None
    roster: Path | None = None
    device: str = "auto"
    exhaustive: bool = False
    identify: bool = False
    models: ModelSet = SHIPPED_MODELS
    airline: bool = False
    include_purged: bool = False
    rests: Path | None = None
    units: str | None = None


@dataclass(frozen=True)
class Scanned:
    results: Results
    records: list[TripRecord]
    problems: list[Problem]
    reports: list[Path]
    changes: Changes
    purged_files: int  # that were found, and not audited again
    unmatched: list[str]  # the lines of the roster and of the rests that fit no trip, in words
    kept: Kept


def scan(paths: Sequence[Path], options: Options, workers: Workers) -> Scanned:
    if options.out:
        check_output(options.out)
    check_objects(options.models)
    results = Results.create(options.results_dir)
    with writing(results) as summary, Cache(results) as cache, ExitStack() as at_the_end:
        results.sweep()
        if options.airline:
            results.mark_as_airline()
        results.set_units(options.units)
        inputs = Inputs(workers, cache)
        found = survey(paths, inputs.probe_all, options.roster, options.rests)
        stored = {trip.trip: trip for trip in results.outlines()[0]}
        intake = Intake(results, inputs, found.trips, stored, options.include_purged)
        at_the_end.callback(intake.forget_purged, cache)

        filmed = any(match.trip.cameras for match in intake.matches)
        dispatcher = Dispatcher.start(workers, options.models, options.device if filmed else None)
        stages = VideoStage(inputs, dispatcher, cache), LogStage(workers, cache, options.models)
        planner = Planner(results, stored, intake.matcher, *stages, options.policy, options.exhaustive)
        ledger = Ledger(results, found.roster, stored, workers if workers.are_many else None)
        with _progress(sum(match.found.footage_s for match in intake.matches)) as advance:
            audits = _audit_all(Auditor(planner, ledger, found, advance), intake.matches)
        records = [record for audit in audits for record in audit.records]
        untouched = set(results.trip_names()) - {record.trip for record in records}
        for name in beside_flight_logs(found, stored.values()) & untouched:
            ledger.amend(results.record(name), is_flight=True)
        records += map(results.record, sorted({name for match in intake.matches for name in match.beside} & untouched))
        records, unjudged = judge_again(results, records, options.policy, workers)
        results.align_signals([record.trip for record in records])
        kept = keep_footage(
            results, records, [match.found for match in intake.matches], intake.matcher.sha256s, inputs, workers
        )

        labels, faults = (options.labels, []) if options.labels is not None else labels_in(paths, found.base)
        raised = Unaudited(
            [*faults, *unjudged.problems, *(problem for audit in audits for problem in audit.problems)],
            of_flights={*unjudged.of_flights, *(p.file for each in audits if each.of_flight for p in each.problems)},
        )
        files = account(
            results, summary, found, intake, records, raised, bool(options.policy and options.policy.cockpit)
        )
        summary.write()

    shown: dict[str, Any] = {"labels": labels, "identify": options.identify, "models": options.models}
    reports = write_report(results, records, options.out, files, workers, **shown) if options.out else []
    changes = Changes.between(stored, records)
    unmatched = found.roster.unmatched(trip.vehicle for trip in (*records, *stored.values()))
    return Scanned(
        results,
        records,
        list(files.problems),
        reports,
        changes,
        intake.purged_files,
        [*unmatched, *found.unmatched],
        kept,
    )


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


def _audit_all(auditor: Auditor, matches: Sequence[Match]) -> list[Audited]:
    """A few trips at a time, so that workers never wait and a scan cut short keeps what it finished."""
    vehicles: dict[object, list[list[Match]]] = defaultdict(list)
    stored = auditor.planner.stored
    for group in auditor.matcher.groups(matches, stored):
        vehicles[group[0].found.vehicle or group[0]].append(group)
    earlier: dict[object, list[TripOutline]] = defaultdict(list)
    for trip in stored.values():
        earlier[trip.vehicle].append(trip)
    workers = auditor.video.workers
    at_once = min((auditor.video.dispatcher.lanes + 1) * workers.jobs + 2, _MAX_TRIPS_AT_ONCE)
    by_vehicle, by_trip = ThreadPoolExecutor(at_once), ThreadPoolExecutor(at_once)
    try:
        audits = by_vehicle.map(
            lambda key: auditor.audit_vehicle(vehicles[key], earlier.get(key, []), by_trip), vehicles
        )
        return [audit for own in audits for audit in own]
    except BaseException:
        workers.stop()
        raise
    finally:
        by_trip.shutdown(cancel_futures=True)
        by_vehicle.shutdown(cancel_futures=True)
