"""The method of "Dangerous Driving Behavior Recognition Based on Hand Trajectory", kept as a baseline.

The paper gives no units; its constants make sense with m/s² and degrees a second.
"""

import numpy as np
import polars as pl

from vidaudit.sensors.gesture_windows import SAMPLE_HZ, WINDOW_S
from vidaudit.sensors.motion import ACCELERATION, ROTATION

TRIGGER = 30.5
LCS_TOLERANCE = 52.0
LENGTH = round(WINDOW_S * SAMPLE_HZ)
# Samples count as delayed or missing where none comes for this long.
MAX_STEP_S = 0.25
_SMOOTHING_SPAN = 5  # MATLAB's `smooth`


def magnitudes(imu: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the six axes as one number (eq. 1), averaged by twentieths of a second."""
    squares = pl.sum_horizontal(pl.col(ACCELERATION) ** 2, pl.col(ROTATION).degrees() ** 2, ignore_nulls=False)
    steps = (
        imu.select(step=(pl.col("t_s") * SAMPLE_HZ).round(), magnitude=squares.sqrt())
        .drop_nulls()
        .group_by("step", maintain_order=True)
        .mean()
    )
    return steps["step"].to_numpy() / SAMPLE_HZ, steps["magnitude"].to_numpy()


def triggered_windows(imu: pl.DataFrame) -> list[tuple[float, np.ndarray]]:
    """The start and values of five seconds from each trigger. With samples missing, it is short of LENGTH."""
    t_s, magnitude = magnitudes(imu)
    triggers = t_s[magnitude > TRIGGER]
    windows = []
    at = 0
    while at < len(triggers) and triggers[at] + WINDOW_S <= t_s[-1]:
        start_s, end_s = triggers[at], triggers[at] + WINDOW_S - 0.5 / SAMPLE_HZ
        inside = slice(*np.searchsorted(t_s, [start_s, end_s]))
        values = magnitude[inside]
        if np.diff(t_s[inside], append=end_s).max() <= MAX_STEP_S:
            values = np.interp(start_s + np.arange(LENGTH) / SAMPLE_HZ, t_s[inside], values)
        windows.append((float(start_s), values))
        at = int(np.searchsorted(triggers, end_s))
    return windows


def smooth(values: np.ndarray) -> np.ndarray:
    padded = np.pad(values, _SMOOTHING_SPAN // 2, mode="edge")
    return np.convolve(padded, np.full(_SMOOTHING_SPAN, 1 / _SMOOTHING_SPAN), mode="valid")


def matching_degree(values: np.ndarray, template: np.ndarray) -> float:
    """From 0 to 1. By DTW, the template's length over the path's; by LCS, the share of the template found."""
    if len(values) != len(template):
        return lcs_length(smooth(values), template) / len(template)
    return len(template) / path_length(template, values)


def path_length(one: np.ndarray, other: np.ndarray) -> int:
    """Of the best warping path. A row's steps to the right are a running minimum, so each row is one pass."""
    costs = np.abs(one[:, None] - other)
    sums = costs.cumsum(axis=1)
    totals = np.full((len(one) + 1, len(other) + 1), np.inf)
    totals[0, 0] = 0
    for above, row, own, before in zip(totals, totals[1:], sums, sums - costs, strict=False):
        row[1:] = own + np.minimum.accumulate(np.minimum(above[1:], above[:-1]) - before)
    (i, j), length, total = costs.shape, 0, totals.item
    while i and j:
        _, i, j = min((total(a, b), a, b) for a, b in ((i - 1, j - 1), (i - 1, j), (i, j - 1)))
        length += 1
    return length


def lcs_length(values: np.ndarray, template: np.ndarray) -> int:
    """The longest common subsequence, where values within the tolerance are equal (eq. 7 and 9)."""
    row = np.zeros(len(template) + 1, int)
    for equal in np.abs(values[:, None] - template) <= LCS_TOLERANCE:
        row[1:] = np.maximum.accumulate(np.maximum(row[1:], row[:-1] + equal))
    return int(row[-1])
