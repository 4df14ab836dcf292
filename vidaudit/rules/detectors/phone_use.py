"""A phone in the hand."""

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import object_cue
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Scored, Term
from vidaudit.rules.temporal import Cue


class Settings(Scored):
    at_the_ear: Term


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    added = rule.at_the_ear(features.phone_from_ear(seat))
    return object_cue(USE.name, USE.title, seat, rule, added, visible=features.hands_in_view(seat))


USE = Behaviour("phone_use", "Phone use", "distraction", Settings, cue=cue, needs="the hands were never in view")
