"""Stills and clips of events, made once and kept in the results folder."""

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
from vidaudit.evidence.frames import Shot, cut_clip, take_stills
from vidaudit.evidence.scenes import Scene, clip_span, scenes_of
from vidaudit.measure.inputs import reading_s
from vidaudit.results.excerpts import EXCERPT, Camera, excerpts_of
from vidaudit.results.folder import Results
from vidaudit.results.records import StoredFile, TripRecord
from vidaudit.vision.store import ensure_networks
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers

MOMENTS = ("before", "during", "after")
_SHOTS_A_TASK = 24  # bounds a worker's memory, and lets workers share one long file


@dataclass(frozen=True)
class Still:
    moment: str  # before, during or after
    path: Path
    trip_s: float


@dataclass(frozen=True)
class Evidence:
    stills: list[Still] = field(default_factory=list)
    note: str | None = None  # why there is no picture of the event itself


def gather_stills(
    results: Results,
    records: Sequence[TripRecord],
    events: pl.DataFrame,
    workers: Workers,
    models: ModelSet,
    moments: Sequence[str] = MOMENTS,
) -> dict[str, Evidence]:
    """Before, during and after each event, by `event_id`. One not filmed has no stills and no note."""
    planned = {
        event_id: {moment: shot for moment, shot in _shots(results, scene) if moment in moments}
        for event_id, scene in scenes_of(results, records, events)
    }
    failures = take_shots([each for shots in planned.values() for each in shots.values()], workers, models)
    gathered = dict.fromkeys(events["event_id"], Evidence())
    for event_id, shots in planned.items():
        stills = [Still(moment, *taken) for moment, (_, shot) in shots.items() if (taken := shot.taken())]
        file, during = shots["during"]
        cause = failures.get(file.path, f"{file.source} has no whole frame at this time")
        gathered[event_id] = Evidence(stills, None if during.taken() else f"No picture: {cause}.")
    return gathered


def take_shots(shots: list[tuple[StoredFile, Shot]], workers: Workers, models: ModelSet) -> dict[str, str]:
    """Take those that do not exist yet. Returns why a file could not be read, by its path."""
    by_file: dict[tuple[str, int, float], dict[Path, tuple[StoredFile, Shot]]] = defaultdict(dict)
    for file, shot in shots:
        if not shot.taken():
            by_file[file.path, file.track, file.trip_start_s][shot.stem] = file, shot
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
            failures[file.path] = str(error)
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


def start_clip(results: Results, scene: Scene, span: tuple[float, float], workers: Workers, models: ModelSet) -> Future:
    main = scene.file_at(scene.focus_s)
    if main is None:
        return _settled(InputError("no camera was recording at this time"))
    kind = "clip" if scene.camera == "cabin" else scene.camera
    path = results.folder("evidence", main.sha256) / f"{scene.name(main, kind, *span)}.mp4"
    if path.exists():
        return _settled(path)
    if scene.camera == "road" and not can_show(results, scene):
        return _settled(InputError("nothing was kept from a road camera"))
    touched = (scene.file_at(t_s) for t_s in np.linspace(*span, 60, endpoint=False).tolist())
    files = [footage(results, f, *span, scene.camera) for f in {id(f): f for f in (main, *touched) if f}.values()]
    files = [file for file in files if scene.camera == "cabin" or EXCERPT.fullmatch(Path(file.path).name)]
    return _submit(workers, files[0], models, cut_clip, path, files, span, scene.subject)


def footage(results: Results, file: StoredFile, from_s: float, to_s: float, camera: Camera = "cabin") -> StoredFile:
    """The file or, in its place, the excerpt that has this time: all of it, or the most where the file is gone."""
    from_s, to_s = (np.clip(t_s - file.trip_start_s, file.skip_s, file.duration_s) for t_s in (from_s, to_s))
    own = [each for each in excerpts_of(results, file) if each.camera == camera]
    shared_s = {each.path: min(each.end_s, to_s) - max(each.start_s, from_s) for each in own}
    best = max(shared_s, key=shared_s.__getitem__, default=None)
    if best is None or shared_s[best] < 0:
        return file
    will_do = shared_s[best] >= to_s - from_s - 0.01 or camera == "road" or not _is_there(file)
    return file.model_copy(update={"path": str(best)}) if will_do else file


def can_show(results: Results, scene: Scene) -> bool:
    return has_footage(results, scene.record, scene.seat, scene.focus_s, scene.camera)


def has_footage(results: Results, record: TripRecord, seat: str, t_s: float, camera: Camera = "cabin") -> bool:
    """Whether this moment is kept or, for a cabin, its file is still where it was scanned."""
    if not (file := record.video_at(t_s, seat)):
        return False
    return footage(results, file, t_s, t_s, camera) is not file or (camera == "cabin" and _is_there(file))


def _is_there(file: StoredFile) -> bool:
    return file.sketch.is_at(Path(file.path)) if file.sketch else Path(file.path).is_file()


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
                yield (
                    moment,
                    (
                        footage(results, file, target_s, target_s),
                        Shot(stem, target_s, good, scene.subject, f"{scene.seat} {start_s}"),
                    ),
                )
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
