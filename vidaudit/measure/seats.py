"""Who sits where, decided over the whole trip from the glances at every face."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vidaudit.trips.trip import Trip

_SAME_SEAT = 1.5  # face sizes; neighbours sit three or more apart
_STRAYED = 3.0
_FRONT_ROW_SIZE = 0.68  # of the largest regular face
_REGULAR_SHARE = 0.15  # of the glances in which the most seen person shows
_MIDDLE = 0.08  # of the picture's width, either side of its centre


@dataclass(frozen=True)
class Seating:
    tracks: dict[int, tuple[str, int]]  # a tracked person's seat, and which place in the picture it then had
    seats: list[str]  # those in view, taken or not
    notes: list[str]


@dataclass(eq=False)
class _Place:
    x: float
    y: float
    size: float
    tracks: list[int]
    times: set[float]

    @property
    def glances(self) -> int:
        return len(self.times)


def driver_side(trip: Trip) -> int:
    """1 for the picture's right, where any camera ahead of the seats has the left seat; -1 for its left."""
    return -1 if trip.drive_side == "right" else 1


def assign_seats(rows: pl.DataFrame, trip: Trip, only_seat: str | None, cockpit: bool) -> Seating:
    """`rows` are one camera's glances, with a `track` for each person in each chunk."""
    places = _places(rows)
    most = max((place.glances for place in places), default=0)
    regular = [place for place in places if place.glances >= _REGULAR_SHARE * most]
    largest = max((place.size for place in regular), default=0)
    front = sorted((p for p in regular if p.size >= _FRONT_ROW_SIZE * largest), key=lambda place: place.x)
    notes = []
    if only_seat:
        chosen = {only_seat: max(front, key=lambda place: place.glances * place.size, default=None)}
    elif cockpit:
        chosen = _pilots([place for place in places if place.size >= _FRONT_ROW_SIZE * largest])
    else:
        chosen = {"driver": front[-1 if driver_side(trip) > 0 else 0] if front else None}
        if len(front) > 1 and not trip.drive_side and not trip.seat_regions:
            notes.append("Two people sit in front; the one in the left seat was taken as the driver.")
    aspect = _median(rows, "aspect")
    for seat, (x0, y0, x1, y1) in trip.seat_regions.items():
        if seat == only_seat or (not only_seat and (seat != "driver") == cockpit):
            inside = [p for p in places if x0 <= p.x <= x1 and y0 <= p.y / aspect <= y1]
            named = max(inside, key=lambda place: place.glances * place.size**2, default=None)
            chosen = {other: None if p is named else p for other, p in chosen.items()} | {seat: named}
    taken = {place: seat for seat, place in chosen.items() if place}
    if len(chosen) == len(taken) == 1 and not trip.seat_regions:
        taken |= dict.fromkeys(_moved(places, *taken), *chosen)
    tracks = {track: (seat, places.index(place)) for place, seat in taken.items() for track in place.tracks}
    return Seating(tracks, list(chosen), notes)


def _moved(places: list[_Place], seat: _Place) -> list[_Place]:
    """Where the same person was while the camera pointed elsewhere: places never seen with it, or with a peer."""

    def together(a: _Place, b: _Place) -> bool:
        return len(a.times & b.times) > 0.1 * min(a.glances, b.glances)

    return [
        place
        for place in places
        if place.size >= 0.5 * seat.size or not any(together(seat, p) for p in places if p is not seat)
        if not any(
            together(place, p)
            for p in places
            if p is not place and (p is seat or p.size >= _FRONT_ROW_SIZE * place.size)
        )
    ]


def _pilots(places: list[_Place]) -> dict[str, _Place | None]:
    """One pilot on each side of the picture. Someone between them is on the jump seat."""
    sides = {
        "left": [place for place in places if place.x > 0.5 + _MIDDLE],
        "right": [place for place in places if place.x < 0.5 - _MIDDLE],
    }
    if places and not any(sides.values()):
        # A camera aimed at one pilot says nothing of the other seat.
        return {"left": max(places, key=lambda place: place.glances)}
    return {seat: max(own, key=lambda p: p.glances * p.size**2, default=None) for seat, own in sides.items()}


def _places(rows: pl.DataFrame) -> list[_Place]:
    """Tracks gathered by where they sit. Two that are ever in view together are two people."""
    if "track" not in rows.columns:
        return []
    meshed = pl.col("yaw_deg").is_not_null() if "yaw_deg" in rows.columns else pl.lit(False)
    bodied = pl.col("slow_head_x").is_not_null() if "slow_head_x" in rows.columns else pl.lit(False)
    tracks = (
        rows.drop_nulls("track")
        .group_by("track")
        .agg(
            x=pl.col("box_x").median(),
            y=(pl.col("box_y") * pl.col("aspect")).median(),
            size=pl.col("face_size").median(),
            times=pl.col("t_s"),
            real=meshed.any() | ((bodied.sum() >= 2) & (bodied.mean() >= 0.5)),
        )
        .sort(-pl.col("times").list.len().cast(pl.Int64), "track")
    )
    places: list[_Place] = []
    for track, x, y, size, times, real in tracks.iter_rows():
        apart = [np.hypot(np.hypot(p.x - x, p.y - y) / p.size, 3 * np.log(p.size / size)) for p in places]
        free = [n for n in np.argsort(apart) if len(places[n].times.intersection(times)) <= len(times) / 4]
        # A few glances away from every seat are someone leaning, not someone new.
        reach = _STRAYED if free and len(times) < _REGULAR_SHARE * places[free[0]].glances else _SAME_SEAT
        if free and apart[free[0]] <= reach and apart[free[0]] == min(apart):
            places[free[0]].tracks.append(track)
            places[free[0]].times.update(times)
        elif real:
            places.append(_Place(x, y, size, [track], set(times)))
    return places


def _median(rows: pl.DataFrame, name: str) -> float:
    return float(np.nanmedian(rows[name].to_numpy())) if name in rows.columns else 1.0
