"""The small tables that people keep, such as rosters and labels: as CSV, or as an Excel workbook."""

import csv
import io
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

import polars as pl

from vidaudit.errors import InputError
from vidaudit.tables import LINE, Header, header_in, read_blocks
from vidaudit.text import decoded, read_bytes, squash

MAX_BYTES = 50_000_000

_MAX_COLUMNS = 100
_EXCEL_ZERO = datetime(1899, 12, 31)


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), aliases: Mapping[str, str] | None = None
) -> tuple[pl.DataFrame, Header]:
    """All its sheets as one. An optional column that is absent is null."""
    tables, headers = zip(*read_sheets(path, required, optional, aliases), strict=True)
    return with_all(pl.concat(tables, how="diagonal"), optional), headers[0]


def with_all(table: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    return table.with_columns(pl.lit(None, pl.String).alias(name) for name in columns if name not in table.columns)


def read_sheets(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), aliases: Mapping[str, str] | None = None
) -> list[tuple[pl.DataFrame, Header]]:
    """Of each sheet that has the required columns, those named, as trimmed text or null, with each row's `line`.

    `aliases` gives a column's other names, the likeliest first, with spaces between.
    """
    spellings = {name: [squash(name), *(aliases or {}).get(name, "").split()] for name in (*required, *optional)}

    def columns_in(names: Sequence[str]) -> dict[str, int]:
        own = list(map(squash, names))
        found = {name: [own.index(each) for each in others if each in own] for name, others in spellings.items()}
        return {name: places[0] for name, places in found.items() if places}

    sheets = sheet_texts(path)
    headers = {title: header_in(path, text, lambda names: len(columns_in(names))) for title, text in sheets.items()}
    found = {title: (header, columns_in(header.names)) for title, header in headers.items() if header}
    whole = {title: pair for title, pair in found.items() if set(required) <= set(pair[1])}
    if not whole:
        best: Mapping[str, int] = max((columns for _, columns in found.values()), key=len, default={})
        absent = ", ".join(f"'{name}'" for name in required if name not in best)
        raise InputError(f"no column {absent}; the header must name {', '.join(required)}")
    tables = []
    for title, (header, columns) in whole.items():
        rows = _rows(header, sheets[title], columns, len(required))
        rows = rows.with_columns(pl.col(LINE).cast(pl.String) + f" of '{title}'" * (len(sheets) > 1))
        refuse(rows, pl.col("overflow"), "has more cells than the header; quote those that hold the separator")
        tables += [(rows.drop("overflow"), header)] if rows.height else []
    if not tables:
        raise InputError("the table has no rows below its header")
    return tables


def lying_in(paths: Sequence[Path], stem: str) -> list[Path]:
    """The tables of that name directly in those of the paths that are folders."""
    names = (f"{stem}.csv", f"{stem}.xlsx")
    return sorted({file for path in paths for file in path.resolve().glob("*") if file.name.lower() in names})


def refuse(table: pl.DataFrame, wrong: pl.Expr | pl.Series, message: str) -> None:
    """Raise for the first wrong row. `message` may name its cells, as in `{person}`."""
    if (rows := table.filter(wrong)).height:
        row = rows.row(0, named=True)
        raise InputError(f"line {row[LINE]} {message.format_map({k: str(v)[:80] for k, v in row.items()})}")


def _rows(header: Header, text: str, columns: Mapping[str, int], required: int) -> pl.DataFrame:
    """Without empty rows, comments and repeats of the header."""
    names = list(map(squash, header.names))
    if twice := [name for name, place in columns.items() if names.count(names[place]) > 1]:
        raise InputError(f"line {header.line} names the column '{twice[0]}' twice")
    trimmed = pl.col(list(columns)).str.replace_all("\0", "").str.strip_chars()
    table = pl.concat(read_blocks(header, columns, text=text)).with_columns(pl.when(trimmed != "").then(trimmed))
    filled = pl.sum_horizontal(pl.col(list(columns)).is_not_null())
    first = pl.col(min(columns, key=columns.__getitem__))
    comment = first.str.starts_with("#").fill_null(False) & (filled < required)
    repeated = pl.all_horizontal(pl.col(name).eq_missing(header.names[i]) for name, i in columns.items())
    return table.filter(filled > 0, ~comment, ~repeated)


def sheet_texts(path: Path) -> dict[str, str]:
    """As CSV, by title."""
    data = read_bytes(path, MAX_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it is an old Excel file, or has a password; save it as .xlsx without one, or as CSV")
    if not data.startswith(b"PK\x03\x04"):
        return {"": decoded(data)}
    import openpyxl

    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
            raise InputError(f"a workbook may hold at most {MAX_BYTES // 10**6} MB unpacked; split it")
        with warnings.catch_warnings(action="ignore"):  # of styles and features that it does not keep
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: _as_csv(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # openpyxl's errors have no common base
        raise InputError(f"not a workbook that can be read ({error}); save it as .xlsx or as CSV") from error


def _as_csv(sheet: Any) -> str:
    sheet.reset_dimensions()  # some programs state them wrongly
    text = io.StringIO()
    csv.writer(text).writerows(map(_spelt, row[:_MAX_COLUMNS]) for row in sheet.iter_rows())
    return text.getvalue()


def _spelt(cell: Any) -> object:
    """Dates in ISO order. A time has seconds only where Excel shows them, since 1:23 may have been typed for 83 s."""
    value, shown = cell.value, (cell.number_format or "").lower()
    if isinstance(value, time):
        value = datetime.combine(_EXCEL_ZERO, value)
    if isinstance(value, datetime) and value.year <= 1900:
        value -= _EXCEL_ZERO
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}" + f":{seconds:06.3f}" * bool(seconds or "ss" in shown)
    if isinstance(value, datetime) and value.time() == time() and "h" not in shown:
        return value.date()
    return value
