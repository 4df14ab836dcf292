"""The random sample of unflagged footage from which a review estimates misses."""

import hashlib
import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.results.records import BY_RULES, TripRecord
from vidaudit.rules.registry import BEHAVIOURS
from vidaudit.scoring.score import LABELLED

STRETCH_S = 10.0
_MIN_STRETCH_S = 2.0  # nothing shorter can hold a behaviour


class Stretch(NamedTuple):
    """Times are on the trip's clock. Sorting stretches shuffles them, the same way every time."""

    lot: str
    trip: str
    seat: str
    start_s: float
    end_s: float


def shows_in_a_stretch(behaviour: str) -> bool:
    """Whether a few seconds of video can show it, unlike a count over a trip or a sensor event."""
    return behaviour in LABELLED or behaviour not in BEHAVIOURS


def seat_times(
    records: Sequence[TripRecord], events: pl.DataFrame
) -> Iterator[tuple[TripRecord, str, spans.Spans, spans.Spans]]:
    """For each trip and seat, its footage and the part of that which no event flags."""
    names = [name for name in events["judged_behaviour"].unique() if shows_in_a_stretch(name)]
    flags = events.filter(BY_RULES, pl.col("origin") == "video", pl.col("judged_behaviour").is_in(names)).select(
        "trip", "seat", "trip_start_s", to_s=pl.col("trip_start_s") + pl.col("end_s") - pl.col("start_s")
    )
    flagged = flags.partition_by("trip", "seat", as_dict=True, include_key=False)
    for record in records:
        for seat in record.seats:
            footage = spans.merge([file.span for file in record.videos_of(seat)])
            found = flagged.get((record.trip, seat))
            yield (
                record,
                seat,
                footage,
                spans.subtract(footage, spans.merge([] if found is None else found.rows())),
            )


def sample_stretches(records: Sequence[TripRecord], events: pl.DataFrame, count: int) -> list[Stretch]:
    """The first `count` of all unflagged stretches, in an order drawn from their files' hashes.

    Every stretch has the same chance, time that the camera could not see included, and a rescan or a longer
    sample keeps the earlier ones.
    """

    def every() -> Iterator[Stretch]:
        for record, seat, _, unflagged in seat_times(records, events):
            files = sorted(record.videos_of(seat), key=lambda f: f.span[0])
            grids = [f.trip_start_s + np.arange(f.skip_s, f.duration_s, STRETCH_S) for f in files]
            cuts = np.unique(np.concatenate([unflagged.ravel(), *grids]))
            pieces = np.column_stack([cuts[:-1], cuts[1:]])[spans.contains(unflagged, cuts[:-1])]
            pieces = spans.lasting(pieces, _MIN_STRETCH_S)
            owners = np.searchsorted([f.span[0] for f in files], pieces.mean(axis=1)) - 1
            for owner, (start_s, end_s) in zip(owners.tolist(), pieces.tolist(), strict=True):
                name = f"{files[owner].sha256} {seat} {start_s - files[owner].trip_start_s:.1f}"
                yield Stretch(hashlib.sha256(name.encode()).hexdigest()[:16], record.trip, seat, start_s, end_s)

    return heapq.nsmallest(count, every())
