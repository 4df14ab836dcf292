"""A head that drops and comes up again, and too many such drops."""

import numpy as np
from pydantic import PositiveFloat

from vidaudit import spans
from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.result import RuleResult
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Counted, Term, Timed
from vidaudit.rules.temporal import Cue, episodes, result


class Settings(Timed):
    drop_deg: PositiveFloat
    hidden_and_sunk: Term
    lost_with_eyes_shut: Term
    drowsy_only: bool
    sunk: Term
    looks_shut: Term
    looks_open: Term
    aside: Term
    holding: Term
    recovery_s: PositiveFloat
    max_duration_s: PositiveFloat


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    hidden, down_deg, sunk = features.face_hidden(seat), features.down_deg(seat), features.sunk(seat)
    level = np.where(hidden, rule.hidden_and_sunk(sunk), down_deg / rule.drop_deg)
    if rule.drowsy_only:
        level += rule.sunk(sunk) + rule.looks_shut(features.shut_logit(seat))
        level += rule.looks_open(features.shut_logit(seat)) + rule.holding(features.holding_object(seat))
        level += rule.aside(features.carried(seat, hidden, features.turn_deg(seat)))
        # A face that is lost while it drops has dropped further. With open eyes it was only looking for something.
        lost = hidden | features.absent(seat)
        further = rule.lost_with_eyes_shut(seat.across(lost, features.shut_logit(seat))[0])
        level = np.where(lost & (further > 0), np.fmax(level, seat.across(lost, level)[0] + further), level)
    sentence = "Head dropped for {s:.1f} s (limit {min_s:.1f} s) and came up, by {peak:.0f}° against {threshold:.0f}°."
    return Cue("nod", rule, level, sentence, "Head below its usual pitch, degrees", down_deg, rule.drop_deg)


def detect(seat: SeatSignals, cue: Cue) -> RuleResult:
    rule: Settings = seat.policy.rule(cue.behaviour)
    drops = episodes(seat, cue)
    if rule.drowsy_only:
        up = seat.when(features.down_deg(seat) < rule.drop_deg / 2)
        start_s, end_s = drops.T
        drops = drops[
            (spans.covered(up, end_s, end_s + rule.recovery_s) > 0) & (end_s - start_s <= rule.max_duration_s)
        ]
    return result(seat, cue, drops)


NOD = Behaviour("nod", "Nod", "fatigue", Settings, cue=cue, detect=detect)
FREQUENT = Behaviour("frequent_nodding", "Frequent nodding", "fatigue", Counted, counts="nod")
