"""Phones, food, drink, cigarettes and whatever a user taught: every source of such scores behind one call."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from vidaudit.video.picture import Picture
from vidaudit.vision.classifiers import Classifier, Sighting, load_classifier, run_classifiers
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks
from vidaudit.vision.own_detector import OwnDetector
from vidaudit.vision.patches import Patches
from vidaudit.weights import ModelSet, by_name, load_weights


def object_names(models: ModelSet) -> dict[str, Path]:
    """The behaviours that `find_objects` scores, and the file that names each. A faulty one is a `UsageError`."""
    _, detector = _sources(models)
    own = dict.fromkeys(detector.names, models.detector) if detector and models.detector else {}
    return dict(sorted((by_name(models.classifiers) | own).items()))


def object_files(models: ModelSet) -> list[Path]:
    """The files that decide the scores, beside the networks of the manifest."""
    _, detector = _sources(models)
    return [*models.classifiers, *([models.detector, detector.path] if models.detector and detector else [])]


@cache
def users_objects(models: ModelSet) -> frozenset[str]:
    """The behaviours that a classifier which the user taught, or their own detector, has a say in."""
    _, detector = _sources(models)
    taught = [path.stem for path in models.classifiers if "validation" in load_weights(path)[1]]
    return frozenset([*taught, *(detector.names if detector else [])])


def find_objects(
    networks: Networks, picture: Picture, face: Box, others: Sequence[Box] = (), wide: Patches | None = None
) -> dict[str, Sighting]:
    """For each behaviour, how surely the person with this face, and no other, has its object."""
    classifiers, detector = _sources(networks.models)
    sightings = run_classifiers(networks, classifiers, picture, face, others, wide) if classifiers else {}
    for name, sighting in detector.find(picture, face, others).items() if detector else []:
        if name not in sightings or sighting.score > sightings[name].score:
            sightings[name] = sighting
    return sightings


@cache
def _sources(models: ModelSet) -> tuple[dict[str, Classifier], OwnDetector | None]:
    detector = OwnDetector(models.detector) if models.detector else None
    replaced = detector.names if detector and detector.replaces_heads else []
    return {path.stem: load_classifier(path) for path in models.classifiers if path.stem not in replaced}, detector
