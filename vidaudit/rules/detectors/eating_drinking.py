"""Food or drink at the mouth."""

from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import object_cue
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Scored, Term
from vidaudit.rules.temporal import Cue


class Settings(Scored):
    cigarette: Term


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    """Fingers that hold a cigarette to the lips look as if they held food."""
    return object_cue(EATING.name, EATING.title, seat, rule, rule.cigarette(seat["smoking"]))


EATING = Behaviour("eating_drinking", "Eating or drinking", "distraction", Settings, cue=cue)
