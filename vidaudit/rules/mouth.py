"""Yawns, open or behind a hand."""

import numpy as np

from vidaudit import spans
from vidaudit.rules.activities import busy
from vidaudit.rules.cues import Cue, beside, episodes, outcome, runs
from vidaudit.rules.outcome import Outcome
from vidaudit.rules.policy import Policy
from vidaudit.rules.subject import Subject, once
from vidaudit.spans import Spans

# Of the ratio that counts as wide:
_OPEN, _AJAR, _SHUT = 0.65, 0.5, 0.2
_NARROWED = 0.8  # of the open eye
_HAND_AT_MOUTH = 1.2  # face sizes; pose places a hand that covers the face only roughly
_MIN_COVERED_S, _MAX_COVERED_S = 0.5, 4.0
_BESIDE_S = 0.6
_SAME_YAWN_S = 1.2


@once
def yawn_cue(subject: Subject, policy: Policy) -> Cue:
    rule, ratio = policy.yawn, subject["mouth_ratio"]
    wide = ratio > rule.min_ratio
    narrowed = _eye_opening(subject) <= _NARROWED
    opened = ratio > 0.9 * _OPEN * rule.min_ratio
    covered = _hand_at_mouth(subject) & ~opened & rule.through_hand
    # Talk opens the mouth and a hand passes it all the time. One such glance is a sign only with a second sign.
    squint = covered & (narrowed | (subject.face_hidden & beside(covered & narrowed)))
    squint &= ~subject.within(spans.lasting(subject.when(squint), _MAX_COVERED_S + 2))
    doubtful = opened | squint | (covered & beside(ratio > _AJAR * rule.min_ratio))
    signs = (ratio > 0.85 * rule.min_ratio) | (opened & narrowed) | ((opened | squint) & beside(doubtful))
    seen = np.isfinite(ratio)
    label = "Mouth opening over its width"
    return Cue("yawn", rule, label, ratio, rule.min_ratio, seen, wide, doubtful & ~wide, signs=signs)


@once
def yawning(subject: Subject, policy: Policy) -> Spans:
    cue = yawn_cue(subject, policy)
    wide = episodes(subject, cue)
    if not policy.yawn.through_hand:
        return wide
    # Most real yawns are less than wide. What tells them from a sung note is narrowed eyes, or their length.
    opened = episodes(subject, cue, cue.values > _OPEN * cue.threshold)
    long = opened[:, 1] - opened[:, 0] >= cue.rule.min_duration_s + 1
    sure = spans.union(wide, opened[long | _narrowed(subject, opened)], _behind_hand(subject, policy, cue))
    # The mesh can lose the lips of a gaping mouth for a moment.
    gaping = spans.merge(spans.union(sure, subject.when(cue.values > _OPEN * cue.threshold)), _SAME_YAWN_S)
    return gaping[spans.covered(sure, *gaping.T) > 0]


def yawn(subject: Subject, policy: Policy) -> Outcome:
    sentence = (
        "Mouth open, or behind a hand, for {s:.1f} s (limit {min_s:.1f} s), opening to {peak:.2f} of its width; "
        "{threshold:.2f} counts as wide."
    )
    return outcome(subject, yawn_cue(subject, policy), yawning(subject, policy), sentence)


def _behind_hand(subject: Subject, policy: Policy, cue: Cue) -> Spans:
    """A covered mouth reads as shut, so a yawn shows only as the hand comes and goes, and in the eyes."""
    covered = _hand_at_mouth(subject) & ~busy(subject, policy) & ~(cue.values > _AJAR * cue.threshold)

    def open_at(time: Spans, share: float) -> np.ndarray:
        """Whether the mouth was this far open just before, and just after."""
        opened = subject.when(cue.values > share * cue.threshold)
        return np.array([spans.covered(opened, edge - _BESIDE_S, edge + _BESIDE_S) > 0 for edge in time.T])

    hands = runs(subject, covered, 0.0)
    squints = spans.lasting(runs(subject, covered & ~(_eye_opening(subject) > _NARROWED), 0.15), 1.0)
    found = spans.union(
        hands[open_at(hands, 1).any(axis=0) & open_at(hands, _AJAR).all(axis=0)],
        squints[open_at(squints, _AJAR).any(axis=0)],
    )
    watched_s = spans.covered(subject.closely_seen, *found.T)
    shut_s = spans.covered(subject.when(~(cue.values > _SHUT * cue.threshold)), *found.T)
    duration_s = found[:, 1] - found[:, 0]
    found = found[(watched_s >= _MIN_COVERED_S) & (duration_s <= _MAX_COVERED_S) & (shut_s >= duration_s / 2)]
    whole = spans.merge(spans.union(found, subject.when(cue.values > _AJAR * cue.threshold)), cue.rule.bridge_s)
    return spans.lasting(whole[spans.covered(found, *whole.T) > 0], 1.4 * cue.rule.min_duration_s)


def _narrowed(subject: Subject, time: Spans) -> np.ndarray:
    """For each span, whether the eyes were narrowed, or hidden, for half of it."""
    narrow = subject.when(~(_eye_opening(subject) > _NARROWED))
    return spans.covered(narrow, *time.T) >= (time[:, 1] - time[:, 0]) / 2


def _eye_opening(subject: Subject) -> np.ndarray:
    return np.where(subject["eyes_hidden"] > 0.5, 1, subject["eye_ratio"] / subject.normal.eye_ratio)


def _hand_at_mouth(subject: Subject) -> np.ndarray:
    return subject["hand_to_mouth"] < _HAND_AT_MOUTH
