"""A trip's sensor logs as signals on its clock."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from vidaudit.errors import InputError
from vidaudit.measure.bench import Bench, reading_s
from vidaudit.sensors.log import LogSource
from vidaudit.sensors.read import read_log
from vidaudit.sensors.vehicle import vehicle_signals
from vidaudit.sensors.wrist import wrist_signals
from vidaudit.signals import Signals
from vidaudit.trips.trip import PlacedLog

_DAMAGE = "damage"


def measure_log(bench: Bench, placed: PlacedLog, sha256s: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """This trip's part of the log, as `Signals.to_table` lays it out, and what could not be read of it."""
    source = placed.log
    key = bench.key(sha256s, [path.name for path in source.paths], replace(source, paths=()))
    table = bench.load(sha256s[0], key)
    if table is None:
        timeout_s = sum(map(reading_s, source.paths))
        table = bench.workers.submit(_signals, source, bench.models_dir, timeout_s=timeout_s).result()
        bench.keep(sha256s[0], key, table)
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


def _signals(source: LogSource, models_dir: Path | None) -> pl.DataFrame:
    log = read_log(source)
    signals, damage = Signals(track=log.gps), list(log.damage)
    try:
        if log.imu.height and source.kind == "wrist":
            signals = replace(signals, wrist=wrist_signals(log, source.wrist, models_dir))
        elif log.imu.height:
            signals = replace(signals, vehicle=vehicle_signals(log))
    except InputError as error:
        if log.gps.is_empty():
            raise
        damage.append(str(error))
    return pl.concat([signals.to_table(), pl.DataFrame({_DAMAGE: damage}, {_DAMAGE: pl.String})], how="diagonal")
