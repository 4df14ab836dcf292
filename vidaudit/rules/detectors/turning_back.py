"""A body turned to the back of the vehicle."""

import numpy as np
from pydantic import PositiveFloat

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import score_cue
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Scored, Term
from vidaudit.rules.temporal import Cue


class Settings(Scored):
    twist: Term
    left_sideways_deg: PositiveFloat
    left_downwards_deg: PositiveFloat


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    """Pose invents a face on the back of a head. There a face that left sideways, and the shoulders, show the turn."""
    hidden, score = features.face_hidden(seat), seat[TURNING_BACK.name]
    sideways = np.fmax(*seat.across(hidden, features.turn_deg(seat))) >= rule.left_sideways_deg
    sideways &= ~(np.fmax(*seat.across(hidden, features.down_deg(seat))) >= rule.left_downwards_deg)
    score = np.where(hidden & sideways, np.fmax(score, seat["twisted"]), score)
    # From the side, a reach behind opens the chest towards the camera.
    added = rule.twist(seat.baseline.torso_yaw_deg - seat["torso_yaw_deg"])
    score = np.where(features.lit(seat), score, np.nan)
    return score_cue(TURNING_BACK.name, TURNING_BACK.title, seat, rule, score, added)


_NEEDS = "it is unreliable from this view until `vidaudit learn posture`"
TURNING_BACK = Behaviour("turning_back", "Turning back", "distraction", Settings, cue=cue, needs=_NEEDS)
