"""A hand at the console."""

import numpy as np

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import score_cue
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Scored
from vidaudit.rules.temporal import Cue


def cue(seat: SeatSignals, rule: Scored) -> Cue:
    score = np.where(features.lit(seat), seat[INFOTAINMENT.name], np.nan)
    return score_cue(INFOTAINMENT.name, INFOTAINMENT.title, seat, rule, score)


_NEEDS = "it is unreliable from this view until `vidaudit learn posture`"
INFOTAINMENT = Behaviour("infotainment", "Infotainment", "distraction", Scored, cue=cue, needs=_NEEDS)
