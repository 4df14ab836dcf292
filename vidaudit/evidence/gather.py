"""Stills and clips of events, made once and kept in the results folder."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.errors import AuditError, InputError
from vidaudit.evidence.frames import FaceTrack, Shot, cut_clip, take_stills
from vidaudit.measure.inputs import reading_s
from vidaudit.results.folder import Results
from vidaudit.results.records import StoredFile, TripRecord
from vidaudit.results.verdicts import event_span
from vidaudit.rules.registry import describe
from vidaudit.vision.store import ensure_networks
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers

LEAD_IN_S, TAIL_S, MAX_CLIP_S = 2.0, 1.5, 15.0
_FORMAT_VERSION = 1  # part of every cached name
_SHOTS_A_TASK = 24  # bounds a worker's memory, and lets workers share one long file
_FACE = ["t_s", "face_x", "face_y", "face_size"]
_NEARLY = 0.8  # of an event's strongest signal


@dataclass(frozen=True)
class Still:
    moment: str  # before, during or after
    path: Path
    trip_s: float


@dataclass(frozen=True)
class Evidence:
    stills: list[Still] = field(default_factory=list)
    note: str | None = None  # why there is no picture of the event itself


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

    def file_at(self, t_s: float) -> StoredFile | None:
        file = self.record.file_at(t_s, "video", self.seat)
        return file if file and file.trip_start_s <= t_s < file.trip_start_s + file.duration_s else None

    def name(self, file: StoredFile, kind: str, *times_s: float) -> str:
        """A name from all that decides the picture, and nothing that a rename or a rescan changes."""
        offsets = [f"{t_s - file.trip_start_s:.2f}" for t_s in times_s]
        where = np.round(self.subject.face_at(self.focus_s), 1).tolist(), bool(len(self.subject.objects))
        parts = _FORMAT_VERSION, file.sha256, file.track, self.seat, kind, offsets, where
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def scene_of(record: TripRecord, video: pl.DataFrame, seat: str, behaviour: str, span: tuple[float, float]) -> Scene:
    """`video` is the trip's video signals."""
    start_s, end_s = span
    rows = video.filter(pl.col("seat") == seat) if "seat" in video.columns else video
    faces = _known(rows, _FACE)
    first, last = np.searchsorted(faces[:, 0], (start_s - 5, end_s + 5))
    strength = _strength(rows, behaviour)
    strength = strength[(strength[:, 0] >= start_s) & (strength[:, 0] < end_s)]
    objects = _known(rows, ["t_s", f"{behaviour}_x", f"{behaviour}_y", behaviour])
    objects = objects[(objects[:, 0] >= start_s) & (objects[:, 0] <= end_s)]

    inset_s = (end_s - start_s) / 4  # a behaviour is still beginning or ending near its edges
    focus_s, telling = (start_s + end_s) / 2, spans.merge([start_s + inset_s, end_s - inset_s])
    if len(strength) and (peak := strength[:, 1].max()) > 0:
        best = strength[strength[:, 1] >= _NEARLY * peak, 0]
        focus_s = float(best[np.abs(best - focus_s).argmin()])
        telling = spans.merge(np.clip(best[:, None] + (-0.1, 0.1), start_s, end_s), bridge_s=0.35)
    objects = objects[objects[:, 3] >= 0.5 * objects[:, 3].max(initial=0)]
    subject = FaceTrack(faces[max(first - 1, 0) : last + 1], objects[:, :3])
    return Scene(record, seat, start_s, end_s, subject, focus_s, telling)


def scenes_of(results: Results, records: Sequence[TripRecord], events: pl.DataFrame) -> Iterator[tuple[str, Scene]]:
    """Each event that was filmed, by `event_id`."""
    by_trip = events.partition_by("trip", as_dict=True)
    for record in records:
        if (record.trip,) in by_trip and any(file.kind == "video" for file in record.files):
            video = results.signals(record.trip).video
            for event in by_trip[record.trip,].iter_rows(named=True):
                scene = scene_of(record, video, event["seat"], event["judged_behaviour"], event_span(event))
                if scene.file_at(scene.focus_s):
                    yield event["event_id"], scene


def gather_stills(
    results: Results,
    records: Sequence[TripRecord],
    events: pl.DataFrame,
    workers: Workers,
    models: ModelSet,
) -> dict[str, Evidence]:
    """Before, during and after each event, by `event_id`. One not filmed has no stills and no note."""
    planned = {event_id: dict(_shots(results, scene)) for event_id, scene in scenes_of(results, records, events)}
    failures = take_shots([each for shots in planned.values() for each in shots.values()], workers, models)
    gathered = dict.fromkeys(events["event_id"], Evidence())
    for event_id, shots in planned.items():
        stills = [Still(moment, *taken) for moment, (_, shot) in shots.items() if (taken := shot.taken())]
        file, during = shots["during"]
        cause = failures.get(file.sha256, f"{file.source} has no whole frame at this time")
        gathered[event_id] = Evidence(stills, None if during.taken() else f"No picture: {cause}.")
    return gathered


def take_shots(shots: list[tuple[StoredFile, Shot]], workers: Workers, models: ModelSet) -> dict[str, str]:
    """Take those that do not exist yet. Returns why a file could not be read, by its hash."""
    by_file: dict[tuple[str, int, float], dict[Path, tuple[StoredFile, Shot]]] = defaultdict(dict)
    for file, shot in shots:
        if not shot.taken():
            by_file[file.sha256, file.track, file.trip_start_s][shot.stem] = file, shot
    tasks = []
    for pending in by_file.values():
        file, ordered = next(iter(pending.values()))[0], [shot for _, shot in pending.values()]
        for at in range(0, len(ordered), _SHOTS_A_TASK):
            batch = ordered[at : at + _SHOTS_A_TASK]
            tasks.append((file, _submit(workers, file, models, take_stills, file, batch)))
    failures = {}
    for file, task in tasks:
        try:
            task.result()
        except InputError as error:
            failures[file.sha256] = str(error)
    return failures


def start_clips(
    results: Results,
    records: Sequence[TripRecord],
    events: pl.DataFrame,
    workers: Workers,
    models: ModelSet,
) -> dict[str, Future]:
    """For each event that was filmed, a future of its MP4's path, or of an `InputError` that says why not."""
    return {
        event_id: start_clip(results, scene, clip_span(scene), workers, models)
        for event_id, scene in scenes_of(results, records, events)
    }


def clip_span(scene: Scene) -> tuple[float, float]:
    """The event with a lead-in and a tail, or of a long one the part around its best moment."""
    files = [file for file in scene.record.files if file.kind == "video" and file.seat in (None, scene.seat)]
    first_s = max(scene.start_s - LEAD_IN_S, min(file.trip_start_s for file in files))
    last_s = min(scene.end_s + TAIL_S, max(file.trip_start_s + file.duration_s for file in files))
    start_s = max(first_s, min(scene.focus_s - MAX_CLIP_S * 2 / 3, last_s - MAX_CLIP_S))
    return start_s, min(last_s, start_s + MAX_CLIP_S)


def start_clip(results: Results, scene: Scene, span: tuple[float, float], workers: Workers, models: ModelSet) -> Future:
    main = scene.file_at(scene.focus_s)
    if main is None:
        return _settled(InputError("no camera was recording at this time"))
    path = results.folder("evidence", main.sha256) / f"{scene.name(main, 'clip', *span)}.mp4"
    if path.exists():
        return _settled(path)
    touched = (scene.file_at(t_s) for t_s in np.linspace(*span, 60, endpoint=False).tolist())
    files = list({id(file): file for file in (main, *touched) if file}.values())
    return _submit(workers, main, models, cut_clip, path, files, span, scene.subject)


def _shots(results: Results, scene: Scene) -> Iterator[tuple[str, tuple[StoredFile, Shot]]]:
    start_s, end_s = scene.start_s, scene.end_s
    moments = {
        "before": ([start_s - lead_s for lead_s in (2, 1, 0.5)], spans.merge([start_s - 3.5, start_s - 0.5])),
        "during": ([scene.focus_s], scene.telling),
        "after": ([end_s + tail_s for tail_s in (2, 1, 0.5)], spans.merge([end_s + 0.5, end_s + 3.5])),
    }
    for moment, (targets_s, good) in moments.items():
        for target_s in targets_s:
            if file := scene.file_at(target_s):
                folder = results.folder("evidence", file.sha256)
                stem = folder / scene.name(file, moment, start_s, end_s, target_s)
                yield moment, (file, Shot(stem, target_s, good, scene.subject, f"{scene.seat} {start_s}"))
                break


def _submit(workers: Workers, file: StoredFile, models: ModelSet, work: Any, *args: Any) -> Future:
    if not Path(file.path).is_file():
        return _settled(InputError(f"{file.source} is no longer where it was scanned"))
    try:
        ensure_networks(models)
    except AuditError:
        return _settled(InputError("the network that blurs faces is missing; run `vidaudit models`"))
    return workers.submit(work, *args, models, timeout_s=reading_s(Path(file.path)))


def _settled(outcome: Path | InputError) -> Future:
    future: Future = Future()
    if isinstance(outcome, Path):
        future.set_result(outcome)
    else:
        future.set_exception(outcome)
    return future


def _strength(rows: pl.DataFrame, behaviour: str) -> np.ndarray:
    """Times, and how plainly each shows the behaviour. A minute of drowsiness is mostly open eyes."""
    if behaviour == "looking_away":
        turns = _known(rows, ["t_s", "yaw_deg", "pitch_deg"])
        # One sample a second, because events are sampled densely and would pass for the usual pose.
        even = turns[np.unique(turns[:, 0].round(), return_index=True)[1], 1:]
        usual = np.median(even, axis=0) if len(even) else 0
        return np.column_stack([turns[:, 0], np.linalg.norm(turns[:, 1:] - usual, axis=1)])
    return _known(rows, ["t_s", describe(behaviour).shown_by or behaviour])


def _known(rows: pl.DataFrame, columns: list[str]) -> np.ndarray:
    if not set(columns) <= set(rows.columns):
        return np.empty((0, len(columns)))
    values = rows.select(columns).to_numpy().astype(float)
    return values[np.isfinite(values).all(axis=1)]
