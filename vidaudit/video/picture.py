"""A decoded frame, from which only the regions that a network needs are converted to RGB."""

import math
from copy import copy
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange

_BT709 = 1  # FFmpeg's AVCOL_SPC_BT709


@dataclass(frozen=True)
class Region:
    """A rectangle in a picture's pixels, by its centre, turned clockwise by `angle_deg`."""

    x: float
    y: float
    width: float
    height: float
    angle_deg: float = 0.0
    mirrored: bool = False

    def matrix(self) -> np.ndarray:
        """From fractions of the region, (0, 0) at its top left, to the picture's pixels."""
        cos, sin = math.cos(math.radians(self.angle_deg)), math.sin(math.radians(self.angle_deg))
        width = -self.width if self.mirrored else self.width
        a, b, c, d = width * cos, -self.height * sin, width * sin, self.height * cos
        return np.array([[a, b, self.x - (a + b) / 2], [c, d, self.y - (c + d) / 2], [0, 0, 1]])

    def to_picture(self, fractions: np.ndarray) -> np.ndarray:
        matrix = self.matrix()
        return fractions @ matrix[:2, :2].T + matrix[:2, 2]


class Picture:
    """Upright, with square pixels, whatever the file stores. `t_s` counts from the file's first frame."""

    def __init__(self, frame: VideoFrame, t_s: float = 0.0, pixel_aspect: float = 1.0, rotation_deg: int = 0) -> None:
        self.t_s = t_s
        quarter_turns = round(rotation_deg / 90) % 4
        size = (frame.width * pixel_aspect, float(frame.height))
        self.width, self.height = size[::-1] if quarter_turns % 2 else size
        stored = Region(self.width / 2, self.height / 2, *size, angle_deg=-90 * quarter_turns)
        self._to_stored = np.linalg.inv(stored.matrix())
        if frame.format.name not in ("yuv420p", "yuvj420p", "yuvj422p", "nv12"):
            frame = frame.reformat(format="yuv420p", threads=1)
        planes = [_view(plane) for plane in frame.planes[: 1 if frame.format.name == "nv12" else 3]]
        if len(planes) == 1:  # as a GPU gives it, with the two colour planes interleaved
            planes += cv2.split(_view(frame.planes[1], 2))
        rows = 2 if frame.interlaced_frame else 1  # one field: two make a comb of anything that moves
        self._pyramids = [[plane[::rows]] for plane in planes]
        self._to_rgb = _colour_matrix(frame.colorspace == _BT709, frame.color_range == ColorRange.JPEG)

    @classmethod
    def from_rgb(cls, rgb: np.ndarray) -> "Picture":
        return cls(VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24"))

    @property
    def whole(self) -> Region:
        return Region(self.width / 2, self.height / 2, self.width, self.height)

    def crop(self, region: Region, width: int, height: int | None = None) -> np.ndarray:
        """The region as RGB bytes, square unless `height` is given. Outside the picture it is black."""
        size = (width, height or width)
        to_fractions = self._to_fractions(region, size)
        planes = [self._warp(plane, to_fractions, size) for plane in range(len(self._pyramids))]
        return cv2.transform(cv2.merge(planes), self._to_rgb)

    def grey(self, region: Region, width: int, height: int | None = None) -> np.ndarray:
        """The region's luma as stored, at a third of the cost of `crop`."""
        size = (width, height or width)
        return self._warp(0, self._to_fractions(region, size), size)

    def mirrored(self) -> "Picture":
        other = copy(self)
        other._to_stored = self._to_stored @ np.array([[-1, 0, self.width], [0, 1, 0], [0, 0, 1]])
        return other

    def equalised(self) -> "Picture":
        """The picture with its contrast raised locally (CLAHE)."""
        other = copy(self)
        luma = cv2.createCLAHE(clipLimit=4.0, tileGridSize=(4, 4)).apply(self._pyramids[0][0])
        other._pyramids = [[luma], *self._pyramids[1:]]
        return other

    def _to_fractions(self, region: Region, size: tuple[int, int]) -> list[list[float]]:
        """From a crop's pixels to fractions of the stored frame."""
        return ((self._to_stored @ region.matrix())[:2] / (*size, 1)).tolist()

    def _warp(self, plane: int, to_fractions: list[list[float]], size: tuple[int, int]) -> np.ndarray:
        pyramid = list(self._pyramids[plane])  # a copy, since threads may share a picture
        (a, b, x), (c, d, y) = to_fractions
        # Halving until pixels are of a size with the crop's averages away noise that sampling would keep.
        step = math.sqrt(abs(a * d - b * c) * math.prod(pyramid[0].shape[:2]))
        level = int(math.log2(min(max(step * 1.2, 1), *pyramid[0].shape[:2])))
        while len(pyramid) <= level:
            height, width = (side // 2 for side in pyramid[-1].shape[:2])
            even = pyramid[-1][: 2 * height, : 2 * width]
            pyramid.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        self._pyramids[plane] = pyramid
        down, across = (side / 2**level for side in pyramid[0].shape[:2])
        # OpenCV counts from pixel centres.
        x, y = (x + (a + b) / 2) * across - 0.5, (y + (c + d) / 2) * down - 0.5
        matrix = np.array([[a * across, b * across, x], [c * down, d * down, y]])
        border = (128.0,) if plane else (0.0,)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pyramid[level], matrix, size, flags=flags, borderValue=border)


def _view(plane: VideoPlane, channels: int = 1) -> np.ndarray:
    data = memoryview(plane)
    rows = np.frombuffer(data, np.uint8, plane.height * plane.line_size).reshape(plane.height, -1)
    visible = rows[:, : plane.width * channels]
    return visible if channels == 1 else visible.reshape(plane.height, plane.width, channels)


@cache
def _colour_matrix(bt709: bool, full_range: bool) -> np.ndarray:
    red, blue = (0.2126, 0.0722) if bt709 else (0.299, 0.114)
    green = 1 - red - blue
    v, u = 2 * (1 - red), 2 * (1 - blue)
    matrix = np.array([[1, 0, v], [1, -u * blue / green, -v * red / green], [1, u, 0]])
    if not full_range:
        matrix *= (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack([matrix, -matrix @ (0 if full_range else 16, 128, 128)])
