"""What is to be shown of an event: whom, from which camera, and at which moments."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.evidence.frames import ROAD, FaceTrack
from vidaudit.results.excerpts import Camera
from vidaudit.results.folder import Results
from vidaudit.results.records import StoredFile, TripRecord
from vidaudit.results.verdicts import event_span
from vidaudit.rules.registry import describe
from vidaudit.signals import known_rows
from vidaudit.terms import OF_THE_CREW

LEAD_IN_S, TAIL_S, MAX_CLIP_S = 2.0, 1.5, 15.0
_FORMAT_VERSION = 1  # part of every cached name
_NEARLY = 0.8  # of an event's strongest signal


@dataclass(frozen=True)
class Scene:
    """A time in one seat of a trip, on the trip's clock."""

    record: TripRecord
    seat: str
    start_s: float
    end_s: float
    subject: FaceTrack
    focus_s: float  # the moment that shows the behaviour best
    telling: spans.Spans  # moments that show it nearly as well
    camera: Camera = "cabin"
    other_seat: "Scene | None" = None  # of a crew's event, where each pilot has a camera

    @property
    def beside(self) -> "Scene":
        """What is shown next to it."""
        return self.other_seat or replace(self, subject=ROAD, camera="road")

    def file_at(self, t_s: float) -> StoredFile | None:
        return self.record.video_at(t_s, self.seat)

    def name(self, file: StoredFile, kind: str, *times_s: float) -> str:
        """A name from all that decides the picture, and nothing that a rename or a rescan changes."""
        offsets = [f"{t_s - file.trip_start_s:.2f}" for t_s in times_s]
        faces = self.subject.faces_at(self.focus_s).ravel().round(1).tolist() or [np.nan] * 3
        where = faces, bool(len(self.subject.objects))
        parts = _FORMAT_VERSION, file.sha256, file.track, self.seat, kind, offsets, where
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def scene_of(record: TripRecord, video: pl.DataFrame, seat: str, behaviour: str, span: tuple[float, float]) -> Scene:
    """`video` is the trip's video signals."""
    start_s, end_s = span
    rows, crew = _of_seat(video, seat), [each for each in record.seats if each != seat and behaviour in OF_THE_CREW]
    apart = any(file.seat for file in record.files)
    faces = tuple(_faces(_of_seat(video, each), span) for each in (seat, *([] if apart else crew)))
    strength = _strength(rows, behaviour)
    strength = strength[(strength[:, 0] >= start_s) & (strength[:, 0] < end_s)]
    objects = known_rows(rows, f"{behaviour}_x", f"{behaviour}_y", behaviour)
    objects = objects[(objects[:, 0] >= start_s) & (objects[:, 0] <= end_s)]

    inset_s = (end_s - start_s) / 4  # a behaviour is still beginning or ending near its edges
    focus_s, telling = (start_s + end_s) / 2, spans.merge([start_s + inset_s, end_s - inset_s])
    if len(strength) and (peak := strength[:, 1].max()) > 0:
        best = strength[strength[:, 1] >= _NEARLY * peak, 0]
        focus_s = float(best[np.abs(best - focus_s).argmin()])
        telling = spans.merge(np.clip(best[:, None] + (-0.1, 0.1), start_s, end_s), bridge_s=0.35)
    objects = objects[objects[:, 3] >= 0.5 * objects[:, 3].max(initial=0)]
    other_seat = scene_of(record, video, crew[0], "", span) if crew and apart else None
    return Scene(record, seat, start_s, end_s, FaceTrack(faces, objects[:, :3]), focus_s, telling, "cabin", other_seat)


def scenes_of(results: Results, records: Sequence[TripRecord], events: pl.DataFrame) -> Iterator[tuple[str, Scene]]:
    """Each event that was filmed, by `event_id`."""
    by_trip = events.partition_by("trip", as_dict=True)
    for record in records:
        if (record.trip,) in by_trip and record.is_filmed:
            video = results.signals(record.trip).video
            for event in by_trip[record.trip,].iter_rows(named=True):
                scene = scene_of(record, video, event["seat"], event["judged_behaviour"], event_span(event))
                if scene.file_at(scene.focus_s):
                    yield event["event_id"], scene


def clip_span(scene: Scene) -> tuple[float, float]:
    """The event with a lead-in and a tail, or of a long one the part around its best moment."""
    files = scene.record.videos_of(scene.seat)
    first_s = max(scene.start_s - LEAD_IN_S, min(file.span[0] for file in files))
    last_s = min(scene.end_s + TAIL_S, max(file.span[1] for file in files))
    start_s = max(first_s, min(scene.focus_s - MAX_CLIP_S * 2 / 3, last_s - MAX_CLIP_S))
    return start_s, min(last_s, start_s + MAX_CLIP_S)


def _of_seat(video: pl.DataFrame, seat: str) -> pl.DataFrame:
    return video.filter(pl.col("seat") == seat) if "seat" in video.columns else video


def _faces(rows: pl.DataFrame, span: tuple[float, float]) -> np.ndarray:
    faces = known_rows(rows, "face_x", "face_y", "face_size")
    first, last = np.searchsorted(faces[:, 0], (span[0] - 5, span[1] + 5))
    return faces[max(first - 1, 0) : last + 1]


def _strength(rows: pl.DataFrame, behaviour: str) -> np.ndarray:
    """Times, and how plainly each shows the behaviour. A minute of drowsiness is mostly open eyes."""
    if behaviour == "looking_away":
        turns = known_rows(rows, "yaw_deg", "pitch_deg")
        # One sample a second, because events are sampled densely and would pass for the usual pose.
        even = turns[np.unique(turns[:, 0].round(), return_index=True)[1], 1:]
        usual = np.median(even, axis=0) if len(even) else 0
        return np.column_stack([turns[:, 0], np.linalg.norm(turns[:, 1:] - usual, axis=1)])
    return known_rows(rows, describe(behaviour).shown_by or behaviour)
