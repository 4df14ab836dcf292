"""A picture as a whole, as numbers: its light, its detail, and how much it has changed."""

import cv2
import numpy as np

from vidaudit.video.picture import Picture, Region

_DARK = 30.0  # mean luma, where black is 16
_MIN_CONTRAST = 25.0  # below this, the codec's own noise would pass for movement
_BLOCK_PX, _TEXTURED, _STILL = 12, 6.0, 0.25  # a block's side, its least contrast, and its change over that


def thumbnail(picture: Picture) -> np.ndarray:
    """So coarse that sensor noise has averaged away."""
    return cv2.resize(picture.grey(_inner(picture), 96, 48).astype(np.float32), (48, 24), interpolation=cv2.INTER_AREA)


def picture_signals(picture: Picture) -> dict[str, float]:
    """`detail` is the strength of the edges at a coarse scale."""
    small = picture.grey(_inner(picture), 48, 24)
    edges = np.abs(cv2.Laplacian(small, cv2.CV_16S)).ravel()
    strong = len(edges) * 98 // 100
    return {
        "brightness": float(small.mean()),
        "detail": float(np.partition(edges, strong)[strong]),
        "aspect": picture.height / picture.width,
    }


def picture_change(before: np.ndarray, after: np.ndarray) -> float:
    """Between two thumbnails, in the half a per cent of them that changed most, as a share of their contrast."""
    change = cv2.absdiff(before, after).ravel()
    most = len(change) * 995 // 1000
    return float(np.partition(change, most)[most]) / max(float(after.std()), _MIN_CONTRAST)


def lit(picture: Picture, brightness: float) -> Picture:
    """The picture in which to look for faces. CLAHE finds more of them in the dark, and misreads eyes otherwise."""
    return picture.equalised() if brightness < _DARK else picture


def _inner(picture: Picture) -> Region:
    """Without the margins, which hold the camera's clock and logo. Those show through any cover, and tick on."""
    return Region(picture.width / 2, picture.height / 2, picture.width * 0.9, picture.height * 0.7)


def road_thumbnail(picture: Picture) -> np.ndarray:
    """The band between the sky and the bonnet, both of which stand still at any speed."""
    band = Region(picture.width / 2, picture.height * 0.5, picture.width * 0.94, picture.height * 0.4)
    return picture.grey(band, 16 * _BLOCK_PX, 4 * _BLOCK_PX).astype(np.float32)


def road_motion(before: np.ndarray, after: np.ndarray) -> tuple[float, float, float]:
    """The share of blocks with something in them, the share of those that stood still, and the whole change."""
    old, new = (each.reshape(4, _BLOCK_PX, 16, _BLOCK_PX).swapaxes(1, 2).reshape(64, -1) for each in (before, after))
    contrast = np.maximum(old.std(axis=1), new.std(axis=1))
    textured = contrast >= _TEXTURED
    still = textured & ((new - old).std(axis=1) <= _STILL * contrast)
    return float(textured.mean()), float(still.sum() / max(textured.sum(), 1)), picture_change(before, after)
