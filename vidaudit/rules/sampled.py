"""Spans and curves from a sensor's samples, which may come unevenly and with gaps."""

import numpy as np

from vidaudit import spans
from vidaudit.rules.result import Curve
from vidaudit.spans import Spans


def while_true(t_s: np.ndarray, holds: np.ndarray, max_step_s: float) -> Spans:
    """The time around the samples that `holds` marks: halfway to each neighbour, but not into a gap."""
    step_s = np.diff(t_s)
    reach_s = np.where(step_s <= max_step_s, step_s / 2, 0)
    return spans.merge(np.column_stack([t_s - np.append(0, reach_s), t_s + np.append(reach_s, 0)])[holds])


def during(t_s: np.ndarray, start_s: float, end_s: float) -> slice:
    return slice(np.searchsorted(t_s, start_s, "left"), np.searchsorted(t_s, end_s, "right"))


def broken_curve(label: str, t_s: np.ndarray, values: np.ndarray, threshold: float, max_step_s: float) -> Curve:
    """A curve that is not drawn across gaps."""
    gaps = np.flatnonzero(np.diff(t_s) > max_step_s) + 1
    return Curve(label, np.insert(t_s, gaps, t_s[gaps - 1] + max_step_s), np.insert(values, gaps, np.nan), threshold)
