"""Views of labelled scenes, with the patches in which each behaviour's object must and cannot be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vidaudit.learn.scenes import Scene
from vidaudit.vision.classifiers import SUSPICIOUS, Classifier, peaks_of, zoom_in
from vidaudit.vision.networks import Networks
from vidaudit.vision.patches import Patches, belongs, wide_crop

# What is known of a patch, for one behaviour.
ABSENT, UNKNOWN, MAYBE, BOXED = range(4)
# In face sizes from a box's edge. The fingers and face just past the margin are what teach a classifier that only
# the object counts; but a phone in use is often told by the hand round it.
_BOXED_WITHIN, _MARGIN, _MARGINS = 0.05, 0.22, {"phone_use": 0.7}


@dataclass(frozen=True)
class View:
    patches: Patches  # in half precision, since there are thousands
    truth: Mapping[str, np.ndarray]


def wide_view(networks: Networks, scene: Scene, names: Sequence[str]) -> View:
    return _labelled(wide_crop(networks, scene.picture, scene.face), scene, names)


def zoom_views(networks: Networks, scene: Scene, wide: View, classifiers: Mapping[str, Classifier]) -> list[View]:
    """The zoom crops that a scan would take: at each object, and at what resembles one."""
    shown = {name for name in classifiers if wide.truth[name].max() >= MAYBE}
    among = {name: wide.truth[name] >= MAYBE if name in shown else wide.truth[name] == ABSENT for name in classifiers}
    peaks = peaks_of(classifiers, wide.patches, among)
    peaks |= {name: (np.inf, peaks[name][1]) for name in shown}
    if max(logit for logit, _ in peaks.values()) < SUSPICIOUS:
        # Even so, or a zoom crop would itself come to mean that the object is there.
        name = max(peaks, key=lambda name: peaks[name][0])
        peaks[name] = SUSPICIOUS, peaks[name][1]
    crops = {id(crop): crop for crop in zoom_in(networks, scene.picture, scene.face, peaks).values()}
    return [_labelled(crop, scene, list(classifiers)) for crop in crops.values()]


def _labelled(patches: Patches, scene: Scene, names: Sequence[str]) -> View:
    truth = {name: _truth(patches.places, scene, name).astype(np.int8) for name in names}
    return View(Patches(patches.features.astype(np.float16), patches.places), truth)


def _truth(places: np.ndarray, scene: Scene, name: str) -> np.ndarray:
    own = belongs(places, scene.face, scene.others)
    if name not in scene.shows:
        # A phone at the ear is no counter-example of phone use, though not what is meant by it.
        calling = name == "phone_use" and "phone_call" in scene.shows
        return _truth(places, scene, "phone_call").clip(max=UNKNOWN) if calling else np.where(own, ABSENT, UNKNOWN)
    boxes = scene.shows[name]
    if not len(boxes):
        return np.where(own, MAYBE, UNKNOWN)
    beyond = np.maximum(boxes[:, :1] - places, places - boxes[:, 1:]).clip(0)
    distance = np.linalg.norm(beyond, axis=2).min(axis=0) / scene.face.size
    boxed = distance <= _BOXED_WITHIN
    between_patches = (distance <= _MARGIN) & ~boxed.any()
    clear = own & (distance > _MARGINS.get(name, _MARGIN))
    return np.select([boxed, between_patches, clear], [BOXED, MAYBE, ABSENT], UNKNOWN)
