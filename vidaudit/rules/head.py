"""Where the head points and how it moves: looking away, nods and a slump."""

import numpy as np

from vidaudit import spans
from vidaudit.rules.activities import busy
from vidaudit.rules.cues import Cue, episodes, event, in_windows, outcome, runs, windows_ending
from vidaudit.rules.eyes import closure_cue, closures, eyes_legible
from vidaudit.rules.mouth import yawning
from vidaudit.rules.outcome import Outcome
from vidaudit.rules.policy import Policy
from vidaudit.rules.sampled import during
from vidaudit.rules.subject import Subject, once
from vidaudit.spans import Spans

_GAZE_DEG = 100.0  # for an iris one eye width off centre
_STILL_AWAY = 0.8  # of the limit: a look that has passed it goes on down to here
_SUNK = 0.25  # face sizes
_MAX_AWAY_S = 120.0  # nobody drives so long without a look at the road: the camera moved, or they are parked
_MAX_NOD_TURN_DEG = 20.0
_MAX_NOD_S = 8.0


@once
def away_cue(subject: Subject, policy: Policy) -> Cue:
    rule = policy.looking_away
    # The eyes can only take back some of the head's turn: on a small face they are too noisy to accuse.
    gaze_deg = np.where(eyes_legible(subject), (subject["gaze_x"] - subject.normal.gaze_x) * _GAZE_DEG, 0)
    aside_deg = np.minimum(np.abs(subject.turn_deg), np.abs(subject.turn_deg + gaze_deg / 3) + 5)
    level = np.hypot(aside_deg / rule.yaw_deg, np.maximum(subject.down_deg, 0) / rule.down_deg)
    # A face that turns out of sight is still away while its body stays in the seat.
    before, after = subject.across_hidden(level)
    both_sides = (np.minimum(before, after) >= 0.6) & (np.maximum(before, after) >= 0.75)
    left_turning = both_sides | ((before >= _STILL_AWAY) & (subject.sunk > _SUNK))
    came_up = np.isnan(before) & (after >= 1) & (subject.sunk > _SUNK)
    level = np.where(subject.face_hidden & (left_turning | came_up), np.fmax(np.fmax(before, after), 1), level)
    seen, active = np.isfinite(level), level >= 1
    doubtful = ~active & ((level >= 0.9 * _STILL_AWAY) | subject.face_hidden)
    degrees = level * rule.yaw_deg
    return Cue("looking_away", rule, "Head off the road, degrees", degrees, rule.yaw_deg, seen, active, doubtful)


def looking_away(subject: Subject, policy: Policy) -> Outcome:
    rule, cue = policy.looking_away, away_cue(subject, policy)
    shut = closures(subject, policy, closure_cue(subject, policy))
    drowsy = spans.union(shut, _nods(subject, policy), _slumps(subject, policy), yawning(subject, policy))
    away = (cue.values >= _STILL_AWAY * cue.threshold) & ~subject.within(drowsy)
    looks, firmly = episodes(subject, cue, away), subject.when(cue.active & away)
    looks = looks[spans.covered(firmly, *looks.T) >= 0.6 * (looks[:, 1] - looks[:, 0])]
    # A look is timed from when it first passes the limit to when it last does.
    first, last = np.searchsorted(firmly[:, 1], looks[:, 0], "right"), np.searchsorted(firmly[:, 0], looks[:, 1]) - 1
    looks = spans.lasting(np.column_stack([firmly[first, 0], firmly[last, 1]]), rule.min_duration_s)
    implausible = spans.lasting(looks, _MAX_AWAY_S)
    sentence = "Head off the road for {s:.1f} s (limit {min_s:.1f} s), by about {value:.0f}° against {threshold:.0f}°."
    single = outcome(subject, cue, spans.subtract(looks, implausible), sentence)

    # Looks that are each too short to report, and were watched from start to end.
    brief = spans.intersect(spans.subtract(firmly, looks), subject.closely_seen)
    total_s = in_windows(brief, brief[:, 1], rule.window_s)
    events = list(single.events)
    for window in windows_ending(brief[total_s >= rule.total_s, 1], rule.window_s):
        own = spans.intersect(brief, window[None])
        most_s = in_windows(own, own[:, 1], rule.window_s).max()
        reason = (
            f"Head off the road for {most_s:.1f} s within {rule.window_s:.0f} s, in short looks "
            f"(limit {rule.total_s:.0f} s)."
        )
        steady = rule.model_copy(update={"graver_from_s": []})
        events.append(
            event(cue.behaviour, steady, np.array([own[0, 0], own[-1, 1]]), most_s / rule.total_s / 2, reason)
        )
    return Outcome(cue.behaviour, spans.subtract(single.observed, implausible), events, single.curve)


def restless_windows(subject: Subject, policy: Policy) -> Spans:
    """Where glances put the short looks away near their limit for one window."""
    rule, cue = policy.looking_away, away_cue(subject, policy)
    away = cue.active | (cue.doubtful & ~cue.seen & ~subject.within(spans.lasting(subject.when(~cue.seen), 1.5)))
    long_looks = spans.lasting(runs(subject, away, 0.0), rule.min_duration_s + 1)
    at_s = subject.t_s[away & subject.glance & ~subject.within(long_looks)]
    count = np.arange(1, len(at_s) + 1) - np.searchsorted(at_s, at_s - rule.window_s)
    return windows_ending(at_s[count >= 0.6 * rule.total_s], rule.window_s, 3.0)


@once
def nod_cue(subject: Subject, policy: Policy) -> Cue:
    rule = policy.nod
    before, after = subject.across_hidden(subject.down_deg)
    fell = subject.face_hidden & (np.fmax(before, after) >= 0.7 * rule.drop_deg) & (subject.sunk > _SUNK)
    down_deg = np.where(fell, np.fmax(np.fmax(before, after), rule.drop_deg), subject.down_deg)
    active = down_deg >= rule.drop_deg
    doubtful = ~active & ((down_deg >= 0.7 * rule.drop_deg) | (subject.face_hidden & (subject.sunk > _SUNK)))
    label = "Head below its usual pitch, degrees"
    return Cue("nod", rule, label, down_deg, rule.drop_deg, np.isfinite(down_deg), active, doubtful)


def nod(subject: Subject, policy: Policy) -> Outcome:
    sentence = "Head dropped for {s:.1f} s (limit {min_s:.1f} s) and came up, by {peak:.0f}° against {threshold:.0f}°."
    return outcome(subject, nod_cue(subject, policy), _nods(subject, policy), sentence)


@once
def _nods(subject: Subject, policy: Policy) -> Spans:
    cue = nod_cue(subject, policy)
    drops = episodes(subject, cue)
    if not policy.nod.drowsy_only or not len(drops):
        return drops
    head_up = subject.when(subject.down_deg < cue.threshold / 2)
    recovered = (spans.covered(head_up, drops[:, 0] - 2, drops[:, 0]) > 0) & (
        spans.covered(head_up, drops[:, 1], drops[:, 1] + 2) > 0
    )
    aside = np.abs(subject.turn_deg) > _MAX_NOD_TURN_DEG
    at_something = spans.merge(subject.when(busy(subject, policy)) + np.array([-2, 2]))
    duration_s = drops[:, 1] - drops[:, 0]
    alert = spans.covered(subject.when(_looking(subject) | aside), *drops.T) > 0.4 * duration_s
    return drops[recovered & ~alert & (spans.covered(at_something, *drops.T) == 0) & (duration_s <= _MAX_NOD_S)]


@once
def slump_cue(subject: Subject, policy: Policy) -> Cue:
    rule = policy.unresponsive
    tilt_deg = np.hypot(subject.down_deg, subject["roll_deg"] - subject.normal.roll_deg)
    # With the face hidden, a head half a face lower than usual stands for the slump's angle.
    tilt_deg = np.where(subject.face_hidden, np.maximum(subject.sunk, 0) * 2 * rule.slump_deg, tilt_deg)
    active = (tilt_deg >= rule.slump_deg) & ~_looking(subject) & ~busy(subject, policy)
    label = "Head off upright, degrees"
    never = np.zeros_like(active)
    return Cue("unresponsive", rule, label, tilt_deg, rule.slump_deg, np.isfinite(tilt_deg), active, never, False)


def unresponsive(subject: Subject, policy: Policy) -> Outcome:
    sentence = (
        "Head slumped and still for {s:.1f} s (limit {min_s:.1f} s), by about {value:.0f}° against {threshold:.0f}°."
    )
    return outcome(subject, slump_cue(subject, policy), _slumps(subject, policy), sentence)


@once
def _slumps(subject: Subject, policy: Policy) -> Spans:
    cue = slump_cue(subject, policy)
    place = np.column_stack([subject["face_x"], subject["face_y"] * subject["aspect"]])

    def still(span: np.ndarray) -> bool:
        inside = during(subject.t_s, *span)
        own = (place[inside] / subject.normal.face_size[inside, None])[subject.glance[inside]]
        steps = np.hypot(*np.diff(own, axis=0).T)
        return bool((steps <= policy.unresponsive.max_movement).sum() >= cue.rule.min_duration_s - 2)

    found = episodes(subject, cue)
    return found[[still(span) for span in found]] if len(found) else found


def _looking(subject: Subject) -> np.ndarray:
    """The eyes are seen to be open."""
    return eyes_legible(subject) & (subject["eyes_shut"] < -10)
