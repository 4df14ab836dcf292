"""Gestures from the wrist's signals, and how they stand beside what the video saw."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt

from vidaudit import spans
from vidaudit.behaviours import describe
from vidaudit.rules.outcome import Curve, Event, Outcome
from vidaudit.rules.sampled import broken_curve, during
from vidaudit.sensors.gesture_windows import HOP_S, WINDOW_S
from vidaudit.sensors.wrist import DEGREE, SCORE
from vidaudit.settings import Settings

Share = Annotated[float, Field(gt=0, le=1)]

# A camera that saw the hand at one of these has explained whatever the wrist made of that moment.
_HANDS = ("phone_call", "phone_use", "eating_drinking", "smoking", "infotainment")
_TURN_MATCHES = 3
# These are poses that are held, so their scores are averaged: a hand that only passes by the ear is no call.
_HELD, _HELD_S = ("phone_call", "phone_use"), 11.0


class WristSettings(Settings):
    method: Literal["templates", "paper"] = "templates"
    basis: str = "Templates and thresholds come from public wrist recordings, nearly all made outside a car."

    # These were set on the recordings named in models/gestures.md, each scored by templates
    # built without its wearer.
    min_score: Share = 0.7
    # Windows, one a second, that must match before there is an event: about two bites, sips or puffs,
    # or a pose that is held. A taught gesture may be a single reach.
    min_matches: dict[str, PositiveInt] = Field(
        default={"eating_drinking": 10, "smoking": 8, "phone_call": 10, "phone_use": 10}
    )
    min_matches_taught: PositiveInt = 3
    # Matches this close together are one meal, call or cigarette.
    bridge_s: float = Field(default=15.0, ge=0)

    # The paper's thresholds (its section 3.1); a gesture that it lacks gets the strictest of them.
    min_degree: dict[str, Share] = Field(
        default={
            "eating_drinking": 0.73,
            "fetching_item": 0.74,
            "smoking": 0.75,
            "phone_call": 0.75,
            "phone_use": 0.74,
        }
    )


def judge_wrist(wrist: pl.DataFrame, settings: WristSettings) -> list[Outcome]:
    """An Outcome for each gesture that has a template. Every event is an observation."""
    prefix, rule = (SCORE, _by_templates) if settings.method == "templates" else (DEGREE, _by_paper)
    gestures = [name.removeprefix(prefix) for name in wrist.columns if name.startswith(prefix)]
    if not gestures:
        return []
    t_s = wrist["t_s"].to_numpy()
    values = wrist.select(pl.col(prefix + name).cast(float) for name in gestures).to_numpy()
    return [rule(gesture, t_s, values, column, settings) for column, gesture in enumerate(gestures)]


def _by_templates(gesture: str, t_s: np.ndarray, scores: np.ndarray, column: int, settings: WristSettings) -> Outcome:
    score = _averaged(t_s, scores[:, column], _HELD_S) if gesture in _HELD else scores[:, column]
    needed = (WristSettings().min_matches | settings.min_matches).get(gesture, settings.min_matches_taught)
    matching = score >= settings.min_score
    rivals_so_far = np.cumsum((scores >= settings.min_score).any(axis=1) & ~matching)
    events = []
    for bout in _split(np.flatnonzero(matching), t_s, HOP_S + settings.bridge_s):
        if len(bout) < needed:
            continue
        # No event spans a turn to another gesture, as when a smoker takes a drink.
        for turn in _split(bout, rivals_so_far, _TURN_MATCHES - 1):
            if len(turn) >= min(needed, _TURN_MATCHES):
                mean = score[turn].mean()
                reason = (
                    f"The wrist's movement matched {_title(gesture)} with a mean score of {mean:.2f} against "
                    f"{settings.min_score:.2f}, in a bout of {len(bout)} matching seconds ({needed} needed)."
                )
                start_s, end_s = t_s[turn[0]] - HOP_S / 2, t_s[turn[-1]] + HOP_S / 2
                events.append(_observation(gesture, start_s, end_s, mean, reason))
    return _outcome(gesture, events, broken_curve("Wrist score", t_s, score, settings.min_score, WINDOW_S))


def _by_paper(gesture: str, t_s: np.ndarray, degrees: np.ndarray, column: int, settings: WristSettings) -> Outcome:
    degree = degrees[:, column]
    thresholds = WristSettings().min_degree | settings.min_degree
    threshold = thresholds.get(gesture, max(thresholds.values()))
    matching = (degree >= threshold) & (np.nan_to_num(degrees).argmax(axis=1) == column)
    matched_s, matched = t_s[matching], degree[matching]
    events = []
    for start_s, end_s in _around(matched_s, WINDOW_S, HOP_S):
        best = matched[during(matched_s, start_s, end_s)].max()
        reason = f"The wrist's matching degree with {_title(gesture)} was {best:.0%} against {threshold:.0%}."
        events.append(_observation(gesture, start_s, end_s, best, reason))
    return _outcome(gesture, events, broken_curve("Matching degree", t_s, degree, threshold, WINDOW_S))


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


def _outcome(gesture: str, events: list[Event], curve: Curve) -> Outcome:
    observed = _around(curve.t_s[np.isfinite(curve.values)], WINDOW_S)
    return Outcome(gesture, observed, events, curve)


def reconcile(video: list[Outcome], wrist: list[Outcome]) -> list[Event]:
    """The video's events, and the gestures that the video neither confirms nor overrules.

    A gesture supports a video event of the same behaviour. It is overruled if, for half its length, the video
    was able to see that behaviour and did not, or saw the hand at something else.
    """
    events = [event for outcome in video for event in outcome.events]
    at_hand = [(event.start_s, event.end_s) for event in events if event.behaviour in _HANDS]
    unconfirmed = []
    for outcome in wrist:
        seen = spans.union(at_hand, *(each.observed for each in video if each.behaviour == outcome.behaviour))
        alike = {index: event for index, event in enumerate(events) if event.behaviour == outcome.behaviour}
        for gesture in outcome.events:
            same = [index for index, event in alike.items() if _coincide(event, gesture)]
            for index in same:
                events[index] = _supported(alike[index], gesture)
            duration_s = gesture.end_s - gesture.start_s
            if not same and spans.covered(seen, gesture.start_s, gesture.end_s) < duration_s / 2:
                unconfirmed.append(gesture)
    return events + unconfirmed


def _coincide(event: Event, gesture: Event) -> bool:
    """A gesture's edges are known only to half a window."""
    apart_s = max(event.start_s, gesture.start_s) - min(event.end_s, gesture.end_s)
    return event.seat == gesture.seat and apart_s < WINDOW_S / 2


def _supported(event: Event, gesture: Event) -> Event:
    """The wrist is the weaker witness: at most, it halves the doubt."""
    return replace(
        event,
        confidence=1 - (1 - event.confidence) * (1 - gesture.confidence / 2),
        reason=f"{event.reason} The wrist's movement supports it (match {gesture.confidence:.2f}).",
    )
