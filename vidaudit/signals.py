"""What measuring hands to judging: scalars over time, on the trip's clock. Null means "not known"."""

from dataclasses import dataclass, field, fields

import polars as pl


def _no_rows() -> pl.DataFrame:
    return pl.DataFrame(schema={"t_s": pl.Float64})


@dataclass(frozen=True)
class Signals:
    """One table a stream, sorted by `t_s`. A column with no value in the whole trip may be absent.

    The columns are listed in docs/results.md.
    """

    video: pl.DataFrame = field(default_factory=_no_rows)
    wrist: pl.DataFrame = field(default_factory=_no_rows)
    vehicle: pl.DataFrame = field(default_factory=_no_rows)
    track: pl.DataFrame = field(default_factory=_no_rows)

    def to_table(self) -> pl.DataFrame:
        streams = [getattr(self, f.name).with_columns(stream=pl.lit(f.name)) for f in fields(self)]
        return pl.concat(streams, how="diagonal_relaxed")

    @classmethod
    def from_table(cls, table: pl.DataFrame) -> "Signals":
        streams = table.partition_by("stream", as_dict=True, include_key=False)
        return cls(
            **{
                str(name): pl.DataFrame([column for column in rows if column.null_count() < rows.height])
                for (name,), rows in streams.items()
            }
        )
