"""A phone in the hand. One in a cradle, or whatever else stays in one place all trip, is not."""

import numpy as np
from pydantic import PositiveFloat

from vidaudit.rules import features
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import object_cue
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.settings import Scored, Share, Term
from vidaudit.rules.temporal import Cue


class Settings(Scored):
    at_the_ear: Term
    call_from: Share
    fixture: Term
    fixture_trip_s: PositiveFloat
    fixture_within: PositiveFloat
    held_within: PositiveFloat


def untouched_share(seat: SeatSignals, rule: Settings) -> np.ndarray:
    """For a phone that lies where it usually does with no hand at it, for what share of the trip it does so."""
    place = np.column_stack([seat["phone_use_x"], seat["phone_use_y"] * seat["aspect"]])
    sighted = (seat["phone_use"] >= rule.min_score) & np.isfinite(place).all(axis=1) & seat.sparse
    if not sighted.any():
        return np.zeros(len(place))
    there = np.hypot(*(place - np.median(place[sighted], axis=0)).T) < rule.fixture_within * seat["face_size"]
    held = np.abs(seat["hand_to_face"] - np.hypot(*features.from_face(seat, USE.name))) < rule.held_within
    untouched = there & ~held
    return untouched * (untouched & seat.sparse).sum() / max((seat.present & seat.sparse).sum(), rule.fixture_trip_s)


def cue(seat: SeatSignals, rule: Settings) -> Cue:
    """A phone at the ear is left to the rule on calls, but only if that sees it too."""
    calling = rule.at_the_ear(features.phone_from_ear(seat)) * (seat["phone_call"] >= rule.call_from)
    added = calling + rule.fixture(untouched_share(seat, rule))
    return object_cue(USE.name, USE.title, seat, rule, added, visible=features.hands_in_view(seat))


USE = Behaviour("phone_use", "Phone use", "distraction", Settings, cue=cue, needs="the hands were never in view")
