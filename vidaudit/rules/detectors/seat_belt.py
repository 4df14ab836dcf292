"""A chest in plain view with no belt across it. A belt stays on for minutes, so sparse samples are enough."""

import numpy as np
from pydantic import NonNegativeFloat

from vidaudit import spans
from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Term, Timed
from vidaudit.rules.temporal import Cue


class Settings(Timed):
    belt_shows: Term
    min_room_below: NonNegativeFloat
    min_room_beside: NonNegativeFloat
    min_chest_brightness: NonNegativeFloat
    max_torso_yaw_deg: NonNegativeFloat
    max_hidden_s: NonNegativeFloat


def path_in_view(seat: SeatSignals, rule: Settings) -> np.ndarray:
    """Both shoulders and the chest are in the picture, and a dark belt would show against the clothes."""
    beside = np.minimum(seat["face_x"], 1 - seat["face_x"]) / seat["face_size"]
    framed = (features.room_below(seat) >= rule.min_room_below) & (beside >= rule.min_room_beside)
    facing = features.objects_visible(seat) & ~features.face_hidden(seat)
    square = seat["torso_yaw_deg"] <= rule.max_torso_yaw_deg
    return framed & facing & square & (seat["chest_brightness"] >= rule.min_chest_brightness)


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    score = seat["chest_belt"]
    level = 1 + rule.belt_shows(score)
    # A belt that shows is seen, however little of the chest does.
    seen = np.isfinite(score + seat["chest_brightness"]) & (path_in_view(seat, rule) | (level < rule.hold))
    moment = features.lasting_at_most(seat, ~seen & seat.present, rule.max_hidden_s)
    level = np.where(seen, level, np.where(moment, rule.hold, np.nan))
    sentence = "No belt across the chest for {s:.0f} s (limit {min_s:.0f} s)."
    threshold = rule.belt_shows.none_at
    return Cue(
        BELT.name,
        rule,
        level,
        sentence,
        "How much it looks like a belt",
        score,
        threshold,
        fleeting=False,
        visible=seen,
    )


BELT = Behaviour(
    "seat_belt",
    "Seat belt off",
    "interference",
    Settings,
    shown_by="chest_brightness",
    cue=cue,
    dense_windows=lambda seat, cue: spans.EMPTY,
    teachable=True,
    needs="the chest was out of view, or too dark for a belt to show",
)
