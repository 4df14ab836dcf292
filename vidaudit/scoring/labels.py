"""Ground truth, as people write it down."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from vidaudit.dates import to_durations
from vidaudit.errors import InputError, Problem, UsageError
from vidaudit.sheets import lying_in, read_table, refuse
from vidaudit.tables import Header, to_numbers

CLEAN = "none"  # the behaviour of a file in which nothing happens

_ALIASES = {
    "file": "filename source video videofile clip clipname path",
    "behaviour": "behavior label event eventtype activity type",
    "start_s": "start starttime starttimes startsec startseconds from begin",
    "end_s": "end endtime endtimes endsec endseconds to stop finish",
}


def read_labels(path: Path) -> pl.DataFrame:
    """`file`, `behaviour`, `start_s`, `end_s`, `certainty` (`sure` or `unsure`) and `seat` (null for any).

    Only a row of the behaviour `none` may lack its times.
    """
    table, header = read_table(path, ("file", "behaviour", "start_s", "end_s"), ("certainty", "seat"), _ALIASES)
    table = table.with_columns(
        pl.col("file").str.replace_all("\\", "/", literal=True).str.strip_prefix("./"),
        pl.col("behaviour").str.to_lowercase().str.replace_all(r"[\s-]+", "_"),
        pl.col("certainty").str.to_lowercase().fill_null("sure"),
        pl.col("seat").str.to_lowercase(),
        _seconds(table, "start_s", header),
        _seconds(table, "end_s", header),
    )
    for column in ("file", "behaviour"):
        refuse(table, pl.col(column).is_null(), f"has no {column}")
    for column in ("start_s", "end_s"):
        refuse(table, pl.col(column).is_null() & (pl.col("behaviour") != CLEAN), f"has no {column}")
    refuse(table, pl.col("start_s") < 0, "starts at {start_s} s, before the file does")
    refuse(table, pl.col("end_s") < pl.col("start_s"), "ends at {end_s} s, before it starts at {start_s} s")
    certain, seated = (
        pl.col("certainty").is_in(["sure", "unsure"]),
        pl.col("seat").is_in(["driver", "left", "right"]),
    )
    refuse(table, ~certain, "has the certainty '{certainty}'; write sure or unsure")
    refuse(table, ~seated, "has the seat '{seat}'; write driver, left or right")
    return table.select("file", "behaviour", "start_s", "end_s", "certainty", "seat").unique(maintain_order=True)


def named_labels(path: Path | None) -> pl.DataFrame | None:
    """Those that an option names."""
    try:
        return read_labels(path) if path else None
    except InputError as error:
        raise UsageError(f"{path}: {error}") from error


def labels_in(paths: Sequence[Path], base: Path) -> tuple[pl.DataFrame | None, list[Problem]]:
    """The labels in each scanned folder that has some, with their files named from `base`."""
    tables, problems = [], []
    for path in lying_in(paths, "labels"):
        folder, inside = path.parent, path.parent.relative_to(base)
        try:
            table = read_labels(path)
        except InputError as error:
            problems.append(Problem((inside / path.name).as_posix(), str(error)))
            continue
        names = [(inside / name).as_posix() if os.path.lexists(folder / name) else name for name in table["file"]]
        tables.append(table.with_columns(file=pl.Series(names, dtype=pl.String)))
    return pl.concat(tables).unique(maintain_order=True) if tables else None, problems


def _seconds(table: pl.DataFrame, column: str, header: Header) -> pl.Series:
    numbers, unread = to_numbers(table[column].str.replace(r"(?i)\s*s(ec)?$", ""), header)
    seconds = numbers.fill_null(to_durations(table[column]))
    refuse(table, unread & seconds.is_null(), f"has '{{{column}}}' as {column}; write seconds, such as 83.5")
    return seconds
