"""A classifier's score as evidence. The stored score is the one that is read; what else is seen adds to it."""

import numpy as np

from vidaudit.rules.features import hands_in_view, objects_visible
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Scored
from vidaudit.rules.temporal import Cue
from vidaudit.rules.timeline import beside


def evidence_of(score: np.ndarray, rule: Scored) -> np.ndarray:
    """Evidence of 1 is added by each factor of e² in the odds."""
    odds, least = (
        (each + np.finfo(np.float32).eps) / (1 - each + np.finfo(np.float32).eps) for each in (score, rule.min_score)
    )
    return 1 + np.log(odds / least) / 2


def score_cue(
    name: str,
    title: str,
    seat: SeatSignals,
    rule: Scored,
    score: np.ndarray,
    added: np.ndarray | float = 0.0,
    visible: np.ndarray | bool = True,
) -> Cue:
    level = evidence_of(score, rule) + added
    sentence = title + " for {s:.1f} s (limit {min_s:.1f} s)."
    return Cue(
        name,
        rule,
        level,
        sentence,
        f"How much it looks like {title.lower()}",
        score,
        rule.min_score,
        fleeting=False,
        doubtful=np.isnan(level) & seat.present & beside(level >= 1),  # it may go on out of sight
        visible=visible,
        sure=((score >= rule.sure_score) & (level >= 1), rule.sure_after_s) if rule.sure_after_s else None,
    )


def object_cue(
    name: str,
    title: str,
    seat: SeatSignals,
    rule: Scored,
    added: np.ndarray | float = 0.0,
    visible: np.ndarray | bool = True,
) -> Cue:
    """An object is less likely with no hand near it, where one would show."""
    score = np.where(objects_visible(seat), seat[name], np.nan)
    hand = np.nan_to_num(seat["hand_to_face"], nan=seat.policy.visibility.hand_in_view)
    added = added + rule.no_hand(hand) * hands_in_view(seat)
    return score_cue(name, title, seat, rule, score, added, visible)
