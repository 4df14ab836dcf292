"""A seat belt, a face mask and a gaping mouth, from the wide crop that is taken for objects anyway."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from vidaudit.odds import sigmoid
from vidaudit.video.picture import Picture, Region
from vidaudit.vision.classifiers import load_classifier, peaks_of
from vidaudit.vision.detector import Box
from vidaudit.vision.patches import Patches, belongs, from_face
from vidaudit.weights import ModelSet

# Where each is, in face sizes from the middle of the face: how far across, and from and to how far down.
# A belt that hangs by the pillar, and a mask on the chin, lie outside.
PLACES = {"chest_belt": (1.4, 0.45, 2.8), "mouth_mask": (0.45, 0.0, 0.5), "mouth_gape": (0.4, 0.05, 0.65)}
SIGNALS = (*PLACES, "chest_brightness")

_load = cache(load_classifier)


def worn_signals(
    models: ModelSet, picture: Picture, wide: Patches, face: Box, others: Sequence[Box]
) -> dict[str, float]:
    classifiers = {path.stem: _load(path) for path in models.worn}
    peaks = peaks_of(classifiers, wide, {name: place_of(name, wide, face, others) for name in classifiers})
    scores = {name: float(sigmoid(logit)) for name, (logit, _) in peaks.items()}
    return scores | {"chest_brightness": _chest_brightness(picture, face)}


def place_of(name: str, wide: Patches, face: Box, others: Sequence[Box] = ()) -> np.ndarray:
    (across, down), (reach, top, bottom) = from_face(wide.places, face).T, PLACES[name]
    return (np.abs(across) < reach) & (down > top) & (down < bottom) & belongs(wide.places, face, others)


def _chest_brightness(picture: Picture, face: Box) -> float:
    """The median luma of what the picture shows of the upper chest."""
    top, bottom = face.y + 0.8 * face.size, min(face.y + 1.8 * face.size, picture.height)
    if bottom - top < 1:
        return np.nan
    return float(np.median(picture.grey(Region(face.x, (top + bottom) / 2, 1.8 * face.size, bottom - top), 16)))
