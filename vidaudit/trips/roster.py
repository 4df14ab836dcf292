"""Who drove which vehicle, and when."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from pathlib import Path

import polars as pl

from vidaudit import dates
from vidaudit.errors import InputError, UsageError
from vidaudit.tables import read_table, refuse, squash, tidy_name

_ALIASES = {
    "driver": "person",
    "pilot": "person",
    "name": "person",
    "start": "from",
    "end": "to",
    "until": "to",
}
NO_NAME = "the roster has no "  # how the notes on a trip without one begin
ANY_ZONE_S = 14 * 3600
_MIN_SHARE = 0.9  # of the rostered part of a trip


@dataclass(frozen=True)
class _Duty:
    person: str
    seat: str
    from_s: float  # clock readings: UTC if `is_utc`, else local
    to_s: float
    is_utc: bool


class Roster:
    def __init__(self, path: Path | None = None) -> None:
        self._duties: dict[str, list[_Duty]] = defaultdict(list)
        self._vehicles: dict[str, str] = {}
        try:
            for vehicle, duty in _read(path) if path else ():
                self._vehicles.setdefault(squash(vehicle), vehicle)
                self._duties[squash(vehicle)].append(duty)
        except InputError as error:
            raise UsageError(f"{path}: {error}") from error

    def __bool__(self) -> bool:
        return bool(self._vehicles)

    def vehicle(self, names: Iterable[str]) -> str | None:
        """The first of the names that is a vehicle here, as the roster spells it."""
        return next((self._vehicles[key] for key in map(squash, names) if key in self._vehicles), None)

    def has_pilots(self, vehicle: str | None) -> bool:
        return any(duty.seat != "driver" for duty in self._duties.get(squash(vehicle or ""), ()))

    def duties_s(self, vehicle: str, local_s: float | None, utc_s: float | None) -> list[tuple[float, float]]:
        """When each of its duties starts and ends, in seconds from these readings of the two clocks."""
        zeros = ((duty, utc_s if duty.is_utc else local_s) for duty in self._duties.get(squash(vehicle), ()))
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
        for duty in self._duties.get(squash(vehicle), ()):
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


def _read(path: Path) -> list[tuple[str, _Duty]]:
    table, _ = read_table(path, ("vehicle", "from", "to", "person"), ("seat",), _ALIASES)
    table = table.with_columns(pl.col("seat").str.to_lowercase().fill_null("driver"))
    for column in ("vehicle", "person"):
        refuse(table, pl.col(column).is_null(), f"has no {column}")
    refuse(
        table,
        ~pl.col("seat").is_in(["driver", "left", "right"]),
        "has the seat '{seat}'; write driver, left or right",
    )
    # Both columns together, since a date in one can show the order of day and month in the other.
    moments = dates.to_moments(pl.concat([table["from"], table["to"].rename("from")]))
    start, end = moments[: table.height], moments[table.height :]
    example = "write a date and time such as 2026-03-14 08:30"
    refuse(table, start["day_s"].is_null() & table["from"].is_not_null(), f"has '{{from}}' as from; {example}")
    same_day = end["day_s"].is_null() & end["time_s"].is_not_null() & start["day_s"].is_not_null()
    refuse(
        table,
        end["day_s"].is_null() & table["to"].is_not_null() & ~same_day,
        f"has '{{to}}' as to; {example}",
    )
    from_s = start["day_s"] + start["time_s"].fill_null(0)
    to_s = end["day_s"].fill_null(start["day_s"].zip_with(same_day, end["day_s"])) + end["time_s"].fill_null(
        dates.DAY_S
    )
    to_s += dates.DAY_S * (same_day & (to_s <= from_s)).fill_null(False).cast(pl.Float64)  # a night shift
    is_utc = start["offset_s"].is_not_null() | end["offset_s"].is_not_null()
    from_s = (from_s - start["offset_s"].fill_null(end["offset_s"]).fill_null(0)).fill_null(-inf)
    to_s = (to_s - end["offset_s"].fill_null(start["offset_s"]).fill_null(0)).fill_null(inf)
    refuse(table, to_s <= from_s, "ends at {to}, which is not after {from}")
    rows = zip(table["vehicle"], table["person"], table["seat"], from_s, to_s, is_utc, strict=True)
    return list(dict.fromkeys((tidy_name(vehicle), _Duty(tidy_name(who), *duty)) for vehicle, who, *duty in rows))
