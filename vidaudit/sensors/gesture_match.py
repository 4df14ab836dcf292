"""Banks of gesture templates, and how well windows match them by dynamic time warping (DTW)."""

from dataclasses import dataclass, fields
from functools import reduce
from pathlib import Path

import numpy as np

from vidaudit.errors import UsageError
from vidaudit.odds import softmax
from vidaudit.sensors.gesture_windows import CHANNELS, CHANNELS_WITHOUT_GYROSCOPE, WEARINGS, Windows
from vidaudit.weights import ModelSet, load_weights, save_weights

SHIPPED = "built-in"
BAND_FRAMES = 3
_BLOCK = 128  # windows at a time, so that a row of the DTW table stays in the processor's cache
_WEARING_WINDOWS = 100
# A turned watch is rare, and each wearing tried is another chance of a false match.
_TURNED_PENALTY = 1.15


def dtw_distances(windows: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """(windows, templates): the root mean square distance a frame, along the best path within the band.

    Each step of the recurrence is taken for all pairs at once, which a library's pair-by-pair call cannot do.
    """
    frames = templates.shape[1]
    # |a - b|² as one matrix product: (a, |a|², 1) · (-2b, 1, |b|²).
    squares = (templates**2).sum(axis=2, keepdims=True)
    right = np.concatenate([-2 * templates, np.ones_like(squares), squares], axis=2).transpose(1, 2, 0).copy()
    totals = np.empty((len(windows), len(templates)), np.float32)
    for first in range(0, len(windows), _BLOCK):
        block = windows[first : first + _BLOCK]
        squares = (block**2).sum(axis=2, keepdims=True)
        left = np.concatenate([block, squares, np.ones_like(squares)], axis=2).transpose(1, 0, 2).copy()
        above: dict[int, np.ndarray] = {}
        for i in range(frames):
            row: dict[int, np.ndarray] = {}
            for j in range(max(0, i - BAND_FRAMES), min(frames, i + BAND_FRAMES + 1)):
                row[j] = left[i] @ right[j]
                ways = [way for way in (above.get(j - 1), above.get(j), row.get(j - 1)) if way is not None]
                if ways:
                    row[j] += reduce(np.minimum, ways)
            above = row
        totals[first : first + _BLOCK] = above[frames - 1]
    return np.sqrt(np.maximum(totals, 0) / frames)


def likeness(distances: np.ndarray) -> np.ndarray:
    """What the layer sees: nearness to each template, outright and against the others, and a constant."""
    shares = np.exp(-3 * (distances - distances.min(axis=1, keepdims=True)))
    shares /= np.sqrt((shares**2).sum(axis=1, keepdims=True))
    return np.hstack([np.exp(-distances / 2), shares / 10, np.ones_like(distances[:, :1])])


@dataclass(frozen=True)
class Matcher:
    """Templates of gestures and of other movements, and a linear layer over the distances to them."""

    templates: np.ndarray  # (templates, frames, channels)
    layer: np.ndarray  # (likeness, kinds of movement)
    gesture_of: np.ndarray  # (kinds, 1 + gestures), one-hot; the first column is "none of them"

    def distances(self, windows: np.ndarray) -> np.ndarray:
        return dtw_distances(windows[:, :, : self.templates.shape[2]], self.templates)

    def logits(self, windows: np.ndarray) -> np.ndarray:
        return np.log(softmax(likeness(self.distances(windows)) @ self.layer) @ self.gesture_of + 1e-9)


@dataclass(frozen=True)
class Bank:
    """All that one teaching gave."""

    gestures: tuple[str, ...]
    matchers: dict[int, Matcher]  # by their number of channels
    paper_templates: dict[str, np.ndarray]  # by gesture; none if taught without a gyroscope

    def scores(self, windows: np.ndarray) -> np.ndarray:
        """(windows, gestures), from 0 to 1.

        The accelerometer's matcher always has its say, since only it has been shown real driving.
        """
        usable = [matcher for channels, matcher in self.matchers.items() if channels <= windows.shape[2]]
        logits = [matcher.logits(windows) for matcher in usable]
        return softmax(np.average(logits, axis=0, weights=[each.templates.shape[2] for each in usable]))[:, 1:]

    def orient(self, windows: Windows, wrist: str | None) -> Windows:
        """`windows` under the way of wearing that makes them most like the templates, of any kind."""
        sample = Windows(windows.t_s, windows.values[:: max(1, len(windows.t_s) // _WEARING_WINDOWS)])

        def misfit(wearing: tuple[str, str]) -> float:
            distances = self.matchers[CHANNELS_WITHOUT_GYROSCOPE].distances(sample.worn(wearing).values)
            return distances.min(axis=1).sum() * (_TURNED_PENALTY if wearing[1] == "turned" else 1)

        return windows.worn(min((each for each in WEARINGS if wrist in (None, each[0])), key=misfit))

    def save(self, path: Path) -> None:
        arrays = {f"paper.{gesture}": template for gesture, template in self.paper_templates.items()}
        for channels, matcher in self.matchers.items():
            arrays |= {f"{name}.{channels}": array for name, array in vars(matcher).items()}
        save_weights(path, arrays, {"gestures": self.gestures})

    @classmethod
    def load(cls, path: Path) -> "Bank":
        arrays, note = load_weights(path)
        if "gestures" not in note:
            raise UsageError(f"{path}: not written by `vidaudit learn gesture`")
        return cls(
            tuple(note["gestures"]),
            {
                channels: Matcher(*(arrays[f"{field.name}.{channels}"] for field in fields(Matcher)))
                for channels in (CHANNELS_WITHOUT_GYROSCOPE, CHANNELS)
                if f"layer.{channels}" in arrays
            },
            {name: arrays[f"paper.{name}"] for name in note["gestures"] if f"paper.{name}" in arrays},
        )


def load_banks(models: ModelSet) -> list[Bank]:
    """The shipped bank, then the taught ones. For a gesture that several know, the last one counts."""
    return [Bank.load(path) for path in models.gestures]
