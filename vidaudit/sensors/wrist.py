"""A wrist log to signals: how well each second matches each gesture."""

import numpy as np
import polars as pl

from vidaudit.errors import InputError
from vidaudit.sensors.gesture_match import Bank, load_banks
from vidaudit.sensors.gesture_windows import WINDOW_S, Windows, cut_windows
from vidaudit.sensors.log import Log
from vidaudit.sensors.motion import has_gyroscope
from vidaudit.sensors.wrist_paper import matching_degree, triggered_windows
from vidaudit.weights import ModelSet

SCORE, DEGREE = "score_", "degree_"
MIN_RATE_HZ = 10


def wrist_signals(log: Log, wrist: str | None, models: ModelSet) -> pl.DataFrame:
    """A row a second: `t_s`, the middle of a five-second window, and two columns for each gesture.

    `score_<gesture>` runs from 0 to 1. `degree_<gesture>` is the paper's matching degree, on the row nearest
    to each window that its trigger opened and 0 on the others; it needs a gyroscope.
    """
    if log.imu.is_empty():
        return pl.DataFrame(schema={"t_s": pl.Float64})
    check_usable(log)
    return match_gestures(log.imu, wrist, load_banks(models))


def check_usable(log: Log) -> None:
    if log.imu.is_empty():
        raise InputError("gestures need an accelerometer; this log has no readings from one")
    if not log.has_gravity:
        raise InputError("gestures need acceleration with gravity; this log has it removed")
    steps_s = np.diff(log.imu["t_s"].to_numpy())
    if len(steps_s) and (step_s := np.median(steps_s)) > 1.05 / MIN_RATE_HZ:
        raise InputError(f"gestures need {MIN_RATE_HZ} samples a second or more; this log has {1 / step_s:.2g}")


def match_gestures(imu: pl.DataFrame, wrist: str | None, banks: list[Bank]) -> pl.DataFrame:
    windows = cut_windows(imu)
    columns: dict[str, np.ndarray] = {}
    if len(windows.t_s):
        for bank in banks:
            scores = bank.scores(bank.orient(windows, wrist).values)
            columns |= {SCORE + gesture: score for gesture, score in zip(bank.gestures, scores.T, strict=True)}
        if has_gyroscope(imu):
            templates = {name: template for bank in banks for name, template in bank.paper_templates.items()}
            columns |= _degrees(imu, windows, templates)
    return pl.DataFrame({"t_s": windows.t_s, **columns})


def _degrees(imu: pl.DataFrame, windows: Windows, templates: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    degrees = {DEGREE + gesture: np.zeros(len(windows.t_s), np.float32) for gesture in templates}
    rows = np.arange(len(windows.t_s), dtype=float)
    for start_s, values in triggered_windows(imu):
        row = round(np.interp(start_s + WINDOW_S / 2, windows.t_s, rows))
        if abs(windows.t_s[row] - start_s - WINDOW_S / 2) <= WINDOW_S:
            for gesture, template in templates.items():
                degrees[DEGREE + gesture][row] = matching_degree(values, template)
    return degrees
