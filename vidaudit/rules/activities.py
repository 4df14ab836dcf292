"""Behaviours that one number shows: an object's or a posture's score, another person's distance, a covered lens."""

import numpy as np

from vidaudit import spans
from vidaudit.behaviours import describe
from vidaudit.rules.cues import Cue, episodes, outcome
from vidaudit.rules.outcome import Outcome
from vidaudit.rules.policy import Policy, Scored
from vidaudit.rules.subject import MAX_GAP_S, Subject

OBJECTS = ("phone_call", "phone_use", "eating_drinking", "smoking")
POSTURES = ("turning_back", "infotainment")

_HOLDS = 0.6  # of the threshold: an object that has been seen is still there down to this score
# One object can raise two scores. Where the second of a pair is the higher, the first is not counted.
_RIVALS = {"phone_use": "phone_call", "smoking": "eating_drinking", "eating_drinking": "smoking"}
_MIN_BRIGHTNESS = 20.0


def busy(subject: Subject, but: str = "") -> np.ndarray:
    """Something is in the hand."""
    return np.any([subject[name] >= 0.5 for name in OBJECTS if name != but], axis=0)


def score_cue(subject: Subject, policy: Policy, behaviour: str) -> Cue:
    rule: Scored = policy.rule(behaviour)
    score = subject[behaviour]
    if rival := _RIVALS.get(behaviour):
        score = np.where(subject[rival] > np.minimum(score, 0.5 if rival == "phone_call" else 1), 0, score)
    seen = np.isfinite(score) & ~(subject["face_brightness"] < _MIN_BRIGHTNESS)
    active = seen & (score >= rule.min_score)
    doubtful = seen & ~active & (score >= _HOLDS * rule.min_score)
    label = f"{describe(behaviour).title} score"
    return Cue(behaviour, rule, label, score, rule.min_score, seen, active, doubtful, fleeting=False)


def scored(subject: Subject, policy: Policy, behaviour: str) -> Outcome:
    cue = score_cue(subject, policy, behaviour)
    found = episodes(subject, cue, cue.active | cue.doubtful)
    sure_s = spans.covered(subject.when(cue.active), *found.T)
    found = found[sure_s >= np.minimum(0.6 * (found[:, 1] - found[:, 0]), cue.rule.min_duration_s)]
    between = np.column_stack([found[:-1, 1], found[1:, 0]])
    pause_s = between[:, 1] - between[:, 0]
    in_view = pause_s - spans.covered(subject.when(cue.seen), *between.T) <= 2 * MAX_GAP_S
    found = spans.union(found, between[in_view & (pause_s <= policy.rule(behaviour).same_within_s)])
    title = describe(behaviour).title.replace("{", "{{").replace("}", "}}")
    sentence = (
        title + " for {s:.1f} s (limit {min_s:.1f} s), scoring up to {peak:.2f} against {threshold:.2f}."
    )
    return outcome(subject, cue, found, sentence)


def disturbance_cue(subject: Subject, policy: Policy) -> Cue:
    rule = policy.disturbance
    if rule.face_share:
        label, threshold, distance = (
            "Faces apart, in picture widths",
            rule.face_share,
            subject["other_face_share"],
        )
    else:
        label, threshold = "Another person's distance, in face sizes", rule.face_distance
        hand = subject["other_hand_distance"] * rule.face_distance / rule.hand_distance
        distance = np.fmin(subject["other_face_distance"], hand)
    active = distance <= threshold
    doubtful = ~active & (distance <= 1.15 * threshold)
    return Cue(
        "disturbance", rule, label, distance, threshold, subject.present, active, doubtful, fleeting=False
    )


def disturbance(subject: Subject, policy: Policy) -> Outcome:
    cue = disturbance_cue(subject, policy)
    unit = "picture widths" if policy.disturbance.face_share else "face sizes"
    sentence = (
        "Another person's face or hand was at the driver for {s:.1f} s (limit {min_s:.1f} s), "
        "{value:.2f} " + unit + " away against {threshold:.2f}."
    )
    return outcome(subject, cue, episodes(subject, cue), sentence)


def blocked_cue(subject: Subject, policy: Policy) -> Cue:
    rule, detail = policy.camera_blocked, subject["detail"]
    active = (detail < rule.max_detail) & (subject["people"] == 0)
    never = np.zeros_like(active)
    label = "Detail in the picture"
    return Cue("camera_blocked", rule, label, detail, rule.max_detail, subject.decoded, active, never, False)


def camera_blocked(subject: Subject, policy: Policy) -> Outcome:
    cue = blocked_cue(subject, policy)
    sentence = "Covered or dark lens for {s:.0f} s (limit {min_s:.0f} s): detail {value:.1f} against {threshold:.1f}."
    return outcome(subject, cue, episodes(subject, cue), sentence)
