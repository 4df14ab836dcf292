"""One seat's samples, ready for the rules: the time that each stands for, and what is normal for this person."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.rules.calibration import Normal, calibrate
from vidaudit.rules.policy import Calibration
from vidaudit.rules.sampled import column
from vidaudit.spans import Spans

CLOSE_STEP_S = 0.1
MAX_GLANCE_STEP_S = 1.25
MAX_GAP_S = 1.1  # cameras lose up to a second between files; no event spans a longer blind stretch


F = TypeVar("F", bound=Callable)


def once(function: F) -> F:
    """For a function of a subject and its policy that several rules need."""

    @wraps(function)
    def remembered(subject: "Subject", policy: object, *more: object, **named: object) -> Any:
        key = (function, *more, *named.values())
        if key not in subject.worked_out:
            subject.worked_out[key] = function(subject, policy, *more, **named)
        return subject.worked_out[key]

    return remembered  # type: ignore[return-value]


class Subject:
    """Made for one policy, and used with no other."""

    def __init__(self, rows: pl.DataFrame, calibration: Calibration) -> None:
        self._rows, self._calibration = rows, calibration
        self._signals: dict[str, np.ndarray] = {}
        self.worked_out: dict[object, Any] = {}
        self.t_s, until_s = self["t_s"], self["until_s"]
        # A sample stands for the time halfway to each neighbour, unless the recording breaks between them.
        self.joined = until_s[:-1] >= self.t_s[1:] - 1e-6
        halfway_s = (self.t_s[:-1] + self.t_s[1:]) / 2
        self.start_s = np.append(self.t_s[:1], np.where(self.joined, halfway_s, self.t_s[1:]))
        self.end_s = np.append(np.where(self.joined, halfway_s, until_s[:-1]), until_s[-1:])
        self.glance, self.decoded, self.present = (self[name] == 1 for name in ("glance", "decoded", "present"))
        # Pose loses a turning body for a moment, and nobody leaves a seat and returns so quickly.
        self.present |= self.decoded & self.within(spans.merge(self.when(self.present), MAX_GAP_S))
        self.recorded = self.when(self.decoded)
        self.closely_seen = spans.merge(np.column_stack([self.t_s, until_s])[self["closely"] == 1])

    def __getitem__(self, name: str) -> np.ndarray:
        """A stored signal; NaN where it is unknown."""
        if name not in self._signals:
            self._signals[name] = column(self._rows, name)
        return self._signals[name]

    def when(self, mask: np.ndarray) -> Spans:
        carries_on = mask[:-1] & mask[1:] & self.joined
        first, last = mask.copy(), mask.copy()
        first[1:] &= ~carries_on
        last[:-1] &= ~carries_on
        return np.column_stack([self.start_s[first], self.end_s[last]])

    def within(self, time: Spans) -> np.ndarray:
        return spans.contains(time, self.t_s)

    @cached_property
    def breaks(self) -> Spans:
        """The short holes in the recording, which an event may span."""
        holes = np.column_stack([self.recorded[:-1, 1], self.recorded[1:, 0]])
        return holes[holes[:, 1] - holes[:, 0] <= MAX_GAP_S]

    @cached_property
    def normal(self) -> Normal:
        """Sample by sample, from glances alone, so that it does not depend on where close looks fell."""
        empty = spans.lasting(self.when(self.decoded & ~self.present), self._calibration.new_person_after_s)
        # A new person, or a camera that was moved, starts afresh.
        stint = np.searchsorted(empty[:, 1], self.t_s, side="right") * 1000 + np.nan_to_num(self["place"])
        stints, own = np.unique(stint, return_inverse=True)
        usable = np.flatnonzero(self.glance & self.present & self._calibration.enabled)
        normals = [self._normal_at(usable[own[usable] == each]) for each in range(len(stints))]
        return Normal(*np.array(normals or [Normal()])[own].T)

    def _normal_at(self, samples: np.ndarray) -> Normal:
        return calibrate(lambda name: self[name][samples])

    @cached_property
    def turn_deg(self) -> np.ndarray:
        return self["yaw_deg"] - self.normal.yaw_deg

    @cached_property
    def down_deg(self) -> np.ndarray:
        return self["pitch_deg"] - self.normal.pitch_deg

    @cached_property
    def sunk(self) -> np.ndarray:
        """How far the head is below its usual place, in face sizes. It holds while the face is hidden."""
        sunk = (self["face_y"] - self.normal.face_y) * self["aspect"] / self.normal.face_size
        # The place of a hidden head jitters, so each stretch of a few seconds takes its median.
        hidden = np.flatnonzero(self.face_hidden)
        apart = (np.diff(hidden) > 1) | (np.diff(self.t_s[hidden] // 4) > 0)
        for stretch in np.split(hidden, np.flatnonzero(apart) + 1) if len(hidden) else []:
            if len(known := sunk[stretch][np.isfinite(sunk[stretch])]):
                sunk[stretch] = np.median(known)
        return sunk

    @cached_property
    def face_hidden(self) -> np.ndarray:
        hidden = self.present & np.isnan(self["yaw_deg"])
        # A face that shows for one frame between two without is the mesh imagining one.
        lone = np.append(False, hidden[:-1]) & np.append(hidden[1:], False) & (self["closely"] == 1)
        return hidden | (lone & self.present)

    def across_hidden(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`values` as last seen before the face was hidden, and as first seen after."""
        places, last = np.arange(len(values)), len(values) - 1
        shown = ~self.face_hidden | np.append(True, ~self.joined)
        before = np.maximum.accumulate(np.where(shown, places, 0))
        shown = ~self.face_hidden | np.append(~self.joined, True)
        after = np.minimum.accumulate(np.where(shown, places, last)[::-1])[::-1]
        return values[before], values[after]
