"""A wrist log as overlapping five-second windows, alike at any sampling rate.

Axes are a watch's on the right wrist: x towards the elbow, y towards twelve o'clock, z out of the face.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from vidaudit.sensors.motion import unbroken, whole_samples

WINDOW_S = 5.0
HOP_S = 1.0
FRAME_HZ = 4
FRAMES = round(WINDOW_S * FRAME_HZ)
# Faster logs are thinned to the slowest common rate, so that all show the same tremor.
SAMPLE_HZ = 20
MAX_HOLE_S = 1.0

# For acceleration, then for rotation, a frame holds three numbers an axis: the mean, the sway (slower than
# about 2 Hz) and the tremor (faster). The last two are logarithms, since fingers barely move the wrist.
CHANNELS = 18
CHANNELS_WITHOUT_GYROSCOPE = 9
_UNITS = np.array([[4.0], [0.7]], np.float32)  # m/s² and rad/s: these give the two a like spread
_NOISE = np.array([[0.03], [0.01]], np.float32)
_LOG_WEIGHT = 0.6
_ENVELOPE_FRAMES = 3


def _signs(acceleration: tuple[int, ...], rotation: tuple[int, ...]) -> np.ndarray:
    return np.array([*acceleration, *[1] * 6, *rotation, *[1] * 6], np.float32)


# What each way of wearing does to the channels. Rotation is an axial vector: a mirror keeps its sign
# along the mirrored axis and reverses the other two.
_LEFT = _signs((-1, 1, 1), (1, -1, -1))
_TURNED = _signs((-1, -1, 1), (-1, -1, 1))
WEARINGS = {
    ("right", "usual"): np.ones(CHANNELS, np.float32),
    ("left", "usual"): _LEFT,
    ("right", "turned"): _TURNED,
    ("left", "turned"): _LEFT * _TURNED,
}


@dataclass(frozen=True)
class Windows:
    t_s: np.ndarray  # of each window's middle
    values: np.ndarray  # (windows, FRAMES, channels)

    def worn(self, wearing: tuple[str, str]) -> "Windows":
        """As a watch on the right wrist, the usual way round, would have seen the same movements."""
        return Windows(self.t_s, self.values * WEARINGS[wearing][: self.values.shape[2]])


def cut_windows(imu: pl.DataFrame) -> Windows:
    """A window every second, but none across a hole in the log."""
    table = whole_samples(imu).to_numpy()
    t_s, samples = table[:, 0], table[:, 1:]
    times = [np.empty(0)]
    values = [np.empty((0, FRAMES, 3 * samples.shape[1]), np.float32)]
    for part in unbroken(t_s, MAX_HOLE_S, WINDOW_S):
        frames = _frames(t_s[part], samples[part])
        windows = sliding_window_view(frames, FRAMES, axis=0)[:: round(HOP_S * FRAME_HZ)]
        values.append(windows.transpose(0, 2, 1))
        times.append(t_s[part.start] + WINDOW_S / 2 + HOP_S * np.arange(len(windows)))
    return Windows(np.concatenate(times), np.concatenate(values))


def _frames(t_s: np.ndarray, samples: np.ndarray) -> np.ndarray:
    count, each = int((t_s[-1] - t_s[0]) * FRAME_HZ), SAMPLE_HZ // FRAME_HZ
    grid_s = t_s[0] + np.arange(count * each) / SAMPLE_HZ
    # The nearest sample, since interpolating would smooth away some of the tremor.
    nearest = np.rint(np.interp(grid_s, t_s, np.arange(len(t_s)))).astype(int)
    framed = samples[nearest].astype(np.float32).reshape(count, each, -1, 3)
    sensors = framed.shape[2]
    means = framed.mean(axis=1)
    envelopes = [
        _LOG_WEIGHT * np.log1p(np.sqrt(_smoothed(power)) / _NOISE[:sensors])
        for power in (np.gradient(means, axis=0) ** 2, framed.var(axis=1))
    ]
    return np.concatenate([means / _UNITS[:sensors], *envelopes], axis=2).reshape(count, -1)


def _smoothed(frames: np.ndarray) -> np.ndarray:
    padded = np.pad(frames, [(_ENVELOPE_FRAMES // 2,) * 2, (0, 0), (0, 0)], mode="edge")
    return sliding_window_view(padded, _ENVELOPE_FRAMES, axis=0).mean(axis=-1)
