"""Who drove which vehicle, and when."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from pathlib import Path

import polars as pl

from vidaudit import dates
from vidaudit.errors import InputError, UsageError
from vidaudit.sheets import read_table, refuse
from vidaudit.tables import LINE
from vidaudit.text import squash, tidy_name

_ALIASES = {
    "vehicle": "vehiclename vehicleid van truck lorry bus coach car taxi aircraft unit fleetnumber fleetno "
    "vehiclenumber vehicleno vehiclereg vehicleregistration registration reg regno plate tailnumber tail",
    "person": "driver drivername pilot pilotname name fullname employee employeename operator driverid",
    "from": "start starttime shiftstart timefrom fromtime startdatetime begin signon timein",
    "to": "end until endtime shiftend timeto totime enddatetime finish finishtime signoff timeout",
    "date": "startdate fromdate datefrom shiftdate day",
    "end_date": "todate dateto finishdate",
}
NO_NAME = "the roster has no "  # how the notes on a trip without one begin
_TIME = r"^(\d\d?)[.h]?([0-5]\d)$"  # 6.30, 0630, 6h30. Excel's 0.25 is 6:00, and is refused.
_WAYS_TO_TIME = [
    {"date"},
    {"date", "end_date"},
    *({"from", "to", *more} for more in ((), ("date",), ("date", "end_date"))),
]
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
    def __init__(self, path: Path | None = None, order: dates.DateOrder | None = None) -> None:
        self.path = path
        self._duties: dict[str, list[_Duty]] = defaultdict(list)
        self._vehicles: dict[str, str] = {}
        self._lines: dict[str, str] = {}  # each vehicle's first
        for line, names, duty in _read(path, order) if path else ():
            vehicle = self.vehicle(names) or names[0]
            self._vehicles |= dict.fromkeys(map(_key, names), vehicle)
            self._lines.setdefault(vehicle, line)
            self._duties[_key(vehicle)].append(duty)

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
        return any(duty.seat != "driver" for duty in self._duties.get(_key(vehicle or ""), ()))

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


def _with_dates(table: pl.DataFrame) -> pl.DataFrame:
    """`from` and `to`, joined to the columns of dates where there are any."""
    start, end = pl.col("from"), pl.col("to")
    day, end_day = (dates.spelt_serials(pl.col(name)) for name in ("date", "end_date"))
    start, end = (
        pl.when(e.str.contains(r"^0[.,]")).then(e).otherwise(e.str.replace(_TIME, "$1:$2")) for e in (start, end)
    )

    def on(day: pl.Expr, moment: pl.Expr) -> pl.Expr:
        dated = moment.str.contains(r"\d[-/.]\w+[-/.]\d|\d{4}").fill_null(False)
        return pl.when(dated).then(moment).otherwise(pl.coalesce(day + " " + moment, moment, day))

    last_day = end_day if table["end_date"].is_not_null().any() else pl.when(end.is_null()).then(day)
    return table.with_columns(on(day, start).alias("from"), on(last_day, end).alias("to"))


def _read(path: Path, order: dates.DateOrder | None) -> list[tuple[str, list[str], _Duty]]:
    """Each duty with its line and its vehicle's names."""
    table, header = read_table(path, ("vehicle", "person"), ("from", "to", "date", "end_date", "seat"), _ALIASES)
    names = set(map(squash, header.names))
    timed = {key for key in ("from", "to", "date", "end_date") if names & {squash(key), *_ALIASES[key].split()}}
    if timed not in _WAYS_TO_TIME:
        raise InputError("the header must name from and to, or date, start and end, or just date")
    table = _with_dates(table).with_columns(pl.col("seat").str.to_lowercase().fill_null("driver"))
    # A vehicle that nobody drives that day names nobody.
    table = table.filter(pl.col("person").is_not_null() | pl.col("person").is_null().all())
    for column in ("vehicle", "person"):
        refuse(table, pl.col(column).is_null(), f"has no {column}")
    refuse(
        table,
        ~pl.col("seat").is_in(["driver", "left", "right"]),
        "has the seat '{seat}'; write driver, left or right",
    )
    # Both columns together, since a date in one can show the order of day and month in the other.
    moments = dates.to_moments(pl.concat([table["from"], table["to"].rename("from")]), order)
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
    # Under the heading Van, 7 is van 7.
    kind = next(word for word in ("vehicle", *_ALIASES["vehicle"].split()) if word in names)
    duties = zip(map(tidy_name, table["person"]), table["seat"], from_s, to_s, is_utc, strict=True)
    lines = dict(zip(zip(map(tidy_name, table["vehicle"]), duties, strict=True), table[LINE], strict=True))
    return [(line, [name, *[kind + name] * name.isdigit()], _Duty(*duty)) for (name, duty), line in lines.items()]
