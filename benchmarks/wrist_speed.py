"""CPU time to read and match a 100 Hz wrist log: python -m benchmarks.wrist_speed [HOURS...]

The log is composed: HA24's eating and drinking end to end, which keep the paper's trigger busy.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from models.recipes.gestures import read_parts
from vidaudit.rules.policy import load_policy
from vidaudit.rules.wrist import judge_wrist
from vidaudit.sensors.log import LogSource
from vidaudit.sensors.read import read_log
from vidaudit.sensors.wrist import wrist_signals
from vidaudit.weights import SHIPPED_MODELS

RATE_HZ = 100


def main() -> None:
    parts = read_parts("ha24_watch/ha24.parquet", "label", "recording")
    meals = pl.concat(imu for (label, _), imu in parts.items() if label in ("eating", "drinking")).drop("t_s")
    for hours in map(float, sys.argv[1:] or (1, 10)):
        rows = np.arange(round(hours * 3600 * RATE_HZ))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "wrist.csv")
            meals[rows % meals.height].insert_column(0, pl.Series("time_s", rows / RATE_HZ)).write_csv(
                path, float_precision=3
            )
            clock = [time.process_time()]
            log = read_log(LogSource((path,), "wrist"))
            clock.append(time.process_time())
            signals = wrist_signals(log, None, SHIPPED_MODELS)
            clock.append(time.process_time())
            judge_wrist(signals, load_policy("fleet").wrist)
            clock.append(time.process_time())
        reading, matching, judging = np.diff(clock)
        print(f"{hours:g} h: reading {reading:.2f} s, both methods {matching:.2f} s, judging {judging:.3f} s")


if __name__ == "__main__":
    main()
