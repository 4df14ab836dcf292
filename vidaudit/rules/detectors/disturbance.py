"""Another person's face or hand at the driver's."""

import numpy as np
from pydantic import PositiveFloat

from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Share, Timed
from vidaudit.rules.temporal import Cue


class Settings(Timed):
    face_distance: PositiveFloat
    hand_distance: PositiveFloat
    usual_share: Share
    nearer_than_usual: Share
    face_share: Share | None = None  # of the picture's width; replaces both distances


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    if rule.face_share:
        unit, threshold, distance = "picture widths", rule.face_share, seat["other_face_share"]
        nearness = threshold / distance
    else:
        unit, threshold, face, hand = (
            "head widths",
            rule.face_distance,
            seat["other_face_distance"],
            seat["other_hand_distance"],
        )
        nearness = np.fmax(_nearness(seat, face, threshold, rule), _nearness(seat, hand, rule.hand_distance, rule))
        distance = np.fmin(face, hand * threshold / rule.hand_distance)
    sentence = "Another person's face or hand was right beside the driver for {s:.1f} s (limit {min_s:.1f} s)."
    level = np.where(seat.present, np.nan_to_num(np.minimum(nearness, 2)), np.nan)
    label = f"Another person's distance, in {unit}"
    return Cue("disturbance", rule, level, sentence, label, distance, threshold, fleeting=False)


def _nearness(seat: SeatSignals, distance: np.ndarray, limit: float, rule: Settings) -> np.ndarray:
    """Whoever is always there, as in a narrow cab or another tile of a split picture, must come nearer than usual."""
    sampled = np.sort(np.nan_to_num(distance[seat.sparse & seat.present], nan=np.inf))
    usual = sampled[int(rule.usual_share * (len(sampled) - 1))] if len(sampled) else np.inf
    return min(limit, rule.nearer_than_usual * usual) / np.maximum(distance, np.finfo(float).eps)


DISTURBANCE = Behaviour("disturbance", "Disturbance", "interference", Settings, cue=cue)
