"""Yawns, open or behind a hand, and too many of them."""

import numpy as np
from pydantic import PositiveFloat

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Counted, Share, Term, Timed
from vidaudit.rules.temporal import Cue
from vidaudit.rules.timeline import beside


class Settings(Timed):
    min_ratio: PositiveFloat
    gaping: Term
    narrowed_eyes: Term
    head_back: Term
    through_hand: bool
    hand_at_mouth: PositiveFloat
    squint: Term
    max_covered_s: PositiveFloat
    holding: Term
    max_mask: Share


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    """Most yawns are less than wide. Narrowed eyes and a head tipped back make an opening count for more."""
    # The landmarks can lose a gaping mouth, or the whole face, and its looks then stand in for them.
    gape = seat["mouth_gape"]
    held = np.diff(gape, prepend=np.nan) == 0  # between two readings, it is as wide as the lesser
    gaping = rule.gaping(np.minimum(*seat.across(held, gape)))
    opening = np.fmax(seat["mouth_ratio"] / rule.min_ratio, np.where(gaping > 0, gaping, np.nan))
    gain = 1 + rule.narrowed_eyes(features.eye_opening(seat)) + rule.head_back(-features.down_deg(seat))
    level = opening * gain
    doubtful = concealed = np.zeros_like(seat.present)
    if rule.through_hand:
        # A covered mouth reads as shut, so it is taken to be as open as it was when the hand came and went.
        hand = (seat["hand_to_mouth"] < rule.hand_at_mouth) & seat.present
        covered = features.lasting_at_most(seat, hand & ~(level > rule.hold), rule.max_covered_s)
        padded = np.pad(np.nan_to_num(opening), 2)
        peaks = np.lib.stride_tricks.sliding_window_view(padded, 2 * 2 + 1).max(axis=1)
        less, more = (extreme(*seat.across(covered, peaks)) for extreme in (np.fmin, np.fmax))
        # With the eyes screwed up, one glimpse of it is enough.
        squint = rule.squint(features.eye_opening(seat)) * covered
        behind = (less + squint * (more - less)) * (gain + rule.holding(features.holding_object(seat)))
        level = np.where(covered, np.fmax(behind, level), level)
        doubtful, concealed = covered & (beside(level > rule.hold) | (squint > 0)), squint > 0
    sentence = "Mouth wide open, or behind a hand, for {s:.1f} s (limit {min_s:.1f} s)."
    label, bare = "Mouth opening over its width", ~(seat["mouth_mask"] > rule.max_mask)
    return Cue(
        "yawn",
        rule,
        level,
        sentence,
        label,
        seat["mouth_ratio"],
        rule.min_ratio,
        doubtful=doubtful,
        visible=bare,
        concealed=concealed,
    )


YAWN = Behaviour("yawn", "Yawn", "fatigue", Settings, "mouth_ratio", cue=cue)
FREQUENT = Behaviour("frequent_yawning", "Frequent yawning", "fatigue", Counted, "mouth_ratio", counts="yawn")
