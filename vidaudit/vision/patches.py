"""The two views in which objects are sought, as the backbone's tokens: a wide crop and a zoom crop."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks
from vidaudit.vision.store import manifest

BACKBONE = manifest()["networks"]["dinov2"]
GRID = np.array([BACKBONE["columns"], BACKBONE["rows"]])
_PATCH_PX = 14

# Lengths are in face sizes, x then y.
_MOUTH = np.array([0, 0.3])  # from the face's centre
_REACH = np.array([[-2.7, -1.1], [2.7, 2.8]])  # from the mouth: both arms, and down to the lap
_SHARP_WITHIN = 1.3  # further from the mouth than this, the wide crop's patches grow with distance
_FINEST_PATCH = 0.18  # the least of a wide crop, and every patch of a zoom crop before its zoom
_MAX_STRETCH = 1.25
_BODY_LENGTH = 2.5


@dataclass(frozen=True)
class Patches:
    features: np.ndarray  # a row a patch: its token, and where it lies from the face
    places: np.ndarray  # each patch's centre in the picture's pixels


def wide_crop(networks: Networks, picture: Picture, face: Box) -> Patches:
    """All within the subject's reach that the picture shows, sampled most finely at the mouth."""
    mouth, unit = np.array([face.x, face.y]) + _MOUTH * face.size, _SHARP_WITHIN * face.size
    window = np.clip(mouth + _REACH * face.size, 0, (picture.width, picture.height))
    low, high = np.arcsinh((window - mouth) / unit)
    step = (high - low) / GRID
    step = np.maximum(step, max(step.max() / _MAX_STRETCH, _FINEST_PATCH / _SHARP_WITHIN))

    def to_picture(fractions: np.ndarray) -> np.ndarray:
        return mouth + unit * np.sinh((low + high) / 2 + (fractions - 0.5) * step * GRID)

    start, end = to_picture(np.array([[0, 0], [1, 1]]))
    size_px = np.ceil((end - start) / (unit * step) * _PATCH_PX).astype(int)
    even = picture.crop(Region(*(start + end) / 2, *(end - start)), *size_px)
    # Sampled twice as finely as needed and then averaged, so that the squeezed edges do not alias.
    fine = 2 * _PATCH_PX * GRID
    sources = (to_picture((np.arange(fine.max())[:, None] + 0.5) / fine) - start) / (end - start) * size_px
    xs, ys = (sources - 0.5).astype(np.float32).T
    across, down = np.meshgrid(xs[: fine[0]], ys[: fine[1]])
    warped = cv2.remap(even, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    rgb = cv2.resize(warped, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return _patches(networks, rgb, to_picture(_centres()), face)


def zoom_crop(networks: Networks, picture: Picture, face: Box, place: np.ndarray, zoom: float) -> Patches:
    """The surroundings of one place, finely enough to tell a cigarette from a finger."""
    region = Region(*place, *GRID * _FINEST_PATCH / zoom * face.size)
    return _patches(networks, picture.crop(region, *GRID * _PATCH_PX), region.to_picture(_centres()), face)


def belongs(places: np.ndarray, face: Box, others: Sequence[Box]) -> np.ndarray:
    """Which places are nearer to the subject's head and trunk than to anyone else's.

    Distances are in each person's own face sizes, so a passenger far behind claims little of the picture.
    """
    own = _from_body(places, face)
    strangers = [box for box in others if np.hypot(box.x - face.x, box.y - face.y) > face.size / 2]
    return np.all([own <= _from_body(places, box) for box in [face, *strangers]], axis=0)


def from_face(places: np.ndarray, face: Box) -> np.ndarray:
    """Offsets from the face's centre, in face sizes."""
    return (places - (face.x, face.y)) / face.size


def _from_body(places: np.ndarray, face: Box) -> np.ndarray:
    across, down = from_face(places, face).T
    return np.hypot(across, down - np.clip(down, 0, _BODY_LENGTH))


def _centres() -> np.ndarray:
    return (np.indices(GRID[::-1].tolist())[::-1].reshape(2, -1).T + 0.5) / GRID


def _patches(networks: Networks, rgb: np.ndarray, places: np.ndarray, face: Box) -> Patches:
    across, down = from_face(places, face).T
    features = np.column_stack([*networks.run("dinov2", rgb), np.abs(across), down])
    return Patches(features.astype(np.float32), places)
