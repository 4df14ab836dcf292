"""The rows of a log's table as numbers, without the spoilt ones."""

import polars as pl

from vidaudit import tables
from vidaudit.errors import InputError
from vidaudit.sensors.columns import Column
from vidaudit.tables import LINE, Header

_MAX_BAD_SHARE = 0.05


def read_rows(
    header: Header, columns: dict[str, Column], sample_over: int, every: int, on_wrist: bool
) -> tuple[pl.DataFrame, pl.Series]:
    """The rows that hold a measurement, one for `every` so many, and the lines of those that are spoilt."""
    wanted = {role: column.index_ for role, column in columns.items() if role != "callsign"}
    clocks = [role for role in ("time", "elapsed", "date", "utc_offset") if role in wanted]
    spelt = [
        role
        for role in clocks
        if role in ("date", "utc_offset") or any(":" in cell for cell in header.cells(wanted[role])[-3:])
    ]
    blocks, bad = [], []
    for block in tables.read_blocks(header, wanted, sample_over):
        if "position" in wanted:
            pair = block["position"].cast(pl.String).str.extract_groups(r"(?<lat>[-\d.]+)[,; ]+(?<lon>[-\d.]+)")
            block = block.drop("position").hstack(pair.struct.unnest())
        spoilt, measures = block["overflow"], []
        for role in [role for role in block.columns[2:] if role not in spelt]:
            numbers, unread = tables.to_numbers(block[role], header)
            block, spoilt = block.with_columns(numbers), spoilt | unread
            measures += [] if role in clocks else [role]
        # Rows without any number are titles, units, comments or empty.
        filled = block.select(pl.any_horizontal(pl.col(measures).is_not_null())).to_series()
        timed = block.select(
            pl.any_horizontal(pl.col(clocks).cast(pl.String).str.contains(r"^\s*\d")) if spoilt.any() else False
        ).to_series()
        bad.append(block[LINE].filter(spoilt & (filled | timed.fill_null(False))))
        block = block.filter(filled & ~spoilt).drop("overflow")
        block = _thinned(block, every, on_wrist) if every > 1 else block
        blocks.append(block.with_columns(pl.col(spelt).cast(pl.String) + ""))  # a copy lets the block go
    return pl.concat(blocks), pl.concat(bad)


def damage_in(lines: pl.Series, good: int) -> tuple[str, ...]:
    if not len(lines):
        return ()
    message = (
        f"{len(lines):,} of {len(lines) + good:,} rows hold too many cells, or something that is no "
        f"number or time; the first is line {lines.min()!s}"
    )
    if not good or len(lines) > 1 + _MAX_BAD_SHARE * good:
        raise InputError(message)
    return (message,)


def _thinned(rows: pl.DataFrame, every: int, on_wrist: bool) -> pl.DataFrame:
    """Gestures need their tremor, so a wrist's samples are picked. An engine's would alias, so others are averaged."""
    starts = pl.int_range(pl.len()) % every == 0
    if "lat" in rows.columns:  # a new fix keeps its own time
        moved = pl.col("lat").forward_fill().diff().fill_null(0) != 0
        starts |= moved & ~moved.shift(fill_value=False)
    averaged = [] if on_wrist else [role for role in rows.columns if role[-2:] in ("_x", "_y", "_z")]
    values = (
        pl.col(role).mean() if role in averaged else pl.col(role).first(ignore_nulls=True) for role in rows.columns
    )
    return rows.group_by(group=starts.cum_sum(), maintain_order=True).agg(values).drop("group")
