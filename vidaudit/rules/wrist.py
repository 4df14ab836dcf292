"""Gestures from the wrist's signals: a second witness to behaviours that are declared elsewhere."""

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.rules.registry import describe
from vidaudit.rules.result import Curve, Event, RuleResult
from vidaudit.rules.sampled import broken_curve, during
from vidaudit.rules.settings import Wrist
from vidaudit.sensors.gesture_windows import HOP_S, WINDOW_S
from vidaudit.sensors.wrist import DEGREE, SCORE


def judge_wrist(wrist: pl.DataFrame, settings: Wrist) -> list[RuleResult]:
    """A result for each gesture that has a template. Every event is an observation."""
    prefix, rule = (SCORE, _by_templates) if settings.method == "templates" else (DEGREE, _by_paper)
    gestures = [name.removeprefix(prefix) for name in wrist.columns if name.startswith(prefix)]
    if not gestures:
        return []
    t_s = wrist["t_s"].to_numpy()
    values = wrist.select(pl.col(prefix + name).cast(float) for name in gestures).to_numpy()
    return [rule(gesture, t_s, values, column, settings) for column, gesture in enumerate(gestures)]


def _by_templates(gesture: str, t_s: np.ndarray, scores: np.ndarray, column: int, settings: Wrist) -> RuleResult:
    held_s = settings.held_s.get(gesture)
    score = _averaged(t_s, scores[:, column], held_s) if held_s else scores[:, column]
    needed = settings.min_matches.get(gesture, settings.min_matches_taught)
    matching = score >= settings.min_score
    rivals_so_far = np.cumsum((scores >= settings.min_score).any(axis=1) & ~matching)
    events = []
    for bout in _split(np.flatnonzero(matching), t_s, HOP_S + settings.bridge_s):
        if len(bout) < needed:
            continue
        # No event spans a turn to another gesture, as when a smoker takes a drink.
        for turn in _split(bout, rivals_so_far, settings.turn_matches - 1):
            if len(turn) >= min(needed, settings.turn_matches):
                mean = score[turn].mean()
                reason = (
                    f"The wrist's movement matched {_title(gesture)} with a mean score of {mean:.2f} against "
                    f"{settings.min_score:.2f}, in a bout of {len(bout)} matching seconds ({needed} needed)."
                )
                start_s, end_s = t_s[turn[0]] - HOP_S / 2, t_s[turn[-1]] + HOP_S / 2
                events.append(_observation(gesture, start_s, end_s, mean, reason))
    return _result(gesture, events, broken_curve("Wrist score", t_s, score, settings.min_score, WINDOW_S))


def _by_paper(gesture: str, t_s: np.ndarray, degrees: np.ndarray, column: int, settings: Wrist) -> RuleResult:
    degree = degrees[:, column]
    thresholds = settings.min_degree
    threshold = thresholds.get(gesture, max(thresholds.values()))
    matching = (degree >= threshold) & (np.nan_to_num(degrees).argmax(axis=1) == column)
    matched_s, matched = t_s[matching], degree[matching]
    events = []
    for start_s, end_s in _around(matched_s, WINDOW_S, HOP_S):
        best = matched[during(matched_s, start_s, end_s)].max()
        reason = f"The wrist's matching degree with {_title(gesture)} was {best:.0%} against {threshold:.0%}."
        events.append(_observation(gesture, start_s, end_s, best, reason))
    return _result(gesture, events, broken_curve("Matching degree", t_s, degree, threshold, WINDOW_S))


def _averaged(t_s: np.ndarray, values: np.ndarray, width_s: float) -> np.ndarray:
    known = np.isfinite(values)
    first, stop = np.searchsorted(t_s, [t_s - width_s / 2, t_s + width_s / 2])
    totals, counts = (np.append(0, np.cumsum(each)) for each in (np.nan_to_num(values), known))
    return np.where(known, (totals[stop] - totals[first]) / np.maximum(counts[stop] - counts[first], 1), np.nan)


def _split(rows: np.ndarray, rising: np.ndarray, max_step: float) -> list[np.ndarray]:
    return np.split(rows, np.flatnonzero(np.diff(rising[rows]) > max_step) + 1)


def _around(t_s: np.ndarray, width_s: float, bridge_s: float = 0.0) -> spans.Spans:
    return spans.merge(t_s[:, None] + [-width_s / 2, width_s / 2], bridge_s)


def _title(gesture: str) -> str:
    return f'"{describe(gesture).title.lower()}"'


def _observation(gesture: str, start_s: float, end_s: float, confidence: float, reason: str) -> Event:
    return Event(gesture, float(start_s), float(end_s), float(confidence), "low", reason, "observation", origin="wrist")


def _result(gesture: str, events: list[Event], curve: Curve) -> RuleResult:
    observed = _around(curve.t_s[np.isfinite(curve.values)], WINDOW_S)
    return RuleResult(gesture, observed, events, curve, origin="wrist")
