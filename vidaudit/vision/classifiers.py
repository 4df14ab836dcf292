"""Object classifiers: a small network that scores each patch for one behaviour's object."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vidaudit.errors import UsageError
from vidaudit.odds import sigmoid
from vidaudit.video.picture import Picture
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks
from vidaudit.vision.patches import BACKBONE, Patches, belongs, wide_crop, zoom_crop
from vidaudit.weights import load_weights, save_weights

TOP_PATCHES = 3
_ZOOMS = {"smoking": 1.7}  # of the zoom crop, where it is not 1
FEATURES = 384 * len(BACKBONE["depths"]) + 2
SUSPICIOUS = -2.0  # a wide crop's logit from which a zoom crop is taken
_TOO_SMALL = {"smoking": 1.6}  # and how much sooner for an object that the wide crop barely resolves
_ZOOM_WEIGHT = 0.6
_SAME_PLACE = 0.6  # in face sizes: one zoom crop serves every suspicion this near its centre
_ABSENT = -30.0

Peak = tuple[float, np.ndarray]  # a logit, and a place in the picture


@dataclass(frozen=True)
class Sighting:
    score: float  # from 0 to 1; the object is taken to be there from 0.5
    x: float  # in the picture's pixels
    y: float


@dataclass(frozen=True)
class Classifier:
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    @cached_property
    def hidden_key(self) -> int:
        """The same for classifiers that were fitted together."""
        return hash((self.hidden.tobytes(), self.hidden_bias.tobytes()))


def peaks_of(
    classifiers: Mapping[str, Classifier], patches: Patches, allowed: Mapping[str, np.ndarray]
) -> dict[str, Peak]:
    """For each name in `allowed`, the mean logit of the best patches that it allows, and the place of the very best."""
    units, peaks = {}, {}
    for name, among in allowed.items():
        own = classifiers[name]
        if own.hidden_key not in units:
            units[own.hidden_key] = np.maximum(patches.features @ own.hidden + own.hidden_bias, 0)
        logits = np.where(among, units[own.hidden_key] @ own.output + own.output_bias, _ABSENT)
        peaks[name] = float(np.sort(logits)[-TOP_PATCHES:].mean()), patches.places[logits.argmax()]
    return peaks


def save_classifier(path: Path, classifier: Classifier, note: dict[str, Any]) -> None:
    halves = {name: array.astype(np.float16) for name, array in asdict(classifier).items()}
    save_weights(path, halves, {**note, "backbone": BACKBONE["revision"]})


def load_classifier(path: Path) -> Classifier:
    arrays, note = load_weights(path)
    units = arrays.get("output", np.empty(0)).size
    shapes = {"hidden": (FEATURES, units), "hidden_bias": (units,), "output": (units,), "output_bias": (1,)}
    if note.get("backbone") != BACKBONE["revision"] or {k: a.shape for k, a in arrays.items()} != shapes:
        raise UsageError(f"{path}: not a classifier for this version's backbone; run `vidaudit learn head` again")
    return Classifier(**{name: array.astype(np.float32) for name, array in arrays.items()})


def run_classifiers(
    networks: Networks,
    classifiers: Mapping[str, Classifier],
    picture: Picture,
    face: Box,
    others: Sequence[Box],
    wide: Patches | None = None,
) -> dict[str, Sighting]:
    """One wide crop serves all classifiers. What it finds suspicious is confirmed or cleared by a zoom crop."""
    wide = wide or wide_crop(networks, picture, face)
    peaks = peaks_of(classifiers, wide, dict.fromkeys(classifiers, belongs(wide.places, face, others)))
    suspicions = {name: (logit + _TOO_SMALL.get(name, 0), place) for name, (logit, place) in peaks.items()}
    for name, zoomed in zoom_in(networks, picture, face, suspicions).items():
        logit, place = peaks_of(classifiers, zoomed, {name: belongs(zoomed.places, face, others)})[name]
        peaks[name] = _ZOOM_WEIGHT * logit + (1 - _ZOOM_WEIGHT) * peaks[name][0], place
    return {
        name: Sighting(float(sigmoid(logit)), *place.clip(0, (picture.width, picture.height)).tolist())
        for name, (logit, place) in peaks.items()
    }


def zoom_in(networks: Networks, picture: Picture, face: Box, peaks: Mapping[str, Peak]) -> dict[str, Patches]:
    """A zoom crop for each suspicious peak. Peaks in one place share it."""
    taken: list[tuple[float, np.ndarray, Patches]] = []
    crops = {}
    for name, (logit, place) in sorted(peaks.items(), key=lambda item: -item[1][0]):
        if logit >= SUSPICIOUS:
            zoom = _ZOOMS.get(name, 1)
            near = (p for z, at, p in taken if z == zoom and np.hypot(*at - place) < _SAME_PLACE * face.size)
            if (zoomed := next(near, None)) is None:
                zoomed = zoom_crop(networks, picture, face, place, zoom)
                taken.append((zoom, place, zoomed))
            crops[name] = zoomed
    return crops
