"""Measuring one trip: the logs, sparse samples, who sits where, then opinions and dense samples where a rule doubts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from vidaudit.errors import InputError, Problem
from vidaudit.measure.driver import Driver, picture_side
from vidaudit.measure.footage import Footage, VideoStage
from vidaudit.measure.logs import LogStage, joined
from vidaudit.measure.opinions import opinions_on
from vidaudit.measure.places import clusters_of, front_row, places_of
from vidaudit.measure.road import RoadCamera
from vidaudit.measure.seats import assign_seats
from vidaudit.measure.video_signals import video_signals
from vidaudit.results.records import Occupancy, StoredFile
from vidaudit.rules.context import Context
from vidaudit.rules.judge import context_of, judge
from vidaudit.rules.plan import dense_time_wanted
from vidaudit.rules.seat import SeatSignals, seats_of
from vidaudit.rules.settings import Policy
from vidaudit.signals import Signals, column
from vidaudit.terms import PILOTS
from vidaudit.trips.countries import drive_side_in, time_zone_at
from vidaudit.trips.trip import Camera, Segment, Trip
from vidaudit.workers import WorkerLost

_NO_FACE = (
    "no camera on this card is known to film the cabin, and none shows a face in this trip; "
    'name it as camera in trip.toml, or set camera = "none"'
)


@dataclass
class Measured:
    signals: Signals = field(default_factory=Signals)
    files: list[StoredFile] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    worker_lost: bool = False


class TripMeasurement:
    """Making one takes the sparse samples. `finish` needs to be told the driver, which other trips help to tell."""

    def __init__(
        self,
        video: VideoStage,
        logs: LogStage,
        trip: Trip,
        sha256s: Mapping[str, str],
        policy: Policy,
        exhaustive: bool,
    ) -> None:
        """`sha256s` is by source, and has every file of the trip."""
        self._video, self._trip, self._sha256s, self._policy = video, trip, sha256s, policy
        self._measured, self._exhaustive = Measured(), exhaustive
        self._read_logs(logs)
        self._side = 0 if trip.is_flight or trip.seat_regions else picture_side(trip.drive_side)
        self._cameras = self._cabin_cameras()
        for footage in self._cameras.values():
            footage.sample_sparsely()

    def occupancy(self) -> Occupancy | None:
        """None where there is no driver to choose."""
        if not self._side or not self._cameras:
            return None
        (camera, footage), *_ = self._cameras.items()
        settings, rows, track = self._policy.seating, footage.sparse_rows(), self._measured.signals.track
        places = places_of(front_row(clusters_of(rows, settings), settings), rows, self._context(), settings)
        side = drive_side_in(self._trip.time_zone)
        if len(places) > 1 and len(fixes := track.select(pl.selectors.matches("^l(at|on)_deg$")).drop_nulls()):
            middle = fixes[len(fixes) // 2]
            side = drive_side_in(time_zone_at(*column(middle, "lat_deg"), *column(middle, "lon_deg"))) or side
        return Occupancy(camera=camera.name, aspect=round(_aspect(rows), 2), places=places, country_side=side)

    def finish(self, driver: Driver) -> Measured:
        measured, trip, settings = self._measured, self._trip, self._policy.seating
        plans = {}
        for camera in self._cameras:
            rows = self._facing(camera, driver).sparse_rows()
            only_seat = camera.seat if trip.is_flight else None
            plans[camera] = assign_seats(
                clusters_of(rows, settings), _aspect(rows), trip, only_seat, driver.place, settings
            )
        inward = {segment.source for camera in self._cameras for segment in camera.segments}
        ahead = [] if trip.is_flight else [segment for segment in trip.road if segment.source not in inward]
        road = RoadCamera(self._video.workers, ahead)

        def seats_so_far(opinions: Sequence[pl.DataFrame] = ()) -> list[tuple[Footage, list[SeatSignals]]]:
            tables = [video_signals(footage.rows(), plans[camera]) for camera, footage in self._cameras.items()]
            video = pl.concat(tables, how="diagonal_relaxed").sort("t_s") if tables else measured.signals.video
            if driver.road_yaw_deg is not None:
                video = video.with_columns(road_yaw_deg=pl.lit(driver.road_yaw_deg, pl.Float32))
            if any(table.height for table in opinions):
                video = video.join(pl.concat(opinions), on=["t_s", "seat"], how="left", maintain_order="left")
            measured.signals = replace(measured.signals, video=video, road=road.rows)
            seats = seats_of(self._context())
            return [(self._cameras[c], [seats[n] for n in plan.seats if n in seats]) for c, plan in plans.items()]

        opinions = [opinions_on(self._video, footage, seats) for footage, seats in seats_so_far()]
        # Dense samples can raise new doubts at their edges, so ask again until there are none.
        while True:
            sampled = [footage.sample_densely(dense_time_wanted(seats)) for footage, seats in seats_so_far(opinions)]
            if not any(sampled) and not (ahead and road.sample(judge(self._context(), seat_names(trip)))):
                break

        for camera, footage in self._cameras.items():
            measured.problems += footage.problems + footage.damage()
            measured.worker_lost |= footage.worker_lost
            measured.files[:0] = [self._stored(segment, camera, "video") for segment in footage.segments]
        measured.problems += road.problems
        return measured

    def _stored(self, segment: Segment, camera: Camera, kind: Literal["video", "spare"]) -> StoredFile:
        return StoredFile(
            source=segment.source,
            path=str(segment.path),
            sha256=self._sha256s[segment.source],
            kind=kind,
            trip_start_s=segment.trip_start_s,
            duration_s=segment.duration_s,
            skip_s=segment.skip_s,
            track=segment.track,
            fps=segment.fps,
            seat=camera.seat if self._trip.is_flight else None,
        )

    def _context(self) -> Context:
        return context_of(self._measured.signals, self._policy, self._trip.duration_s, self._trip.rests)

    def _facing(self, camera: Camera, driver: Driver) -> Footage:
        """A passenger's eyes and hands are not read, so footage whose driver is on the other side is sampled again."""
        own = self.occupancy() if driver.place else None
        if own and len(own.places) > 1 and driver.place != own.places[-1 if self._side > 0 else 0]:
            self._side = -self._side if driver.place in (own.places[0], own.places[-1]) else 0
            self._cameras[camera] = Footage(self._video, camera, self._sha256s, self._side, self._exhaustive)
            self._cameras[camera].sample_sparsely()
        return self._cameras[camera]

    def _cabin_cameras(self) -> dict[Camera, Footage]:
        """The camera of each seat, or else the one that shows a face best."""
        named = [camera for camera in self._trip.cameras if camera.role == "cabin"]
        cameras = {
            each: Footage(self._video, each, self._sha256s, self._side, self._exhaustive)
            for each in named or self._trip.cameras
        }
        if named or not (len(cameras) > 1 or self._trip.on_card):
            return cameras
        shares = {camera: footage.face_share() for camera, footage in cameras.items()}
        with_face = [camera for camera, share in shares.items() if share >= self._policy.seating.min_face_share]
        # Passers-by are not judged for want of a driver, but a covered cabin camera is.
        candidates = with_face or [camera for camera in cameras if camera.role != "outward"]
        best = max(candidates, key=shares.__getitem__, default=None)
        used = {segment.source for segment in best.segments} if best else set()
        if cameras and not with_face and self._trip.on_card:
            self._measured.problems.append(Problem(next(iter(cameras)).segments[0].source, _NO_FACE))
        for camera in (each for each in cameras if each != best):
            # With no face anywhere, the broken file may have been the cabin's.
            self._measured.problems += cameras[camera].problems
            others = {each.source for each in camera.segments} - used
            reason = "another camera shows the driver" if with_face else "shows no driver"
            self._measured.skipped |= dict.fromkeys(sorted(others), reason)
            spares = [segment for segment in camera.segments if best and segment.source in others]
            self._measured.files += [self._stored(segment, camera, "spare") for segment in spares]
        return {best: cameras[best]} if best else {}

    def _read_logs(self, logs: LogStage) -> None:
        measured, tables = self._measured, []
        for placed in self._trip.logs:
            try:
                table, damage = logs.measure(placed, [self._sha256s[source] for source in placed.sources])
            except InputError as error:
                measured.problems.append(Problem(placed.sources[0], str(error)))
                measured.worker_lost |= isinstance(error, WorkerLost)
                continue
            tables.append(table)
            measured.problems += [Problem(placed.sources[0], message) for message in damage]
            measured.files += [
                StoredFile(
                    source=source,
                    path=str(path),
                    sha256=self._sha256s[source],
                    kind=placed.log.kind,
                    trip_start_s=placed.trip_start_s,
                    duration_s=placed.duration_s,
                    skip_s=placed.skip_s,
                    settings=list(placed.settings),
                    streams=sorted(table["stream"].unique()),
                )
                for source, path in zip(placed.sources, placed.log.paths, strict=True)
            ]
        measured.signals = joined(tables)


def seat_names(trip: Trip) -> list[str]:
    return list(PILOTS) if trip.is_flight else ["driver"]


def _aspect(rows: pl.DataFrame) -> float:
    return rows.select(pl.col("aspect").median()).item() if "aspect" in rows.columns else 1.0
