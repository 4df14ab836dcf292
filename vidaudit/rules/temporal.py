"""The one temporal filter: from evidence, sample by sample, to candidates.

Evidence is a level that is 1 at a rule's threshold. An episode lasts while the level stays over the rule's `hold`,
but for breaks of `bridge_s`. Between `counts_from` and 1 a second counts for a part of one, so that a weak sign
which goes on adds up to what a strong one shows sooner.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vidaudit import spans
from vidaudit.rules.result import Event, RuleResult
from vidaudit.rules.sampled import broken_curve, during
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Rule, Timed
from vidaudit.signals import MAX_GAP_S, MAX_SPARSE_STEP_S
from vidaudit.spans import ROUNDING_S, Spans


@dataclass(frozen=True)
class Cue:
    """One behaviour's evidence in one seat."""

    behaviour: str
    rule: Timed
    level: np.ndarray  # NaN where it could not be seen
    # What a reader is shown. The sentence may name {s}, {min_s}, {value} (the mean), {peak} and {threshold}.
    sentence: str
    label: str
    values: np.ndarray
    threshold: float
    # A blink or a look can end and start again between two sparse samples; a phone at the ear does not.
    fleeting: bool = True
    doubtful: np.ndarray | bool = False  # where denser samples may show evidence that these do not
    visible: np.ndarray | bool = True  # where the lack of evidence means that it did not happen
    concealed: np.ndarray | bool = False  # where no picture shows it, so that an opinion against it is void
    sure: tuple[np.ndarray, float] | None = None  # samples that need only this many seconds

    @cached_property
    def weight(self) -> np.ndarray:
        """What each sample counts for, from 0 to 1."""
        level, least = np.nan_to_num(self.level), max(self.rule.hold, self.rule.counts_from)
        return np.where(level >= 1, 1, (level - least) / (1 - least + ROUNDING_S)).clip(0, 1)

    @cached_property
    def holds(self) -> np.ndarray:
        return self.level >= self.rule.hold


def detect(seat: SeatSignals, cue: Cue) -> RuleResult:
    return result(seat, cue, episodes(seat, cue))


def episodes(seat: SeatSignals, cue: Cue) -> Spans:
    """The stretches that are long enough, and hold evidence enough."""
    rule = cue.rule
    runs = seat.runs(cue.holds, rule.bridge_s)
    found = _enough(seat, runs, _watched(seat, cue), rule.min_duration_s, rule.min_evidence)
    if cue.sure:
        found = spans.union(found, _enough(seat, runs, cue.sure[0] & (cue.weight > 0), cue.sure[1], rule.min_evidence))
    return found


def result(seat: SeatSignals, cue: Cue, found: Spans) -> RuleResult:
    """A candidate for each episode, and for each run of shorter ones that add up."""
    rule, seen = cue.rule, seat.when(np.isfinite(cue.level))
    sums = _sums(seat, cue, found) if rule.total_s else []
    shown = found
    if rule.same_within_s:
        found, sums = spans.union(found, [(parts[0, 0], parts[-1, 1]) for parts in sums]), []
        pauses = spans.between(found)
        in_view = spans.lengths(pauses) - spans.covered(seen, *pauses.T) <= 2 * MAX_GAP_S
        found = spans.union(found, pauses[in_view & (spans.lengths(pauses) <= rule.same_within_s)])
    events = [replace(_episode(seat, cue, span), shown=spans.within(shown, *span)) for span in found]
    events += [_sum(cue, parts) for parts in sums]
    observed = seat.when(np.isfinite(cue.level) & cue.visible)
    if rule.min_duration_s < MAX_SPARSE_STEP_S:
        observed = spans.intersect(observed, seat.densely_seen)
    curve = broken_curve(cue.label, seat.t_s, cue.values, cue.threshold, MAX_SPARSE_STEP_S)
    return RuleResult(cue.behaviour, spans.union(observed, found), events, curve, seat.name)


def candidate(behaviour: str, rule: Rule, time: Spans, margin: float, reason: str, needs_s: float = 0.0) -> Event:
    """`time` is one span, or the parts of a sum. `margin` is how far the evidence is past the threshold."""
    start_s, end_s, parts = float(time[0, 0]), float(time[-1, 1]), time if len(time) > 1 else None
    severity = rule.severity_of(end_s - start_s) if parts is None else rule.severity
    confidence = float(rule.confidence(margin))
    return Event(behaviour, start_s, end_s, confidence, severity, reason, rule.status, needs_s=needs_s, parts=parts)


def windows_ending(at_s: np.ndarray, window_s: float) -> Spans:
    return spans.merge(np.column_stack([at_s - window_s, at_s]))


def _watched(seat: SeatSignals, cue: Cue) -> np.ndarray:
    """Two blinks on two sparse samples are no closure, so fleeting evidence counts only where it was followed."""
    return cue.weight * seat.dense if cue.fleeting else cue.weight


def _enough(seat: SeatSignals, runs: Spans, weight: np.ndarray, min_s: float, min_evidence: float) -> Spans:
    """The runs that last `min_s` and gather their evidence within twice that, so that a faint sign never does."""
    runs = spans.lasting(runs, min_s)
    at = np.flatnonzero((weight > 0) & seat.within(runs))
    own = np.searchsorted(runs[:, 0], seat.t_s[at], "right") - 1
    gathered_s = seat.integral(weight, np.maximum(seat.end_s[at] - 2 * min_s, runs[own, 0]), seat.end_s[at])
    return runs[np.unique(own[gathered_s >= min_evidence * min_s - ROUNDING_S])]


def _sums(seat: SeatSignals, cue: Cue, found: Spans) -> list[Spans]:
    """The parts of each run of sightings that are too short by themselves, and reach the total within a window."""
    rule = cue.rule
    weight = cue.weight * seat.dense * ~seat.within(found)
    brief = seat.when(weight >= rule.min_evidence)
    at_s = brief[:, 1]
    windows = windows_ending(at_s[spans.covered(brief, at_s - rule.window_s, at_s) >= rule.total_s], rule.window_s)
    return [spans.within(brief, *window) for window in windows]


def _episode(seat: SeatSignals, cue: Cue, span: np.ndarray) -> Event:
    rule, inside, duration_s = cue.rule, during(seat.t_s, *span), span[1] - span[0]
    weights = (seat.end_s[inside] - seat.start_s[inside] + ROUNDING_S) * cue.weight[inside]
    values, shown = cue.values[inside], np.isfinite(cue.values[inside]) & (weights > 0)
    value = np.average(values[shown], weights=weights[shown]) if shown.any() else cue.threshold
    reason = cue.sentence.format(
        s=duration_s,
        min_s=rule.min_duration_s,
        value=value,
        peak=values[shown].max(initial=value),
        threshold=cue.threshold,
    )
    if np.isnan(values).sum() > len(values) / 2:
        reason += " The face was out of view for most of it."
    level = np.average(np.nan_to_num(cue.level[inside]), weights=weights)
    margin = level - 1 + np.log(duration_s / rule.min_duration_s) / 2
    return candidate(cue.behaviour, rule, span[None], margin, reason, rule.min_duration_s)


def _sum(cue: Cue, parts: Spans) -> Event:
    rule = cue.rule
    most_s = spans.covered(parts, parts[:, 1] - rule.window_s, parts[:, 1]).max()
    reason = (
        f"{len(parts)} short spells, which add up to {most_s:.1f} s within {rule.window_s:.0f} s "
        f"(limit {rule.total_s:.0f} s)."
    )
    return candidate(cue.behaviour, rule, parts, most_s / rule.total_s - 1, reason, rule.total_s)
