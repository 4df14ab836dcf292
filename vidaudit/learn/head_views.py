"""Views of labelled scenes, with the patches in which each behaviour's object must and cannot be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vidaudit.learn.scenes import Scene
from vidaudit.vision.heads import Head
from vidaudit.vision.networks import Networks
from vidaudit.vision.patches import Patches, belongs, close_look, glance

# What is known of a patch, for one behaviour.
ABSENT, UNKNOWN, MAYBE, BOXED = range(4)
# In face sizes from a box's edge. A patch is about 0.2 to 0.6 wide, and the hand round an object is no fault.
_BOXED_WITHIN, _MAYBE_WITHIN, _ABSENT_BEYOND = 0.05, 0.22, 0.7


@dataclass(frozen=True)
class View:
    patches: Patches  # in half precision, since there are thousands
    truth: Mapping[str, np.ndarray]


def wide_view(networks: Networks, scene: Scene, names: Sequence[str]) -> View:
    return _labelled(glance(networks, scene.picture, scene.face), scene, names)


def close_view(networks: Networks, scene: Scene, wide: View, heads: Mapping[str, Head]) -> View:
    """The close look that a scan would take: at the object if there is one, else at what most resembles one."""
    allowed = {name: truth >= MAYBE for name, truth in wide.truth.items() if truth.max() >= MAYBE}
    allowed = allowed or dict.fromkeys(heads, belongs(wide.patches.places, scene.face, scene.others))
    peaks = [heads[name].peak(wide.patches, mask) for name, mask in allowed.items()]
    _, place = max(peaks, key=lambda peak: peak[0])
    return _labelled(close_look(networks, scene.picture, scene.face, place, 1), scene, list(heads))


def _labelled(patches: Patches, scene: Scene, names: Sequence[str]) -> View:
    truth = {name: _truth(patches.places, scene, name).astype(np.int8) for name in names}
    return View(Patches(patches.features.astype(np.float16), patches.places), truth)


def _truth(places: np.ndarray, scene: Scene, name: str) -> np.ndarray:
    own = belongs(places, scene.face, scene.others)
    if name not in scene.shows:
        return np.where(own, ABSENT, UNKNOWN)
    boxes = scene.shows[name]
    if not len(boxes):
        return np.where(own, MAYBE, UNKNOWN)
    beyond = np.maximum(boxes[:, :1] - places, places - boxes[:, 1:]).clip(0)
    distance = np.linalg.norm(beyond, axis=2).min(axis=0) / scene.face.size
    cases = [distance <= _BOXED_WITHIN, distance <= _MAYBE_WITHIN, (distance > _ABSENT_BEYOND) & own]
    return np.select(cases, [BOXED, MAYBE, ABSENT], UNKNOWN)
