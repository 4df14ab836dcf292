"""Opening a results folder to change it: what an earlier version or an interrupted command left is seen to first."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import polars as pl

from vidaudit.errors import StoreError
from vidaudit.results import purge
from vidaudit.results.folder import Results
from vidaudit.results.judging import stored_context
from vidaudit.results.records import EVENT_SCHEMA, FORMAT_VERSION
from vidaudit.results.summary import Summary
from vidaudit.rules.policy import SHIPPED
from vidaudit.weights import shipped_dir


@contextmanager
def writing(results: Results) -> Iterator[Summary]:
    """The folder is locked meanwhile. Whoever changes a trip writes the summary."""
    with results.locked():
        if not (summary := Summary(results)).is_current:
            _upgrade(results)
            results.align_signals(results.trip_names())
            summary.write()
        yield Summary(results) if purge.finish(results) else summary


def _upgrade(results: Results) -> None:
    """Format 1's events gain their speed and place, its signals one schema, and its records what was the user's own.

    It can be run again.
    """
    for outline in (each for each in results.outlines()[0] if each.format_version < FORMAT_VERSION):
        record = results.record(outline.trip)
        events = signals = None
        with suppress(StoreError):  # which is named, or mended, when the trip is next used
            context = stored_context(record, signals := results.signals(record.trip))
            rows = results.events([record.trip]).to_dicts()
            events = pl.DataFrame([row | context.speed_and_place(row["trip_start_s"]) for row in rows], EVENT_SCHEMA)
        own = [name for name in record.provenance.models if "/" in name and not list(shipped_dir().glob(f"{name}.*"))]
        changes = {
            "format_version": FORMAT_VERSION,
            "own_policy": record.policy not in SHIPPED,
            "provenance": record.provenance.model_copy(update={"taught": own}),
        }
        results.save(record.model_copy(update=changes), events, signals)
