"""Rates with 95% intervals, and the shape of a set of scores."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from vidaudit.errors import Problem

_Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A figure, its 95% interval, and what was counted: `count` of `total`.

    PR, MR and FR count seconds; precision and recall, events; false alarms, events in hours.
    From a review the figure is weighted for the sampling, so it need not equal `count / total`.
    """

    value: float
    low: float
    high: float
    count: float
    total: float


@dataclass(frozen=True)
class Measures:
    """None is a figure that this footage cannot give."""

    pr: Estimate | None = None  # (TP + TN) / all time
    mr: Estimate | None = None  # FN / (TP + FN)
    fr: Estimate | None = None  # FP / (FP + TN)
    precision: Estimate | None = None
    recall: Estimate | None = None
    false_alarms_per_hour: Estimate | None = None


@dataclass(frozen=True, order=True)
class Mistake:
    kind: Literal["missed", "false_alarm"]
    behaviour: str
    file: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Scores:
    basis: Literal["labels", "review"]
    hours: float  # of footage that the figures speak of, each seat counted
    overall: Measures
    behaviours: dict[str, Measures]
    notes: list[str] = field(default_factory=list)  # what a reader must know to trust the figures
    unmatched: list[Problem] = field(default_factory=list)  # labels that were not scored, and why
    mistakes: list[Mistake] = field(default_factory=list)


def wilson(share: float, trials: float) -> tuple[float, float]:
    pull = _Z**2 / trials
    spread = _Z * math.sqrt(max(share * (1 - share) + pull / 4, 0) / trials)
    low, high = (share + pull / 2 - spread) / (1 + pull), (share + pull / 2 + spread) / (1 + pull)
    return (max(low, 0.0) if share > 0 else 0.0), (min(high, 1.0) if share < 1 else 1.0)


def proportion(count: int, total: int) -> Estimate | None:
    return Estimate(count / total, *wilson(count / total, total), count, total) if total else None


def effective_trials(sizes: ArrayLike) -> float:
    """How many equal trials are worth as much as these unequal ones, if each is all or nothing (Kish)."""
    weights = np.asarray(sizes, dtype=float)
    return float(weights.sum() ** 2 / (weights**2).sum())


def per_hour(count: int, hours: float) -> Estimate | None:
    """A Poisson rate, with Byar's approximation to the exact interval."""
    if hours <= 0:
        return None

    def bound(n: int, z: float) -> float:
        return n * (1 - 1 / (9 * n) + z / (3 * math.sqrt(n))) ** 3 / hours if n else 0.0

    return Estimate(count / hours, bound(count, -_Z), bound(count + 1, _Z), count, hours)
