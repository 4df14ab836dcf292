"""Which frames of a file are sparse samples, and which fill the cells between them. It depends on the file alone."""

from dataclasses import dataclass

import numpy as np

from vidaudit.signals import DENSE_STEP_S, MAX_SPARSE_STEP_S
from vidaudit.video.index import FrameIndex

_SPARSE_STEP_S, _LONG_STEP_S = 1.0, 1.2
_COSTLY_S = 5.0  # this far from a keyframe, sampling every cell costs less than coming back for the few that are wanted
_CHUNK_SAMPLES = 30  # a task: short enough to share one file among cores, long enough to be worth starting


@dataclass(frozen=True)
class Chunk:
    sparse: list[int]
    cells: dict[int, list[int]]  # by sparse sample, the frames that dense sampling adds
    free: list[int]  # the sparse samples whose cells are sampled at once, as they would be costly to reach again
    start_s: float
    end_s: float


def schedule(index: FrameIndex) -> list[Chunk]:
    numbers = index.shown()
    times, keys = index.times(numbers), index.is_key(numbers)
    sparse = _sparse(times, np.flatnonzero(keys))
    stops = [*sparse[1:], len(numbers)]
    cells = [numbers[_dense(times, start, stop)].tolist() for start, stop in zip(sparse, stops, strict=True)]
    # One sample between two keyframes is so quickly reached again that its cells can wait until they are wanted.
    off_key = np.pad(~keys[sparse], (0, 1), "edge") if sparse else np.zeros(1, bool)
    free = off_key[1:] & (off_key[:-1] | np.append(off_key[2:], False))
    free |= (times - np.maximum.accumulate(np.where(keys, times, 0)))[sparse] >= _COSTLY_S

    chunks, first = [], 0
    for last in range(1, len(sparse) + 1):
        # A chunk that began off a keyframe would decode the end of the one before again.
        at_keyframe = last < len(sparse) and keys[sparse[last]]
        if last == len(sparse) or last - first >= _CHUNK_SAMPLES * (1 if at_keyframe else 4):
            own = numbers[sparse[first:last]].tolist()
            end_s = float(times[sparse[last]]) if last < len(sparse) else index.duration_s
            chunks.append(
                Chunk(
                    own,
                    dict(zip(own, cells[first:last], strict=True)),
                    [number for number, is_free in zip(own, free[first:last], strict=True) if is_free],
                    float(times[sparse[first]]),
                    end_s,
                )
            )
            first = last
    return chunks


def _sparse(times: np.ndarray, keys: np.ndarray) -> list[int]:
    """The furthest keyframe within reach each time; with none, an even step towards the next one."""
    sparse, key_times = [0] if len(times) else [], times[keys]
    while sparse:
        now_s = times[sparse[-1]]
        beyond = int(np.searchsorted(key_times, now_s + MAX_SPARSE_STEP_S))
        if beyond and key_times[beyond - 1] > now_s:
            sparse.append(int(keys[beyond - 1]))
            continue
        way_s = key_times[beyond] - now_s if beyond < len(keys) else _SPARSE_STEP_S
        step_s = way_s / np.ceil(way_s / _SPARSE_STEP_S - 0.1)
        if beyond and key_times[beyond - 1] == now_s and _SPARSE_STEP_S < way_s <= 2 * _LONG_STEP_S:
            step_s = max(way_s - _LONG_STEP_S, _SPARSE_STEP_S / 2)  # the frames after it need no decoding
        place = max(int(np.searchsorted(times, now_s + step_s - 0.01)), sparse[-1] + 1)
        if place >= len(times):
            break
        sparse.append(place)
    return sparse


def _dense(times: np.ndarray, start: int, stop: int) -> np.ndarray:
    end_s = times[min(stop, len(times) - 1)]
    steps = max(round((min(end_s, times[stop - 1] + DENSE_STEP_S) - times[start]) / DENSE_STEP_S), 1)
    moments = np.linspace(times[start], min(end_s, times[stop - 1] + DENSE_STEP_S), steps + 1)
    inside = times[start : stop + 1]
    places = start + np.unique(np.searchsorted((inside[1:] + inside[:-1]) / 2, moments))
    return places[(places > start) & (places < stop)]
