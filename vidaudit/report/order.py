"""The order in which a person should look at events."""

from typing import get_args

import polars as pl

from vidaudit.terms import SEVERITIES, Status


def worst_first(events: pl.DataFrame) -> pl.DataFrame:
    """Findings before the rest; then the gravest, the surest and the longest."""
    return events.sort(
        pl.col("status").cast(pl.Enum(get_args(Status))),
        pl.col("severity").cast(pl.Enum(SEVERITIES[::-1])),
        -pl.col("confidence"),
        pl.col("start_s") - pl.col("end_s"),
        "event_id",
    )
