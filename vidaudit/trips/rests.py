"""Declared rests from a sheet, beside those in `trip.toml`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta, timezone
from pathlib import Path

import polars as pl

from vidaudit import dates
from vidaudit.errors import InputError, UsageError
from vidaudit.sheets import read_table, refuse
from vidaudit.tables import LINE
from vidaudit.text import squash
from vidaudit.trips.config import Rest
from vidaudit.trips.draft import Draft

_ALIASES = {
    "flight": "flightnumber flightno callsign folder aircraft tail registration",
    "start": "from starttime reststart",
    "end": "to endtime restend",
    "date": "day flightdate",
}
_SEATS = {"left": "left", "l": "left", "right": "right", "r": "right"}


def add_rests(path: Path, order: dates.DateOrder | None, drafts: Sequence[Draft]) -> list[str]:
    """Give each line to its flight, and return in words those that fit none. A doubt stops all: rest would be sleep."""
    try:
        unmatched = []
        for line, flight, day_s, rest in _read(path, order):
            fitting = [draft for draft in drafts if squash(flight) in _names(draft) and _flies_on(draft, day_s)]
            if len(fitting) > 1:
                raise InputError(f"line {line} fits {len(fitting)} flights; give its date, or its folder's name")
            for draft in fitting:
                config = draft.first.config
                draft.first = replace(draft.first, config=config.model_copy(update={"rest": (*config.rest, rest)}))
            when = "" if day_s is None else " on that day"
            unmatched += [f"{path}: line {line} has the flight '{flight}', which no trip has{when}"] * (not fitting)
    except InputError as error:
        raise UsageError(f"{path}: {error}") from error
    return unmatched


def _read(path: Path, order: dates.DateOrder | None) -> list[tuple[str, str, float | None, Rest]]:
    table, _ = read_table(path, ("flight", "seat", "start", "end"), ("date",), _ALIASES)
    table = table.with_columns(
        dates.spelt_serials(pl.col("date")).alias("date"),
        side=pl.col("seat").str.to_lowercase().replace_strict(_SEATS, default=None),
    )
    refuse(table, pl.col("flight").is_null(), "has no flight")
    refuse(table, pl.col("side").is_null(), "has the seat '{seat}'; write left or right")
    days = dates.to_moments(table["date"], order)["day_s"]
    refuse(table, days.is_null() & table["date"].is_not_null(), "has '{date}' as date; write one such as 2026-03-14")
    edges = []
    for name in ("start", "end"):
        moments = dates.to_moments(table[name].str.replace(r"^(\d\d)(\d\d)([zZ]?)$", "$1:$2$3"), order)
        refuse(table, moments["time_s"].is_null(), f"has '{{{name}}}' as {name}; write a time such as 02:10 or 02:10Z")
        days = days.fill_null(moments["day_s"])
        edges.append(
            [
                dates.local_time(time_s)
                .time()
                .replace(tzinfo=None if offset_s is None else timezone(timedelta(0, offset_s)))
                for _, time_s, offset_s in moments.rows()
            ]
        )
    rests = [Rest(seat=seat, start=start, end=end) for seat, start, end in zip(table["side"], *edges, strict=True)]
    return list(zip(table[LINE], table["flight"], days, rests, strict=True))


def _names(draft: Draft) -> set[str]:
    config = draft.first.config
    names = (
        config.flight_number,
        draft.flight_number,
        config.vehicle,
        draft.card.name,
        *Path(draft.first.source).parts[:-1],
    )
    return {squash(name) for name in names if name}


def _flies_on(draft: Draft, day_s: float | None) -> bool:
    starts_s = [start_s for start_s in (draft.local_s, draft.utc_s) if start_s is not None]
    return (
        day_s is None or not starts_s or any(-draft.duration_s < start_s - day_s < dates.DAY_S for start_s in starts_s)
    )
