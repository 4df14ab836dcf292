"""Pictures that only seem to show the driver at work: a frozen frame, a photograph and a time-lapse."""

from typing import NamedTuple

import numpy as np

from vidaudit import spans
from vidaudit.rules.settings import Camera
from vidaudit.rules.timeline import Timeline
from vidaudit.signals import DENSE_STEP_S, MAX_SPARSE_STEP_S
from vidaudit.spans import ROUNDING_S, Spans


class CameraFaults(NamedTuple):
    faults: dict[str, Spans]  # by kind
    to_check: Spans  # where dense samples must settle a doubt


def camera_faults(seat: Timeline, settings: Camera) -> CameraFaults:
    # Even a sleeper breathes. An empty cab or a covered lens may well stand still.
    change = np.where(seat["people"] > 0, seat["picture_change"], np.inf)
    frozen, frozen_check = _unchanged(
        seat, change, settings.max_frozen_change, 0, change > settings.max_frozen_change, settings
    )
    frozen = seat.steps if len(change) == 1 else frozen
    live = ~seat.within(frozen) & np.isfinite(seat["yaw_deg"])

    # A face with open eyes that moves only as a flat picture does.
    change = np.where(live & (seat["eyes_shut"] < 0), seat["face_change"], np.inf)
    photo_s = np.clip(seat.t_s[-1] - seat.t_s[0] - MAX_SPARSE_STEP_S, settings.check_s / 2, settings.photo_s)
    photo, photo_check = _unchanged(seat, change, settings.max_photo_change, photo_s, seat["eyes_shut"] >= 0, settings)

    lapse, lapse_check = _time_lapse(seat, live & ~seat.within(photo) & np.isfinite(seat["picture_change"]), settings)
    faults = {"frozen": frozen, "photo": photo, "time_lapse": lapse}
    return CameraFaults(faults, spans.union(frozen_check, photo_check, lapse_check))


def _unchanged(
    seat: Timeline, change: np.ndarray, limit: float, min_s: float, alive: np.ndarray, settings: Camera
) -> tuple[Spans, Spans]:
    """Where each sparse sample is like the one before, unless dense ones show life in the first seconds."""
    sparse = np.flatnonzero(seat.sparse)
    same = change[sparse] <= limit
    # The first sample of each task has none to be compared with.
    same[1:-1] |= np.isnan(change[sparse[1:-1]]) & same[:-2] & same[2:]
    # What has not changed at the last sparse sample stays so to the end.
    ends_s = np.append(seat.t_s[sparse[1:-1]] + DENSE_STEP_S / 2, seat.until_s[-1])[: len(sparse) - 1]
    runs = spans.lasting(spans.merge(np.column_stack([seat.t_s[sparse[:-1]], ends_s])[same[1:]]), min_s)
    openings = np.column_stack([runs[:, 0], np.minimum(runs[:, 1], runs[:, 0] + settings.check_s) - DENSE_STEP_S])
    lives = np.diff(np.searchsorted(seat.t_s[alive & ~seat.sparse], openings))[:, 0] > 0
    # A codec's noise can break a long run for a sample, most often at its start.
    long = spans.lasting(runs[~lives], settings.check_s)
    ends = [(seat.t_s[0] - 1, seat.t_s[0]), (seat.until_s[-1], seat.until_s[-1] + 1)]
    mended = spans.touching(spans.merge([*long, *ends], MAX_SPARSE_STEP_S), long).clip(seat.t_s[0], seat.until_s[-1])
    return spans.union(runs[~lives], mended), spans.merge(openings)


def _time_lapse(seat: Timeline, live: np.ndarray, settings: Camera) -> tuple[Spans, Spans]:
    """Files in which a tenth of a second moves the head, and changes the picture, nearly as much as a whole one."""
    pose = np.column_stack([seat["yaw_deg"], seat["pitch_deg"]])
    place = np.column_stack([seat["face_x"], seat["face_y"] * seat["aspect"]])

    def moved(samples: np.ndarray, before: np.ndarray) -> np.ndarray:
        """On average: the head's pose, its place, and the picture."""
        steps = (np.hypot(*(each[samples] - each[before]).T) for each in (pose, place))
        return np.array([each.mean() for each in (*steps, seat["picture_change"][samples])]) + ROUNDING_S

    lapses, to_check = [], []
    for own in np.split(np.arange(len(live)), np.flatnonzero(np.diff(np.nan_to_num(seat["file_number"]))) + 1):
        whole, step_s = (seat.start_s[own[0]], seat.end_s[own[-1]]), np.diff(seat.t_s[own])
        if seat.dense[own[:-1]].any() and np.median(step_s[seat.dense[own[:-1]]]) > settings.max_frame_step_s:
            lapses.append(whole)
            continue
        sparse = own[live[own] & seat.sparse[own]]
        if len(sparse) < settings.check_s:
            continue
        second, apart = moved(sparse[1:], sparse[:-1]), moved(sparse, np.roll(sparse, len(sparse) // 2))
        if second[0] < max(settings.min_lapse_deg, settings.min_lapse_ratio * apart[0]):
            continue
        # One second, then a few if that leaves a doubt. Always the same ones, whatever else was sampled densely.
        quick = own[1:][live[own[1:]] & live[own[:-1]] & ~seat.sparse[own[1:]] & (step_s < 2 * DENSE_STEP_S)]
        for last, leniency in ((sparse[1], 2), (sparse[int(settings.check_s) - 1], 1)):
            to_check.append((seat.t_s[sparse[0]], seat.t_s[last]))
            samples = quick[(quick > sparse[0]) & (quick < last)]
            if not len(samples) or not seat.dense[sparse[0] : last].all():
                break
            tenth = moved(samples, samples - 1) * leniency
            if tenth[0] < settings.min_lapse_deg or (tenth / second).mean() < settings.min_lapse_ratio:
                break
        else:
            lapses.append(whole)
    return spans.merge(lapses), spans.merge(to_check)
