"""Whether the road camera's picture stands still, measured only where a speed is wanted and GPS gives none."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.errors import InputError, Problem
from vidaudit.measure.inputs import reading_s
from vidaudit.measure.schedule import schedule
from vidaudit.rules.judge import Judgement
from vidaudit.signals import MAX_GAP_S, MAX_SPARSE_STEP_S
from vidaudit.spans import Spans
from vidaudit.trips.trip import Segment
from vidaudit.video.index import index_video
from vidaudit.video.reader import read_frames
from vidaudit.vision.scene import road_motion, road_thumbnail
from vidaudit.workers import Workers

_SCHEMA = dict.fromkeys(("t_s", "until_s", "textured_share", "still_share", "picture_change"), pl.Float64)


class RoadCamera:
    def __init__(self, workers: Workers, segments: Sequence[Segment]) -> None:
        self._workers, self._segments, self._sampled = workers, segments, spans.EMPTY
        self.rows = pl.DataFrame(schema=_SCHEMA)
        self.problems: list[Problem] = []

    def sample(self, judgement: Judgement) -> bool:
        """Sample around the events and, where one is in a stop, far enough to tell parking. False if all was."""
        context = judgement.context
        events = spans.union(*(event.time for event in judgement.events if event.origin != "vehicle"))
        stops = spans.intersect(context.standstill, events)
        wanted = spans.union(
            spans.widened(events, MAX_SPARSE_STEP_S + MAX_GAP_S),
            spans.widened(stops, context.policy.vehicle.parked_after_s),
        )
        new = spans.subtract(spans.subtract(wanted, context.speed_known), self._sampled)
        self._sampled = spans.union(self._sampled, new)
        tasks = [
            (each, self._workers.submit(_motion, each, new, timeout_s=reading_s(each.path)))
            for each in self._segments
            if spans.covered(new, each.trip_start_s, each.trip_start_s + each.duration_s) > 0
        ]
        for segment, task in tasks:
            try:
                self.rows = pl.concat([self.rows, task.result()]).unique("t_s").sort("t_s")
            except InputError as error:
                self.problems.append(Problem(segment.source, str(error)))
        return bool(tasks)


def _motion(segment: Segment, time: Spans) -> pl.DataFrame:
    index = index_video(segment.path, segment.track, segment.fps)
    numbers = np.array([number for chunk in schedule(index) for number in chunk.sparse])
    wanted = spans.contains(spans.widened(time, MAX_SPARSE_STEP_S), index.times(numbers) + segment.trip_start_s)
    frames = read_frames(segment.path, index, numbers[wanted]) if wanted.any() else ()
    thumbnails = ((picture.t_s + segment.trip_start_s, road_thumbnail(picture)) for _, picture in frames)
    rows = [
        (from_s, to_s, *road_motion(before, after))
        for (from_s, before), (to_s, after) in pairwise(thumbnails)
        if to_s - from_s <= MAX_SPARSE_STEP_S
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")
