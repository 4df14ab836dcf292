"""A scan: files to trips, trips to signals, signals to events, events to a report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath

import polars as pl
from tqdm import tqdm

from vidaudit.audit import Audited, Auditor
from vidaudit.errors import Problem, UsageError
from vidaudit.measure.dispatch import Dispatcher
from vidaudit.measure.footage import VideoStage
from vidaudit.measure.inputs import Inputs
from vidaudit.measure.intake import Intake
from vidaudit.measure.jobs import Planner
from vidaudit.measure.logs import LogStage
from vidaudit.report.deidentify import Unaudited
from vidaudit.report.write import check_output, write_report
from vidaudit.results.cache import Cache
from vidaudit.results.changes import Changes
from vidaudit.results.folder import Results
from vidaudit.results.judging import judge_again
from vidaudit.results.ledger import Ledger
from vidaudit.results.matching import Match, files_of
from vidaudit.results.records import TripOutline, TripRecord
from vidaudit.results.summary import Summary
from vidaudit.results.upkeep import writing
from vidaudit.rules.registry import check_object_name
from vidaudit.rules.settings import Policy
from vidaudit.scoring.labels import labels_in
from vidaudit.trips.names import card_of
from vidaudit.trips.survey import survey
from vidaudit.trips.trip import Survey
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
    airline: bool = False
    include_purged: bool = False


@dataclass(frozen=True)
class Scanned:
    results: Results
    records: list[TripRecord]
    problems: list[Problem]
    reports: list[Path]
    changes: Changes
    purged_files: int  # that were found, and not audited again


def scan(paths: Sequence[Path], options: Options, workers: Workers) -> Scanned:
    check_output(options.out)
    check_objects(options.models)
    results = Results.create(options.results_dir)
    with writing(results) as summary, Cache(results) as cache:
        results.sweep()
        if options.airline:
            results.mark_as_airline()
        inputs = Inputs(workers, cache)
        found = survey(paths, inputs.probe_all, options.roster)
        stored = {trip.trip: trip for trip in results.outlines()[0]}
        intake = Intake(results, inputs, found.trips, stored, options.include_purged)
        filmed = any(match.trip.cameras for match in intake.matches)
        dispatcher = Dispatcher.start(workers, options.models, options.device if filmed else None)
        stages = VideoStage(inputs, dispatcher, cache), LogStage(workers, cache, options.models)

        aircraft = {
            trip.vehicle for trip in stored.values() if trip.is_flight and trip.vehicle and trip.vehicle_declared
        }
        planner = Planner(results, intake.matcher, *stages, options.policy, options.exhaustive, aircraft)
        ledger = Ledger(results, found.roster, stored)
        accounted = frozenset(PurePath(each).name for each in (*found.skipped, *(p.file for p in found.problems)))
        with _progress(sum(match.found.footage_s for match in intake.matches)) as advance:
            auditor = Auditor(planner, ledger, intake.matcher, *stages, accounted, advance)
            audits = _audit_all(auditor, intake.matcher.groups(intake.matches, stored), stored.values())
        entered = {record.trip: record for audit in audits for record in audit.records}
        beside = {name for match in intake.matches for name in match.beside} & set(results.trip_names()) - set(entered)
        records, unjudged = judge_again(
            results, [*entered.values(), *map(results.record, sorted(beside))], options.policy, workers
        )
        intake.forget_purged(cache, records)

        for name in _beside_flight_logs(found, stored.values()) & set(results.trip_names()) - set(entered):
            ledger.amend(results.record(name), is_flight=True)

        labels, faults = (options.labels, []) if options.labels is not None else labels_in(paths, found.base)
        of_trips = {problem for record in records for problem in record.problems}
        loose = {*found.problems, *intake.problems, *faults, *(p for audit in audits for p in audit.problems)}
        loose = {each for each in loose - of_trips if not intake.was_purged(found.base / each.file)}
        skipped = found.skipped | intake.skipped | {s: why for record in records for s, why in record.skipped.items()}
        skipped = {source: why for source, why in skipped.items() if not intake.was_purged(found.base / source)}
        unaudited = [*skipped, *(problem.file for problem in loose)]
        of_flights = {*found.of_flights, *(p.file for audit in audits if audit.of_flight for p in audit.problems)}
        of_flights |= _of_stored_flights(results, summary, found.base, unaudited)
        of_flights |= {*unaudited} if options.policy and options.policy.cockpit else set()
        summary.note_scan(paths, found.base, {problem: problem.file in of_flights for problem in loose})
        summary.skipped = skipped
        summary.write()
        problems = sorted({*loose, *of_trips, *unjudged, *results.outlines()[1]})

    files = Unaudited(problems, skipped, of_flights)
    reports = write_report(
        results, records, options.out, files, workers, labels=labels, identify=options.identify, models=options.models
    )
    return Scanned(results, records, problems, reports, Changes.between(stored, records), intake.purged_files)


def _beside_flight_logs(found: Survey, stored: Iterable[TripOutline]) -> set[str]:
    """The stored drives whose footage was where a flight's log has now arrived."""
    folders = {
        path.parent for trip in found.trips if trip.is_flight and not trip.cameras for path in files_of(trip).values()
    }
    drives = (trip for trip in stored if trip.is_filmed and not trip.is_flight) if folders else ()
    return {trip.trip for trip in drives if card_of(Path(trip.files[0].path).parent) in folders}


def _of_stored_flights(results: Results, summary: Summary, base: Path, sources: Iterable[str]) -> set[str]:
    """Those beside a stored flight's files, their copies, and those that an earlier scan took for a flight's."""
    files = [file for trip in results.outlines()[0] if trip.is_flight for file in trip.files]
    folders = {PurePath(file.path).parent for file in files}
    paths = {path for file in files for path in file.other_paths} | {
        p.path for p in summary.card_problems if p.of_flight
    }
    return {source for source in sources if (base / source).parent in folders or str(base / source) in paths}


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


def _audit_all(auditor: Auditor, groups: Sequence[list[Match]], stored: Iterable[TripOutline]) -> list[Audited]:
    """A few trips at a time, so that workers never wait and a scan cut short keeps what it finished."""
    vehicles: dict[object, list[list[Match]]] = defaultdict(list)
    for group in groups:
        vehicles[group[0].found.vehicle or group[0]].append(group)
    earlier: dict[object, list[TripOutline]] = defaultdict(list)
    for trip in stored:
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
