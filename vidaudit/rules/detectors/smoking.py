"""A cigarette at the lips. Away from them it may be a pen."""

import numpy as np

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import object_cue
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Scored, Term
from vidaudit.rules.temporal import Cue


class Settings(Scored):
    lips: float
    off_the_lips: Term


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    across, below = features.from_face(seat, SMOKING.name)
    return object_cue(SMOKING.name, SMOKING.title, seat, rule, rule.off_the_lips(np.hypot(across, below - rule.lips)))


SMOKING = Behaviour("smoking", "Smoking", "distraction", Settings, cue=cue)
