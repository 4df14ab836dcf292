"""From the trips that were found to their stored records, doing only what has not been done."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import PurePath

from vidaudit import __version__
from vidaudit.errors import AuditError, Problem, StoreError, as_a_bug
from vidaudit.measure.delegate import Sampled, TripTask, delegate, worth_delegating
from vidaudit.measure.driver import Driver, choose_driver
from vidaudit.measure.inputs import digest
from vidaudit.measure.jobs import Job, Planner
from vidaudit.measure.trip import Measured, seat_names
from vidaudit.results.ledger import Earlier, Entry, Ledger
from vidaudit.results.matching import Match, files_of, segments_of
from vidaudit.results.pieces import Piece
from vidaudit.results.records import Occupancy, Provenance, Rest, StoredFile, TripOutline, TripRecord
from vidaudit.rules.settings import Policy
from vidaudit.sensors.log import NO_FIX
from vidaudit.trips.trip import Survey, Trip

_MAX_WITNESSES = 200  # of a vehicle's trips, the longest tell where its driver sits
_SPARSE_SHARE = 0.6  # of the work on a trip, for the progress bar
_AS_FOUND = (
    *("start_local", "start_utc", "clock_doubt_s", "vehicle", "vehicle_declared", "flight_number", "is_flight"),
    *("time_zone", "drive_side", "seat_regions", "is_no_flight", "clock_is_set"),
)


@dataclass
class Audited:
    records: list[TripRecord] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # those that are stored with no trip
    of_flight: bool = False


class Auditor:
    def __init__(self, planner: Planner, ledger: Ledger, found: Survey, advance: Callable[[float], object]) -> None:
        """`advance` is told of each second of footage that is done."""
        self._scan_s = sum(trip.footage_s for trip in found.trips)
        self.planner, self.ledger, self.advance = planner, ledger, advance
        self.matcher, self.video, self.logs = planner.matcher, planner.video, planner.logs
        # The names of the files that are skipped or have a problem.
        self.accounted = frozenset(PurePath(each).name for each in (*found.skipped, *(p.file for p in found.problems)))

    def audit_vehicle(
        self, groups: Sequence[list[Match]], stored: Sequence[TripOutline], threads: Executor
    ) -> list[Audited]:
        """One vehicle's trips are all sampled sparsely before any is judged, since together they tell who drives."""
        audits = [Audited(of_flight=any(match.found.is_flight for match in group)) for group in groups]
        known = {trip.trip: trip.occupancy for trip in stored}
        jobs: dict[Match, Job] = {}
        several = sum(map(len, groups)) > 1

        def prepare(match: Match, audited: Audited) -> None:
            with _costing_only(match, audited):
                jobs[match] = job = self.planner.job(match)
                audited.of_flight |= job.policy.cockpit
                if several:
                    # The samples stay in the cache and not in memory, however many trips a vehicle has.
                    job.occupancy = job.stored[0].occupancy if job.unchanged else self._measure(job)[0]
                    self.advance(job.trip.footage_s * _SPARSE_SHARE)

        pairs = [(match, audited) for group, audited in zip(groups, audits, strict=True) for match in group]
        list(threads.map(prepare, *zip(*pairs, strict=True)))
        seen = [(name, each) for name, each in known.items() if each and not any(name in m.stored for m in jobs)]
        seen += [(match.found.name, job.occupancy) for match, job in jobs.items() if job.occupancy]
        seen.sort(key=lambda pair: (-pair[1].seen_s, pair[0]))

        def finish(group: list[Match], audited: Audited) -> None:
            if not audited.problems:
                with _costing_only(group[0], audited):
                    self._finish([jobs[match] for match in group], seen[:_MAX_WITNESSES], audited)
            self.advance(sum(match.found.footage_s for match in group) * (1 - _SPARSE_SHARE * several))

        list(threads.map(finish, groups, audits))
        return audits

    def _measure(self, job: Job, driver_of: Callable[[Occupancy | None], Driver] | None = None) -> Sampled:
        sha256s = {source: self.matcher.sha256s[source] for source in files_of(job.trip)}
        task = TripTask(job.trip, sha256s, job.policy, job.exhaustive, driver_of)
        if worth_delegating(job.trip, self.video.workers, self._scan_s):
            return delegate(task, self.video, self.logs)
        return task.run(self.video, self.logs)

    def _finish(self, jobs: Sequence[Job], seen: Sequence[tuple[str, Occupancy]], audited: Audited) -> None:
        """These jobs share stored trips, so either all that has changed is entered, or nothing."""
        shared = Counter(name for job in jobs for name in job.match.stored)
        measured: dict[Job, tuple[Measured, TripRecord]] = {}
        for job in jobs:
            others = [each for name, each in seen if name != job.match.found.name]
            driver_of = partial(_driver, job.trip, job.policy, others)
            prints = {record.fingerprint == job.key + digest(driver_of(record.occupancy)) for record in job.stored}
            if not job.unchanged or prints != {True} or any(shared[name] > 1 for name in job.match.stored):
                job.occupancy, own = self._measure(job, driver_of)
                assert own
                measured[job] = own, self._record(job, own, driver_of(job.occupancy))

        lost = any(own.worker_lost and job.stored for job, (own, _) in measured.items())
        entries = [] if lost else list(self._entries(jobs, measured))
        audited.records = self.ledger.enter(entries) if entries else []
        entered = {each.record.trip for entry in entries for each in entry.earlier}
        for job in jobs:
            vehicle = job.trip.vehicle if job.trip.vehicle_declared else None
            for record in (record for record in job.stored if record.trip not in entered):
                audited.records += self.ledger.amend(record, job.declared, vehicle)
                entered.add(record.trip)
        raised = {problem for _, record in measured.values() for problem in record.problems}
        audited.problems = sorted(raised - {problem for record in audited.records for problem in record.problems})

    def _entries(self, jobs: Sequence[Job], measured: Mapping[Job, tuple[Measured, TripRecord]]) -> Iterator[Entry]:
        recording = self.matcher.versions.of_file
        files = {
            job: measured[job][0].files if job in measured else [f for r in job.stored for f in r.files] for job in jobs
        }
        anew = {job: {(recording(file), file.is_log) for file in own} for job, own in files.items()}
        holds = {job: set(map(self.matcher.recording, files_of(job.match.found))) for job in measured}

        def home(old: TripRecord, file: StoredFile) -> Job:
            heirs = [job for job in measured if old.trip in job.match.stored]
            return next((job for job in heirs if recording(file) in holds[job]), heirs[0])

        for job, (own, record) in measured.items():
            earlier = []
            for old in job.stored:
                # Another trip's part of a log takes nothing from this one.
                renewed = set().union(*(anew[each] for each in jobs if old.trip in each.match.stored))
                kept = [file for file in old.files if (recording(file), file.is_log) not in renewed]
                kept = [self.matcher.refreshed(file) for file in kept if home(old, file) is job]
                earlier.append(Earlier(old, job.match.stored[old.trip], kept))
            if own.files or any(each.kept for each in earlier):
                found = job.match.found
                whole = (segments_of(job.trip), job.trip.logs) == (segments_of(found), found.logs)
                start_s = 0.0 if found.problems else record.duration_s  # time before its files was a broken one's
                extent_s = (start_s, record.duration_s) if whole and own.files else None
                present = self.accounted | {path.name for path in files_of(job.trip).values()}
                yield Entry(Piece(record, own.signals), extent_s, earlier, job.policy, job.declared, present)

    def _record(self, job: Job, measured: Measured, driver: Driver) -> TripRecord:
        trip = job.trip
        ends_s = [file.span[1] for file in measured.files]
        # A header's length may be a guess. Time after the last file counts only if a broken one was there.
        whole = len(ends_s) == len(files_of(trip)) == 1 and not trip.problems
        listed = any(log.has_gps for log in trip.logs) and not any(NO_FIX in note for note in trip.notes)
        no_fix = NO_FIX if listed and measured.signals.track.is_empty() else None
        return TripRecord(
            trip=trip.name,
            fingerprint="" if measured.worker_lost else job.key + digest(driver),
            scanned_on=date.today(),
            files=[self._described(file, trip) for file in measured.files],
            skipped=measured.skipped,
            duration_s=round(max(0, *ends_s, 0 if whole else trip.duration_s), 3),
            camera=", ".join(camera.name for camera in trip.cameras if camera.role == "cabin") or None,
            seats=seat_names(trip),
            occupancy=job.occupancy,
            seat_doubt=driver.doubt,
            rests=[Rest(seat=seat, start_s=start_s, end_s=end_s) for seat, start_s, end_s in trip.rests],
            problems=sorted({*measured.problems, *trip.problems}),
            notes=[] if trip.is_flight else sorted(filter(None, {*trip.notes, no_fix, driver.note, driver.doubt})),
            provenance=Provenance(
                version=__version__,
                models=self.video.models | self.logs.models,
                taught=[*self.video.taught, *self.logs.taught],
                device=self.video.dispatcher.device,
                sampling="exhaustive" if job.exhaustive else "adaptive",
            ),
            **{name: getattr(trip, name) for name in _AS_FOUND},
        )

    def _described(self, file: StoredFile, trip: Trip) -> StoredFile:
        """With all that purging must know of it: its copies, and the road camera's files of its time."""
        road = [each.path for each in trip.road if abs(each.trip_start_s - file.trip_start_s) < file.duration_s / 2]
        return self.matcher.refreshed(file, () if file.is_log else road)


def _driver(trip: Trip, policy: Policy, others: Sequence[Occupancy], own: Occupancy | None) -> Driver:
    return choose_driver(own, others, trip.drive_side, policy) if own and trip.cameras else Driver(None)


@contextmanager
def _costing_only(match: Match, audited: Audited) -> Iterator[None]:
    """A damaged record or a bug costs its own trip. What the machine or the user must mend ends the scan."""
    source = next(iter(files_of(match.found)))
    try:
        yield
    except StoreError as error:
        audited.problems.append(Problem(source, str(error)))
    except (AuditError, OSError, CancelledError):
        raise
    except Exception as error:
        audited.problems.append(Problem(source, as_a_bug(error)))
