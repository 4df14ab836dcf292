"""The second opinion: how much better a crop fits sentences about one behaviour than those about all else."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks
from vidaudit.weights import load_weights

_INPUT_PX = 224
# In face sizes: a crop's side, and how far its centre is below the face's.
_HEAD, _UPPER_BODY = (1.9, 0.2), (3.6, 0.6)
_CROPS = {"phone_use": _UPPER_BODY, "eating_drinking": _UPPER_BODY}


def second_opinions(networks: Networks, picture: Picture, face: Box, names: Iterable[str]) -> dict[str, float]:
    """Each behaviour's log-odds. Those that show in the same crop share its cost."""
    crops = {name: _CROPS.get(name, _HEAD) for name in names}
    fits = {crop: _fits(networks, picture, face, *crop) for crop in set(crops.values())}
    return {
        name: float(fits[crop][name] - np.logaddexp.reduce([fit for other, fit in fits[crop].items() if other != name]))
        for name, crop in crops.items()
    }


def _fits(networks: Networks, picture: Picture, face: Box, side: float, below: float) -> dict[str, float]:
    region = Region(face.x, face.y + below * face.size, side * face.size, side * face.size)
    (vector,) = networks.run("siglip", picture.crop(region, _INPUT_PX))
    unit = vector / np.linalg.norm(vector)
    return {name: np.logaddexp.reduce(own @ unit) for name, own in _sentences(networks.models.sentences).items()}


@cache
def _sentences(path: Path) -> dict[str, np.ndarray]:
    return {name: vectors.astype(np.float32) for name, vectors in load_weights(path)[0].items()}
