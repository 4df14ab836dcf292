"""Phones, food, drink, cigarettes and whatever a user taught: every source of such scores behind one call."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from vidaudit.errors import UsageError
from vidaudit.video.picture import Picture
from vidaudit.vision.detector import Box
from vidaudit.vision.heads import Head, Sighting, check_name, load_head, run_heads
from vidaudit.vision.networks import Networks
from vidaudit.vision.own_detector import MANIFEST, OwnDetector
from vidaudit.weights import weight_files

__all__ = ["Sighting", "find_objects", "object_files", "object_names"]


def object_names(models_dir: Path | None) -> list[str]:
    """The behaviours that `find_objects` scores. A faulty head or detector is a `UsageError`."""
    heads, detector = _sources(models_dir)
    return sorted({*heads, *(detector.names if detector else [])})


def object_files(models_dir: Path | None) -> list[Path]:
    """The files that decide the scores, beside the networks of the manifest."""
    _, detector = _sources(models_dir)
    own = [models_dir / MANIFEST, detector.path] if models_dir and detector else []
    return [*weight_files("heads", models_dir).values(), *own]


def find_objects(networks: Networks, picture: Picture, face: Box, others: Sequence[Box] = ()) -> dict[str, Sighting]:
    """For each behaviour, how surely the person with this face, and no other, has its object."""
    heads, detector = _sources(networks.models_dir)
    sightings = run_heads(networks, heads, picture, face, others) if heads else {}
    for name, sighting in detector.find(picture, face, others).items() if detector else []:
        if name not in sightings or sighting.score > sightings[name].score:
            sightings[name] = sighting
    return sightings


@cache
def _sources(models_dir: Path | None) -> tuple[dict[str, Head], OwnDetector | None]:
    detector = OwnDetector(models_dir / MANIFEST) if models_dir and (models_dir / MANIFEST).exists() else None
    replaced = detector.names if detector and detector.replaces_heads else []
    heads = {}
    for name, path in weight_files("heads", models_dir).items():
        try:
            check_name(name)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from error
        if name not in replaced:
            heads[name] = load_head(path)
    return heads, detector
