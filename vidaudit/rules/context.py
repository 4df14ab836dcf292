"""What the vehicle was doing: its speed, place and stops or, in a flight, the phase and any declared rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vidaudit import spans
from vidaudit.rules.phases import Flight, flight_phases, heights, in_phases, rounded_ft
from vidaudit.rules.settings import Policy
from vidaudit.sensors.vehicle import KMH_PER_MS, MAX_FIX_STEP_S, positions, speeds
from vidaudit.signals import MAX_GAP_S, MAX_SPARSE_STEP_S, Signals, column
from vidaudit.spans import ROUNDING_S, Spans

Rest = tuple[str, float, float]  # seat, start_s, end_s

_FILE_GAP_S = MAX_SPARSE_STEP_S + MAX_GAP_S  # between the last sample of one file and the first of the next


@dataclass(frozen=True)
class Context:
    """Between fixes that lie far apart the speed is unknown, and what is unknown excuses nothing."""

    signals: Signals
    policy: Policy
    duration_s: float
    rests: Sequence[Rest] = ()
    _slower: dict[float, Spans] = field(default_factory=lambda: {0: spans.EMPTY})

    def slower_than(self, limit_kmh: float) -> Spans:
        if limit_kmh not in self._slower:
            steps, _, most_kmh = self._steps
            self._slower[limit_kmh] = spans.union(steps[most_kmh < limit_kmh], self._road_stills)
        return self._slower[limit_kmh]

    def faster_than(self, limit_kmh: float) -> Spans:
        steps, least_kmh, _ = self._steps
        return spans.merge(steps[least_kmh >= limit_kmh])

    @cached_property
    def speed_known(self) -> Spans:
        return spans.merge(self._steps[0])

    @cached_property
    def standstill(self) -> Spans:
        return self.slower_than(self.policy.driving.standstill_kmh)

    @cached_property
    def moving(self) -> Spans:
        return self.faster_than(self.policy.driving.standstill_kmh)

    @cached_property
    def parked(self) -> Spans:
        """A long standstill in one place, or an aircraft at its stand."""
        if self.policy.cockpit:
            return in_phases(self.phases, "parked")
        # Each long enough window of a stop by itself, so that creeping off does not undo what went before.
        min_s = self.policy.vehicle.parked_after_s
        stops = spans.lasting(self.standstill, min_s)
        starts_s = np.concatenate([[], *(np.append(np.arange(a, b - min_s), b - min_s) for a, b in stops)])
        windows = np.column_stack([starts_s, starts_s + min_s])
        return spans.merge(windows[self._moved_m(windows) <= self.policy.driving.max_drift_m])

    @cached_property
    def phases(self) -> Flight:
        return flight_phases(self.signals.track, self.duration_s, self.policy.phases) if self.policy.cockpit else []

    def speed_and_place(self, t_s: float) -> dict[str, float | None]:
        """As the columns of an event."""
        speed_kmh, (lat_deg, lon_deg) = self._speed_kmh(t_s), self._position_deg(t_s) or (None, None)
        fix_s, feet = self.heights
        known = len(fix_s) and not spans.contains(in_phases(self.phases, "unknown"), t_s)
        height_ft = float(rounded_ft(np.interp(t_s, fix_s, feet))) if known else None
        return {"speed_kmh": speed_kmh, "lat_deg": lat_deg, "lon_deg": lon_deg, "height_ft": height_ft}

    @cached_property
    def heights(self) -> tuple[np.ndarray, np.ndarray]:
        """Times and feet of a flight's fixes."""
        return heights(self.signals.track, self.phases, self.policy.phases) if self.phases else (np.empty(0),) * 2

    def _speed_kmh(self, t_s: float) -> float | None:
        if spans.contains(self.speed_known, t_s):
            return round(float(np.interp(t_s, *self._speeds)) * KMH_PER_MS, 1)
        return 0.0 if spans.contains(self._road_stills, t_s) else None

    def _position_deg(self, t_s: float) -> tuple[float, float] | None:
        """Latitude and longitude."""
        fix_s, xyz = self._positions
        after = int(np.searchsorted(fix_s, t_s, "right"))
        if not 0 < after < len(fix_s) or fix_s[after] - fix_s[after - 1] > self.policy.driving.max_fix_gap_s:
            return None
        x, y, z = (np.interp(t_s, fix_s[after - 1 : after + 1], axis) for axis in xyz[after - 1 : after + 1].T)
        lat_deg, lon_deg = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(6).tolist()
        return lat_deg, lon_deg

    @cached_property
    def _speeds(self) -> tuple[np.ndarray, np.ndarray]:
        return speeds(self.signals.track)

    @cached_property
    def _positions(self) -> tuple[np.ndarray, np.ndarray]:
        return positions(self.signals.track)

    @cached_property
    def _steps(self) -> tuple[Spans, np.ndarray, np.ndarray]:
        """The steps between fixes that are close enough, with the least and the greatest speed in each."""
        t_s, speed_ms = self._speeds
        steps, ends = np.column_stack([t_s[:-1], t_s[1:]]), np.array([speed_ms[:-1], speed_ms[1:]])
        step_s = spans.lengths(steps)
        # Two fixes at two red lights both say nought, and so does a logger that knows no speed. Positions jitter,
        # so they count only as far as a longer stretch bears them out.
        around = steps + np.array([-1, 1]) * 2 * MAX_FIX_STEP_S
        mean_ms = np.minimum(*(self._moved_m(time) / spans.lengths(time).clip(ROUNDING_S) for time in (steps, around)))
        close = step_s <= self.policy.driving.max_fix_gap_s
        return (
            steps[close],
            ends.min(axis=0)[close] * KMH_PER_MS,
            np.fmax(ends.max(axis=0), mean_ms)[close] * KMH_PER_MS,
        )

    def _moved_m(self, time: Spans) -> np.ndarray:
        """From the start of each span to its end. Nought without positions."""
        fix_s, xyz = self._positions
        if not len(fix_s):
            return np.zeros(len(time))
        return np.linalg.norm([np.diff(np.interp(time, fix_s, axis))[:, 0] for axis in xyz.T], axis=0)

    @cached_property
    def _road_stills(self) -> Spans:
        """Where there is no GPS, and the road camera's picture has plenty in it and nearly all of that stands still."""
        road, settings = self.signals.road, self.policy.driving
        still = column(road, "textured_share") >= settings.min_textured_share
        still &= column(road, "still_share") >= settings.min_still_share
        steps = np.column_stack([column(road, "t_s"), column(road, "until_s")])
        # A road camera that has frozen stands still at any speed.
        same = column(road, "picture_change") <= self.policy.camera.max_frozen_change
        frozen = spans.lasting(spans.merge(steps[same], _FILE_GAP_S), self.policy.vehicle.parked_after_s / 2)
        return spans.subtract(spans.merge(steps[still], _FILE_GAP_S), spans.union(self.speed_known, frozen))
