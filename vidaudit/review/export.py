"""Verdicts as folders of example pictures, for `vidaudit learn`."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidaudit import spans
from vidaudit.errors import UsageError
from vidaudit.evidence.frames import Shot
from vidaudit.evidence.gather import footage, take_shots
from vidaudit.evidence.scenes import Scene, scene_of
from vidaudit.files import new_folder, write_whole
from vidaudit.report.pseudonyms import log_lookup
from vidaudit.results.decisions import Verdict
from vidaudit.results.folder import Results
from vidaudit.results.records import StoredFile, TripRecord
from vidaudit.results.verdicts import Verdicts
from vidaudit.scoring.stretches import shows_in_a_stretch
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers

_FRAMES_A_VERDICT = 5
_MIN_STEP_S = 0.4  # frames closer than this teach nothing new
_SIDE_PX = 1280


def export_examples(
    results: Results, records: Sequence[TripRecord], folder: Path, workers: Workers, models: ModelSet
) -> tuple[Counter[tuple[str, str]], list[str]]:
    """Write `folder/<behaviour>/<yes|no>/<group>/*.jpg`. Returns the counts, and why files went unread."""
    verdicts = Verdicts(results)
    taught = list(_taught(results, records, verdicts))
    if not taught:
        raise UsageError(f"{results.path}: no verdict on video to export; run `vidaudit review` first")
    behaviours = {name for verdict, _ in taught for name in (verdict.behaviour, verdict.seen) if name}
    new_folder(folder)
    log_lookup(results, "examples", records)

    counts = Counter[tuple[str, str]]()
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        plans = [(v, scene, list(_shots(results, scene, Path(scratch) / v.id))) for v, scene in taught]
        failures = take_shots([shot for *_, shots in plans for shot in shots], workers, models)
        for verdict, scene, shots in plans:
            # One person's trips stay together, so that validation never meets a face from training.
            person = scene.record.people.get(scene.seat) or f"{scene.record.trip} {scene.seat}"
            group = hashlib.sha256(person.encode()).hexdigest()[:10]
            for behaviour, answer in _answers(verdict, behaviours):
                for path, _ in filter(None, (shot.taken() for _, shot in shots)):
                    target = folder / behaviour / answer / group
                    target.mkdir(parents=True, exist_ok=True)
                    write_whole(target / path.name, path.read_bytes())
                    counts[behaviour, answer] += 1
    return counts, sorted(failures.values())


def _taught(results: Results, records: Sequence[TripRecord], verdicts: Verdicts) -> Iterator[tuple[Verdict, Scene]]:
    for record in records:
        placed = [p for p in verdicts.latest(record) if p[0].origin == "video" and p[0].why != "wrong_person"]
        placed += [p for p in verdicts.additions(record) if p[0].decision == "added"]
        video = results.signals(record.trip).video if placed else None
        for verdict, start_s, end_s in placed:
            if verdict.seen_s:
                start_s, end_s = start_s + verdict.seen_s[0], start_s + verdict.seen_s[1]
            # An unmarked miss may fill a fraction of its stretch, and a count over a trip has no one moment.
            unsure = verdict.decision == "missed" and not verdict.seen_s
            if video is not None and not unsure and shows_in_a_stretch(verdict.behaviour or ""):
                yield (
                    verdict,
                    scene_of(record, video, verdict.seat, verdict.behaviour or "", (start_s, end_s)),
                )


def _answers(verdict: Verdict, behaviours: set[str]) -> Iterator[tuple[str, str]]:
    if verdict.behaviour:
        yield verdict.behaviour, "yes" if verdict.decision == "confirmed" or verdict.why == "allowed" else "no"
    if verdict.seen:
        yield verdict.seen, "yes"
    if verdict.decision == "clean":
        yield from ((behaviour, "no") for behaviour in behaviours)


def _shots(results: Results, scene: Scene, stem: Path) -> Iterator[tuple[StoredFile, Shot]]:
    moments = np.concatenate(
        [[], *(np.arange(a + min(_MIN_STEP_S, b - a) / 2, b, _MIN_STEP_S) for a, b in scene.telling)]
    )
    unmarked = replace(scene.subject, objects=np.empty((0, 3)))
    for place in np.unique(np.linspace(0, len(moments) - 1, min(_FRAMES_A_VERDICT, len(moments))).round()):
        t_s = float(moments[int(place)])
        if file := scene.file_at(t_s):
            good = spans.merge([t_s - _MIN_STEP_S / 2, t_s + _MIN_STEP_S / 2])
            yield (
                footage(results, file, t_s, t_s),
                Shot(stem.with_name(f"{stem.name[:12]}-{place:.0f}"), t_s, good, unmarked, stem.name, _SIDE_PX),
            )
