"""Shut eyes: one long closure, and the share of a minute spent in shorter ones."""

from dataclasses import replace

import numpy as np

from vidaudit import spans
from vidaudit.rules.activities import busy
from vidaudit.rules.cues import Cue, episodes, event, in_windows, outcome, runs, windows_ending
from vidaudit.rules.mouth import yawning
from vidaudit.rules.outcome import Curve, Outcome
from vidaudit.rules.policy import Policy
from vidaudit.rules.subject import Subject, once
from vidaudit.spans import Spans

_MIN_FACE_PX = 36  # an eye is then about 8 pixels wide
_MIN_CONTRAST = 3.0
_MAX_YAW_DEG = 60.0
_LOOKS_SHUT = 2.0  # log-odds, from the eye-state head
_MURKY_PERSON, _MURKY = -8.0, -3.0
_PLAINLY_SHUT_RATIO = 0.4  # of the open eye
_UPRIGHT_S = 1.0


def eyes_legible(subject: Subject) -> np.ndarray:
    """Not through dark glasses, nor on a face too small, too dim or too far turned."""
    clear = (subject["face_px"] >= _MIN_FACE_PX) & (subject["face_contrast"] >= _MIN_CONTRAST)
    return clear & (subject["eyes_hidden"] < 0.5) & (np.abs(subject["yaw_deg"]) < _MAX_YAW_DEG)


@once
def closure_cue(subject: Subject, policy: Policy) -> Cue:
    rule, looks = policy.eyes_closed, subject["eyes_shut"]
    calibrated = policy.calibration.enabled
    ratio = subject["eye_ratio"] / (subject.normal.eye_ratio if calibrated else 1)
    seen = legible = eyes_legible(subject)
    active, doubtful = ratio < rule.max_ratio, ratio < rule.max_ratio * 1.1
    if rule.by_appearance:
        active &= (looks > _LOOKS_SHUT) | ((ratio < _PLAINLY_SHUT_RATIO) & (looks > 0))
        # Some eyes, behind glasses in infrared, never look plainly open. Unless plainly shut they are unknown.
        murky = (subject.normal.eyes_shut > _MURKY_PERSON) & (looks > _MURKY)
        seen = legible & ~(murky & ~(active & (ratio < 0.85 * rule.max_ratio)))
        doubtful &= (looks > -1) & (seen | active)
    label = "Eye opening, of this person's usual" if calibrated else "Eye aspect ratio"
    values, shut = np.where(seen, ratio, np.nan), seen & active
    doubtful &= legible & ~shut
    return Cue("eyes_closed", rule, label, values, rule.max_ratio, seen, shut, doubtful, signs=legible & active)


def closures(subject: Subject, policy: Policy, cue: Cue) -> Spans:
    """Closures that began with the head up and no yawn. The head may sink afterwards."""
    rule = policy.eyes_closed
    mask = cue.active
    if rule.by_appearance:  # lids also drop in a yawn, and for what is in the hand
        mask = mask & ~subject.within(yawning(subject, policy)) & ~busy(subject, policy, but="phone_call")
    found = episodes(subject, cue, mask)
    # A lowered gaze seldom shuts the lids fully, so lids that are fully shut allow a lower head.
    fully = (cue.values < 0.25) & (subject["eyes_shut"] > 5 * _LOOKS_SHUT)
    head_up = subject.when(mask & ~(subject.down_deg > rule.looking_down_deg * np.where(fully, 1.4, 1)))
    opening_s = 1.5 * min(_UPRIGHT_S, cue.rule.min_duration_s / 2)
    began_up = spans.covered(head_up, found[:, 0], found[:, 0] + opening_s) >= opening_s / 1.5
    return found[began_up]


def eyes_closed(subject: Subject, policy: Policy) -> Outcome:
    cue = closure_cue(subject, policy)
    measure = "{value:.0%} of this person's open eye, against {threshold:.0%}"
    if not policy.calibration.enabled:
        measure = "an aspect ratio of {value:.2f}, against {threshold:.2f}"
    sentence = "Eyes shut for {s:.1f} s (limit {min_s:.1f} s), at " + measure + "."
    return outcome(subject, cue, closures(subject, policy, cue), sentence)


def drowsiness(subject: Subject, policy: Policy) -> Outcome:
    """PERCLOS. Only closures that were watched count, so sampling can lower the share but never raise it."""
    rule, cue = policy.drowsiness, closure_cue(subject, policy)
    shut = closures(subject, policy, replace(cue, rule=rule.model_copy(update={"bridge_s": 0.15})))
    seen = spans.union(subject.when(cue.seen), shut)
    at_s = subject.t_s[subject.glance]
    seen_s = in_windows(seen, at_s, rule.window_s)
    enough = seen_s >= 0.8 * rule.window_s
    share = np.where(enough, in_windows(shut, at_s, rule.window_s) / np.maximum(seen_s, 1), np.nan)
    events = []
    for start_s, end_s in windows_ending(at_s[share >= rule.min_share], rule.window_s):
        own = spans.intersect(shut, np.array([[start_s, end_s]]))
        # One long closure is reported as that, and not a second time as drowsiness.
        if len(own) > 1:
            peak = np.nanmax(share[(at_s >= start_s) & (at_s <= end_s)])
            reason = (
                f"Eyes shut for up to {peak:.0%} of {rule.window_s:.0f} s, in {len(own)} closures, "
                f"against {rule.min_share:.0%}."
            )
            span = np.array([own[0, 0], own[-1, 1]])
            events.append(event("drowsiness", rule, span, 0.5 + (peak - rule.min_share) * 3, reason))
    observed = spans.intersect(seen, windows_ending(at_s[enough], rule.window_s, 1.0))
    return Outcome(
        "drowsiness",
        observed,
        events,
        Curve("Share of the minute with eyes shut", at_s, share, rule.min_share),
    )


def drowsy_minutes(subject: Subject, policy: Policy) -> Spans:
    """Where glances, which chance may deflate, put PERCLOS near its limit.

    Blinks inflate them, so first only the shut glances are looked at, and the whole minute if enough were no blinks.
    """
    rule, cue = policy.drowsiness, closure_cue(subject, policy)
    closed = runs(subject, cue.active, 0.15)
    shut = cue.active & subject.glance & ~(subject.down_deg > policy.eyes_closed.looking_down_deg)
    shut &= subject.within(spans.lasting(closed, rule.min_duration_s - 0.1))
    # Closures that last through several glances are watched as such; what is left is the brief ones between them.
    brief = shut & ~subject.within(spans.lasting(closed, 2.0))
    around = subject.t_s[:, None] + np.array([-0.3, 0.3])
    checked = spans.covered(subject.closely_seen, *around.T) >= spans.covered(subject.recorded, *around.T) - 1e-3
    at_s = subject.t_s[subject.glance]

    def count(mask: np.ndarray) -> np.ndarray:
        times = subject.t_s[mask]
        return np.searchsorted(times, at_s, "right") - np.searchsorted(times, at_s - rule.window_s, "right")

    def near(brief: np.ndarray, long: np.ndarray) -> Spans:
        seen = count(cue.seen & subject.glance)
        enough = (count(brief | long) >= 0.6 * rule.min_share * seen) & (count(brief) >= 3)
        return windows_ending(at_s[enough & (seen >= 0.7 * rule.window_s)], rule.window_s)

    to_check = brief & subject.within(near(brief, shut & ~brief))
    return spans.union(around[to_check], near(brief & checked, shut & ~brief))
