"""Eyelids and gaze from the iris network. The face mesh's own eyelids do not close."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vidaudit.odds import softmax
from vidaudit.video.picture import Picture, Region
from vidaudit.vision.mesh import Mesh
from vidaudit.vision.networks import Networks
from vidaudit.weights import load_weights

STATES = ("open", "shut", "hidden")

_INPUT_PX = 64
_MARGIN = 2.3  # the network was trained on crops this many eye widths wide
_CORNERS = {"left": (33, 133), "right": (362, 263)}  # as the picture shows them
_LOWER_LID, _UPPER_LID = [3, 4, 5], [11, 12, 13]


@dataclass(frozen=True)
class Eye:
    ratio: float  # the gap between the lids over the eye's width
    gaze_x: float  # the iris from the eye's centre, in eye widths, towards the picture's right
    gaze_y: float  # the same, downwards
    shut: float  # the log-odds, by its looks, that it is shut rather than open
    hidden: float  # the chance that dark glasses cover it
    outline: np.ndarray  # in the picture's pixels


def eye_region(mesh: Mesh, side: str) -> Region:
    first, second = mesh.points[list(_CORNERS[side])]
    (x, y, _), (dx, dy, _) = (first + second) / 2, second - first
    size = math.hypot(dx, dy) * _MARGIN
    # The network knows one eye; the other is shown to it in a mirror.
    return Region(x, y, size, size, math.degrees(math.atan2(dy, dx)), mirrored=side == "right")


def read_eye(networks: Networks, picture: Picture, mesh: Mesh, side: str) -> Eye:
    region = eye_region(mesh, side)
    contour, iris, *layers = networks.run("iris", picture.crop(region, _INPUT_PX))
    weights = _classifier(networks.models.eyes)
    logits = np.maximum(eye_features(layers) @ weights["w0"] + weights["b0"], 0) @ weights["w1"] + weights["b1"]
    points = contour.reshape(-1, 3)[:16, :2] / _INPUT_PX
    # Width in three dimensions, so that a turned head does not make the eye look more open.
    width = np.linalg.norm(np.subtract(*mesh.points[list(_CORNERS[side])])) / region.width
    gap = (points[_LOWER_LID, 1] - points[_UPPER_LID, 1]).mean()
    gaze_x, gaze_y = (iris[:2] / _INPUT_PX - (points[0] + points[8]) / 2) / width
    gaze_x *= -1 if region.mirrored else 1
    state = float(logits[1] - logits[0]), float(softmax(logits)[2])
    return Eye(float(gap / width), float(gaze_x), float(gaze_y), *state, region.to_picture(points))


def eye_features(layers: list[np.ndarray]) -> np.ndarray:
    """What the eye classifier reads. The network has worked these out anyway, so it is nearly free."""
    trunk, middle, *ends = layers
    pooled = [part.mean(axis=(0, 1)) for part in (trunk, trunk[3:5, 2:6], middle[1:3, 1:3], *ends)]
    return np.concatenate(pooled)


@cache
def _classifier(path: Path) -> dict[str, np.ndarray]:
    return load_weights(path)[0]
