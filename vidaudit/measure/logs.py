"""A trip's sensor logs as signals on its clock."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from vidaudit import __version__
from vidaudit.errors import InputError
from vidaudit.measure.inputs import digest, reading_s
from vidaudit.results.cache import Cache
from vidaudit.sensors.log import LogSource
from vidaudit.sensors.read import read_log
from vidaudit.sensors.vehicle import vehicle_signals
from vidaudit.sensors.wrist import wrist_signals
from vidaudit.signals import Signals
from vidaudit.trips.trip import PlacedLog
from vidaudit.vision.inventory import gesture_models, hashes, taught
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers

_DAMAGE = "damage"


class LogStage:
    def __init__(self, workers: Workers, cache: Cache, models: ModelSet) -> None:
        self._workers, self._cache, self._model_set = workers, cache, models
        self.models, self.taught = hashes(gesture_models(models)), taught(gesture_models(models))
        self.key = digest(__version__, sorted(self.models.items()))

    def measure(self, placed: PlacedLog, sha256s: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
        """This trip's part of the log, as `Signals.to_table` lays it out, and what could not be read of it."""
        source = placed.log
        code = self.key if source.kind == "wrist" else __version__
        key = digest(code, sha256s, [path.name for path in source.paths], replace(source, paths=()))
        table = self._cache.get_table(sha256s[0], key)
        if table is None:
            timeout_s = sum(map(reading_s, source.paths))
            table = self._workers.submit(_signals, source, self._model_set, timeout_s=timeout_s).result()
            self._cache.put_table(sha256s[0], key, table)
        own = table.filter(pl.col("t_s").is_between(placed.skip_s, placed.duration_s)).drop(_DAMAGE)
        return own.with_columns(pl.col("t_s") + placed.trip_start_s), table[_DAMAGE].drop_nulls().to_list()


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


def _signals(source: LogSource, models: ModelSet) -> pl.DataFrame:
    log = read_log(source)
    signals, damage = Signals(track=log.gps), list(log.damage)
    try:
        if log.imu.height and source.kind == "wrist":
            signals = replace(signals, wrist=wrist_signals(log, source.wrist, models))
        elif log.imu.height:
            signals = replace(signals, vehicle=vehicle_signals(log))
    except InputError as error:
        if log.gps.is_empty():
            raise
        damage.append(str(error))
    return pl.concat([signals.to_table(), pl.DataFrame({_DAMAGE: damage}, {_DAMAGE: pl.String})], how="diagonal")
