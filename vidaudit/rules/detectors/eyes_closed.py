"""One long closure of the eyes."""

import numpy as np
from pydantic import PositiveFloat

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Share, Term, Timed
from vidaudit.rules.temporal import Cue


class Settings(Timed):
    """`features.eye_closure` reads these, for every rule about shut eyes."""

    max_ratio: Share
    max_lid_evidence: PositiveFloat
    by_appearance: bool
    looks_open: Term
    looks_shut: Term
    looking_down_deg: PositiveFloat
    head_down: Term


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    label, measure = (
        "Eye opening, of this person's usual",
        "{value:.0%} of this person's open eye, against {threshold:.0%}",
    )
    if not seat.policy.calibration.enabled:
        label, measure = "Eye aspect ratio", "an aspect ratio of {value:.2f}, against {threshold:.2f}"
    sentence = "Eyes shut for {s:.1f} s (limit {min_s:.1f} s), at " + measure + "."
    level = features.eye_closure(seat)
    values = np.where(np.isfinite(level), features.lid_ratio(seat), np.nan)
    return Cue("eyes_closed", rule, level, sentence, label, values, rule.max_ratio)


EYES_CLOSED = Behaviour("eyes_closed", "Eyes closed", "fatigue", Settings, cue=cue)
