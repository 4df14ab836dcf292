"""Yawns, open or behind a hand."""

import numpy as np

from vidaudit import spans
from vidaudit.rules.activities import busy
from vidaudit.rules.cues import Cue, episodes, outcome
from vidaudit.rules.outcome import Outcome
from vidaudit.rules.policy import Policy
from vidaudit.rules.subject import Subject
from vidaudit.spans import Spans

_AJAR = 0.4  # of the ratio that counts as wide
_HAND_AT_MOUTH = 0.75  # face sizes
_COVERED_S = (0.5, 5.0)
_BESIDE_S = 0.6


def yawn_cue(subject: Subject, policy: Policy) -> Cue:
    rule, ratio = policy.yawn, subject["mouth_ratio"]
    wide = ratio > rule.min_ratio
    doubtful = ~wide & ((ratio > 0.8 * rule.min_ratio) | (rule.through_hand & _covered(subject)))
    seen = np.isfinite(ratio) & ~(doubtful & _covered(subject))
    return Cue("yawn", rule, "Mouth opening over its width", ratio, rule.min_ratio, seen, wide, doubtful)


def yawning(subject: Subject, policy: Policy) -> Spans:
    cue = yawn_cue(subject, policy)
    found = episodes(subject, cue)
    if not policy.yawn.through_hand:
        return found
    # A hand over the mouth is a yawn only if the mouth is seen open as the hand comes and as it goes.
    ajar, covered = cue.values > _AJAR * cue.threshold, _covered(subject) & ~busy(subject)
    opened, behind = subject.when(ajar), subject.when(covered & ~ajar)
    hands = episodes(subject, cue, ajar | covered)
    before, after = (
        spans.covered(opened, edge - _BESIDE_S, edge + _BESIDE_S) > 0 for edge in spans.merge(behind, 0.3).T
    )
    hidden = spans.merge(behind, 0.3)
    plausible = np.isin(np.digitize(hidden[:, 1] - hidden[:, 0], _COVERED_S), 1) & before & after
    return spans.union(found, hands[spans.covered(hidden[plausible], *hands.T) > 0])


def yawn(subject: Subject, policy: Policy) -> Outcome:
    sentence = (
        "Mouth wide open or covered for {s:.1f} s (limit {min_s:.1f} s), opening to {peak:.2f} of its width "
        "against {threshold:.2f}."
    )
    return outcome(subject, yawn_cue(subject, policy), yawning(subject, policy), sentence)


def _covered(subject: Subject) -> np.ndarray:
    return subject["hand_to_mouth"] < _HAND_AT_MOUTH
