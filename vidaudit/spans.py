"""Sets of time, as arrays of shape (n, 2): sorted, disjoint [start, end) pairs in seconds."""

import numpy as np
from numpy.typing import ArrayLike

Spans = np.ndarray

EMPTY: Spans = np.empty((0, 2))
ROUNDING_S = 1e-6


def merge(pairs: ArrayLike, bridge_s: float = 0.0) -> Spans:
    """Any pairs as spans, joining those that overlap or lie at most `bridge_s` apart."""
    spans = np.asarray(pairs, dtype=float).reshape(-1, 2)
    spans = spans[lengths(spans) > ROUNDING_S]
    if not len(spans):
        return EMPTY
    spans = spans[np.argsort(spans[:, 0], kind="stable")]
    ends = np.maximum.accumulate(spans[:, 1])
    breaks = np.flatnonzero(spans[1:, 0] - ends[:-1] > bridge_s + ROUNDING_S)
    return np.column_stack([spans[np.append(0, breaks + 1), 0], ends[np.append(breaks, -1)]])


def union(*sets: ArrayLike) -> Spans:
    return merge(np.concatenate([EMPTY, *(np.reshape(each, (-1, 2)) for each in sets)]))


def intersect(a: Spans, b: Spans) -> Spans:
    edges = np.unique(np.concatenate([a.ravel(), b.ravel()]))
    inside = contains(a, edges[:-1]) & contains(b, edges[:-1])
    return merge(np.column_stack([edges[:-1][inside], edges[1:][inside]]))


def subtract(a: Spans, b: Spans) -> Spans:
    return intersect(a, np.concatenate([[-np.inf], b.ravel(), [np.inf]]).reshape(-1, 2))


def contains(spans: Spans, t_s: ArrayLike) -> np.ndarray:
    return np.searchsorted(spans.ravel(), t_s, side="right") % 2 == 1


def between(spans: Spans) -> Spans:
    """The gap from each span to the next."""
    return np.column_stack([spans[:-1, 1], spans[1:, 0]])


def lengths(spans: Spans) -> np.ndarray:
    return spans[:, 1] - spans[:, 0]


def total(spans: Spans) -> float:
    return float(lengths(spans).sum())


def covered(spans: Spans, start_s: ArrayLike, end_s: ArrayLike) -> np.ndarray:
    """The seconds of `spans` that lie within each [start, end)."""
    if not len(spans):
        return np.zeros(np.shape(start_s))
    reached = np.cumsum(lengths(spans))
    so_far = np.column_stack([np.append(0, reached[:-1]), reached]).ravel()
    start, end = np.asarray(start_s, dtype=float), np.asarray(end_s, dtype=float)
    return np.interp(end, spans.ravel(), so_far) - np.interp(start, spans.ravel(), so_far)


def lasting(spans: Spans, min_duration_s: float) -> Spans:
    return spans[lengths(spans) >= min_duration_s - ROUNDING_S]


def touching(spans: Spans, other: Spans) -> Spans:
    """Those of `spans` that share some time with `other`."""
    return spans[covered(other, *spans.T) > 0]


def widened(spans: Spans, margin_s: float) -> Spans:
    return merge(spans + np.array([-margin_s, margin_s]))


def within(spans: Spans, start_s: float, end_s: float) -> Spans:
    """The part of `spans` in one stretch, without going through all of them."""
    first, stop = np.searchsorted(spans[:, 1], start_s, "right"), np.searchsorted(spans[:, 0], end_s)
    return merge(spans[first:stop].clip(start_s, end_s))
