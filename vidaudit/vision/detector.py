"""MediaPipe's two single-shot detectors: faces and palms."""

import math
from dataclasses import dataclass

import numpy as np

from vidaudit.odds import sigmoid
from vidaudit.video.picture import Picture, Region
from vidaudit.vision.networks import Networks

_INPUT_PX = 192
_SAME_OBJECT_IOU = 0.3


@dataclass(frozen=True)
class Box:
    """A square in the picture's pixels, by its centre. A face's runs from the brows to the chin."""

    x: float
    y: float
    size: float


@dataclass(frozen=True)
class Detection(Box):
    score: float
    keypoints: np.ndarray  # of a face: eyes, nose, mouth, ears; of a palm: the wrist first

    @property
    def roll_deg(self) -> float:
        dx, dy = self.keypoints[1] - self.keypoints[0]
        return math.degrees(math.atan2(dy, dx))


def _anchors(*grids: tuple[int, int]) -> np.ndarray:
    """The centre of each anchor, for grids given as cells a side and anchors a cell."""
    centres = [(np.indices((n, n))[::-1].reshape(2, -1).T + 0.5).repeat(k, axis=0) / n for n, k in grids]
    return np.concatenate(centres)


_ANCHORS = {"face_detector": _anchors((48, 1)), "palm": _anchors((24, 2), (12, 6))}


def detect_faces(
    networks: Networks, picture: Picture, region: Region | None = None, min_score: float = 0.5
) -> list[Detection]:
    """Faces, best first, in a square region or the whole picture. It also finds some in empty roads."""
    side = max(picture.width, picture.height)
    region = region or Region(picture.width / 2, picture.height / 2, side, side)
    return _detect(networks, "face_detector", picture, region, min_score)


def detect_palms(networks: Networks, picture: Picture, region: Region, min_score: float = 0.5) -> list[Detection]:
    """Palms, best first, in a square region."""
    return _detect(networks, "palm", picture, region, min_score)


def _detect(networks: Networks, name: str, picture: Picture, region: Region, min_score: float) -> list[Detection]:
    offsets, logits = networks.run(name, picture.crop(region, _INPUT_PX))
    scores = sigmoid(logits[:, 0])
    hits = np.flatnonzero(scores >= min_score)
    hits = hits[np.argsort(-scores[hits])]
    # Pairs of a centre, a size, then keypoints.
    pairs = offsets[hits].reshape(len(hits), offsets.shape[1] // 2, 2) / _INPUT_PX
    sizes = np.abs(pairs[:, 1]).mean(axis=1)
    points, scores = np.delete(pairs, 1, axis=1) + _ANCHORS[name][hits, None], scores[hits]
    found = []
    while len(scores):
        reach = (sizes + sizes[0])[:, None] / 2 - np.abs(points[:, 0] - points[0, 0])
        shared = np.clip(reach, 0, np.minimum(sizes, sizes[0])[:, None]).prod(axis=1)
        same = shared >= _SAME_OBJECT_IOU * (sizes**2 + sizes[0] ** 2 - shared)
        weights = scores[same] / scores[same].sum()
        (x, y), *keypoints = region.to_picture(np.tensordot(weights, points[same], 1))
        size = float(weights @ sizes[same]) * region.width
        found.append(Detection(float(x), float(y), size, float(scores[0]), np.array(keypoints)))
        points, sizes, scores = points[~same], sizes[~same], scores[~same]
    return found
