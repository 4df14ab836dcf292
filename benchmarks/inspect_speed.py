"""Time `vidaudit inspect` on a synthetic fleet of 10,000 files, and the reading of long synthetic logs.

python -m benchmarks.inspect_speed
"""

import io
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import av
import numpy as np
import polars as pl

from vidaudit.sensors.log import LogSource
from vidaudit.sensors.read import read_log

FILES, VEHICLES = 10_000, 20


def one_minute_clip() -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=1, width=64, height=64)
        for _ in range(60):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
        container.mux(stream.encode())
    return buffer.getvalue()


def write_log(path: Path, hours: int) -> None:
    rows = hours * 360_000
    values = np.random.default_rng(0).normal([0, 0, 9.8, 0, 0, 0], 0.5, (rows, 6))
    table = pl.DataFrame(values, schema=["ax", "ay", "az", "gx", "gy", "gz"])
    table.insert_column(0, pl.Series("time_s", np.arange(rows) / 100)).write_csv(path, float_precision=4)


def write_fleet(folder: Path) -> None:
    """Three cameras a vehicle, in trips of 40 minutes."""
    clip = one_minute_clip()
    for index in range(FILES):
        minute, camera = divmod(index // VEHICLES, 3)
        card = folder / f"van{index % VEHICLES}" / "DCIM" / "Movie"
        card.mkdir(parents=True, exist_ok=True)
        start = datetime(2026, 3, 2, 6) + timedelta(minutes=minute + 60 * (minute // 40))
        (card / f"{start:%Y_%m%d_%H%M%S}_{index:06}{'FIR'[camera]}.MP4").write_bytes(clip)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for hours in (1, 10):
            write_log(log := folder / f"wrist_{hours}h.csv", hours)
            started = time.process_time()
            read_log(LogSource((log,), "wrist"))
            print(f"{hours} h of six axes at 100 Hz: {time.process_time() - started:.2f} s of CPU")
        write_fleet(folder / "fleet")
        started = time.perf_counter()
        command = [sys.executable, "-m", "vidaudit", "inspect", folder / "fleet"]
        summary = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
        print(f"inspect, {FILES:,} files: {time.perf_counter() - started:.1f} s. {summary}")


if __name__ == "__main__":
    main()
