"""Hiding every face but the subject's. A blurred headrest costs nothing, so doubt means blur."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box, detect_faces
from vidaudit.vision.networks import Networks

MIN_SCORE = 0.15  # faces cut by the picture's edge, or in a dark rear seat, score about 0.2
ROAD_SCORE = 0.45  # the car ahead passes for a doubtful face, and must stay in view
_SURE_SCORE = 0.55  # hands and phones score up to about 0.45
_HEAD = 0.85  # a head's half width, in face sizes, with room to move


@dataclass(frozen=True)
class Faces:
    """In fractions of the picture's width, so that they carry over to any frame size."""

    subjects: list[Box]  # a crew has two
    others: list[Box]
    sure: list[Box]  # those of the others that are hidden even where they cover the subject


def find_faces(networks: Networks, picture: Picture, expected: np.ndarray, min_score: float = MIN_SCORE) -> Faces:
    """`expected` has each subject's x, y and size as signals hold them. With none, nobody is spared."""
    width, height = picture.width, picture.height
    found = [
        (Box(face.x / width, face.y / width, face.size / width), face.score)
        for region in _regions(width, height)
        for face in detect_faces(networks, picture, region, min_score)
    ]
    subjects = []
    for x, y, size in expected:
        subject = Box(x, y * height / width, size)
        # The signals are sampled more slowly than a head moves.
        alike = [box for box, score in found if score >= _SURE_SCORE and 0.6 < box.size / size < 1.6]
        nearest = min(alike, key=partial(_apart, subject=subject), default=subject)
        subjects.append(nearest if _apart(nearest, subject) < 0.7 else subject)
    others = [
        (box, score)
        for box, score in found
        if all(_apart(box, own) > 0.45 and (score >= _SURE_SCORE or not _in_hands(box, own)) for own in subjects)
    ]
    return Faces(subjects, [box for box, _ in others], [box for box, score in others if score >= _SURE_SCORE])


def blur_others(rgb: np.ndarray, spared: list[Box], seen: Iterable[Faces]) -> np.ndarray:
    """The picture, blurred wherever this or a neighbouring frame showed another face.

    Only a face that the detector is sure of is blurred within `spared`.
    """
    seen = list(seen)
    height, width = rgb.shape[:2]
    others = [box for faces in seen for box in faces.others]
    if not others:
        return rgb
    shrink = 4  # a soft mask needs few pixels
    mask = np.zeros((height // shrink, width // shrink), np.uint8)

    def paint(box: Box, reach: float, value: int) -> None:
        x, y, radius = (round(each * width / shrink) for each in (box.x, box.y, box.size * reach))
        cv2.ellipse(mask, (x, y), (radius + 1, round(radius * 1.2) + 1), 0, 0, 360, (value,), -1)

    for box in others:
        paint(box, _HEAD, 255)
    for box in spared:
        paint(box, _HEAD, 0)
    for box in (box for faces in seen for box in faces.sure):
        paint(box, 0.65, 255)

    # Under three cells across the largest face: nothing is left to sharpen or to recognise.
    cells = int(np.clip(2.5 / max(box.size for box in others), 4, 24))
    coarse = cv2.resize(rgb, (cells, max(round(cells * height / width), 2)), interpolation=cv2.INTER_AREA)
    smooth = cv2.blur(cv2.resize(coarse, mask.shape[::-1], interpolation=cv2.INTER_LINEAR), (5, 5))
    weight = cv2.resize(cv2.blur(mask, (3, 3)).astype(np.float32) / 255, (width, height))
    return cv2.blendLinear(cv2.resize(smooth, (width, height)), rgb, weight, 1 - weight)


def _regions(width: float, height: float) -> list[Region | None]:
    """The whole picture, then overlapping squares of it, in which a rear-seat face can be found."""
    side = min(width, height, max(width, height) * 0.6)

    def centres(length: float) -> np.ndarray:
        return np.linspace(side / 2, length - side / 2, math.ceil((length - side) / (0.85 * side) - 0.05) + 1)

    return [None, *(Region(x, y, side, side) for x in centres(width) for y in centres(height))]


def _apart(box: Box, subject: Box) -> float:
    return math.hypot(box.x - subject.x, box.y - subject.y) / subject.size


def _in_hands(box: Box, subject: Box) -> bool:
    """At the subject's ear or before their chest, where a weak detection is the very thing to be shown."""
    across, down = abs(box.x - subject.x) / subject.size, (box.y - subject.y) / subject.size
    around = max(across, abs(down)) < box.size / subject.size / 2  # the subject again, with their seat
    return around or (across < 0.9 and down > -0.3) or (across < 1.8 and down > 0.8)
