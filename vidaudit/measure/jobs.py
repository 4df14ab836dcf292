"""What is to be measured of a trip that was found, and how. What a scan leaves unsaid is as it was when stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from vidaudit.errors import StoreError
from vidaudit.measure.footage import VideoStage
from vidaudit.measure.inputs import digest, stamp
from vidaudit.measure.logs import LogStage
from vidaudit.results.folder import Results
from vidaudit.results.judging import policy_of
from vidaudit.results.matching import Match, TripMatcher, files_of, without
from vidaudit.results.names import Declared
from vidaudit.results.records import Occupancy, StoredFile, TripOutline, TripRecord
from vidaudit.rules.policy import load_policy
from vidaudit.rules.settings import Policy
from vidaudit.trips.trip import PlacedLog, Trip

_INHERITED = ("drive_side", "time_zone", "seat_regions")
# What decides no measurement, and is corrected without one.
_LABELS: dict[str, Any] = {"name": "", "people": {}, "declared_people": {}, "notes": ()}
_LABELS |= {"vehicle": None, "vehicle_declared": False}


@dataclass(eq=False)
class Job:
    match: Match
    stored: list[TripRecord]
    trip: Trip  # what is to be measured
    declared: Declared
    policy: Policy
    exhaustive: bool
    key: str  # of all that decides its record, apart from the vehicle's other trips
    unchanged: bool  # it is stored, whole, under that key
    occupancy: Occupancy | None = None


@dataclass(frozen=True)
class Planner:
    results: Results
    stored: Mapping[str, TripOutline]  # before this scan
    matcher: TripMatcher
    video: VideoStage
    logs: LogStage
    policy: Policy | None  # the user's choice
    exhaustive: bool

    @cached_property
    def aircraft(self) -> set[str | None]:
        return {trip.vehicle for trip in self.stored.values() if trip.is_flight and trip.vehicle_declared}

    def job(self, match: Match) -> Job:
        stored = [self.results.record(name) for name in match.stored]
        trip = replace(match.trip, is_flight=self._is_flight(match.trip, stored))
        # A flight never lands in a fleet's report, whatever policy the road trips were given.
        policies = [self.policy, *map(policy_of, stored), load_policy("cockpit" if trip.is_flight else "fleet")]
        policy = next(each for each in policies if each and each.cockpit == trip.is_flight)
        for record in stored:
            trip = replace(trip, **{name: getattr(trip, name) or getattr(record, name) for name in _INHERITED})
        exhaustive = self.exhaustive or any(record.provenance.sampling == "exhaustive" for record in stored)

        sha256s = {source: self.matcher.sha256s[source] for source in files_of(trip)}
        road = [stamp(segment.path) for segment in trip.road]
        settings = policy.sha256, self.video.key, exhaustive, self.logs.key
        key = digest(replace(trip, **_LABELS), sha256s, road, self.matcher.paths_of(trip), settings)
        same = all(r.fingerprint.startswith(key) and r.policy_sha256 == policy.sha256 for r in stored)
        unchanged = bool(stored) and same and all(map(self._is_whole, stored))
        # A card that was not wiped brings last week's trips into a folder that names this week's driver.
        declared = Declared(trip.declared_people, corrects=not self.matcher.is_copy(match.found))
        return Job(match, stored, self._renewable(trip, stored), declared, policy, exhaustive, key, unchanged)

    def _is_flight(self, trip: Trip, stored: Sequence[TripRecord]) -> bool:
        if trip.is_flight or self.results.is_airline or (self.policy and self.policy.cockpit):
            return True
        flights = [record for record in stored if record.is_flight]
        if trip.is_no_flight:  # which cannot be measured as a drive without its video
            return not all(map(self.matcher.has_all_video_of, flights))
        return bool(flights) or trip.vehicle in self.aircraft

    def _is_whole(self, record: TripRecord) -> bool:
        try:
            self.results.check(record.trip, "signals", "events")
        except StoreError:
            return False
        return True

    def _renewable(self, trip: Trip, stored: Sequence[TripRecord]) -> Trip:
        """Less the files that would be measured worse than they were: without the rest, a model or a setting."""
        held: list[StoredFile] = []
        logs = {self.matcher.sha256s[source]: log for log in trip.logs for source in log.sources}
        for record in stored:
            lacking = set(record.provenance.taught) - {*self.video.taught, *self.logs.taught}
            gestures = {name for name in lacking if name.startswith("gestures/")}
            if lacking - gestures or not self.matcher.has_all_video_of(record):
                held += [file for file in record.files if not file.is_log]
            for file in (file for file in record.files if file.is_log and file.sha256 in logs):
                if (gestures and file.kind == "wrist") or _is_less_described(logs[file.sha256], file):
                    held.append(file)
        sources = {source: self.matcher.sha256s[source] for source in files_of(trip)}
        hashes = [{file.sha256 for file in held if file.is_log == is_log} for is_log in (False, True)]
        return without(trip, *([source for source, sha256 in sources.items() if sha256 in own] for own in hashes))


def _is_less_described(log: PlacedLog, stored: StoredFile) -> bool:
    """A wrist log may have been known as one only by its name."""
    renamed = stored.kind == "wrist" != log.log.kind and "log_kind" not in log.settings
    return renamed or not set(stored.settings) <= set(log.settings)
