"""Building a bank of gesture templates from labelled wrist recordings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.odds import softmax
from vidaudit.sensors.gesture_match import Bank, Matcher, dtw_distances, likeness
from vidaudit.sensors.gesture_windows import CHANNELS, CHANNELS_WITHOUT_GYROSCOPE, WINDOW_S
from vidaudit.sensors.motion import has_gyroscope
from vidaudit.sensors.wrist_paper import LENGTH, smooth, triggered_windows
from vidaudit.spans import Spans

MIN_AVERAGED = 8  # windows in a template, so that none is an excerpt of a recording
_TILT_RAD = 0.15
_STEPS = 60
_SHRINKAGE = 1e-6


@dataclass(frozen=True)
class Examples:
    """Windows of one kind of movement, which gets templates of its own."""

    gesture: str | None  # None for a movement that is no gesture
    windows: np.ndarray
    templates: int
    weight: float = 1.0  # of all its windows together, against the other kinds


def build_bank(examples: Sequence[Examples], paper_templates: dict[str, np.ndarray]) -> Bank:
    gestures = tuple(sorted({each.gesture for each in examples if each.gesture}))
    matchers = {}
    for channels in (CHANNELS_WITHOUT_GYROSCOPE, CHANNELS):
        usable = [each for each in examples if each.windows.shape[2] >= channels]
        if {each.gesture for each in usable} == {None, *gestures}:
            matchers[channels] = _build_matcher(usable, gestures, channels)
    return Bank(gestures, matchers, paper_templates)


def paper_template(recordings: Sequence[tuple[pl.DataFrame, Spans]]) -> np.ndarray | None:
    """The smoothed mean of the triggered windows in the marked spans; None if they are too few to average."""
    windows = [
        values
        for imu, marked in recordings
        if has_gyroscope(imu)
        for start_s, values in triggered_windows(imu)
        if len(values) == LENGTH and spans.contains(marked, start_s + WINDOW_S / 4)
    ]
    return smooth(np.mean(windows, axis=0)) if len(windows) >= 3 else None


def _build_matcher(examples: Sequence[Examples], gestures: tuple[str, ...], channels: int) -> Matcher:
    random = np.random.default_rng(0)
    templates = np.concatenate([_averages(each.windows[:, :, :channels], each.templates, random) for each in examples])
    windows = np.concatenate([_tilted(each.windows[:, :, :channels], random) for each in examples])
    sizes = [len(each.windows) for each in examples]
    classes = np.repeat(np.arange(len(examples)), sizes)
    gesture_of = np.array([[each.gesture == name for name in (None, *gestures)] for each in examples], np.float32)
    weights = np.repeat([each.weight / len(each.windows) for each in examples], sizes)
    features = likeness(dtw_distances(windows, templates))
    return Matcher(templates, _fit_layer(features, classes, (weights / weights.sum()).astype(np.float32)), gesture_of)


def _averages(windows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """The means of up to `count` clusters of like windows (k-means)."""
    points = windows.reshape(len(windows), -1)
    means = points[random.choice(len(points), max(1, min(count, len(points) // MIN_AVERAGED)), replace=False)]
    for _ in range(12):
        nearest = ((means**2).sum(axis=1) - 2 * points @ means.T).argmin(axis=1)
        sizes = np.bincount(nearest)
        kept = np.flatnonzero(sizes >= min(MIN_AVERAGED, sizes.max()))
        means = np.stack([points[nearest == cluster].mean(axis=0) for cluster in kept])
    return means.reshape(-1, *windows.shape[1:])


def _tilted(windows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each window as if the watch sat a little differently on the wrist."""
    axes = random.normal(0, _TILT_RAD / 2, (len(windows), 3))
    skew = np.cross(axes[:, None], np.eye(3))
    turns = np.linalg.solve(np.eye(3) - skew, np.eye(3) + skew)  # Cayley's transform: a rotation
    tilted = windows.copy()
    for first in range(0, windows.shape[2], CHANNELS_WITHOUT_GYROSCOPE):
        tilted[:, :, first : first + 3] = windows[:, :, first : first + 3] @ turns
    return tilted


def _fit_layer(features: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Multinomial logistic regression, by accelerated steps under Böhning's bound on the curvature."""
    wanted = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    weighted = (features * weights[:, None]).T.copy()
    step = np.linalg.inv((weighted @ features).astype(float) / 2 + _SHRINKAGE * np.eye(features.shape[1])).astype(
        np.float32
    )
    layer = ahead = np.zeros((features.shape[1], wanted.shape[1]), np.float32)
    for turn in range(_STEPS):
        gradient = weighted @ (softmax(features @ ahead) - wanted) + _SHRINKAGE * ahead
        layer, before = ahead - step @ gradient, layer
        ahead = layer + turn / (turn + 3) * (layer - before)
    return layer
