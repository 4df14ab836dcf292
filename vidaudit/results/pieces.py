"""A trip with its signals, as a thing that can be cut in time and joined to another."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import timedelta

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.results.records import Rest, StoredFile, TripRecord
from vidaudit.signals import MAX_GAP_S, Signals
from vidaudit.spans import Spans

_STREAMS = [each.name for each in fields(Signals)]


@dataclass(frozen=True)
class Piece:
    record: TripRecord
    signals: Signals

    def cut(self, from_s: float, to_s: float) -> "Piece":
        """This stretch, on a clock that starts at `from_s`. A file that it shares keeps only its own seconds."""
        record, moved = self.record, timedelta(seconds=round(from_s, 3))
        files = [
            file.model_copy(
                update={
                    "trip_start_s": file.trip_start_s - from_s,
                    "skip_s": max(file.skip_s, from_s - file.trip_start_s),
                    "duration_s": file.duration_s if file.span[1] <= to_s else to_s - file.trip_start_s,
                }
            )
            for file in record.files
            if (file.span[0] < to_s and file.span[1] > from_s) or from_s <= file.span[0] == file.span[1] <= to_s
        ]
        changes = {
            "files": files,
            "duration_s": round(to_s - from_s, 3),
            "start_local": record.start_local and record.start_local + moved,
            "start_utc": record.start_utc and record.start_utc + moved,
            "rests": [Rest(seat=r.seat, start_s=r.start_s - from_s, end_s=r.end_s - from_s) for r in record.rests],
        }
        # A sample at a cut belongs to what follows, but the very last one has nothing after it.
        last_s = np.inf if to_s >= record.duration_s else to_s
        time = np.array([[from_s - spans.ROUNDING_S, last_s]])
        streams = {name: _shifted(_rows_in(getattr(self.signals, name), time), -from_s, last_s) for name in _STREAMS}
        return Piece(record.model_copy(update=changes), Signals(**streams))


def signals_of(signals: Signals, files: Sequence[StoredFile], shift_s: float) -> Signals:
    """What came from these files, on a clock where the trip starts at `shift_s`."""
    streams = {}
    for name in _STREAMS:
        time = spans.merge([np.add(file.span, (-1e-3, 1e-3 * file.is_log)) for file in files if name in file.gives])
        streams[name] = _shifted(_rows_in(getattr(signals, name), time), shift_s)
    return Signals(**streams)


def filled(first: Signals, second: Signals) -> Signals:
    """The first, and the second wherever the first has nothing of that stream."""
    streams = {}
    for name in _STREAMS:
        own, other = getattr(first, name), getattr(second, name)
        if own.height and other.height:
            if name == "video":
                seats = other.partition_by("seat", as_dict=True).items()
                other = pl.concat(
                    _outside(rows, own.filter(seat=seat), own.filter(seat=seat)["until_s"], 0)
                    for (seat,), rows in seats
                )
            else:
                other = _outside(other, own, own["t_s"] + 2e-3, 2 * MAX_GAP_S)
            if "file_number" in own.columns and "file_number" in other.columns:
                other = other.with_columns(pl.col("file_number") + own["file_number"].max() + 1)
            own = pl.concat([own, other], how="diagonal_relaxed").sort("t_s", maintain_order=True)
        streams[name] = own if own.height else other
    return Signals(**streams)


def joined(files: Sequence[StoredFile]) -> list[StoredFile]:
    """Videos first and in order of time, and as one any file whose parts meet again."""
    whole: list[StoredFile] = []
    for file in sorted(files, key=lambda f: (f.kind, f.sha256, f.track, f.seat or "", f.span)):
        last = whole[-1] if whole else None
        alike = last and (last.kind, last.sha256, last.track, last.seat) == (
            file.kind,
            file.sha256,
            file.track,
            file.seat,
        )
        if (
            last
            and alike
            and abs(last.trip_start_s - file.trip_start_s) < 0.01
            and file.skip_s <= last.duration_s + 0.01
        ):
            whole[-1] = last.model_copy(update={"duration_s": max(last.duration_s, file.duration_s)})
        else:
            whole.append(file)
    order = {(file.kind, file.sha256): place for place, file in reversed(list(enumerate(files)))}
    return sorted(
        whole, key=lambda f: (f.kind != "video", f.kind == "spare", round(f.span[0], 2), order[f.kind, f.sha256])
    )


def _outside(rows: pl.DataFrame, others: pl.DataFrame, ends_s: pl.Series, bridge_s: float) -> pl.DataFrame:
    held = spans.merge(np.column_stack([others["t_s"], ends_s]) - 1e-3, bridge_s)
    return rows.filter(~spans.contains(held, rows["t_s"].to_numpy()))


def _rows_in(rows: pl.DataFrame, time: Spans) -> pl.DataFrame:
    return rows.filter(spans.contains(time, rows["t_s"].to_numpy())) if rows.height else rows


def _shifted(rows: pl.DataFrame, shift_s: float, last_s: float = np.inf) -> pl.DataFrame:
    if not rows.height:
        return Signals().video
    return rows.with_columns(pl.col("t_s") + shift_s, pl.col("^until_s$").clip(upper_bound=last_s) + shift_s)
