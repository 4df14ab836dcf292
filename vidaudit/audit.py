"""From the trips that were found to their stored records, doing only what has not been done."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from datetime import date

from vidaudit import __version__
from vidaudit.errors import InputError, Problem
from vidaudit.measure.driver import Driver, choose_driver
from vidaudit.measure.footage import VideoStage
from vidaudit.measure.inputs import Inputs, digest, stamp
from vidaudit.measure.logs import LogStage
from vidaudit.measure.trip import Measured, TripMeasurement, seat_names
from vidaudit.results.folder import Results
from vidaudit.results.judging import store_judged
from vidaudit.results.matching import TripMatcher, files_of, without
from vidaudit.results.records import Occupancy, Provenance, Rest, TripRecord
from vidaudit.rules.policy import load_policy
from vidaudit.rules.settings import Policy
from vidaudit.trips.trip import Trip

_MAX_WITNESSES = 200  # of a vehicle's trips, the longest tell where its driver sits
_SPARSE_SHARE = 0.6  # of the work on a trip, for the progress bar


@dataclass
class Audited:
    records: list[TripRecord] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


@dataclass
class _Job:
    trip: Trip
    sha256s: dict[str, str]
    policy: Policy
    key: str  # of all that decides its record, apart from the vehicle's other trips
    unchanged: TripRecord | None  # as stored under that key
    audited: Audited
    occupancy: Occupancy | None = None


@dataclass(frozen=True)
class Auditor:
    results: Results
    matcher: TripMatcher
    inputs: Inputs
    video: VideoStage
    logs: LogStage
    policy: Policy | None  # the user's choice
    advance: Callable[[float], object]  # is told of each second of footage that is done

    def audit_vehicle(self, trips: Sequence[Trip], threads: Executor) -> list[Audited]:
        """One vehicle's trips are all sampled sparsely before any is judged, since together they tell who drives."""
        prepared = list(threads.map(self._prepare, trips))
        jobs = [each for each in prepared if isinstance(each, _Job)]
        known = {record.trip: record.occupancy for record in self.matcher.of_vehicle(trips[0].vehicle)}
        if len(jobs) > 1:
            known |= dict(zip((job.trip.name for job in jobs), threads.map(self._occupancy, jobs), strict=True))
        seen = sorted(((name, each) for name, each in known.items() if each), key=lambda pair: -pair[1].seen_s)

        def finish(job: _Job) -> None:
            self._finish(job, [each for name, each in seen[:_MAX_WITNESSES] if name != job.trip.name])
            self.advance(job.trip.footage_s * (1 - _SPARSE_SHARE * (len(jobs) > 1)))

        list(threads.map(finish, jobs))
        return [each.audited if isinstance(each, _Job) else each for each in prepared]

    def _prepare(self, found: Trip) -> _Job | Audited:
        paths = files_of(found)
        read = self.inputs.sha256s(list(paths.values()))
        sha256s = {source: value for source, path in paths.items() if isinstance(value := read[path], str)}
        unread = [Problem(s, str(read[path])) for s, path in paths.items() if isinstance(read[path], InputError)]
        fuller, trip = self.matcher.split(without(found, [problem.file for problem in unread]), sha256s)
        if trip is None or not files_of(trip):
            return Audited(fuller, unread)

        policy = self.policy or load_policy("fleet")
        if not policy.cockpit:  # a flight never lands in a fleet's report, whatever policy the road trips were given
            policy = load_policy("cockpit") if trip.is_flight else self.matcher.flight_policy(sha256s) or policy
        name, problems = self.matcher.name_for(trip, sha256s), (*trip.problems, *unread)
        trip = replace(trip, name=name, is_flight=policy.cockpit, problems=problems)
        road = [stamp(segment.path) for segment in trip.road]
        key = digest(trip, sha256s, road, policy.sha256, self.video.key, self.video.exhaustive, self.logs.key)
        record = self.matcher.stored.get(name)
        same = record and record.fingerprint.startswith(key) and record.policy_sha256 == policy.sha256
        return _Job(trip, sha256s, policy, key, record if same else None, Audited(fuller))

    def _occupancy(self, job: _Job) -> Occupancy | None:
        # The samples stay in the cache and not in memory, however many trips a vehicle has.
        occupancy = job.unchanged.occupancy if job.unchanged else self._measurement(job).occupancy()
        self.advance(job.trip.footage_s * _SPARSE_SHARE)
        return occupancy

    def _measurement(self, job: _Job) -> TripMeasurement:
        return TripMeasurement(self.video, self.logs, job.trip, job.sha256s, job.policy)

    def _finish(self, job: _Job, others: Sequence[Occupancy]) -> None:
        def driver_in(occupancy: Occupancy | None) -> Driver:
            return choose_driver(occupancy, others, job.trip.drive_side, job.policy) if occupancy else Driver(None)

        record = job.unchanged
        if not record or record.fingerprint != job.key + digest(driver_in(record.occupancy)):
            measurement = self._measurement(job)
            job.occupancy = measurement.occupancy()
            measured = measurement.finish(driver := driver_in(job.occupancy))
            if not measured.files:
                job.audited.problems = [*measured.problems, *job.trip.problems]
                return
            record = store_judged(self.results, self._record(job, measured, driver), measured.signals, job.policy)
        job.audited = Audited([*job.audited.records, record], record.problems, record.skipped)

    def _record(self, job: _Job, measured: Measured, driver: Driver) -> TripRecord:
        trip, earlier = job.trip, self.matcher.stored.get(job.trip.name)
        ends_s = [file.trip_start_s + file.duration_s for file in measured.files]
        # A header's length may be a guess. Time after the last file counts only if a broken one was there.
        whole = len(ends_s) == len(files_of(trip)) == 1 and not trip.problems
        return TripRecord(
            trip=trip.name,
            fingerprint="" if measured.worker_lost else job.key + digest(driver),
            # A rescan does not put off the day on which the trip must be deleted.
            scanned_on=earlier.scanned_on if earlier else date.today(),
            files=measured.files,
            skipped=measured.skipped,
            duration_s=round(max(*ends_s, 0 if whole else trip.duration_s), 3),
            start_local=trip.start_local,
            start_utc=trip.start_utc,
            people=trip.people,
            vehicle=trip.vehicle,
            camera=", ".join(camera.name for camera in trip.cameras if camera.role == "cabin") or None,
            flight_number=trip.flight_number,
            is_flight=trip.is_flight,
            seats=seat_names(trip),
            occupancy=job.occupancy,
            seat_doubt=driver.doubt,
            rests=[Rest(seat=seat, start_s=start_s, end_s=end_s) for seat, start_s, end_s in trip.rests],
            problems=sorted({*measured.problems, *trip.problems}),
            notes=[] if trip.is_flight else sorted(filter(None, {*trip.notes, driver.note, driver.doubt})),
            provenance=Provenance(
                version=__version__,
                models=self.video.models | self.logs.models,
                device=self.video.dispatcher.device,
                sampling="exhaustive" if self.video.exhaustive else "adaptive",
            ),
        )
