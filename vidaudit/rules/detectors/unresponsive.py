"""A head that hangs still."""

from pydantic import PositiveFloat

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Term, Timed
from vidaudit.rules.temporal import Cue


class Settings(Timed):
    """`features.slump` reads these."""

    slump_deg: PositiveFloat
    max_movement: PositiveFloat
    hidden_and_sunk: Term
    looks_open: Term
    looks_shut: Term
    holding: Term


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    sentence = (
        "Head slumped and still for {s:.1f} s (limit {min_s:.1f} s), by about {value:.0f}° against {threshold:.0f}°."
    )
    label, tilt_deg = "Head off upright, degrees", features.tilt_deg(seat)
    return Cue("unresponsive", rule, features.slump(seat), sentence, label, tilt_deg, rule.slump_deg, fleeting=False)


UNRESPONSIVE = Behaviour("unresponsive", "Unresponsive", "fatigue", Settings, cue=cue)
