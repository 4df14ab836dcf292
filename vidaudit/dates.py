"""Dates and clock times in tables, however they are spelt. A clock reading is seconds since 1970."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

import polars as pl

from vidaudit.errors import InputError

DateOrder = Literal["dmy", "mdy"]
DAY_S = 86_400
ZONE_STEP_S = 900  # every time zone is a whole number of these from UTC
GPS_ERA_S = 1024 * 7 * DAY_S

_EPOCH = datetime(1970, 1, 1)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MOMENT = (
    r"(?i)^(?<day>|.*?[^\d:])(?:(?<h>\d{1,2}):(?<m>\d\d)(?::(?<s>\d\d)(?:[.,:](?<part>\d+))?)?|(?<hour>\d\d?)\s*(?<half>[ap])m)"
    r"\s*(?:(?<noon>[ap])\.?m\.?)?\s*(?<zone>(?:z|utc|gmt)?\s*(?:[-+]\d\d?(?::?\d\d)?)?)$"
)
_BLOCK = 50_000  # cells at a time, since their parts take many times the room
_MAX_DAYS = 10_000
_SERIAL_OF_1970, _SERIALS = 25_569, (36_526, 73_050)  # a spreadsheet counts days; these are this century's


def reading(moment: datetime) -> float:
    """What the clock shows, whatever its zone."""
    return (moment.replace(tzinfo=None) - _EPOCH).total_seconds()


def local_time(reading_s: float) -> datetime:
    return _EPOCH + timedelta(seconds=reading_s)


def utc_time(reading_s: float) -> datetime:
    return local_time(reading_s).replace(tzinfo=UTC)


def unrolled(utc_s: float) -> float:
    """GPS counts 1,024 weeks and starts again, and an old receiver then gives a date that is as much too early."""
    return utc_s + GPS_ERA_S if utc_s + GPS_ERA_S < datetime.now(UTC).timestamp() + DAY_S else utc_s


def first_fix_late_s(ahead_s: float) -> float:
    """After a cold start the first fix comes late. How far it is ahead of a clip's name says how late, in any zone."""
    return late_s if (late_s := ahead_s % ZONE_STEP_S) < 300 else 0


def zone_offset_s(text: str) -> int | None:
    """The offset of `Z`, `UTC`, `+02:00` or `GMT-5`."""
    match = re.fullmatch(r"(z|utc|gmt)?\s*(?:([-+])([01]?\d)(?::?([0-5]\d))?)?", text.strip(), re.I)
    if not match or not match[0]:
        return None
    return (-1 if match[2] == "-" else 1) * (3600 * int(match[3] or 0) + 60 * int(match[4] or 0))


def zone(name: str) -> tzinfo:
    """A zone by its offset or its name in the tz database, such as `Europe/London`."""
    offset_s = zone_offset_s(name)
    return ZoneInfo(name) if offset_s is None else timezone(timedelta(seconds=offset_s))


def to_durations(cells: pl.Series) -> pl.Series:
    """`1:23.5` and `0:01:23` as seconds; null for anything else."""
    parts = cells.str.replace(",", ".").str.extract_groups(r"^(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$")
    hours, minutes, seconds = parts.struct.unnest().cast(pl.Float64, strict=False)
    return (3600 * hours.fill_null(0) + 60 * minutes + seconds).alias(cells.name)


def spelt_serials(cells: pl.Expr) -> pl.Expr:
    """With each day that a spreadsheet has left as its number spelt as a date."""
    serial = cells.cast(pl.Int32, strict=False)
    return (
        pl.when(serial.is_between(*_SERIALS))
        .then((serial - _SERIAL_OF_1970).cast(pl.Date).cast(pl.String))
        .otherwise(cells)
    )


def to_moments(cells: pl.Series, order: DateOrder | None = None) -> pl.DataFrame:
    """`day_s` (the reading at that midnight), `time_s` (since then) and `offset_s`; null if not given."""
    cells = cells.str.strip_chars().rename("text")
    for pattern, offset_s in (("%Y-%m-%dT%H:%M:%S%.fZ", 0), ("%Y-%m-%dT%H:%M:%S%.f", None)):
        # Ten times as fast as the general way, for the spelling that long logs use.
        if cells.head(1).str.replace(" ", "T").str.to_datetime(pattern, strict=False).null_count() == 0:
            parsed = cells.str.replace(" ", "T").str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
            if parsed.null_count() == cells.null_count():
                us = parsed.dt.epoch("us")
                day_s = us // (DAY_S * 10**6) * DAY_S
                frame = pl.DataFrame({"day_s": day_s, "time_s": (us - day_s * 10**6) / 1e6})
                return frame.with_columns(offset_s=offset_s).cast(pl.Float64)
    serial = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    if serial.null_count() == cells.null_count() < len(cells) and serial.is_between(*_SERIALS).all():
        seconds = ((serial - _SERIAL_OF_1970) * DAY_S).round(3)
        since_s = None if (serial % 1 == 0).all() else seconds % DAY_S
        frame = pl.DataFrame({"day_s": seconds // DAY_S * DAY_S, "time_s": since_s})
        return frame.with_columns(offset_s=None).cast(pl.Float64)
    parts = pl.concat(_parts(cells.slice(start, _BLOCK)) for start in range(0, len(cells) + 1, _BLOCK))
    days, zones = (parts[name].drop_nulls().unique(maintain_order=True).head(_MAX_DAYS) for name in ("day", "zone"))
    moments = parts.select(
        day_s=_look_up(parts["day"], _read_days(days.to_list(), order)),
        time_s="time_s",
        offset_s=_look_up(parts["zone"], {zone: zone_offset_s(zone) for zone in zones}),
    )
    wrong = ((moments["day_s"].is_null() & (parts["day"] != "")) | ~parts["valid"]).fill_null(True)
    return moments.select(pl.when(~wrong).then(pl.all()))


def _parts(cells: pl.Series) -> pl.DataFrame:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False)

    hour, half = pl.coalesce(number("h"), number("hour")), pl.coalesce("noon", "half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    fraction = ("0." + pl.col("part")).cast(pl.Float64, strict=False).fill_null(0)
    time_s = 3600 * hour + 60 * number("m").fill_null(0) + number("s").fill_null(0) + fraction
    valid = (time_s <= DAY_S) & (number("m").fill_null(0) < 60) & (number("s").fill_null(0) <= 60)
    parts = cells.str.extract_groups(_MOMENT).struct.unnest()
    return parts.select(pl.col("day").fill_null(cells), "zone", time_s=time_s, valid=valid.fill_null(True))


def _look_up(cells: pl.Series, values: dict[str, int | None]) -> pl.Series:
    known = {text: value for text, value in values.items() if value is not None}
    if not known:
        return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    return cells.replace_strict(known, default=None, return_dtype=pl.Float64)


def _read_days(texts: list[str], order: DateOrder | None) -> dict[str, int | None]:
    """One order of day and month holds for all: the one under which most of them are dates."""
    orders: tuple[DateOrder, ...] = (order,) if order else ("dmy", "mdy")
    readings = [{text: _read_day(text, each) for text in texts} for each in orders]
    unread = [list(each.values()).count(None) for each in readings]
    if unread[0] == unread[-1] and readings[0] != readings[-1]:
        text = next(text for text in texts if readings[0][text] != readings[-1][text])
        raise InputError(
            f"the date '{text.strip(' T,')}' may be day first or month first; "
            'write dates as YYYY-MM-DD, or set date_order = "dmy" or "mdy" in trip.toml'
        )
    return readings[unread.index(min(unread))]


def _read_day(text: str, order: DateOrder) -> int | None:
    """dateutil would fill in what is missing, swap day and month in silence, and refuse ExifTool's spelling."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th|t$)|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b", "", text[:60].lower())
    numbers, words = re.findall(r"[0-9]+", text), re.findall(r"[a-z]+", text)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if len(words) == 1 and words[0][:3] in _MONTHS and len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
        month = str(_MONTHS.index(words[0][:3]) + 1)
    elif words or len(numbers) != 3:
        return None
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    elif order == "dmy" or "." in text:  # nobody puts the month first with dots
        day, month, year = numbers
    else:
        month, day, year = numbers
    if len(year) in (2, 4):
        with suppress(ValueError, OverflowError):
            return (date(int(year) + 2000 * (len(year) == 2), int(month), int(day)) - _EPOCH.date()).days * DAY_S
    return None
