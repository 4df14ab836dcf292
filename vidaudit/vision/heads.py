"""Dense heads: a small network that scores each patch for one behaviour's object."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vidaudit.behaviours import BEHAVIOURS
from vidaudit.errors import UsageError
from vidaudit.video.picture import Picture
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks, sigmoid
from vidaudit.vision.patches import BACKBONE, Patches, belongs, close_look, glance
from vidaudit.weights import load_weights, save_weights

SHIPPED = ("phone_call", "phone_use", "eating_drinking", "smoking")
TOP_PATCHES = 3
_ZOOMS = {"smoking": 1.7}  # of the close look, where it is not 1
FEATURES = 384 * len(BACKBONE["depths"]) + 2
SUSPICIOUS = -2.0  # a glance's logit from which a close look is taken
_CLOSE_WEIGHT = 0.6
_SAME_PLACE = 0.6  # in face sizes: one close look serves every suspicion this near its centre
_ABSENT = -30.0


@dataclass(frozen=True)
class Sighting:
    score: float  # from 0 to 1; the object is taken to be there from 0.5
    x: float  # in the picture's pixels
    y: float


@dataclass(frozen=True)
class Head:
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def logits(self, features: np.ndarray) -> np.ndarray:
        return np.maximum(features @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias

    def peak(self, patches: Patches, allowed: np.ndarray) -> tuple[float, np.ndarray]:
        """The mean logit of the best allowed patches, and the place of the very best."""
        logits = np.where(allowed, self.logits(patches.features), _ABSENT)
        return float(np.sort(logits)[-TOP_PATCHES:].mean()), patches.places[logits.argmax()]


def check_name(name: str) -> str:
    """The name, if a head or a detector may report under it."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise UsageError(f"'{name}' cannot name a behaviour: use up to 40 of a-z, 0-9 and _, as in `vaping`")
    if name in BEHAVIOURS and name not in SHIPPED:
        raise UsageError(f"'{name}' is not told by an object: use a new name, or one of {', '.join(SHIPPED)}")
    return name


def save_head(path: Path, head: Head, note: dict[str, Any]) -> None:
    halves = {name: array.astype(np.float16) for name, array in asdict(head).items()}
    save_weights(path, halves, {**note, "backbone": BACKBONE["revision"]})


def load_head(path: Path) -> Head:
    arrays, note = load_weights(path)
    units = arrays.get("output", np.empty(0)).size
    shapes = {"hidden": (FEATURES, units), "hidden_bias": (units,), "output": (units,), "output_bias": (1,)}
    if note.get("backbone") != BACKBONE["revision"] or {k: a.shape for k, a in arrays.items()} != shapes:
        raise UsageError(f"{path}: not a head for this version's backbone; run `vidaudit learn head` again")
    return Head(**{name: array.astype(np.float32) for name, array in arrays.items()})


def run_heads(
    networks: Networks, heads: Mapping[str, Head], picture: Picture, face: Box, others: Sequence[Box]
) -> dict[str, Sighting]:
    """One glance serves all heads. What it finds suspicious is confirmed or cleared by a close look."""
    wide = glance(networks, picture, face)
    own = belongs(wide.places, face, others)
    peaks = {name: head.peak(wide, own) for name, head in heads.items()}
    for name, close in look_closely(networks, picture, face, peaks).items():
        logit, place = heads[name].peak(close, belongs(close.places, face, others))
        peaks[name] = _CLOSE_WEIGHT * logit + (1 - _CLOSE_WEIGHT) * peaks[name][0], place
    return {
        name: Sighting(float(sigmoid(np.array(logit))), *place.clip(0, (picture.width, picture.height)).tolist())
        for name, (logit, place) in peaks.items()
    }


def look_closely(
    networks: Networks, picture: Picture, face: Box, peaks: Mapping[str, tuple[float, np.ndarray]]
) -> dict[str, Patches]:
    """A close look for each suspicious peak. Peaks in one place share it."""
    taken: list[tuple[float, np.ndarray, Patches]] = []
    looks = {}
    for name, (logit, place) in sorted(peaks.items(), key=lambda item: -item[1][0]):
        if logit >= SUSPICIOUS:
            zoom = _ZOOMS.get(name, 1)
            near = (p for z, at, p in taken if z == zoom and np.hypot(*at - place) < _SAME_PLACE * face.size)
            if (close := next(near, None)) is None:
                close = close_look(networks, picture, face, place, zoom)
                taken.append((zoom, place, close))
            looks[name] = close
    return looks
