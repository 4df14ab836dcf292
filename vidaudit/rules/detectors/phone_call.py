"""A phone at the ear."""

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import object_cue
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Scored, Term
from vidaudit.rules.temporal import Cue


class Settings(Scored):
    ear: tuple[float, float]
    off_the_ear: Term


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    """Where the phone is says which act it is."""
    added = rule.off_the_ear(features.phone_from_ear(seat))
    return object_cue(CALL.name, CALL.title, seat, rule, added)


CALL = Behaviour("phone_call", "Phone call", "distraction", Settings, cue=cue)
