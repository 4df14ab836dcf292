"""Behaviours that one number shows: an object's or a posture's score, another person's distance, a covered lens."""

import numpy as np

from vidaudit import spans
from vidaudit.behaviours import describe
from vidaudit.rules.cues import Cue, beside, episodes, outcome, runs
from vidaudit.rules.outcome import Outcome
from vidaudit.rules.policy import Policy, Scored
from vidaudit.rules.subject import MAX_GAP_S, Subject, once

OBJECTS = ("phone_call", "phone_use", "eating_drinking", "smoking")
POSTURES = ("turning_back", "infotainment")

_HOLDS = 0.6  # of the threshold: an object that has been seen is still there down to this score
# One object can raise two scores. Where the second of a pair is the higher, the first is not counted.
_RIVALS = {"phone_use": "phone_call", "smoking": "eating_drinking", "eating_drinking": "smoking"}
_HELD_S = 1.3
_SURE_SCORE = 0.85
_AT_LIPS = 0.8  # face sizes
_BENT_DEG, _BENT_ODDS = 15.0, 1.6  # a head bent towards the thing
_HAND_IN_REACH, _NO_HAND_ODDS = 3.5, 0.4  # no hand in view that could be holding it
_FROM_BEHIND_DEG = 90.0
_LEFT_SIDEWAYS_DEG, _LEFT_DOWNWARDS_DEG = 14.0, 20.0
_MIN_BRIGHTNESS = 26.0


@once
def busy(subject: Subject, policy: Policy, but: str = "") -> np.ndarray:
    """Something is in the hand, whether or not the policy minds. A passing high score is not enough."""
    score = np.fmax.reduce([subject[name] for name in OBJECTS if name != but])
    held = spans.lasting(runs(subject, score >= 0.5 * _HOLDS, 0.6), _HELD_S)
    return subject.within(held[spans.covered(subject.when(score >= 0.5), *held.T) >= _HELD_S / 2])


@once
def score_cue(subject: Subject, policy: Policy, behaviour: str) -> Cue:
    rule: Scored = policy.rule(behaviour)
    if rule.sure_after_s:
        rule = rule.model_copy(update={"min_duration_s": min(rule.min_duration_s, rule.sure_after_s)})
    score = _score(subject, behaviour)
    if rival := _RIVALS.get(behaviour):
        score = np.where(_score(subject, rival) > np.minimum(score, 0.5 if rival == "phone_call" else 1), 0, score)
    if behaviour == "turning_back":
        # Pose invents a face on the back of a head. What shows such a turn is a face that left sideways, and a
        # shoulder that came round.
        sideways = np.fmax(*subject.across_hidden(np.abs(subject.turn_deg))) >= _LEFT_SIDEWAYS_DEG
        sideways &= ~(np.fmax(*subject.across_hidden(subject.down_deg)) >= _LEFT_DOWNWARDS_DEG)
        score = np.where(subject.face_hidden & sideways, np.fmax(score, subject["twisted"]), score)
    seen = np.isfinite(score) & ~(subject["face_brightness"] < _MIN_BRIGHTNESS)
    if behaviour not in POSTURES:  # from behind, a headset and a phone look alike
        behind = subject["torso_yaw_deg"] > _FROM_BEHIND_DEG
        camera_behind = (behind & subject.glance).sum() > 0.2 * (subject.present & subject.glance).sum()
        seen &= ~(subject.face_hidden & behind) & ~camera_behind
    active = seen & (score >= rule.min_score)
    doubtful = seen & ~active & (score >= _HOLDS * rule.min_score)
    doubtful |= ~seen & beside(active) & subject.present  # it may go on out of sight
    label = f"{describe(behaviour).title} score"
    return Cue(
        behaviour,
        rule,
        label,
        score,
        rule.min_score,
        seen,
        active,
        doubtful,
        False,
        score >= 0.85 * rule.min_score,
    )


def _score(subject: Subject, behaviour: str) -> np.ndarray:
    """A head's score, tipped by what else is seen. Only a score that is in doubt can change sides."""
    score = subject[behaviour]
    if behaviour in POSTURES:
        return score
    if behaviour == "phone_call":
        # A phone beside the face at the height of the ear is a call, whichever head saw it.
        across, below = _from_face(subject, "phone_use")
        at_ear = (across < 1.3) & (np.abs(below) < 0.6) & (score >= 0.5 * _HOLDS)
        score = np.where(at_ear, np.fmax(score, subject["phone_use"]), score)
    if behaviour == "smoking":
        # In the hand it may be a pen. It can prolong what began at the lips, and no more.
        across, below = _from_face(subject, "smoking")
        score = np.where(np.hypot(across, below - 0.3) > _AT_LIPS, np.minimum(score, 0.4), score)
    odds = np.where(subject["hand_to_face"] <= _HAND_IN_REACH, 1, _NO_HAND_ODDS)
    if behaviour == "phone_use":
        odds = odds * np.where(subject.down_deg >= _BENT_DEG, _BENT_ODDS, 1)
    return score / (score + (1 - score) / odds)


def _from_face(subject: Subject, behaviour: str) -> tuple[np.ndarray, np.ndarray]:
    """How far the object is beside the middle of the face, and below it, in face sizes."""
    x, y = (subject[f"{behaviour}_{axis}"] - subject[f"face_{axis}"] for axis in "xy")
    return np.abs(x) / subject["face_size"], y * subject["aspect"] / subject["face_size"]


def scored(subject: Subject, policy: Policy, behaviour: str) -> Outcome:
    cue = score_cue(subject, policy, behaviour)
    found = episodes(subject, cue, cue.active | (cue.doubtful & cue.seen))
    sure_s = spans.covered(subject.when(cue.active), *found.T)
    found = found[sure_s >= np.minimum(0.6 * (found[:, 1] - found[:, 0]), cue.rule.min_duration_s)]
    unmistakable = spans.covered(subject.when(cue.values >= _SURE_SCORE), *found.T) >= 0.7 * cue.rule.min_duration_s
    found = found[unmistakable | (found[:, 1] - found[:, 0] >= policy.rule(behaviour).min_duration_s - 1e-6)]
    between = np.column_stack([found[:-1, 1], found[1:, 0]])
    pause_s = between[:, 1] - between[:, 0]
    in_view = pause_s - spans.covered(subject.when(cue.seen), *between.T) <= 2 * MAX_GAP_S
    found = spans.union(found, between[in_view & (pause_s <= policy.rule(behaviour).same_within_s)])
    title = describe(behaviour).title.replace("{", "{{").replace("}", "}}")
    sentence = title + " for {s:.1f} s (limit {min_s:.1f} s), scoring up to {peak:.2f} against {threshold:.2f}."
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
    return Cue("disturbance", rule, label, distance, threshold, subject.present, active, doubtful, fleeting=False)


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
