"""Units by their spellings, and what the numbers show where a header names none."""

import math
from typing import Literal

import numpy as np

from vidaudit.errors import InputError
from vidaudit.sensors.series import speeds_from_positions
from vidaudit.text import squash

Quantity = Literal["time", "accel", "gyro", "speed", "altitude"]

G_MS2 = 9.80665

# Each unit's size in SI units, and its other spellings.
_UNITS: dict[Quantity, dict[str, tuple[float, str]]] = {
    "time": {
        "s": (1, "sec secs second seconds"),
        "ms": (1e-3, "msec millis milliseconds"),
        "us": (1e-6, "μs usec micros microseconds"),
        "ns": (1e-9, "nanos nanoseconds"),
        "min": (60, "minutes"),
    },
    "accel": {
        "m/s2": (1, "mss mps2 msec2"),
        "g": (G_MS2, "gs gforce"),
        "mg": (G_MS2 / 1000, "millig"),
        "mm/s2": (1e-3, ""),
        "ft/s2": (0.3048, ""),
    },
    "gyro": {
        "rad/s": (1, "rad radsec radps radianss"),
        "deg/s": (math.pi / 180, "deg dps degsec degreess degreessec"),
        "mrad/s": (1e-3, ""),
        "mdeg/s": (math.pi / 180_000, "mdps"),
    },
    "speed": {
        "m/s": (1, "mps msec meterssecond metressecond meterspersecond metrespersecond"),
        "km/h": (1 / 3.6, "kph kmph kmhr"),
        "mph": (0.44704, "mih"),
        "kt": (1852 / 3600, "kts kn knot knots"),
        "cm/s": (0.01, ""),
        "mm/s": (1e-3, ""),
    },
    "altitude": {"m": (1, "meters metres mmsl"), "ft": (0.3048, "feet ftmsl ftbaro")},
}
_SPELLINGS = {
    quantity: {squash(word): unit for unit, (_, others) in units.items() for word in (unit, *others.split())}
    for quantity, units in _UNITS.items()
}


def unit_named(quantity: Quantity, spelling: str) -> str | None:
    return _SPELLINGS[quantity].get(squash(spelling.replace("°", "deg").replace("²", "2")))


def unit_names(quantity: Quantity) -> str:
    return ", ".join(_UNITS[quantity])


def size(quantity: Quantity, unit: str | float) -> float:
    return _UNITS[quantity][unit][0] if isinstance(unit, str) else unit


def unsettled(quantity: Quantity, why: str) -> InputError:
    return InputError(f"{why}; set units.{quantity} in trip.toml to one of {unit_names(quantity)}")


def is_epoch(t_s: float) -> bool:
    return 9e8 < t_s < 4.2e9


def time_unit(times: np.ndarray, has_imu: bool, has_gps: bool) -> str | None:
    """The one unit under which the times are dates of this century, or give a rate that such sensors have."""
    steps = np.diff(np.unique(times))
    units = [(unit, size("time", unit)) for unit in ("s", "ms", "us", "ns")]
    step = float(np.median(steps)) if len(steps) else None
    for unit, seconds in units:
        if is_epoch(float(np.median(times)) * seconds) and (step or 0) * seconds < (5 if has_imu else 3600):
            return unit
    if step is None or (has_gps and 0.09 < step < 30):
        return "s"
    if step == 1 and len(times) > 3 * len(steps):
        return "s"  # many samples to a tick
    # A step of 1 is left out: it may as well count the rows.
    low_s, high_s = (0.0011, 0.6) if has_imu else (0.09, 30)
    if step < low_s or (step < 1 and not has_imu):
        return "s"
    return next((unit for unit, seconds in units if low_s < step * seconds < high_s), None)


def gravity_unit(xyz: np.ndarray) -> str | None:
    """The unit in which these readings hold steady at about 1 g, if there is one."""
    low, median = np.percentile(np.linalg.norm(xyz[:: 1 + len(xyz) // 20_000], axis=1), [25, 50])
    for unit in ("m/s2", "g", "mg"):
        if 0.75 < median * size("accel", unit) / G_MS2 < 1.6 and (unit == "m/s2" or low > 0.8 * median):
            return unit
    return None


def gyro_unit(gyro: np.ndarray, accel: np.ndarray | None, on_wrist: bool) -> str | None:
    """By the fastest turns (a wrist's are 1 to 15 rad/s, a vehicle's under 1), and by what gravity does."""
    fast = np.percentile(np.linalg.norm(gyro[:, 1:], axis=1), 99.5)
    if fast > 30:
        return "deg/s" if fast < 3500 else None
    if accel is not None and (tilts := _tilts_rad(gyro, accel)):
        claimed_rad, seen_rad = tilts
        if claimed_rad > 0.05 and seen_rad < claimed_rad / 8:
            return "deg/s"
        if seen_rad > max(0.25, claimed_rad / 3):  # more than braking or cornering can feign
            return "rad/s"
    low, high = (18, 30) if on_wrist else (4, 7)
    return "rad/s" if fast < low else "deg/s" if fast > high else None


def _tilts_rad(gyro: np.ndarray, accel: np.ndarray) -> tuple[float, float] | None:
    """The larger tilts in half a second: as the gyroscope claims if it is in rad/s, and as gravity shows."""
    step = round(0.5 / np.median(np.diff(accel[:, 0]))) if len(accel) > 50 else 0
    if step < 2 or (count := min(len(accel) // step, 2000)) < 10:
        return None
    starts = np.linspace(0, len(accel) - 2 * step, count).astype(int)
    rows = accel[starts[:, None] + np.arange(2 * step)]
    before, after = (half[..., 1:].mean(axis=1) for half in (rows[:, :step], rows[:, step:]))
    before, after = (up / np.linalg.norm(up, axis=1, keepdims=True) for up in (before, after))
    turning = gyro[np.searchsorted(gyro[:, 0], rows[..., 0]).clip(max=len(gyro) - 1), 1:].mean(axis=1)
    claimed, seen = np.cross(0.5 * (turning - np.median(turning, axis=0)), before), after - before
    claimed_rad, seen_rad = np.nanpercentile(np.linalg.norm([claimed, seen], axis=2), 90, axis=1)
    return claimed_rad, seen_rad


def checked_speed_unit(gps: np.ndarray, stated: str) -> str:
    """The stated unit, unless many close fixes agree on another."""
    true_ms = speeds_from_positions(gps)
    telling = (true_ms > 5) & (gps[:, 3] > 0) & (np.diff(gps[:, 0], prepend=-np.inf) < 3)
    shown = speed_unit(gps) if telling.sum() >= 30 else None
    if shown is None or np.ptp(true_ms[telling]) < 3:  # at one steady speed they may agree by chance
        return stated
    agreeing = np.abs(gps[telling, 3] * size("speed", shown) / true_ms[telling] - 1) < 0.1
    return shown if agreeing.mean() > 0.7 else stated


def speed_unit(gps: np.ndarray) -> str | None:
    """The unit under which the stated speeds agree with the positions."""
    true_ms = speeds_from_positions(gps)
    moving = (true_ms > 2) & (gps[:, 3] > 0)
    if moving.sum() < 3:
        return None if (gps[:, 3] > 1).any() else "m/s"
    ratio = np.median(true_ms[moving] / gps[moving, 3])
    return next((unit for unit in _UNITS["speed"] if abs(ratio / size("speed", unit) - 1) < 0.06), None)
