"""Labelled scenes for training classifiers, and the variations that stand in for other cameras."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box

_AROUND = np.array([[-3.2, -1.6], [3.2, 3.6]])  # in face sizes: all that a view can reach
_MAX_FACE_PX = 90  # a zoom crop resolves no more


@dataclass(frozen=True)
class Scene:
    """A person, and the behaviours that they show. Any behaviour not named is absent."""

    picture: Picture
    face: Box
    others: Sequence[Box]
    # For each behaviour, boxes round its objects as pairs of corners; none if the place is not known.
    shows: Mapping[str, np.ndarray]


UNBOXED = np.empty((0, 2, 2))


def trimmed(scene: Scene) -> Scene:
    """The part of the scene that matters, small enough to keep thousands in memory."""
    region = _surroundings(scene, _AROUND)
    return _moved(scene, region, _render(scene, region, _MAX_FACE_PX))


def varied(scene: Scene, rng: np.random.Generator) -> Scene:
    """The scene as another camera and face detector might give it."""
    region = _surroundings(scene, _AROUND)
    # Photos are mostly framed tighter than a cabin camera frames a driver, so some get a black margin.
    margin = rng.uniform(1, 1.6) if rng.random() < 0.4 else 1
    region = replace(
        region,
        width=min(region.width * margin, 6.4 * scene.face.size),
        height=min(region.height * margin, 5.2 * scene.face.size),
        angle_deg=rng.uniform(-14, 14),
        mirrored=rng.random() < 0.5,
    )
    face_px = rng.uniform(30, 60) if rng.random() < 0.35 else _MAX_FACE_PX
    moved = _moved(scene, region, _relit(_render(scene, region, face_px), rng))
    face = moved.face
    dx, dy = rng.uniform(-0.15, 0.15, 2) * face.size
    return replace(moved, face=Box(face.x + dx, face.y + dy, face.size * np.exp(rng.uniform(-0.2, 0.25))))


def printed(scene: Scene, rng: np.random.Generator) -> Scene:
    """The scene with a print on the chest, in colours or dark ink. Classifiers take those for phones otherwise."""
    whole, face = scene.picture.whole, scene.face
    rgb = _render(scene, whole, _MAX_FACE_PX)
    scale = rgb.shape[1] / whole.width
    width, height = np.maximum(rng.uniform(0.25, 0.8, 2) * face.size * scale, 4).astype(int)
    centre = ((face.x, face.y) + rng.uniform((-1, 1), (1, 2)) * face.size) * scale
    left, top = np.minimum(centre - (width / 2, height / 2), np.array(rgb.shape[1::-1]) - 8).clip(0).astype(int)
    cloth = rgb[top : top + height, left : left + width]
    cells = rng.integers(0, 256, (*rng.integers(2, 7, 2), 4), np.uint8)
    pattern = cv2.resize(cells, cloth.shape[1::-1], interpolation=int(rng.choice([0, cv2.INTER_CUBIC])))
    if rng.random() < 0.5:
        grain = cv2.resize(rng.random((12, 12)), cloth.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        pattern[..., :3] = np.where(grain[..., None] > 0.75, cloth, rng.integers(0, 50))
    np.copyto(cloth, pattern[..., :3], where=pattern[..., 3:] > rng.uniform(0, 120))
    return _moved(scene, whole, rgb)


def _relit(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Colour, grey or infrared-like (in which skin is pale), darker or lighter, noisy and compressed."""
    light: np.ndarray = rgb.astype(np.float32) / 255
    if rng.random() < 0.4:
        red = rng.uniform(0.3, 1)
        light = cv2.transform(light, np.tile([red, (1 - red) * 0.8, (1 - red) * 0.2], (3, 1)))
    light = light ** np.float32(np.exp(rng.uniform(-0.4, 0.5)))
    # Exposed afresh, or a classifier would learn that photos of smokers are dark.
    gain = min(rng.uniform(0.35, 1.1) / (np.quantile(light[::4, ::4], 0.97) + 0.01), 2.5)
    light = light * (gain * rng.uniform(0.96, 1.04, 3)).astype(np.float32)
    light += rng.uniform(0, 0.06) + rng.uniform(0, 0.02) * rng.standard_normal((*rgb.shape[:2], 1), np.float32)
    exposed = np.clip(light * 255, 0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", exposed, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _surroundings(scene: Scene, reach: np.ndarray) -> Region:
    face, picture = scene.face, scene.picture
    start, end = np.clip((face.x, face.y) + reach * face.size, 0, (picture.width, picture.height))
    return Region(*(start + end) / 2, *(end - start))


def _render(scene: Scene, region: Region, max_face_px: float) -> np.ndarray:
    scale = min(1, max_face_px / scene.face.size)
    width, height = (2 * max(1, round(side * scale / 2)) for side in (region.width, region.height))
    return scene.picture.crop(region, width, height)


def _moved(scene: Scene, region: Region, rgb: np.ndarray) -> Scene:
    """The scene's faces and boxes in `rgb`, which is a rendering of `region`."""
    height, width = rgb.shape[:2]
    matrix = np.linalg.inv(region.matrix())[:2] * [[width], [height]]
    scale = width / region.width

    def face(box: Box) -> Box:
        x, y = matrix @ (box.x, box.y, 1)
        return Box(x, y, box.size * scale)

    def boxes(corners: np.ndarray) -> np.ndarray:
        centres = corners.mean(axis=1, keepdims=True)
        return centres @ matrix[:, :2].T + matrix[:, 2] + (corners - centres) * scale

    shows = {name: boxes(corners) for name, corners in scene.shows.items()}
    others = [face(box) for box in scene.others]
    return Scene(Picture.from_rgb(rgb), face(scene.face), others, shows)
