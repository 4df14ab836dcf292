"""Keeping the footage around events, so that the cards may be wiped."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.errors import InputError
from vidaudit.evidence.scenes import MAX_CLIP_S, clip_span, scenes_of
from vidaudit.measure.inputs import Inputs, reading_s
from vidaudit.results.excerpts import Camera, excerpt_path, excerpts_of
from vidaudit.results.folder import Results
from vidaudit.results.records import StoredFile, TripRecord
from vidaudit.results.verdicts import event_span
from vidaudit.scoring.stretches import sample_stretches
from vidaudit.terms import OF_THE_CREW, SPOT_CHECKS
from vidaudit.trips.trip import Segment, Trip
from vidaudit.video.excerpt import write_excerpt
from vidaudit.video.index import FrameIndex, index_video
from vidaudit.workers import Workers

_AROUND_S = 4.0
_FOOTAGE_A_SPOT_CHECK_S = 300
_SLACK_S = 0.5  # by which an event's edges may move before its footage is copied again

_Copy = tuple[Path, tuple[float, float], float]  # where to, which seconds, and the source's start on their clock


@dataclass
class _Wanted:
    """Of one cabin file, on its own clock."""

    file: StoredFile
    time: dict[Camera, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))


@dataclass(frozen=True)
class Kept:
    findings: int  # that were filmed
    lacking: dict[str, str]  # by source, why the footage of a finding in it was not kept


def keep_footage(
    results: Results,
    records: Sequence[TripRecord],
    trips: Sequence[Trip],
    sha256s: Mapping[str, str],
    inputs: Inputs,
    workers: Workers,
) -> Kept:
    """`trips` are those at hand, and `sha256s` is by source. What is kept already is not copied again."""
    events = results.events(record.trip for record in records)
    at_hand = {(sha256s[s.source], s.track): (s, trip) for trip in trips for c in trip.cameras for s in c.segments}
    wanted: dict[tuple[str, int], _Wanted] = {}
    for record, seats, camera, time in _moments(results, records, events):
        for file in (f for f in record.files if f.kind == "video" and f.seat in (None, *seats)):
            if len(own := spans.within(time, *file.span)) and (key := (file.sha256, file.track)) in at_hand:
                wanted.setdefault(key, _Wanted(file)).time[camera].append(own - file.trip_start_s)

    cabin: dict[Segment, list[_Copy]] = {}
    road: dict[Segment, list[_Copy]] = defaultdict(list)
    for key, each in wanted.items():
        segment, trip = at_hand[key]
        if copies := list(_copies(results, each, "cabin", 0, segment.duration_s)):
            cabin[segment] = copies
        for ahead in (s for s in trip.road if s.source != segment.source):
            shift_s = ahead.trip_start_s - segment.trip_start_s
            if abs(shift_s) < segment.duration_s / 2 and (
                copies := list(_copies(results, each, "road", shift_s, ahead.duration_s))
            ):
                road[ahead] += copies
    sources = [
        *zip(cabin.items(), inputs.indexes(list(cabin), sha256s), strict=True),
        *((each, None) for each in road.items()),
    ]
    tasks = {
        segment.source: workers.submit(_copy_all, segment, index, copies, timeout_s=reading_s(segment.path))
        for (segment, copies), index in sources
    }
    lacking = {}
    for source, task in tasks.items():
        try:
            task.result()
        except InputError as error:
            lacking[source] = str(error)
    by_trip = {record.trip: record for record in records}
    findings = events.filter(status="finding").iter_rows(named=True)
    return Kept(
        sum(by_trip[e["trip"]].filmed[0] <= e["trip_start_s"] < by_trip[e["trip"]].filmed[1] for e in findings), lacking
    )


def _moments(
    results: Results, records: Sequence[TripRecord], events: pl.DataFrame
) -> Iterator[tuple[TripRecord, Sequence[str], Camera, spans.Spans]]:
    """The cabin for all that a review offers, and for findings the road too. Times are on the trip's clock."""
    by_trip = {record.trip: record for record in records}
    offered = events.filter(pl.col("judged_status") != "exempt")
    long = offered.filter(pl.col("end_s") - pl.col("start_s") > 2 * MAX_CLIP_S)
    best = {event_id: clip_span(scene) for event_id, scene in scenes_of(results, records, long)}
    for event in offered.iter_rows(named=True):
        record, (start_s, end_s) = by_trip[event["trip"]], event_span(event)
        parts = (
            [(start_s, start_s), best[event["event_id"]], (end_s, end_s)]
            if event["event_id"] in best
            else [(start_s, end_s)]
        )
        time = spans.merge(np.add(parts, (-_AROUND_S, _AROUND_S)))
        seats = record.seats if event["judged_behaviour"] in OF_THE_CREW else [event["seat"]]
        yield record, seats, "cabin", time
        if "finding" in (event["status"], event["judged_status"]) and not record.is_flight:
            yield record, seats, "road", time
    for day in {record.scanned_on for record in records}:
        own = [record for record in records if record.scanned_on == day]
        count = min(math.ceil(sum(np.ptp(record.filmed) for record in own) / _FOOTAGE_A_SPOT_CHECK_S), SPOT_CHECKS)
        for stretch in sample_stretches(own, events, count):
            yield by_trip[stretch.trip], [stretch.seat], "cabin", spans.merge([stretch.start_s, stretch.end_s])


def _copies(results: Results, wanted: _Wanted, camera: Camera, shift_s: float, duration_s: float) -> Iterator[_Copy]:
    kept = [each for each in excerpts_of(results, wanted.file) if each.camera == camera]
    for start_s, end_s in spans.within(spans.union(*wanted.time[camera]), shift_s, shift_s + duration_s).tolist():
        if not any(each.start_s <= start_s + _SLACK_S and end_s - _SLACK_S <= each.end_s for each in kept):
            yield excerpt_path(results, wanted.file, camera, start_s, end_s), (start_s, end_s), shift_s


def _copy_all(segment: Segment, index: FrameIndex | InputError | None, copies: list[_Copy]) -> None:
    if isinstance(index, InputError):
        raise index
    index = index or index_video(segment.path, segment.track, segment.fps)
    for path, span, shift_s in copies:
        write_excerpt(path, segment.path, index, span, shift_s)
