"""A covered or dark lens."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydantic import PositiveFloat

from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.context import Context
from vidaudit.rules.result import RuleResult
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Timed
from vidaudit.rules.temporal import Cue, detect


class Settings(Timed):
    max_detail: PositiveFloat


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    blocked = (seat["detail"] < rule.max_detail) & (seat["people"] == 0)
    sentence = "Covered or dark lens for {s:.0f} s (limit {min_s:.0f} s)."
    level, label = np.where(seat.decoded, blocked, np.nan), "Detail in the picture"
    return Cue("camera_blocked", rule, level, sentence, label, seat["detail"], rule.max_detail, fleeting=False)


def of_trip(context: Context, seats: dict[str, SeatSignals], rule: Settings) -> Iterator[RuleResult]:
    """A lens that two seats share is reported once."""
    lenses: list[np.ndarray] = []
    for _, seat in sorted(seats.items()):
        found, shared = (
            detect(seat, cue(seat, rule)),
            any(np.array_equal(each, seat["detail"], True) for each in lenses),
        )
        lenses.append(seat["detail"])
        yield replace(found, events=[]) if shared else found


BLOCKED = Behaviour("camera_blocked", "Camera blocked", "interference", Settings, cue=cue, of_trip=of_trip)
