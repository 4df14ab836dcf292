"""A vehicle log to signals: accelerations in the vehicle's frame, from a sensor mounted at any angle."""

import numpy as np
import polars as pl

from vidaudit.sensors.log import Log
from vidaudit.sensors.motion import runs, unbroken, whole_samples, without_spikes
from vidaudit.sensors.series import EARTH_RADIUS_M
from vidaudit.signals import column

KMH_PER_MS = 3.6
RATE_HZ = 5
MAX_HOLE_S = 1.0
MAX_FIX_STEP_S = 2.5
SMOOTHING_S = 1.0  # single samples reach 1 g on an ordinary road
_GRAVITY_S = 60.0  # far longer than any manoeuvre
# No road tips or lifts a vehicle this much for a second, and no tyre grips this hard: the sensor was moved.
_MAX_TIPPING_RADS, _MAX_LIFT_MS2, _MAX_DROP_MS2, _MAX_GRIP_MS2 = 0.25, 4.0, 2.0, 11.0
_MAX_REMOUNT_MS2 = 2.5  # a lasting change in gravity's direction, of about 15°
_SETTLING_S = 3.0
_MAX_GPS_LAG_S = 3.0
_MIN_AGREEMENT = 0.6  # the correlation with the change in GPS speed that proves an axis points forward
_MIN_SPEED_CHANGE_MS2 = 0.25


def vehicle_signals(log: Log) -> pl.DataFrame:
    """Five rows a second, each a mean over one second; null while the sensor is being moved.

    `horizontal_ms2` is the size of the acceleration across gravity. `forward_ms2` and `sideways_ms2` split
    it, where GPS speed shows which way is forward. `yaw_rads` is the rate of turn, given a gyroscope.
    """
    if log.imu.is_empty():
        return pl.DataFrame(schema={"t_s": pl.Float64})
    steps = whole_samples(log.imu).group_by(step=(pl.col("t_s") * RATE_HZ).round(), maintain_order=True).mean()
    t_s, samples = steps["t_s"].to_numpy(), steps.drop("step", "t_s").to_numpy()
    speed_change = speed_changes(log.gps)
    tables = [pl.DataFrame(schema={"t_s": pl.Float64})]
    for part in unbroken(t_s, MAX_HOLE_S + 1 / RATE_HZ, 2 * _SETTLING_S):
        grid_s = np.arange(round(t_s[part][0] * RATE_HZ), round(t_s[part][-1] * RATE_HZ) + 1) / RATE_HZ
        even = np.column_stack([np.interp(grid_s, t_s[part], axis) for axis in samples[part].T])
        tables.append(_accelerations(grid_s, even, log.has_gravity, speed_change))
    return pl.concat(tables, how="diagonal").with_columns(pl.exclude("t_s").cast(pl.Float32).fill_nan(None))


def speed_changes(track: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Times of fixes, and the change in speed (m/s²) between the fixes a second either side of each.

    NaN where fixes are too sparse to tell, or where the speed jumps as no vehicle's can.
    """
    t_s, speed = speeds(track)
    if len(t_s) < 3:
        return np.empty(0), np.empty(0)
    before, after = (np.interp(t_s + shift_s, t_s, speed) for shift_s in (-1, 1))
    change = (after - before) / 2
    step_s = np.diff(t_s)
    # Receivers that log faster than they measure repeat a speed and then jump, so a step counts as a second.
    sound = (step_s <= MAX_FIX_STEP_S) & (np.abs(np.diff(speed)) <= _MAX_GRIP_MS2 * np.maximum(step_s, 1))
    faults = np.append(0, np.cumsum(~sound))
    reach = np.clip([np.searchsorted(t_s, t_s - 2, "right") - 1, np.searchsorted(t_s, t_s + 2)], 0, len(t_s) - 1)
    return t_s, np.where(faults[reach[0]] == faults[reach[1]], change, np.nan)


def speeds(track: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Times and speeds of the fixes that have one, with lone wild values taken out."""
    if "speed_ms" not in track.columns:
        return np.empty(0), np.empty(0)
    fixes = track.select("t_s", pl.col("speed_ms").cast(float)).drop_nulls().drop_nans()
    t_s = fixes["t_s"].to_numpy()
    return t_s, without_spikes(t_s, fixes["speed_ms"].to_numpy(), MAX_FIX_STEP_S)


def positions(track: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Times of the fixes that have a position, and that position in metres from the Earth's centre."""
    lat, lon = np.radians(column(track, "lat_deg")), np.radians(column(track, "lon_deg"))
    known = np.isfinite(lat + lon)
    directions = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return column(track, "t_s")[known], directions[known] * EARTH_RADIUS_M


def _accelerations(
    t_s: np.ndarray, samples: np.ndarray, has_gravity: bool, speed_change: tuple[np.ndarray, np.ndarray]
) -> pl.DataFrame:
    smooth = _rolling("mean", samples, SMOOTHING_S)
    acceleration, rotation = smooth[:, :3], smooth[:, 3:]
    rest = _rolling("median", acceleration, _GRAVITY_S)
    felt = acceleration - rest
    if has_gravity:
        strength = np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 1e-6)
        up = rest / strength
    else:
        # A vehicle accelerates least along the vertical.
        up = np.broadcast_to(np.linalg.eigh(felt.T @ felt)[1][:, 0], felt.shape)
    lift = (felt * up).sum(axis=1)
    level = felt - lift[:, None] * up
    columns = {"horizontal_ms2": np.linalg.norm(level, axis=1)}

    moved = (lift > _MAX_LIFT_MS2) | (lift < -_MAX_DROP_MS2) | (columns["horizontal_ms2"] > _MAX_GRIP_MS2)
    shift = round(_SETTLING_S * RATE_HZ)
    moved[shift:-shift] |= np.linalg.norm(rest[2 * shift :] - rest[: -2 * shift], axis=1) > _MAX_REMOUNT_MS2
    if rotation.size:
        yaw = (rotation * up).sum(axis=1)
        # In a hard turn the body rolls, and part of the turn shows on the other axes.
        moved |= np.linalg.norm(rotation - yaw[:, None] * up, axis=1) > _MAX_TIPPING_RADS + np.abs(yaw)
        columns["yaw_rads"] = yaw
    moved = _rolling("mean", moved[:, None].astype(float), 2 * _SETTLING_S)[:, 0] > 1e-9

    forward = np.full(len(t_s), np.nan)
    # Each time that the sensor is put back, it may face another way.
    for first, stop in runs(~moved):
        axis = _forward_axis(t_s[first:stop], level[first:stop], speed_change)
        if axis is not None:
            forward[first:stop] = level[first:stop] @ axis
    columns["forward_ms2"] = forward
    columns["sideways_ms2"] = np.sqrt(np.maximum(columns["horizontal_ms2"] ** 2 - forward**2, 0))
    return pl.DataFrame({"t_s": t_s, **{name: np.where(moved, np.nan, v) for name, v in columns.items()}})


def _rolling(statistic: str, columns: np.ndarray, window_s: float) -> np.ndarray:
    """Centred. Near an end the nearest whole window stands in, or a manoeuvre there would pass for rest."""
    size = min(round(window_s * RATE_HZ) | 1, len(columns))
    rolled = getattr(pl.all(), f"rolling_{statistic}")(size, center=True)
    return pl.DataFrame(columns, orient="row").select(rolled.forward_fill().backward_fill()).to_numpy()


def _forward_axis(t_s: np.ndarray, level: np.ndarray, speed_change: tuple[np.ndarray, np.ndarray]) -> np.ndarray | None:
    """The direction in which acceleration follows the change in GPS speed, if there clearly is one."""
    fix_s, change = speed_change
    inside = slice(*np.searchsorted(fix_s, [t_s[0] + _MAX_GPS_LAG_S, t_s[-1] - _MAX_GPS_LAG_S]))
    known = np.isfinite(change[inside])
    fix_s, change = fix_s[inside][known], change[inside][known]
    if len(fix_s) < 10 or change.std() < _MIN_SPEED_CHANGE_MS2:
        return None
    best_agreement, best_axis = _MIN_AGREEMENT, None
    for lag_s in np.arange(-_MAX_GPS_LAG_S, _MAX_GPS_LAG_S + 0.25, 0.5):
        felt = level[np.searchsorted(t_s, fix_s - lag_s).clip(max=len(t_s) - 1)]
        axis = (change - change.mean()) @ felt
        if (felt @ axis).std() > 0 and (agreement := np.corrcoef(felt @ axis, change)[0, 1]) > best_agreement:
            best_agreement, best_axis = agreement, axis / np.linalg.norm(axis)
    return best_axis
