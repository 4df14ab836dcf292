"""One seat's samples on the trip's clock: the time that each stands for, and how it was taken."""

from collections.abc import Collection

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.signals import MAX_GAP_S, column
from vidaudit.spans import ROUNDING_S, Spans


class Timeline:
    def __init__(self, rows: pl.DataFrame, taught: Collection[str] = ()) -> None:
        self._rows, self._taught = rows, taught
        self._signals: dict[str, np.ndarray] = {}
        self.t_s, self.until_s = column(rows, "t_s"), column(rows, "until_s")
        # A sample stands for the time halfway to each neighbour, unless the recording breaks between them.
        self.joined = self.until_s[:-1] >= self.t_s[1:] - ROUNDING_S
        halfway_s = (self.t_s[:-1] + self.t_s[1:]) / 2
        self.start_s = np.append(self.t_s[:1], np.where(self.joined, halfway_s, self.t_s[1:]))
        self.end_s = np.append(np.where(self.joined, halfway_s, self.until_s[:-1]), self.until_s[-1:])
        self.sparse, self.dense, self.decoded = (column(rows, name) == 1 for name in ("glance", "closely", "decoded"))
        self.steps = np.column_stack([self.t_s, self.until_s])
        self.densely_seen = spans.merge(self.steps[self.dense])
        self.recorded = self.when(self.decoded)
        holes = spans.between(self.recorded)
        self.breaks = holes[spans.lengths(holes) <= MAX_GAP_S]  # which an event may span

    def __getitem__(self, name: str) -> np.ndarray:
        """A stored signal; NaN where it is unknown."""
        if name not in self._signals:
            self._signals[name] = self._read(name)
        return self._signals[name]

    def _read(self, name: str) -> np.ndarray:
        return column(self._rows, name, self._taught)

    def when(self, mask: np.ndarray) -> Spans:
        carries_on = mask[:-1] & mask[1:] & self.joined
        first, last = mask.copy(), mask.copy()
        first[1:] &= ~carries_on
        last[:-1] &= ~carries_on
        return np.column_stack([self.start_s[first], self.end_s[last]])

    def within(self, time: Spans) -> np.ndarray:
        return spans.contains(time, self.t_s)

    def runs(self, mask: np.ndarray, bridge_s: float) -> Spans:
        """The stretches in which `mask` holds, but for short breaks."""
        held = self.when(mask)
        gaps = spans.between(held)
        return spans.union(
            held, gaps[spans.lengths(gaps) - spans.covered(self.breaks, *gaps.T) <= bridge_s + ROUNDING_S]
        )

    def integral(self, values: np.ndarray, from_s: np.ndarray, to_s: np.ndarray) -> np.ndarray:
        """`values` added up over each stretch of time, in seconds."""
        reached = np.cumsum(np.nan_to_num(values) * (self.end_s - self.start_s))
        edges_s = np.column_stack([self.start_s, self.end_s]).ravel()
        so_far = np.column_stack([np.append(0, reached[:-1]), reached]).ravel()
        return np.interp(to_s, edges_s, so_far) - np.interp(from_s, edges_s, so_far)

    def across(self, hidden: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`values` as last seen before each hidden stretch, and as first seen after it."""
        places, last = np.arange(len(values)), len(values) - 1
        cut = np.append(self.t_s[1:] - self.until_s[:-1] > MAX_GAP_S, True)
        before = np.maximum.accumulate(np.where(~hidden | np.roll(cut, 1), places, 0))
        after = np.minimum.accumulate(np.where(~hidden | cut, places, last)[::-1])[::-1]
        shown = np.where(hidden, np.nan, values)
        return shown[before], shown[after]


def beside(mask: np.ndarray) -> np.ndarray:
    """The samples next to one that `mask` marks."""
    return np.append(False, mask[:-1]) | np.append(mask[1:], False)
