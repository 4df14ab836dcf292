"""What every video rule shares: from samples to episodes, to events, and to the time that deserves a close look."""

from dataclasses import dataclass

import numpy as np

from vidaudit import spans
from vidaudit.behaviours import SEVERITIES
from vidaudit.rules.outcome import Curve, Event, Outcome
from vidaudit.rules.policy import Rule, Timed
from vidaudit.rules.sampled import broken_curve, during
from vidaudit.rules.subject import CLOSE_STEP_S, MAX_GLANCE_STEP_S, Subject
from vidaudit.spans import Spans

_FOLLOW_ON_S = 4.0  # how long past its minimum a fleeting state is watched before glances will do


@dataclass(frozen=True)
class Cue:
    """A behaviour's sign, sample by sample."""

    behaviour: str
    rule: Timed
    label: str
    values: np.ndarray
    threshold: float
    seen: np.ndarray  # it would have shown
    active: np.ndarray
    doubtful: np.ndarray  # not active, but it may be within a moment
    # A blink or a look can end and start again between two glances; a phone at the ear does not.
    fleeting: bool = True
    signs: np.ndarray | None = None  # the samples that call for a close look, if not only the active ones


def runs(subject: Subject, mask: np.ndarray, bridge_s: float) -> Spans:
    """The stretches in which `mask` holds, but for short breaks."""
    held = subject.when(mask)
    if len(held) < 2:
        return held
    between = np.column_stack([held[:-1, 1], held[1:, 0]])
    broken_s = between[:, 1] - between[:, 0] - spans.covered(subject.breaks, *between.T)
    return spans.union(held, between[broken_s <= bridge_s + 1e-6])


def episodes(subject: Subject, cue: Cue, mask: np.ndarray | None = None) -> Spans:
    """The runs of `mask`, by default the cue's active samples, that last as long as the rule asks."""
    mask = cue.active if mask is None else mask
    found = spans.lasting(runs(subject, mask, cue.rule.bridge_s), cue.rule.min_duration_s)
    watched = subject.closely_seen if cue.fleeting else subject.recorded
    long_enough = spans.covered(watched, *found.T) >= cue.rule.min_duration_s - 1e-6
    # Bridging must not make one event of a string of flickers.
    mostly = spans.covered(subject.when(mask), *found.T) >= 0.7 * spans.covered(subject.recorded, *found.T)
    return found[long_enough & mostly]


def worth_a_look(subject: Subject, cue: Cue) -> Spans:
    """The time in which an episode may start, end or break, as far as the samples can tell."""
    rule, t_s, until_s = cue.rule, subject.t_s, subject["until_s"]
    steps = np.column_stack([t_s, until_s])
    if rule.min_duration_s < MAX_GLANCE_STEP_S:  # it fits between two glances
        return spans.merge(steps[_either(subject.present)])
    suspect = cue.active | cue.doubtful
    # Up to the calm sample on either side; a lone blink leaves no room for an episode.
    first = suspect & ~np.append(False, suspect[:-1])
    last = suspect & ~np.append(suspect[1:], False)
    room = np.column_stack([np.append(t_s[:1], t_s[:-1])[first], until_s[last]])
    length_s = room[:, 1] - room[:, 0]
    signs = spans.covered(subject.when(cue.active if cue.signs is None else cue.signs), *room.T) > 0
    blind = spans.covered(subject.when(suspect & ~cue.seen), *room.T) > 0
    roomy = length_s >= rule.min_duration_s + CLOSE_STEP_S / 2

    # Where the state holds from one glance to the next, only the start of an episode is watched.
    steady = _both(suspect & ~cue.seen) | _both(cue.active if cue.fleeting else suspect)
    if cue.fleeting:
        opening_s = np.full(len(room), rule.min_duration_s + _FOLLOW_ON_S)
    else:
        opening_s = np.where(length_s <= rule.min_duration_s + 2, length_s, 0)
    opening = np.column_stack([room[:, 0], room[:, 0] + opening_s])[signs]
    return spans.intersect(spans.merge(room[roomy & (signs | blind)]), spans.union(steps[~steady], opening))


def beside(mask: np.ndarray) -> np.ndarray:
    """The samples next to one that `mask` marks."""
    return np.append(False, mask[:-1]) | np.append(mask[1:], False)


def in_windows(time: Spans, at_s: np.ndarray, window_s: float) -> np.ndarray:
    """The seconds of `time` in the window that ends at each moment."""
    return spans.covered(time, at_s - window_s, at_s)


def windows_ending(at_s: np.ndarray, window_s: float, margin_s: float = 0.0) -> Spans:
    return spans.merge(np.column_stack([at_s - window_s - margin_s, at_s + margin_s]))


def event(behaviour: str, rule: Rule, span: np.ndarray, confidence: float, reason: str) -> Event:
    start_s, end_s = float(span[0]), float(span[1])
    steps = sum(end_s - start_s >= from_s for from_s in getattr(rule, "graver_from_s", []))
    severity = SEVERITIES[min(SEVERITIES.index(rule.severity) + steps, len(SEVERITIES) - 1)]
    return Event(behaviour, start_s, end_s, float(np.clip(confidence, 0, 1)), severity, reason, rule.status)


def outcome(subject: Subject, cue: Cue, found: Spans, sentence: str) -> Outcome:
    """`sentence` may name {s}, {min_s}, {value} (the mean), {peak} and {threshold}."""
    events, rule = [], cue.rule
    for span in found:
        inside = during(subject.t_s, *span)
        weights = (subject.end_s - subject.start_s)[inside] * np.isfinite(cue.values[inside]) + 1e-12
        values = np.nan_to_num(cue.values[inside], nan=cue.threshold)
        value, duration_s = float(np.average(values, weights=weights)), span[1] - span[0]
        reason = sentence.format(
            s=duration_s, min_s=rule.min_duration_s, value=value, peak=values.max(), threshold=cue.threshold
        )
        # A ranking, not a probability: it grows with the margins over the threshold and the duration.
        margin = abs(value - cue.threshold) / cue.threshold + (duration_s / rule.min_duration_s - 1) / 4
        events.append(event(cue.behaviour, rule, span, 1 - 0.5 * np.exp(-2 * margin), reason))
    observed = subject.when(cue.seen)
    if rule.min_duration_s < MAX_GLANCE_STEP_S:
        observed = spans.intersect(observed, subject.closely_seen)
    return Outcome(cue.behaviour, spans.union(observed, found), events, curve(subject, cue))


def curve(subject: Subject, cue: Cue) -> Curve:
    return broken_curve(cue.label, subject.t_s, cue.values, cue.threshold, MAX_GLANCE_STEP_S)


def _both(mask: np.ndarray) -> np.ndarray:
    """For the step from each sample to the next."""
    return mask & np.append(mask[1:], False)


def _either(mask: np.ndarray) -> np.ndarray:
    return mask | np.append(mask[1:], False)
