"""One seat's signals, ready for the detectors. What a faulty camera showed of the person is unknown here."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.rules.baseline import Baseline, calibrate
from vidaudit.rules.camera import camera_faults
from vidaudit.rules.context import Context
from vidaudit.rules.timeline import Timeline
from vidaudit.signals import MAX_GAP_S, PICTURE_COLUMNS

T = TypeVar("T")


class SeatSignals(Timeline):
    def __init__(self, name: str, rows: pl.DataFrame, context: Context) -> None:
        super().__init__(rows, context.policy.taught)
        self.name, self.context, self.policy = name, context, context.policy
        self.features: dict[Callable, Any] = {}
        self.camera = camera_faults(Timeline(rows), self.policy.camera)
        self._unusable = self.within(spans.union(*self.camera.faults.values()))
        self.decoded &= ~self._unusable
        self.recorded = self.when(self.decoded)
        # Pose loses a turning body for a moment, and nobody leaves a seat and returns so quickly.
        self.present = self.decoded & self.within(spans.merge(self.when(self["present"] == 1), MAX_GAP_S))

    def _read(self, name: str) -> np.ndarray:
        values = super()._read(name)
        return values if name in PICTURE_COLUMNS else np.where(self._unusable, np.nan, values)

    @cached_property
    def baseline(self) -> Baseline:
        """Sample by sample, from the sparse ones alone, so that it does not depend on where dense ones fell."""
        settings = self.policy.calibration
        empty = spans.lasting(self.when(self.decoded & ~self.present), settings.new_person_after_s)
        # A new person, or a camera that was moved, starts afresh.
        stint = np.searchsorted(empty[:, 1], self.t_s, side="right") + 1j * np.nan_to_num(self["place"])
        stints, own = np.unique(stint, return_inverse=True)
        usable = self.sparse & self.present & np.isfinite(self["eye_ratio"]) & settings.enabled
        slow = self.within(self.context.slower_than(self.policy.rule("looking_away").min_speed_kmh))
        each = [calibrate(self, np.flatnonzero(usable & (own == n)), slow, self.policy) for n in range(len(stints))]
        return Baseline(*np.array(each)[own].T)


def feature(function: Callable[[SeatSignals], T]) -> Callable[[SeatSignals], T]:
    """Works a function of a seat out once."""

    @wraps(function)
    def remembered(seat: SeatSignals) -> T:
        if function not in seat.features:
            seat.features[function] = function(seat)
        return seat.features[function]

    return remembered


def seats_of(context: Context) -> dict[str, SeatSignals]:
    video = context.signals.video
    by_seat = video.partition_by("seat", as_dict=True) if video.height else {}
    return {str(name): SeatSignals(str(name), rows, context) for (name,), rows in by_seat.items()}
