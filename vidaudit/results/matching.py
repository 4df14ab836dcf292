"""How a trip that a scan found stands to the trips already stored. Files are known by content."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from vidaudit.results.records import TripRecord
from vidaudit.rules.policy import stored_policy
from vidaudit.rules.settings import Policy
from vidaudit.trips.trip import Trip


def files_of(trip: Trip) -> dict[str, Path]:
    """By source."""
    videos = {segment.source: segment.path for camera in trip.cameras for segment in camera.segments}
    return videos | {s: p for log in trip.logs for s, p in zip(log.sources, log.log.paths, strict=True)}


def without(trip: Trip, sources: Iterable[str]) -> Trip:
    gone = set(sources)
    cameras = [replace(c, segments=tuple(s for s in c.segments if s.source not in gone)) for c in trip.cameras]
    logs = tuple(log for log in trip.logs if gone.isdisjoint(log.sources))
    return replace(trip, cameras=tuple(camera for camera in cameras if camera.segments), logs=logs)


class TripMatcher:
    def __init__(self, stored: Sequence[TripRecord], trips: Sequence[Trip]) -> None:
        self.stored = {record.trip: record for record in stored}
        self._found_paths = {str(path) for trip in trips for path in files_of(trip).values()}
        self._by_video: dict[str, list[TripRecord]] = defaultdict(list)
        self._by_vehicle: dict[str | None, list[TripRecord]] = defaultdict(list)
        for record in stored:
            self._by_vehicle[record.vehicle].append(record)
            for sha256 in _videos(record):
                self._by_video[sha256].append(record)

    def of_vehicle(self, vehicle: str | None) -> list[TripRecord]:
        return self._by_vehicle.get(vehicle, []) if vehicle else []

    def split(self, trip: Trip, sha256s: dict[str, str]) -> tuple[list[TripRecord], Trip | None]:
        """Stored trips that hold some of this footage and some that is gone, and the rest of the trip.

        Loop recording erases the start of a trip. Storing what is left in its place would lose the start, and
        storing it beside would count it twice.
        """
        here = set(sha256s.values())
        sharing = {record.trip: record for sha256 in here for record in self._by_video[sha256]}
        fuller = [
            record
            for record in sharing.values()
            if any(f.kind == "video" and f.sha256 not in here and f.path not in self._found_paths for f in record.files)
        ]
        if not fuller:
            return [], trip
        counted = {sha256 for record in fuller for sha256 in _videos(record)}
        rest = without(trip, [s.source for c in trip.cameras for s in c.segments if sha256s[s.source] in counted])
        if not all(any(each.name == camera.name for each in rest.cameras) for camera in trip.cameras):
            return fuller, None
        return fuller, _from(rest, min(camera.segments[0].trip_start_s for camera in rest.cameras))

    def flight_policy(self, sha256s: dict[str, str]) -> Policy | None:
        """The policy under which this footage was stored as a flight, if it was."""
        flights = (record for sha256 in sha256s.values() for record in self._by_video[sha256] if record.is_flight)
        return next((stored_policy(record.policy_settings) for record in flights), None)

    def name_for(self, trip: Trip, sha256s: dict[str, str]) -> str:
        """The trip's own name, unless other footage is stored under it: cards reuse their file names."""
        record = self.stored.get(trip.name)
        if record is None:
            return trip.name
        own = _videos(record) or {file.sha256 for file in record.files}
        paths = {str(path) for path in files_of(trip).values()}
        mended = record.problems and all(file.path in paths for file in record.files)
        if mended or not own.isdisjoint(sha256s.values()):
            return trip.name
        return f"{trip.name}-{next(iter(sha256s.values()))[:8]}"

    def replaced_by(self, records: Sequence[TripRecord]) -> list[str]:
        """Stored trips whose footage these records hold in full, after a move or a regrouping."""
        names, held = {r.trip for r in records}, {file.sha256 for r in records for file in r.files}
        return [
            name
            for name, record in self.stored.items()
            if name not in names and (_videos(record) or {file.sha256 for file in record.files}) <= held
        ]


def _videos(record: TripRecord) -> set[str]:
    return {file.sha256 for file in record.files if file.kind == "video"}


def _from(trip: Trip, start_s: float) -> Trip:
    """The trip from this moment on, with its clock started again."""
    cameras = [
        replace(c, segments=tuple(replace(s, trip_start_s=s.trip_start_s - start_s) for s in c.segments))
        for c in trip.cameras
    ]
    logs = [
        replace(log, trip_start_s=log.trip_start_s - start_s, skip_s=max(log.skip_s, start_s - log.trip_start_s))
        for log in trip.logs
    ]
    return replace(
        trip,
        name=f"{trip.name}-{round(start_s)}s",
        duration_s=trip.duration_s - start_s,
        cameras=tuple(cameras),
        road=tuple(replace(s, trip_start_s=s.trip_start_s - start_s) for s in trip.road),
        logs=tuple(log for log in logs if log.skip_s < log.duration_s),
        start_local=trip.start_local and trip.start_local + timedelta(seconds=start_s),
        start_utc=trip.start_utc and trip.start_utc + timedelta(seconds=start_s),
        rests=tuple((seat, from_s - start_s, to_s - start_s) for seat, from_s, to_s in trip.rests),
    )
