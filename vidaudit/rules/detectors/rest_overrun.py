"""Sleep that runs on past a declared rest, or past the longest rest that is allowed."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from vidaudit import spans
from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.result import RuleResult
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Timed
from vidaudit.rules.temporal import Cue, candidate, episodes


class Settings(Timed):
    rest_allowed: bool
    max_rest_s: PositiveFloat
    waking_s: NonNegativeFloat


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    level = features.asleep(seat, rule.min_duration_s)
    return Cue("rest_overrun", rule, level, "", "Signs of sleep", level, 1)


def detect(seat: SeatSignals, cue: Cue) -> RuleResult:
    rule: Settings = seat.policy.rule(cue.behaviour)
    sleep, events = spans.merge(episodes(seat, cue), rule.waking_s), []
    for whose, start_s, end_s in seat.context.rests if rule.rest_allowed else ():
        limit_s = min(end_s, start_s + rule.max_rest_s)
        overran = (whose == seat.name) & (sleep[:, 0] < end_s + rule.waking_s) & (sleep[:, 1] > limit_s + rule.waking_s)
        for from_s, to_s in sleep[overran]:
            minutes, limit = ((t_s - start_s) / 60 for t_s in (to_s, limit_s))
            reason = f"Still asleep {minutes:.1f} min into a rest whose limit was {limit:.1f} min."
            events.append(
                candidate(cue.behaviour, rule, np.array([[max(from_s, limit_s), to_s]]), minutes / limit - 1, reason)
            )
    return RuleResult(cue.behaviour, seat.when(np.isfinite(cue.level)), events, seat=seat.name)


OVERRUN = Behaviour("rest_overrun", "Rest overrun", "fatigue", Settings, cue=cue, detect=detect, cockpit=True)
