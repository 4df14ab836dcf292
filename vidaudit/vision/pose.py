"""A seated person's 33 body landmarks, from a crop placed by the face."""

import math
from dataclasses import dataclass

import numpy as np

from vidaudit.odds import sigmoid
from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks

# Pairs are the person's left, then right.
NOSE = 0
EYES, EARS, MOUTH = [2, 5], [7, 8], [9, 10]
SHOULDERS, ELBOWS, WRISTS, KNUCKLES = [11, 12], [13, 14], [15, 16], [19, 20]
VISIBLE = 0.5

_OTHER_SIDE = [0, 4, 5, 6, 1, 2, 3, *(n + 1 if n % 2 else n - 1 for n in range(7, 33))]
_INPUT_PX = 256
# The network was trained on crops that are centred on the hips, with the spine upright. In face sizes:
_CROP_SIZE, _FACE_TO_HIPS = 12.0, 3.3
_REFIT_LEAN_DEG, _MAX_LEAN_DEG = 18.0, 42.0
# The network's own presence score lets through a quarter of empty seats, so the head must also be about
# where the face was, or a slump lower, and of its size. In face sizes:
_MIN_PRESENCE = 0.3
_HEAD_SLUMP, _MAX_HEAD_SHIFT, _MIN_NOSE_TO_EAR = 0.3, 1.5, 0.25


@dataclass(frozen=True)
class Body:
    points: np.ndarray  # 33 of x and y in the picture's pixels; those out of view are the network's guess
    visibility: np.ndarray  # 0 to 1, and 0 outside the picture
    world: np.ndarray  # 33 of x, y and z in metres, along the picture's axes and away from the camera
    head: Box
    presence: float
    lean_deg: float  # of the spine in the picture, clockwise

    @property
    def hands(self) -> np.ndarray:
        """The middle of the left and the right hand, seen or not."""
        return (self.points[WRISTS] + self.points[KNUCKLES]) / 2

    @property
    def wrists(self) -> np.ndarray:
        """The wrists that are in view: no, one or two rows of x and y."""
        return self.points[WRISTS][self.visibility[WRISTS] >= VISIBLE]

    @property
    def torso_yaw_deg(self) -> float:
        """0 with the chest towards the camera, 90 side on, 180 from behind."""
        dx, _, dz = np.subtract(*self.world[SHOULDERS])
        return abs(math.degrees(math.atan2(dz, dx)))


def fit_body(networks: Networks, picture: Picture, face: Box) -> Body | None:
    """The body whose face is, or last was, at `face`. None if nobody is there."""
    body = _fit(networks, picture, face, 0.0)
    # From the side, or to a tilted camera, a driver is far from upright, and the arms come out wrong.
    if abs(body.lean_deg) >= _REFIT_LEAN_DEG:
        body = max(_fit(networks, picture, face, body.lean_deg), body, key=lambda fit: min(fit.presence, 0.8))
    shift = math.hypot(body.head.x - face.x, body.head.y - face.y - _HEAD_SLUMP * face.size) / face.size
    nose_to_ear = np.linalg.norm(body.points[EARS] - body.points[NOSE], axis=1).max() / face.size
    real = body.presence >= _MIN_PRESENCE and shift <= _MAX_HEAD_SHIFT and nose_to_ear >= _MIN_NOSE_TO_EAR
    return body if real else None


def _fit(networks: Networks, picture: Picture, face: Box, lean_deg: float) -> Body:
    # Showing the network every driver on the same side makes mirrored footage give the same body.
    mirrored = face.x > picture.width / 2
    lean, reach, side = math.radians(lean_deg), _FACE_TO_HIPS * face.size, _CROP_SIZE * face.size
    hips = (face.x - reach * math.sin(lean), face.y + reach * math.cos(lean))
    region = Region(*hips, side, side, lean_deg, mirrored)
    landmarks, presence, world = networks.run("pose", picture.crop(region, _INPUT_PX))
    order = [*(_OTHER_SIDE if mirrored else range(33)), 33, 34]
    landmarks, world = landmarks.reshape(-1, 5)[order], world.reshape(-1, 3)[order[:33]]
    *_, centre, top = points = region.to_picture(landmarks[:, :2] / _INPUT_PX)
    points = points[:33]
    world[:, :2] = world[:, :2] @ region.matrix()[:2, :2].T / side
    inside = ((points >= 0) & (points <= (picture.width, picture.height))).all(axis=1)
    x, y = points[[NOSE, *EARS, *MOUTH]].mean(axis=0)
    head = Box(float(x), float(y), face.size)
    lean_deg = lean_deg or _lean_deg(top - centre, world)
    return Body(points, sigmoid(landmarks[:33, 3]) * inside, world, head, presence.item(), lean_deg)


def _lean_deg(spine: np.ndarray, world: np.ndarray) -> float:
    """The lean, from an upright crop. The network admits to a fraction of it; the shoulders tell the rest."""
    shoulders = np.subtract(*world[SHOULDERS])
    slope = math.asin(shoulders[1] / np.linalg.norm(shoulders))
    lean_deg = math.degrees(2.5 * math.atan2(spine[0], -spine[1]) + 0.8 * slope)
    return float(np.clip(lean_deg, -_MAX_LEAN_DEG, _MAX_LEAN_DEG))
