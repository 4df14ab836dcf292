"""Which place in the picture is the driver's, from the settings and from all of the vehicle's footage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vidaudit.measure.places import apart, neighbours, side_by_side
from vidaudit.results.records import Occupancy, Place
from vidaudit.rules.settings import Policy, Seating

Side = Literal["left", "right"]

_GUESSED = "Two people sit in front, and which of them drives was guessed. Set drive_side in trip.toml."
_ALONE = "Of two people in front, the driver is in the seat that is taken when someone drives alone."
_STACKED = "Two faces are in view, not side by side, and the driver was guessed. Set seats in trip.toml."
_PASSENGER = (
    "The only person in view sits where the passenger would, and was not judged. "
    "If that is the driver, set drive_side or seats in trip.toml."
)


@dataclass(frozen=True)
class Driver:
    place: Place | None
    doubt: str | None = None  # what the user must set for the trip to be clear
    note: str | None = None
    road_yaw_deg: float | None = None  # from the vehicle's other trips, where this one's differs


def picture_side(side: Side | None) -> int:
    """1 for the picture's right, where any camera ahead of the seats has the left seat; -1 for its left."""
    return -1 if side == "right" else 1


def choose_driver(own: Occupancy, vehicle: Sequence[Occupancy], stated: Side | None, policy: Policy) -> Driver:
    """`vehicle` holds its other trips."""
    if not own.places:
        return Driver(None)
    others = [each for each in vehicle if (each.camera, each.aspect) == (own.camera, own.aspect)]
    settings, seats = policy.seating, own.places
    if len(seats) == 1:
        seats = sorted([*seats, *_empty_seat(seats[0], others, stated, settings)], key=lambda place: place.x)
    place, doubt, note = _among(seats, own, others, stated, settings)
    if place not in own.places:
        return Driver(None, _PASSENGER)
    return Driver(place, doubt, note, _road_yaw_deg(place, others, policy))


def _empty_seat(alone: Place, others: Sequence[Occupancy], stated: Side | None, settings: Seating) -> list[Place]:
    """The seat beside someone who is alone in the picture, if there is reason to think that it is the driver's."""
    if (alone.chest_deg or 0) >= settings.side_view_deg:
        return []
    beside = [place for each in others for place in each.places if neighbours(alone, place, settings)]
    if beside:
        usual = max(beside, key=lambda place: place.seen_s)
        all_s = sum(each.seen_s for each in others)
        if sum(place.seen_s for place in _matching(usual, others, settings)) >= all_s / 2:
            return [usual]
    opposite = alone.model_copy(update={"x": 1 - alone.x, "alone_s": 0})
    return [opposite] if stated and neighbours(alone, opposite, settings) else []


def _among(
    seats: list[Place], own: Occupancy, others: Sequence[Occupancy], stated: Side | None, settings: Seating
) -> tuple[Place, str | None, str | None]:
    """The driver's, any doubt, and how it was told."""
    if len(seats) == 1:
        return seats[0], None, None
    by_side = {"left": seats[-1], "right": seats[0]}
    in_a_row = side_by_side(seats[0], seats[-1], settings)
    if stated and in_a_row:
        return by_side[stated], None, None
    alone_s = [sum(each.alone_s for each in _matching(seat, [own, *others], settings)) for seat in seats]
    country = next((each.country_side for each in (own, *others) if each.country_side), None) if in_a_row else None
    if max(alone_s) > settings.majority * sum(alone_s) and (not country or max(alone_s) >= settings.min_alone_s):
        place, note = seats[np.argmax(alone_s)], _ALONE if len(own.places) > 1 else None
        return (place, None, note) if max(alone_s) >= settings.some_alone_s or not note else (place, _GUESSED, None)
    if not in_a_row:
        return max(seats, key=lambda place: place.seen_s * place.size**2), _STACKED, None
    if country:
        return by_side[country], None, f"The driver was taken to be in the {country} seat, as is usual in this country."
    return by_side["left"], _GUESSED, None


def _matching(place: Place, trips: Sequence[Occupancy], settings: Seating) -> list[Place]:
    return [each for trip in trips for each in trip.places if apart(place, each) <= settings.same_place]


def _road_yaw_deg(place: Place, others: Sequence[Occupancy], policy: Policy) -> float | None:
    """Where the road lies on this vehicle's other trips, if they agree on it and this trip does not."""
    alike = [each for each in _matching(place, others, policy.seating) if each.yaw_deg is not None]
    yaws_deg, seen_s = np.array([(each.yaw_deg, each.seen_s) for each in alike], float).reshape(-1, 2).T
    if place.yaw_deg is None or seen_s.sum() < place.seen_s:
        return None
    usual_deg = float(np.quantile(yaws_deg, 0.5, weights=seen_s, method="inverted_cdf"))
    limit_deg = policy.calibration.vehicle_yaw_deg
    agreed = seen_s[np.abs(yaws_deg - usual_deg) <= limit_deg / 2].sum() >= policy.seating.majority * seen_s.sum()
    return round(usual_deg) if agreed and abs(place.yaw_deg - usual_deg) > limit_deg else None
