"""A synthetic driver: NASA's public-domain portrait from scikit-image, belted, with its eyelids and jaw warped."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from skimage.data import astronaut

from vidaudit.video.picture import Picture
from vidaudit.vision.detector import detect_faces
from vidaudit.vision.eyes import read_eye
from vidaudit.vision.mesh import fit_mesh, region_of
from vidaudit.vision.networks import open_networks

SIZE = 360
_LIP_LINE = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308]


@cache
def _still() -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    rgb = cv2.resize(astronaut()[0:320, 66:386], (2 * SIZE, 2 * SIZE), interpolation=cv2.INTER_CUBIC)
    networks, picture = open_networks(), Picture.from_rgb(rgb)
    mesh = fit_mesh(networks, picture, region_of(detect_faces(networks, picture)[0]))
    mesh = fit_mesh(networks, picture, mesh.next_region)
    return (
        rgb,
        mesh.points[:, :2],
        [read_eye(networks, picture, mesh, side).outline for side in ("left", "right")],
    )


def _along(points: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.interp(x, *points[np.argsort(points[:, 0])].T)


@cache
def portrait(shut: float = 0.0, yawn: float = 0.0) -> np.ndarray:
    """Both from 0 to 1."""
    rgb, points, eyes = _still()
    y, x = np.indices(rgb.shape[:2], np.float32)
    face = rgb.astype(np.float32)
    for outline in eyes if shut else []:
        lower, upper = _along(outline[:9], x) + 3, _along(outline[[0, *range(9, 16), 8]], x) - 7
        weight = np.clip(np.minimum(x - outline[:, 0].min(), outline[:, 0].max() - x) / 5 + 1.8, 0, 1)
        # Skin from under the eye is drawn down over it, with a line of lashes at its edge.
        edge = upper + shut * (lower - upper)
        skin = cv2.remap(cv2.blur(rgb, (9, 5)), x, (lower + 12 + (y - lower) / 4).astype(np.float32), cv2.INTER_LINEAR)
        lid = cv2.GaussianBlur(weight * ((y > upper) & (y <= edge)), (0, 0), 1.5)[..., None]
        lashes = 0.7 * np.clip(2 * weight - 1, 0, 1) * np.exp(-(((y - edge + 2) / 2) ** 2))
        face = (face * (1 - lid) + 0.9 * skin * lid) * (1 - lashes[..., None])

    # A seat belt, from the right of the picture across the chest.
    belt = cv2.line(np.zeros(rgb.shape[:2], np.float32), (590, 440), (170, 790), 1, 74)
    belt = cv2.GaussianBlur(belt, (0, 0), 1.5)[..., None]
    face = face * (1 - belt) + belt * (70 + 12 * np.sin((x + y) / 60))[..., None]

    # The smile is drawn in, the jaw is drawn down, and the gap between the lips is dark.
    (left, _), (right, level) = points[[78, 308]]
    offset = (x - (left + right) / 2) / ((right - left) / 2)
    across = offset * (1 + 0.5 * yawn * np.exp(-((offset / 1.3) ** 2) - ((y - level - 20) / 45) ** 2))
    source_x = (left + right) / 2 + across * (right - left) / 2
    lips, mouth = _along(points[_LIP_LINE], source_x) - 4, yawn * 46 * np.sqrt(np.clip(1 - across**2, 0, 1))
    jaw, below = yawn * 32 * np.exp(-((offset / 2.1) ** 4)), np.clip((y - lips - mouth) / 50, 0, 1)
    drop = (mouth * (1 - below) + jaw * below) * np.clip(2.2 - (y - lips) / 120, 0, 1)
    source_y = np.where(y > lips, np.maximum(y - drop, lips), y)
    warped = cv2.remap(face.astype(np.uint8), *np.float32([source_x, source_y]), cv2.INTER_LINEAR)
    gap = cv2.GaussianBlur(((y > lips) & (y < lips + mouth)).astype(np.float32), (0, 0), 2)[..., None]
    warped = (warped * (1 - gap) + gap * (24, 8, 10)).astype(np.uint8)
    return cv2.resize(warped, (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def acting(t_s: float, closures: Iterable = (), yawns: Iterable = ()) -> np.ndarray:
    """The portrait at one moment, given the start and end of each closure and yawn.

    It also blinks, murmurs and sways, or it would be taken for a photograph or a frozen picture.
    """

    def degree(times: Iterable, ramp_s: float) -> float:
        inside_s = max((min(t_s - start_s, end_s - t_s) for start_s, end_s in times), default=-1)
        return round(float(np.clip(inside_s / ramp_s + 0.6, 0, 1)) * 5) / 5

    blink = float(t_s % 4.3 > 4.15)
    face = portrait(
        max(degree(closures, 0.1), blink, 0.4 * degree(yawns, 0.4)), max(degree(yawns, 0.4), 0.2 * (t_s % 6.1 > 5))
    )
    sway = np.array([[1, 0, 1.5 * np.cos(2 * t_s)], [0, 1, 1.5 * np.sin(2 * t_s)]])
    return cv2.warpAffine(face, sway, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)


def cab(*people: tuple[np.ndarray, int], width: int = 640) -> np.ndarray:
    """Each person, with the column of their middle, before plain seats and windows."""
    frame = np.full((SIZE, width, 3), (52, 56, 64), np.uint8)
    cv2.rectangle(frame, (20, 25), (width - 20, 120), (150, 175, 200), -1)
    for middle in (width // 4, 3 * width // 4):
        cv2.rectangle(frame, (middle - 60, 70), (middle + 60, 170), (28, 28, 32), -1)
        cv2.rectangle(frame, (middle - 120, 190), (middle + 120, SIZE), (28, 28, 32), -1)
    outline = np.zeros((SIZE, SIZE), np.float32)
    cv2.ellipse(outline, (180, 118), (70, 102), 0, 0, 360, 1, -1)
    cv2.ellipse(outline, (170, 395), (152, 195), 0, 0, 360, 1, -1)
    outline = cv2.GaussianBlur(outline, (0, 0), 3)
    for person, middle in people:
        shift = np.array([[1.0, 0, middle - SIZE / 2], [0, 1, 0]])
        mask, placed = (cv2.warpAffine(each, shift, (width, SIZE)) for each in (outline, person))
        frame = cv2.blendLinear(placed, frame, mask, 1 - mask)
    return frame


def write_video(path: Path, frames: Iterable[np.ndarray], fps: int = 10, keyframe_s: float = 1, crf: int = 27) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", format="mp4") as container:
        options = {"crf": str(crf), "g": str(round(fps * keyframe_s)), "bf": "0", "sc_threshold": "0"}
        stream = container.add_stream("libx264", Fraction(fps), options | {"preset": "veryfast"})
        for number, rgb in enumerate(frames):
            if not number:
                stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode())
    return path
