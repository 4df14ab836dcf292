"""A trip's sensor logs as signals on its clock."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from vidaudit import __version__
from vidaudit.measure.inputs import digest, reading_s
from vidaudit.results.cache import Cache
from vidaudit.sensors.log_signals import DAMAGE, log_signals
from vidaudit.signals import Signals
from vidaudit.trips.trip import PlacedLog
from vidaudit.vision.inventory import gesture_models, hashes, taught
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers

_REVISION = 2  # raise it when the code reads logs otherwise, so that none is taken from the cache


class LogStage:
    def __init__(self, workers: Workers, cache: Cache, models: ModelSet) -> None:
        self._workers, self._cache, self._model_set = workers, cache, models
        self.models, self.taught = hashes(gesture_models(models)), taught(gesture_models(models))
        self.key = digest(__version__, _REVISION, sorted(self.models.items()))

    def measure(self, placed: PlacedLog, sha256s: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
        """This trip's part of the log, as `Signals.to_table` lays it out, and what could not be read of it."""
        source = placed.log
        code = self.key if source.kind == "wrist" else (__version__, _REVISION)
        key = digest(code, sha256s, [path.name for path in source.paths], replace(source, paths=()))
        table = self._cache.get_table(sha256s[0], key)
        if table is None:
            timeout_s = sum(map(reading_s, source.paths))
            table = self._workers.submit(log_signals, source, self._model_set, timeout_s=timeout_s).result()
            self._cache.put_table(sha256s[0], key, table)
        own = table.filter(pl.col("t_s").is_between(placed.skip_s, placed.duration_s)).drop(DAMAGE)
        return own.with_columns(pl.col("t_s") + placed.trip_start_s), table[DAMAGE].drop_nulls().to_list()


def joined(tables: Sequence[pl.DataFrame]) -> Signals:
    """Where two logs give the same stream for the same time, the earlier one speaks."""
    parts: dict[str, list[pl.DataFrame]] = {}
    streams = [rows for table in tables for rows in table.partition_by("stream")]
    for rows in sorted(streams, key=lambda rows: rows["t_s"][0]):
        earlier = parts.setdefault(rows["stream"][0], [])
        if later := (rows.filter(pl.col("t_s") > earlier[-1]["t_s"][-1]) if earlier else rows).height:
            earlier.append(rows.tail(later))
    kept = [rows for each in parts.values() for rows in each]
    return Signals.from_table(pl.concat(kept, how="diagonal_relaxed")) if kept else Signals()
