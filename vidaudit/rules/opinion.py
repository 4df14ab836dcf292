"""The second opinion as evidence: on which few samples it is asked for, and for which time each answer speaks."""

from dataclasses import replace

import numpy as np

from vidaudit import spans
from vidaudit.rules.sampled import during
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.temporal import Cue
from vidaudit.signals import OPINIONS
from vidaudit.spans import Spans


def samples_to_ask(seat: SeatSignals, cue: Cue) -> list[int]:
    """The most suspect sparse sample in each part of each suspicion. Parts grow longer as a suspicion goes on."""
    settings, asked = seat.policy.second_opinion, []
    at = np.flatnonzero(_suspect(seat, cue) & seat.sparse & np.isfinite(seat["face_x"]))
    suspicions = _suspicions(seat, cue)
    own = np.searchsorted(suspicions[:, 0], seat.t_s[at], "right") - 1
    for samples in np.split(at, np.flatnonzero(np.diff(own)) + 1) if len(at) else []:
        # One faint sign is no near miss.
        if len(samples) == 1 and cue.level[samples[0]] < cue.rule.hold:
            continue
        age_s, longest_s = seat.t_s[samples] - seat.t_s[samples[0]], settings.longest_part_s
        part = np.floor(np.log2(1 + np.minimum(age_s, longest_s) / settings.first_part_s)) + age_s // longest_s
        for each in np.split(samples, np.flatnonzero(np.diff(part)) + 1):
            if cue.level[each].min() + cue.rule.opinion_against.adds < 1:  # or no answer could change anything
                asked.append(int(each[cue.level[each].argmax()]))
    return asked


def with_opinion(seat: SeatSignals, cue: Cue) -> Cue:
    """Between two answers in one suspicion the opinion changes evenly.

    Each is on the most suspect sample near it, so one against speaks for the rest, and one for it does not.
    """
    if cue.behaviour not in OPINIONS:
        return cue
    rule, answers, level = cue.rule, seat[OPINIONS[cue.behaviour]], cue.level.copy()
    shown = ~np.broadcast_to(cue.concealed, level.shape)
    for suspicion in _suspicions(seat, cue):
        inside = during(seat.t_s, *suspicion)
        t_s, known = seat.t_s[inside], np.isfinite(answers[inside])
        if known.any():
            opinion = np.interp(t_s, t_s[known], answers[inside][known])
            near = np.abs(t_s - t_s.clip(t_s[known][0], t_s[known][-1])) <= rule.opinion_reach_s
            level[inside] += rule.opinion_for(opinion) * near + rule.opinion_against(opinion) * shown[inside]
    return replace(cue, level=level)


def _suspect(seat: SeatSignals, cue: Cue) -> np.ndarray:
    return cue.level >= cue.rule.ask_from if cue.rule.second_opinion else np.zeros_like(seat.present)


def _suspicions(seat: SeatSignals, cue: Cue) -> Spans:
    """By the sparse samples alone, so that it does not depend on where dense ones fell."""
    at_s, reach_s = seat.t_s[_suspect(seat, cue) & seat.sparse], cue.rule.opinion_reach_s
    return spans.merge(np.column_stack([at_s - reach_s, at_s + reach_s]))
