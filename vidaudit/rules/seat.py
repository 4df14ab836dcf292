"""Every video rule for one seat, and the time that they want a close look at."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from vidaudit import spans
from vidaudit.rules import activities, eyes, head, mouth
from vidaudit.rules.cues import Cue, event, worth_a_look
from vidaudit.rules.outcome import Curve, Outcome
from vidaudit.rules.policy import Counted, Policy
from vidaudit.rules.subject import Subject
from vidaudit.spans import Spans


class _VideoRule(NamedTuple):
    judge: Callable[[Subject, Policy], Outcome]
    cue: Callable[[Subject, Policy], Cue] | None = None
    # For a rule that adds up over a window: the windows that may reach its limit.
    windows: Callable[[Subject, Policy], Spans] | None = None


_RULES = {
    "eyes_closed": _VideoRule(eyes.eyes_closed, eyes.closure_cue),
    "drowsiness": _VideoRule(eyes.drowsiness, windows=eyes.drowsy_minutes),
    "unresponsive": _VideoRule(head.unresponsive, head.slump_cue),
    "yawn": _VideoRule(mouth.yawn, mouth.yawn_cue),
    "nod": _VideoRule(head.nod, head.nod_cue),
    "looking_away": _VideoRule(head.looking_away, head.away_cue, head.restless_windows),
    "disturbance": _VideoRule(activities.disturbance, activities.disturbance_cue),
    "camera_blocked": _VideoRule(activities.camera_blocked, activities.blocked_cue),
}
_COUNTED = {"frequent_yawning": "yawn", "frequent_nodding": "nod"}


def judge_seat(subject: Subject, policy: Policy) -> list[Outcome]:
    outcomes = {name: rule.judge(subject, policy) for name, rule in _rules(policy).items()}
    for name, single in _COUNTED.items():
        if policy.is_on(name) and single in outcomes:
            outcomes[name] = _frequent(name, policy.rule(name), outcomes[single])
    return list(outcomes.values())


def close_looks(subject: Subject, policy: Policy) -> Spans:
    """The time that must be seen closely for these rules to give what they would on every frame."""
    rules = _rules(policy).values()
    return spans.union(
        *(worth_a_look(subject, rule.cue(subject, policy)) for rule in rules if rule.cue),
        *(rule.windows(subject, policy) for rule in rules if rule.windows),
    )


def _rules(policy: Policy) -> dict[str, _VideoRule]:
    by_score = {
        name: _VideoRule(partial(activities.scored, behaviour=name), partial(activities.score_cue, behaviour=name))
        for name in (*activities.OBJECTS, *activities.POSTURES, *policy.taught)
    }
    return {name: rule for name, rule in (_RULES | by_score).items() if policy.is_on(name)}


def _frequent(behaviour: str, rule: Counted, single: Outcome) -> Outcome:
    """One finding a trip, placed at the yawn or nod that reaches the count."""
    count, events = len(single.events), []
    if count >= rule.min_count:
        last = single.events[rule.min_count - 1]
        reason = f"{count} {single.behaviour}s in this trip, against a limit of {rule.min_count}."
        confidence = float(np.mean([each.confidence for each in single.events]))
        events.append(event(behaviour, rule, np.array([last.start_s, last.end_s]), confidence, reason))
    at_s = np.array([each.start_s for each in single.events])
    curve = Curve(f"{single.behaviour.capitalize()}s so far", at_s, np.arange(1.0, count + 1), rule.min_count)
    return Outcome(behaviour, single.observed, events, curve)
