"""PERCLOS: the share of a minute spent with the eyes shut, blinks and yawns left out."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from vidaudit import spans
from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.result import Curve, RuleResult
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Share, Term, Timed
from vidaudit.rules.temporal import Cue, candidate, episodes, windows_ending
from vidaudit.signals import MAX_SPARSE_STEP_S
from vidaudit.spans import Spans


class Settings(Timed):
    min_share: Share
    min_seen_share: Share
    min_closures: PositiveInt
    blink_s: PositiveFloat
    mouth_open: Term
    max_yawn_s: PositiveFloat
    holding: Term


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    # A mouth that stays open is a sleeper's, and no yawn.
    mouth = rule.mouth_open(seat["mouth_ratio"])
    level = features.eye_closure(seat) + mouth * features.lasting_at_most(seat, mouth != 0, rule.max_yawn_s)
    level += rule.holding(features.holding_object(seat))
    return Cue("drowsiness", rule, level, "", "Share of the minute with eyes shut", level, rule.min_share)


def detect(seat: SeatSignals, cue: Cue) -> RuleResult:
    """Only closures that were followed count, so sampling can lower the share but never raise it."""
    rule: Settings = seat.policy.rule(cue.behaviour)
    shut = episodes(seat, cue)
    seen, at_s = spans.union(seat.when(np.isfinite(cue.level)), shut), seat.t_s[seat.sparse]
    seen_s, shut_s = (spans.covered(time, at_s - rule.window_s, at_s) for time in (seen, shut))
    enough = seen_s >= rule.min_seen_share * rule.window_s
    share = np.where(enough, shut_s / np.maximum(seen_s, 1), np.nan)
    events = []
    for window in windows_ending(at_s[share >= rule.min_share], rule.window_s):
        if len(own := spans.within(shut, *window)) >= rule.min_closures:
            peak = np.nanmax(share[(at_s >= window[0]) & (at_s <= window[1])])
            reason = (
                f"Eyes shut for up to {peak:.0%} of {rule.window_s:.0f} s, in {len(own)} closures, "
                f"against {rule.min_share:.0%}."
            )
            needs_s = rule.min_share * rule.min_seen_share * rule.window_s
            events.append(candidate(cue.behaviour, rule, own, peak / rule.min_share - 1, reason, needs_s))
    observed = spans.intersect(seen, spans.widened(windows_ending(at_s[enough], rule.window_s), MAX_SPARSE_STEP_S))
    return RuleResult(cue.behaviour, observed, events, Curve(cue.label, at_s, share, rule.min_share), seat.name)


def dense_windows(seat: SeatSignals, cue: Cue) -> Spans:
    """Where sparse samples, which chance may deflate, put PERCLOS near its limit.

    Blinks inflate them, so first only the shut samples are followed, and the whole minute if enough were no blinks.
    """
    rule: Settings = seat.policy.rule(cue.behaviour)
    closed = seat.runs(cue.holds, rule.bridge_s)
    shut = (cue.weight >= rule.min_evidence) & seat.sparse & seat.within(spans.lasting(closed, rule.blink_s))
    around = seat.t_s[:, None] + np.array([-rule.blink_s, rule.blink_s])
    checked = spans.covered(spans.subtract(seat.recorded, seat.densely_seen), *around.T) < spans.ROUNDING_S
    # Closures that last through several sparse samples are followed as such.
    long = shut & seat.within(spans.lasting(closed, 2 * MAX_SPARSE_STEP_S))
    at_s = seat.t_s[seat.sparse]

    def count(mask: np.ndarray) -> np.ndarray:
        return np.diff(np.searchsorted(seat.t_s[mask], [at_s - rule.window_s, at_s], "right"), axis=0)[0]

    def near(brief: np.ndarray) -> Spans:
        seen = count(np.isfinite(cue.level) & seat.sparse)
        enough = count(brief | long) >= seat.policy.sampling.near_share * rule.min_share * seen
        enough &= seen * MAX_SPARSE_STEP_S >= rule.min_seen_share * rule.window_s
        return windows_ending(at_s[enough & (count(brief) > 0)], rule.window_s)

    brief = shut & ~long
    return spans.union(around[brief & seat.within(near(brief))], near(brief & checked))


DROWSINESS = Behaviour(
    "drowsiness", "Drowsiness", "fatigue", Settings, "eyes_shut", cue=cue, detect=detect, dense_windows=dense_windows
)
