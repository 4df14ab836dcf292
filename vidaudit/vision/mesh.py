"""A face's 468 landmarks, and the pose and mouth that follow from them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidaudit.odds import sigmoid
from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box, Detection
from vidaudit.vision.networks import Networks

_INPUT_PX = 192
_MARGIN = 1.54  # in face sizes: the mesh was trained on crops half as large again as its own extent
# Pairs that mirror each other and do not move with the jaw: eye corners, temples, cheeks.
_LEFT, _RIGHT = [33, 133, 127, 234, 205], [263, 362, 356, 454, 425]
_FOREHEAD, _UNDER_NOSE = [10, 109, 338, 151], [2, 205, 425, 98, 327]
_INNER_LIP = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415]
_UPPER_LIP, _LOWER_LIP, _MOUTH_CORNERS = [81, 13, 311], [178, 14, 402], [78, 308]


@dataclass(frozen=True)
class Mesh:
    points: np.ndarray  # x and y in the picture's pixels; z in the same units, away from the camera
    score: float

    @cached_property
    def box(self) -> Box:
        """About what the detector would give for this face."""
        angle = math.radians(self.pose_deg[2])
        axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        upright = axes @ self.points[:, :2].T
        low, high = upright.min(axis=1), upright.max(axis=1)
        x, y = (low + high) / 2 @ axes
        return Box(float(x), float(y), float((high - low).max()) * 0.975)

    @property
    def next_region(self) -> Region:
        """Where to look for this face in a frame close in time."""
        return region_around(self.box, self.pose_deg[2])

    @cached_property
    def axes(self) -> np.ndarray:
        """The head's own right (as the picture shows it), down and backward, as rows."""
        right = (self.points[_RIGHT] - self.points[_LEFT]).sum(axis=0)
        right /= np.linalg.norm(right)
        down = self.points[_UNDER_NOSE].mean(axis=0) - self.points[_FOREHEAD].mean(axis=0)
        down -= right * (down @ right)
        down /= np.linalg.norm(down)
        (a, b, c), (d, e, f) = right, down
        return np.array([right, down, (b * f - c * e, c * d - a * f, a * e - b * d)])

    @cached_property
    def pose_deg(self) -> tuple[float, float, float]:
        """Yaw towards the picture's right, pitch downwards and roll clockwise, as the camera sees them."""
        right, _, back = self.axes
        yaw, pitch = math.atan2(-back[0], back[2]), math.asin(np.clip(-back[1], -1, 1))
        return math.degrees(yaw), math.degrees(pitch), math.degrees(math.atan2(right[1], right[0]))

    @property
    def mouth_ratio(self) -> float:
        """The opening between the lips over the mouth's width, in three dimensions so that yaw cancels."""
        opening = (self.points[_LOWER_LIP] - self.points[_UPPER_LIP]).mean(axis=0) @ self.axes[1]
        return max(float(opening / np.linalg.norm(np.subtract(*self.points[_MOUTH_CORNERS]))), 0.0)


def region_of(face: Detection) -> Region:
    """A detection leaves out a dropped jaw, and without room for it the mesh reads a gaping mouth as shut."""
    return region_around(Box(face.x, face.y + 0.1 * face.size, 1.07 * face.size), face.roll_deg)


def region_around(face: Box, roll_deg: float) -> Region:
    return Region(face.x, face.y, face.size * _MARGIN, face.size * _MARGIN, roll_deg)


def fit_mesh(networks: Networks, picture: Picture, region: Region) -> Mesh:
    """The mesh of the face in `region`. Its score says whether there is one."""
    raw, logit, lips = networks.run("face_mesh", picture.crop(region, _INPUT_PX))
    fractions = raw.reshape(-1, 3) / _INPUT_PX
    fractions[_INNER_LIP, :2] = lips.reshape(-1, 2)[20:40] / _INPUT_PX
    points = np.column_stack([region.to_picture(fractions[:, :2]), fractions[:, 2] * region.width])
    return Mesh(points, sigmoid(logit).item())
