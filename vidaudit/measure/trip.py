"""Measuring one trip: glance, find the seats, then look closely wherever the policy has a doubt."""

from dataclasses import dataclass, field, replace

import polars as pl

from vidaudit.errors import InputError, Problem
from vidaudit.measure.bench import Bench
from vidaudit.measure.footage import Footage
from vidaudit.measure.logs import joined, measure_log
from vidaudit.measure.seats import assign_seats, driver_side
from vidaudit.measure.video_signals import video_signals
from vidaudit.results.records import StoredFile
from vidaudit.rules.judge import subjects_of, unseen_close_looks
from vidaudit.rules.policy import Policy
from vidaudit.signals import Signals
from vidaudit.trips.trip import Camera, Trip
from vidaudit.workers import WorkerLost


@dataclass
class Measured:
    signals: Signals = field(default_factory=Signals)
    files: list[StoredFile] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    worker_lost: bool = False


def measure_trip(bench: Bench, trip: Trip, sha256s: dict[str, str], policy: Policy) -> Measured:
    """`sha256s` is by source, and has every file of the trip."""
    measured = Measured()
    videos = [
        _measure_camera(bench, trip, camera, footage, sha256s, policy, measured)
        for camera, footage in _cabin_cameras(bench, trip, sha256s, policy, measured)
    ]
    tables = []
    for placed in trip.logs:
        try:
            table, damage = measure_log(bench, placed, [sha256s[source] for source in placed.sources])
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
                sha256=sha256s[source],
                kind=placed.log.kind,
                trip_start_s=placed.trip_start_s,
                duration_s=placed.duration_s,
                skip_s=placed.skip_s,
            )
            for source, path in zip(placed.sources, placed.log.paths, strict=True)
        ]
    measured.signals = joined(tables)
    if videos:
        measured.signals = replace(measured.signals, video=pl.concat(videos, how="diagonal_relaxed").sort("t_s"))
    return measured


def _cabin_cameras(
    bench: Bench, trip: Trip, sha256s: dict[str, str], policy: Policy, measured: Measured
) -> list[tuple[Camera, Footage]]:
    """The camera of each seat, or else the one that shows a face best."""
    side = 0 if policy.cockpit or trip.seat_regions else driver_side(trip)
    named = [camera for camera in trip.cameras if camera.role == "cabin"]
    candidates = [(camera, Footage(bench, camera, sha256s, side)) for camera in named or trip.cameras]
    if len(candidates) <= 1 or all(camera.seat for camera, _ in candidates):
        return candidates
    best = max(candidates, key=lambda candidate: candidate[1].face_share())
    for camera, footage in candidates:
        if footage is not best[1]:
            # With no face anywhere, the broken file may have been the cabin's.
            measured.problems += footage.problems
            others = {each.source for each in camera.segments} - {each.source for each in best[0].segments}
            measured.skipped |= dict.fromkeys(sorted(others), "another camera shows the driver")
    return [best]


def _measure_camera(
    bench: Bench,
    trip: Trip,
    camera: Camera,
    footage: Footage,
    sha256s: dict[str, str],
    policy: Policy,
    measured: Measured,
) -> pl.DataFrame:
    footage.glance()
    rows = footage.rows()
    glances = rows.filter("glance") if rows.height else rows
    seating = assign_seats(glances, trip, camera.seat if policy.cockpit else None, policy.cockpit)
    signals = video_signals(rows, seating)
    # A close look can raise new doubts at its edges, so ask again until there are none.
    while footage.look_closely(unseen_close_looks(subjects_of(Signals(signals), policy), policy)):
        signals = video_signals(footage.rows(), seating)

    measured.notes += seating.notes
    measured.problems += footage.problems + footage.damage()
    measured.worker_lost |= footage.worker_lost
    measured.files += [
        StoredFile(
            source=segment.source,
            path=str(segment.path),
            sha256=sha256s[segment.source],
            kind="video",
            trip_start_s=segment.trip_start_s,
            duration_s=segment.duration_s,
            skip_s=segment.skip_s,
            track=segment.track,
            seat=camera.seat if policy.cockpit else None,
        )
        for segment in footage.segments
    ]
    return signals
