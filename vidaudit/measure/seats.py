"""Giving each tracked person a seat, or none."""

from dataclasses import dataclass

from vidaudit.measure.places import Cluster, apart, front_row, neighbours, together
from vidaudit.results.records import Place
from vidaudit.rules.settings import Seating
from vidaudit.trips.trip import Trip


@dataclass(frozen=True)
class SeatPlan:
    tracks: dict[int, tuple[str, int]]  # a tracked person's seat, and which place in the picture it then had
    seats: list[str]  # those in view, taken or not


def assign_seats(
    clusters: list[Cluster], aspect: float, trip: Trip, only_seat: str | None, driver: Place | None, settings: Seating
) -> SeatPlan:
    """`only_seat` is for a camera that films one pilot."""
    front = front_row(clusters, settings)
    if only_seat:
        chosen = {only_seat: max(front, key=lambda each: each.samples * each.size, default=None)}
    elif trip.is_flight:
        largest = max((each.size for each in front), default=0)
        chosen = _pilots([each for each in clusters if each.size >= settings.front_row_size * largest], settings)
    else:
        chosen = {"driver": min(front, key=lambda each: apart(driver, each), default=None) if driver else None}
    for seat, (x0, y0, x1, y1) in trip.seat_regions.items():
        if seat == only_seat or (not only_seat and (seat != "driver") == trip.is_flight):
            inside = [each for each in clusters if x0 <= each.x <= x1 and y0 <= each.y / aspect <= y1]
            named = max(inside, key=lambda each: each.samples * each.size**2, default=None)
            chosen = {other: None if each is named else each for other, each in chosen.items()} | {seat: named}
    taken = {cluster: seat for seat, cluster in chosen.items() if cluster}
    if len(chosen) == len(taken) == 1 and not trip.seat_regions:
        taken |= dict.fromkeys(_moved(clusters, next(iter(taken)), settings), *chosen)
    tracks = {track: (seat, clusters.index(each)) for each, seat in taken.items() for track in each.tracks}
    return SeatPlan(tracks, list(chosen))


def _moved(clusters: list[Cluster], seat: Cluster, settings: Seating) -> list[Cluster]:
    """Where the same person was while the camera pointed elsewhere: never seen with the seat, nor with a peer."""
    others = [each for each in clusters if each is not seat]
    shared = any(together(seat, each) for each in others)
    return [
        each
        for each in others
        if (each.size >= seat.size / 2 or not shared) and not neighbours(seat, each, settings)
        if not any(
            together(each, peer)
            for peer in clusters
            if peer is not each and (peer is seat or peer.size >= settings.front_row_size * each.size)
        )
    ]


def _pilots(clusters: list[Cluster], settings: Seating) -> dict[str, Cluster | None]:
    """One pilot on each side of the picture. Someone between them is on the jump seat."""
    sides = {
        "left": [each for each in clusters if each.x > 0.5 + settings.middle],
        "right": [each for each in clusters if each.x < 0.5 - settings.middle],
    }
    if clusters and not any(sides.values()):
        # A camera aimed at one pilot says nothing of the other seat.
        return {"left": max(clusters, key=lambda each: each.samples)}
    return {seat: max(own, key=lambda each: each.samples * each.size**2, default=None) for seat, own in sides.items()}
