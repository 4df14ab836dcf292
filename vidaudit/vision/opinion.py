"""The second opinion: how much better a crop fits sentences about one behaviour than those about all else."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks
from vidaudit.weights import load_weights

_INPUT_PX = 224
AT_ARMS_LENGTH = ("phone_use", "eating_drinking")  # whose objects can be far from the head
# In face sizes.
_HEAD_SIDE, _HEAD_BELOW = 1.9, 0.2
_LEAST_SIDE, _MARGINS, _CHEST_BELOW = 3.0, 1.8, 1.2

Place = tuple[float, float] | None  # of an object, in the picture's pixels


def second_opinions(networks: Networks, picture: Picture, face: Box, places: Mapping[str, Place]) -> dict[str, float]:
    """The log-odds of each behaviour in `places`. Those that show in the same crop share its cost."""
    crops = {name: _crop(name, face, place) for name, place in places.items()}
    fits = {crop: _fits(networks, picture, crop) for crop in set(crops.values())}
    return {
        name: float(fits[crop][name] - np.logaddexp.reduce([fit for other, fit in fits[crop].items() if other != name]))
        for name, crop in crops.items()
    }


def _crop(name: str, face: Box, place: Place) -> Region:
    """The head, or the head and what is held."""
    if name not in AT_ARMS_LENGTH:
        return Region(face.x, face.y + _HEAD_BELOW * face.size, _HEAD_SIDE * face.size, _HEAD_SIDE * face.size)
    x, y = place or (face.x, face.y + _CHEST_BELOW * face.size)
    side = max(max(abs(x - face.x), abs(y - face.y)) + _MARGINS * face.size, _LEAST_SIDE * face.size)
    return Region((face.x + x) / 2, (face.y + y) / 2, side, side)


def _fits(networks: Networks, picture: Picture, region: Region) -> dict[str, float]:
    (vector,) = networks.run("siglip", picture.crop(region, _INPUT_PX))
    unit = vector / np.linalg.norm(vector)
    return {name: np.logaddexp.reduce(own @ unit) for name, own in _sentences(networks.models.sentences).items()}


@cache
def _sentences(path: Path) -> dict[str, np.ndarray]:
    return {name: vectors.astype(np.float32) for name, vectors in load_weights(path)[0].items()}
