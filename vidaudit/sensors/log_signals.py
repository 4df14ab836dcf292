"""A log to its signals. A worker that does only this loads no network."""

from dataclasses import replace

import polars as pl

from vidaudit.errors import InputError
from vidaudit.sensors.log import LogSource
from vidaudit.sensors.read import read_log
from vidaudit.sensors.vehicle import vehicle_signals
from vidaudit.sensors.wrist import wrist_signals
from vidaudit.signals import Signals
from vidaudit.weights import ModelSet

DAMAGE = "damage"


def log_signals(source: LogSource, models: ModelSet) -> pl.DataFrame:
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
    return pl.concat([signals.to_table(), pl.DataFrame({DAMAGE: damage}, {DAMAGE: pl.String})], how="diagonal")
