"""Synthetic props, for what the photos hold too few of: things at the face that are no phone, cups, belts and yawns."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from vidaudit.learn.scenes import Scene
from vidaudit.video.picture import Picture
from vidaudit.vision.mesh import Mesh, fit_mesh, region_around
from vidaudit.vision.networks import Networks

# The face mesh's points, each list from the picture's left.
JAW = [93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323]
OVER_NOSE, UNDER_NOSE, UNDER_LIP = [93, 50, 100, 195, 329, 280, 323], [132, 205, 2, 425, 361], [58, 210, 18, 430, 288]
EARS, TOP, CHIN, MOUTH, UPPER_LIP, MOUTH_CORNERS = [234, 454], 10, 152, 14, 13, [78, 308]


class Canvas:
    """A scene's picture, with its face's landmarks and size, to paint on."""

    def __init__(self, scene: Scene, points: np.ndarray, rng: np.random.Generator) -> None:
        picture = scene.picture
        self.rgb = picture.crop(picture.whole, round(picture.width), round(picture.height)).astype(np.float32)
        self.points, self.size, self.rng = points[:, :2], scene.face.size, rng
        across, down = self.points[EARS[1]] - self.points[EARS[0]], self.points[CHIN] - self.points[TOP]
        self.across, self.down = (axis / np.linalg.norm(axis) * self.size for axis in (across, down))
        # Of a face that is turned, the far ear is hidden.
        depths = points[EARS, 2] / self.size
        self.sides = [side for side in (0, 1) if depths[side] - depths[1 - side] < 0.45]

    def ear(self, side: int, below: float = 0.0) -> np.ndarray:
        return self.points[EARS[side]] + (2 * side - 1) * 0.07 * self.across + below * self.down

    def colour(self, dark_share: float) -> np.ndarray:
        if self.rng.random() < dark_share:
            return np.full(3, self.rng.uniform(5, 60))
        return self.rng.uniform(110, 240) * self.rng.uniform(0.75, 1, 3)

    def paint(self, draw: Callable[[np.ndarray], object], colour: np.ndarray, folds: int = 0) -> None:
        """Cloth or plastic, in the light that falls there."""
        alpha = np.zeros(self.rgb.shape[:2], np.uint8)
        draw(alpha)
        weight = cv2.GaussianBlur(alpha / np.float32(255), (0, 0), 0.7)[..., None]
        light = cv2.GaussianBlur(self.rgb.mean(axis=2), (0, 0), 0.12 * self.size)
        light /= np.average(light, weights=weight[..., 0] + 1e-6) + 1
        creases = self.rng.normal(0, 0.13, (max(folds, 2) * round(len(alpha) / self.size * 2 + 1), 9))
        shade = light.clip(0.6, 1.3) + cv2.resize(creases, alpha.shape[::-1], interpolation=cv2.INTER_CUBIC)
        self.rgb += weight * ((shade[..., None] * (colour + 12)).astype(np.float32) - self.rgb)

    def fill(self, outline: np.ndarray, colour: np.ndarray, folds: int = 0) -> None:
        self.paint(lambda alpha: cv2.fillPoly(alpha, [np.int32(outline)], 255, cv2.LINE_AA), colour, folds)

    def stroke(self, path: list[np.ndarray], width: float, colour: np.ndarray) -> None:
        thickness = max(round(width * self.size), 1)
        self.paint(lambda alpha: cv2.polylines(alpha, [np.int32(path)], False, 255, thickness, cv2.LINE_AA), colour)

    def oval(self, centre: np.ndarray, width: float, height: float) -> np.ndarray:
        turn = np.linspace(0, 2 * np.pi, 24)[:, None]
        return centre + np.cos(turn) * width / 2 * self.across + np.sin(turn) * height / 2 * self.down


# The odds that a mask's upper edge is over the nose, under it, and under the lip.
ANYWHERE, OVER_MOUTH, ON_CHIN = (0.4, 0.15, 0.45), (0.7, 0.3, 0), (0, 0, 1)


def mask(canvas: Canvas, edges: Sequence[float] = ANYWHERE) -> None:
    rng, colour = canvas.rng, canvas.colour(0.6)
    edge, sag = ((OVER_NOSE, 0.04), (UNDER_NOSE, 0.08), (UNDER_LIP, 0.22))[rng.choice(3, p=edges)]
    jaw = canvas.points[JAW[JAW.index(edge[0]) : JAW.index(edge[-1]) + 1]]
    jaw = jaw + np.sin(np.linspace(0.3, np.pi - 0.3, len(jaw)))[:, None] * rng.uniform(0.6, 1.4) * sag * canvas.down
    top = canvas.points[edge]
    canvas.fill(np.vstack([top, jaw[::-1]]), colour, folds=5)
    width = rng.uniform(0.01, 0.11) if rng.random() < 0.5 else 0.015
    for side in canvas.sides:
        canvas.stroke([top[-side], canvas.ear(side, -0.06)], width, colour)
        canvas.stroke([jaw[-3 if side else 2], canvas.ear(side, 0.16)], width, colour)


def headset(canvas: Canvas) -> None:
    rng, colour = canvas.rng, canvas.colour(0.75)
    turn = np.linspace(0, np.pi, 16)[:, None]
    left, right = canvas.ear(0), canvas.ear(1)
    band = (left + right) / 2 + np.cos(turn) * (right - left) * 0.55 - np.sin(turn) * 0.78 * canvas.down
    canvas.stroke(list(band), rng.uniform(0.03, 0.1), colour)
    height = rng.uniform(0.3, 0.55)
    for side in canvas.sides:
        canvas.fill(canvas.oval(canvas.ear(side, 0.05), height * rng.uniform(0.5, 0.8), height), colour)
    if rng.random() < 0.6:
        side = rng.choice(canvas.sides)
        tip = (canvas.points[MOUTH] * 3 + canvas.ear(side, 0.4)) / 4
        canvas.stroke([canvas.ear(side, 0.1), (canvas.ear(side, 0.5) + tip) / 2, tip], 0.025, colour)
        canvas.fill(canvas.oval(tip, 0.14, 0.09), colour)


def earphones(canvas: Canvas) -> None:
    rng, colour = canvas.rng, canvas.colour(0.5)
    join = canvas.points[CHIN] + rng.uniform(0.5, 1.1) * canvas.down
    for side in canvas.sides:
        canvas.fill(canvas.oval(canvas.ear(side, 0.08), 0.09, rng.uniform(0.09, 0.25)), colour)
        canvas.stroke([canvas.ear(side, 0.1), canvas.ear(side, rng.uniform(0.5, 0.9)), join], 0.012, colour)


def collar(canvas: Canvas) -> None:
    """Turned up, or a scarf."""
    jaw, colour = canvas.points[JAW], canvas.colour(0.8)
    reach = canvas.rng.uniform(0.12, 0.35)
    outer = [jaw[-1] + reach * canvas.across, jaw[-4] + reach * canvas.across + 0.5 * canvas.down]
    outer += [jaw[3] - reach * canvas.across + 0.5 * canvas.down, jaw[0] - reach * canvas.across]
    canvas.fill(np.vstack([jaw, outer]), colour, folds=3)


def belt(canvas: Canvas) -> None:
    """From behind one shoulder towards the other hip."""
    rng, chin = canvas.rng, canvas.points[CHIN]
    side = rng.choice([-1, 1]) * np.array([canvas.size, 0])
    shoulder = chin + rng.uniform(0.55, 0.95) * side + (0, rng.uniform(-0.1, 0.2) * canvas.size)
    hip = chin - rng.uniform(0.6, 1.3) * side + (0, 2.4 * canvas.size)
    middle = (shoulder + hip) / 2 + rng.uniform(0, 0.15) * side
    half = rng.uniform(0.13, 0.22) * side - (0, -0.08 * canvas.size)
    path = np.array([shoulder, middle, hip])
    canvas.fill(np.vstack([path + half, path[::-1] - half]), canvas.colour(0.75))


def open_mouth(canvas: Canvas, drop: float) -> None:
    """The jaw dropped by this many face sizes. Infrared lights the inside of a mouth, so it is not always dark."""
    rng, (left, right), lip = canvas.rng, canvas.points[MOUTH_CORNERS], canvas.points[UPPER_LIP]
    places = np.indices(canvas.rgb.shape[:2])[::-1].transpose(1, 2, 0)
    across, below = ((places - lip) @ axis / canvas.size**2 for axis in (canvas.across, canvas.down))
    share = np.interp(below, [0, drop, drop + 0.45, drop + 1.0], [0, 1, 1, 0]) * np.exp(-((across / 0.42) ** 4))
    sources = (places - share[..., None] * drop * canvas.down).astype(np.float32)
    canvas.rgb = cv2.remap(canvas.rgb, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    width = np.linalg.norm(right - left) / canvas.size * rng.uniform(0.75, 1.0)
    middle = lip + drop / 2 * canvas.down
    skin = np.median(canvas.rgb[(np.abs(across) < 0.3) & (np.abs(below + 0.1) < 0.15)], axis=0)
    lit, in_colour = rng.random() < 0.4, np.ptp(skin) > 6
    inside = skin * (rng.uniform(0.55, 1.05) if lit else rng.uniform(0.05, 0.35) * np.array([1, 0.55, 0.55]))
    canvas.fill(canvas.oval(middle, width + 0.07, drop + 0.08), skin * rng.uniform(0.6, 0.9) * (1, 0.8, 0.8))
    canvas.fill(canvas.oval(middle, width, drop), inside * (0.5 if lit else 1))
    tongue = canvas.oval(middle + rng.uniform(0.05, 0.25) * drop * canvas.down, 0.75 * width, 0.55 * drop)
    canvas.fill(tongue, inside if lit else skin * rng.uniform(0.25, 0.7) * (1, 0.6, 0.6))
    if rng.random() < 0.6:
        teeth = canvas.oval(lip + 0.025 * canvas.down, 0.6 * width, min(0.055, drop))
        canvas.fill(teeth, np.full(3, min(skin.max() * rng.uniform(0.8, 1.2), 240)))
    if not in_colour:
        canvas.rgb[:] = canvas.rgb.mean(axis=2, keepdims=True)


WORN = (mask, mask, mask, headset, earphones, collar)


def any_at_the_face(canvas: Canvas) -> None:
    WORN[canvas.rng.integers(len(WORN))](canvas)


def mesh_of(networks: Networks, scene: Scene) -> Mesh | None:
    mesh = fit_mesh(networks, scene.picture, region_around(scene.face, 0))
    sure = mesh.score >= 0.5 and (mesh := fit_mesh(networks, scene.picture, mesh.next_region)).score >= 0.99
    return mesh if sure else None


def wearing(networks: Networks, scene: Scene, rng: np.random.Generator, props=(any_at_the_face,)) -> Scene | None:
    """The scene with the props on its person. None if the face is too unclear to fit them to."""
    if not (mesh := mesh_of(networks, scene)):
        return None
    canvas, before = Canvas(scene, mesh.points, rng), Canvas(scene, mesh.points, rng).rgb
    for prop in props:
        prop(canvas)
    for (left, top), (right, bottom) in (box.clip(0).astype(int) for boxes in scene.shows.values() for box in boxes):
        canvas.rgb[top:bottom, left:right] = before[top:bottom, left:right]  # what is held is in front
    return replace(scene, picture=Picture.from_rgb(canvas.rgb.clip(0, 255).astype(np.uint8)))


def with_opaque_cup(scene: Scene, rng: np.random.Generator) -> Scene:
    """The boxed glass or bottle painted as a cup or a can, behind the fingers that hold it."""
    picture = scene.picture
    rgb = picture.crop(picture.whole, round(picture.width), round(picture.height))
    (left, top), (right, bottom) = scene.shows["eating_drinking"][0]
    size, centre = np.array([right - left, bottom - top]), np.array([left + right, top + bottom]) / 2
    # It points from the mouth.
    axis = centre - (scene.face.x, scene.face.y + 0.28 * scene.face.size)
    axis = axis / np.linalg.norm(axis) if np.linalg.norm(axis) > 0.05 * scene.face.size else np.array([0.0, 1.0])
    length, width = max(np.abs(axis) @ size * 0.85, 0.5 * scene.face.size), rng.uniform(0.4, 0.55) * scene.face.size
    offsets = np.indices(rgb.shape[:2])[::-1].transpose(1, 2, 0) - centre
    along, across = offsets @ axis / length, offsets @ (axis[1], -axis[0]) / width
    across = across / (1 - rng.uniform(0, 0.35) * (along + 0.5).clip(0, 1))  # narrower at its foot
    body = (np.abs(across) < 0.5) & (np.abs(along - 0.25 * (0.25 - across**2)) < 0.5)
    cr, cb = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))[1:]
    fingers = cv2.medianBlur(np.uint8((cr > 140) & (cr < 175) & (cb > 85) & (cb < 125) & (along > -0.1)), 5) > 0
    colours = np.where(rng.random((3, 1)) < 0.5, rng.uniform(20, 245, (3, 1)), rng.uniform(20, 235, (3, 3)))
    bands = np.digitize(along, [-0.42, *np.sort(rng.uniform(-0.3, 0.5, 2))])
    shade = np.sqrt((1 - 3.2 * (across - rng.uniform(-0.15, 0.15)) ** 2).clip(0.1, 1))
    cup = colours[np.array([0, 1, 2, 1])[bands]] * shade[..., None]
    weight = cv2.GaussianBlur(np.float32(body & ~fingers), (0, 0), 0.7)[..., None]
    return replace(scene, picture=Picture.from_rgb((rgb + weight * (cup - rgb)).clip(0, 255).astype(np.uint8)))


def behind_a_bar(scene: Scene, rng: np.random.Generator) -> Scene:
    """A dark, blurred, level band before the chest, as a steering wheel's rim or a camera's caption makes."""
    picture, face = scene.picture, scene.face
    rgb = picture.crop(picture.whole, round(picture.width), round(picture.height)).astype(np.float32)
    down, across = (np.indices(rgb.shape[:2]) - np.array([face.y, face.x])[:, None, None]) / face.size
    top = rng.uniform(0.85, 1.7) + rng.uniform(-0.08, 0.08) * across + rng.uniform(0, 0.06) * across**2
    band = (down > top) & (down < top + rng.uniform(0.15, 0.5)) & (rng.choice([-1, 1]) * across < rng.uniform(0, 2))
    weight = cv2.GaussianBlur(np.float32(band), (0, 0), rng.uniform(0.01, 0.07) * face.size)[..., None]
    shade = cv2.GaussianBlur(rgb, (0, 0), 0.1 * face.size) * rng.uniform(0, 0.5)
    return replace(scene, picture=Picture.from_rgb((rgb + weight * (shade - rgb)).astype(np.uint8)))
