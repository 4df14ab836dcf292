"""Eyes off the road: a head turned aside, down or up, turned out of sight, or ducked out of the picture."""

import numpy as np
from pydantic import PositiveFloat

from vidaudit import spans
from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Term, Timed
from vidaudit.rules.temporal import Cue


class Settings(Timed):
    yaw_deg: PositiveFloat
    down_deg: PositiveFloat
    up_deg: PositiveFloat
    face_lost: float
    max_edge: PositiveFloat
    sunk: Term
    max_ducking_s: PositiveFloat


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    down_deg, absent = features.down_deg(seat), features.absent(seat)
    pitch = np.maximum(down_deg / rule.down_deg, -down_deg / rule.up_deg)
    pose = np.hypot(features.turn_deg(seat) / rule.yaw_deg, pitch)

    # A face that is lost while it turns has turned further.
    lost = features.face_hidden(seat) | absent
    sunk = features.carried(seat, absent, features.sunk(seat))
    beyond = (
        np.nan_to_num(features.carried(seat, lost, np.minimum(pose, rule.max_edge))) + rule.face_lost + rule.sunk(sunk)
    )
    # Nobody leaves the seat of a moving vehicle. Where the speed is unknown they may, but not for a moment.
    was_there = features.last_seen(seat, features.lit(seat).astype(float)) == 1
    comes_back = seat.across(absent, features.lit(seat).astype(float))[1] == 1
    ducked = absent & was_there & seat.within(seat.context.moving)
    briefly = (
        features.lasting_at_most(seat, absent, rule.max_ducking_s) & was_there & (comes_back | (rule.sunk(sunk) > 0))
    )
    beyond = np.where(ducked, np.maximum(beyond, 1), np.where(absent & ~briefly, np.nan, beyond))
    # A face that was merely lost tells nothing.
    level = np.where(lost, np.where(beyond > rule.hold, beyond, np.nan), pose)
    # A closure that is too short to be an event by itself is no look back at the road.
    shut = seat.runs(features.eye_closure(seat) >= 1, 0)
    lengths_s = spans.lengths(shut)
    shut = shut[
        (lengths_s > rule.bridge_s) & (lengths_s < seat.policy.rule("eyes_closed").min_duration_s + rule.bridge_s)
    ]
    level = np.where(
        seat.within(spans.touching(shut, spans.widened(seat.when(level >= 1), rule.bridge_s))), np.fmax(level, 1), level
    )

    sentence = "Head off the road for {s:.1f} s (limit {min_s:.1f} s), by about {value:.0f}° against {threshold:.0f}°."
    degrees = np.where(lost, np.nan, pose * rule.yaw_deg)
    doubtful = (lost & ~absent) | briefly
    return Cue(
        "looking_away", rule, level, sentence, "Head off the road, degrees", degrees, rule.yaw_deg, doubtful=doubtful
    )


LOOKING_AWAY = Behaviour("looking_away", "Looking away", "distraction", Settings, cue=cue)
