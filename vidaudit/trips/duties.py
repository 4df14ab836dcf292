"""The rows of a roster, however it is laid out."""

import re
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path

import polars as pl

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sheets import read_sheets, refuse, sheet_texts, with_all
from vidaudit.tables import LINE, Header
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
_TIME = r"^(\d\d?)[.h]?([0-5]\d)$"  # 6.30, 0630, 6h30. Excel's 0.25 is 6:00, and is refused.
_WAYS_TO_TIME = [
    {"date"},
    {"date", "end_date"},
    *({"from", "to", *more} for more in ((), ("date",), ("date", "end_date"))),
]
_NO_TIMES = "the header must name from and to, or date, start and end, or just date"
_TIMES = ("from", "to", "date", "end_date")
_DATED = r"\d[-/.]\w+[-/.]\d|\d{4}"
_KINDS = ("van", "truck", "lorry", "bus", "coach", "car", "taxi", "unit")
_OF_FLIGHTS = "aircraft|pilot|tail"


@dataclass(frozen=True)
class Duty:
    vehicle: str
    number: str | None  # what a folder of the vehicle may also be called
    person: str
    seat: str
    of_flight: bool
    from_s: float  # clock readings: UTC if `is_utc`, else local
    to_s: float
    is_utc: bool


def may_be_of_flights(path: Path) -> bool:
    """Of a roster that cannot be used."""
    try:
        return any(re.search(rf"(?i)\b({_OF_FLIGHTS}|seat)", text) for text in sheet_texts(path).values())
    except InputError:
        return False


def read_duties(path: Path, order: dates.DateOrder | None) -> dict[Duty, str]:
    """Each with its line."""
    sheets = read_sheets(path, ("vehicle", "person"), (*_TIMES, "seat"), _ALIASES)
    # Another sheet may list the vehicles or the staff.
    if not (timed := [_uniform(*sheet) for sheet in sheets if set(_TIMES) & set(sheet[0].columns)]):
        raise InputError(_NO_TIMES)
    table = pl.concat(timed)
    for column in ("vehicle", "person"):
        refuse(table, pl.col(column).is_null(), f"has no {column}")
    refuse(
        table, ~pl.col("seat").is_in(["driver", "left", "right"]), "has the seat '{seat}'; write driver, left or right"
    )
    # Both columns together, since a date in one can show the order of day and month in the other.
    cells = pl.concat([table["from"], table["to"].rename("from")])
    moments = dates.to_moments(cells, order)
    if order and (moments["day_s"].is_null() & cells.str.contains(_DATED)).any():
        with suppress(InputError):  # the setting may be meant for logs, and the dates show their own order
            moments = dates.to_moments(cells)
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
    rows = table.select(LINE, "vehicle", "number", "person", "seat", "of_flight").with_columns(
        a=from_s, b=to_s, c=is_utc
    )
    return {
        Duty(tidy_name(vehicle), number, tidy_name(who), *rest): line
        for line, vehicle, number, who, *rest in rows.rows()
    }


def _uniform(table: pl.DataFrame, header: Header) -> pl.DataFrame:
    """One sheet, with its days and times joined in `from` and `to`."""
    if (timed := set(_TIMES) & set(table.columns)) not in _WAYS_TO_TIME:
        raise InputError(_NO_TIMES)
    # A vehicle that nobody drives that day names nobody, and neither does a formula that found no one.
    named = ~pl.col("person").str.contains(r"^(0|#[A-Z/0]+[!?]?)$").fill_null(True)
    table = with_all(table, (*_TIMES, "seat")).filter(named | pl.col("person").is_null().all())
    start, end = (
        pl.when(time.str.contains(r"^0[.,]")).then(time).otherwise(time.str.replace(_TIME, "$1:$2"))
        for time in (pl.col("from"), pl.col("to"))
    )
    day, end_day = (dates.spelt_serials(pl.col(name)) for name in ("date", "end_date"))
    start_is_dated, end_is_dated = (time.str.contains(_DATED).fill_null(False) for time in (start, end))
    if "date" in timed:
        refuse(table, day.is_null() & ~start_is_dated, "has no date; give one on every line")
    if "end_date" not in timed:
        end_day = pl.when(end.is_null() & ~start_is_dated).then(day)

    # Under the heading Van, 7 is van 7.
    headings = [squash(name) for name in header.names]
    heading = next(word for word in ("vehicle", *_ALIASES["vehicle"].split()) if word in headings)
    number = pl.when(pl.col("vehicle").str.contains(r"^\d+$") & (heading in _KINDS)).then("vehicle")
    return table.select(
        LINE,
        "person",
        pl.when(start_is_dated).then(start).otherwise(pl.coalesce(day + " " + start, start, day)).alias("from"),
        pl.when(end_is_dated).then(end).otherwise(pl.coalesce(end_day + " " + end, end, end_day)).alias("to"),
        vehicle=pl.coalesce(f"{heading.capitalize()} " + number, "vehicle"),
        number=number,
        seat=pl.col("seat").str.to_lowercase().fill_null("driver"),
        of_flight=any(re.fullmatch(f"({_OF_FLIGHTS})(name|number)?", each) for each in headings),
    )
