"""Who drove which vehicle, and when."""

import re
from collections import defaultdict
from collections.abc import Iterable
from math import inf
from pathlib import Path

from vidaudit import dates
from vidaudit.errors import InputError, UsageError
from vidaudit.text import squash
from vidaudit.trips.duties import Duty, read_duties

NO_NAME = "the roster has no "  # how the notes on a trip without one begin
ANY_ZONE_S = 14 * 3600
_MIN_SHARE = 0.9  # of the rostered part of a trip


class Roster:
    def __init__(self, path: Path | None = None, order: dates.DateOrder | None = None) -> None:
        self.path = path
        self._duties: dict[str, list[Duty]] = defaultdict(list)
        self._vehicles: dict[str, str] = {}
        self._lines: dict[str, str] = {}  # each vehicle's first
        numbered = defaultdict(set)
        for duty, line in read_duties(path, order).items() if path else ():
            vehicle = self._vehicles.setdefault(_key(duty.vehicle), duty.vehicle)
            self._lines.setdefault(vehicle, line)
            self._duties[_key(vehicle)].append(duty)
            numbered[duty.number].add(vehicle)
        self._vehicles = {n: own.pop() for n, own in numbered.items() if n and len(own) == 1} | self._vehicles

    def __bool__(self) -> bool:
        return bool(self._vehicles)

    def vehicle(self, names: Iterable[str]) -> str | None:
        """The first of the names that is a vehicle here, as the roster spells it."""
        return next((self._vehicles[key] for key in map(_key, names) if key in self._vehicles), None)

    def unmatched(self, vehicles: Iterable[str | None]) -> list[str]:
        """In words, each of its vehicles that is none of these."""
        matched = {self.vehicle([name]) for name in set(vehicles) if name}
        lines = ((name, line) for name, line in self._lines.items() if name not in matched)
        return [f"{self.path}: line {line} has the vehicle '{name}', which no trip has" for name, line in lines]

    def has_pilots(self, vehicle: str | None) -> bool:
        return any(duty.of_flight or duty.seat != "driver" for duty in self._duties.get(_key(vehicle or ""), ()))

    def duties_s(self, vehicle: str, local_s: float | None, utc_s: float | None) -> list[tuple[float, float]]:
        """When each of its duties starts and ends, in seconds from these readings of the two clocks."""
        zeros = ((duty, utc_s if duty.is_utc else local_s) for duty in self._duties.get(_key(vehicle), ()))
        return [(duty.from_s - zero_s, duty.to_s - zero_s) for duty, zero_s in zeros if zero_s is not None]

    def people(
        self, vehicle: str, local_s: float | None, utc_s: float | None, duration_s: float, doubt_s: float = 0
    ) -> dict[str, str]:
        """By seat. A seat that the roster gives to several people in that time is left out,
        as is one that it gives to another within `doubt_s`, by which the clock may be wrong.
        """
        seconds: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        near: dict[str, set[str]] = defaultdict(set)
        duration_s = max(duration_s, 1)
        for duty in self._duties.get(_key(vehicle), ()):
            start_s, other_s = (utc_s, local_s) if duty.is_utc else (local_s, utc_s)
            if start_s is not None:
                shared_s = min(duty.to_s, start_s + duration_s) - max(duty.from_s, start_s)
            else:  # only a duty that holds in every zone, or at all times, is certain
                early_s, late_s = (-inf, inf) if other_s is None else (other_s - ANY_ZONE_S, other_s + ANY_ZONE_S)
                shared_s = duration_s * (duty.from_s <= early_s and late_s + duration_s <= duty.to_s)
            if shared_s > 0:
                seconds[duty.seat][duty.person] += shared_s
            if doubt_s and start_s and duty.from_s - doubt_s - duration_s < start_s < duty.to_s + doubt_s:
                near[duty.seat].add(duty.person)
        return {
            seat: person
            for seat, shares in seconds.items()
            for person, shared_s in shares.items()
            if shared_s >= max(_MIN_SHARE * sum(shares.values()), duration_s / 2) and len(near[seat]) < 2
        }


def named_roster(path: Path, order: dates.DateOrder | None) -> Roster:
    """One that an option names."""
    try:
        return Roster(path, order)
    except InputError as error:
        raise UsageError(f"{path}: {error}") from error


def _key(vehicle: str) -> str:
    """`Van 1` is `van01`. A bare number keeps its zeros, or it would be the folder of a month."""
    return re.sub(r"(?<=\D)0+(?=\d)", "", squash(vehicle))
