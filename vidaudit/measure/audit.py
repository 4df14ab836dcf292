"""From a trip that was found to its stored record, doing only what has not been done."""

from dataclasses import dataclass, field, replace
from datetime import date

from vidaudit import __version__
from vidaudit.errors import InputError, Problem
from vidaudit.measure.bench import Bench
from vidaudit.measure.history import History, files_of, without
from vidaudit.measure.trip import Measured, measure_trip
from vidaudit.results.folder import Results
from vidaudit.results.judging import store_judged
from vidaudit.results.records import Provenance, Rest, TripRecord
from vidaudit.rules.cockpit import SEATS
from vidaudit.rules.policy import Policy
from vidaudit.trips.trip import Trip


@dataclass
class Audited:
    records: list[TripRecord] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def audit_trip(bench: Bench, results: Results, history: History, found: Trip, policy: Policy) -> Audited:
    paths = files_of(found)
    read = bench.sha256s(list(paths.values()))
    sha256s = {source: value for source, path in paths.items() if isinstance(value := read[path], str)}
    unread = [Problem(s, str(read[path])) for s, path in paths.items() if isinstance(read[path], InputError)]
    fuller, trip = history.split(without(found, [problem.file for problem in unread]), sha256s)
    if trip is None or not files_of(trip):
        return Audited(fuller, unread)

    if not policy.cockpit:  # once a flight, never in a fleet's report
        policy = history.flight_policy(sha256s) or policy
    trip = replace(trip, name=history.name_for(trip, sha256s))
    fingerprint = bench.key(trip, sha256s, policy.sha256, bench.exhaustive, unread)
    record = history.stored.get(trip.name)
    if record and (record.fingerprint, record.policy_sha256) == (fingerprint, policy.sha256):
        bench.advance(trip.footage_s)
    else:
        measured = measure_trip(bench, trip, sha256s, policy)
        measured.problems += unread
        if not measured.files:
            return Audited(fuller, measured.problems)
        # A rescan does not put off the day on which the trip must be deleted.
        scanned_on = record.scanned_on if record else date.today()
        record = _record(bench, trip, measured, policy, "" if measured.worker_lost else fingerprint, scanned_on)
        record = store_judged(results, record, measured.signals, policy)
    return Audited([*fuller, record], record.problems, record.skipped)


def _record(
    bench: Bench, trip: Trip, measured: Measured, policy: Policy, fingerprint: str, scanned_on: date
) -> TripRecord:
    ends_s = [file.trip_start_s + file.duration_s for file in measured.files]
    # A header's length may be a guess. Time after the last file counts only if a broken one was there.
    whole = len({file.source for file in measured.files}) == len(files_of(trip)) and len(ends_s) == 1
    return TripRecord(
        trip=trip.name,
        fingerprint=fingerprint,
        scanned_on=scanned_on,
        files=measured.files,
        skipped=measured.skipped,
        duration_s=round(max(*ends_s, 0 if whole else trip.duration_s), 3),
        start_local=trip.start_local,
        start_utc=trip.start_utc,
        people=trip.people,
        vehicle=trip.vehicle,
        camera=", ".join(camera.name for camera in trip.cameras if camera.role == "cabin") or None,
        flight_number=trip.flight_number,
        is_flight=trip.is_flight or policy.cockpit,
        seats=list(SEATS) if policy.cockpit else ["driver"],
        rests=[Rest(seat=seat, start_s=start_s, end_s=end_s) for seat, start_s, end_s in trip.rests],
        problems=sorted(set(measured.problems)),
        notes=sorted({*measured.notes, *(() if trip.is_flight or policy.cockpit else trip.notes)}),
        provenance=Provenance(
            version=__version__,
            models=bench.models,
            device=bench.device,
            sampling="exhaustive" if bench.exhaustive else "adaptive",
        ),
    )
