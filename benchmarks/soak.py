"""A fleet's week in small: 2,000 mixed files, 5% damaged, and a scan that is killed three times.

python -m benchmarks.soak WORK [FILES]. The footage is synthetic.
"""

import json
import shutil
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.footage import join
from samples.make import write_gpx, write_wrist
from samples.portrait import acting, cab, write_video

CLIP_S = 4


def build(folder: Path, count: int) -> set[str]:
    """Cards of dashcam trips with road files and logs, and loose clips. Returns the damaged files."""
    rng, damaged, number = np.random.default_rng(0), set(), 0
    times = np.arange(0, CLIP_S, 0.1)
    pieces = [
        write_video(folder.with_name("pieces") / f"{n}.mp4", (cab((acting(t, *own), 440)) for t in times))
        for n, own in enumerate([([], [])] * 6 + [([(0.6, 3.4)], []), ([], [(0.5, 3.5)])])
    ]
    while number < count:
        # No two clips have one name: with the same frames too, they would be one recording.
        card, start = folder / f"van-{number // 200}", datetime(2026, 6, 1) + timedelta(minutes=10 * number)
        stamps = [f"{start + timedelta(seconds=CLIP_S * n):%Y_%m%d_%H%M%S}" for n in range(rng.integers(1, 7))]
        names = [f"DCIM/Movie/{stamp}_I.MP4" for stamp in stamps] + [f"DCIM/Movie/{stamps[0]}_F.MP4"]
        if rng.random() < 0.2:
            names = [f"loose/clip {number}.{rng.choice(['mp4', 'mov', 'mkv'])}"]
        for name in names[: count - number]:
            path, number = join(card / name, [pieces[rng.integers(len(pieces))]]), number + 1
            if "_F" not in name and len(damaged) < number * 0.05:
                data = path.read_bytes()
                hole = data[: len(data) // 2] + bytes(4096) + data[len(data) // 2 + 4096 :]
                path.write_bytes([b"", data[: len(data) * 6 // 10], hole, rng.bytes(5000)][len(damaged) % 4])
                damaged.add(path.relative_to(folder).as_posix())
        if rng.random() < 0.1 and number < count:
            write, name = [(write_gpx, "track.gpx"), (write_wrist, "wrist.csv")][number % 2]
            write(card / f"{number}-{name}", start.astimezone())
            number += 1
    return damaged


def scan(folder: Path, out: Path, kill_after_s: float | None = None) -> float:
    start_s = time.perf_counter()
    command = [sys.executable, "-m", "vidaudit", "scan", folder, "--out", out]
    try:
        status = subprocess.run(command, capture_output=True, timeout=kill_after_s).returncode
        assert status == 3, status
    except subprocess.TimeoutExpired:
        print(f"killed with {len(list(out.with_suffix('.audit').glob('trips/*/trip.json')))} trips stored")
    return time.perf_counter() - start_s


def events(out: Path) -> pl.DataFrame:
    return pl.read_parquet(out.with_suffix(".audit") / "trips/*/events.parquet").sort("event_id")


def main(work: Path, count: int) -> None:
    shutil.rmtree(work / "soak", ignore_errors=True)
    folder, whole, killed = work / "soak" / "cards", work / "soak" / "whole.pdf", work / "soak" / "killed.pdf"
    damaged = build(folder, count)
    first_s, again_s = scan(folder, whole), scan(folder, whole)
    print(f"first scan {first_s:.1f} s; rescan {again_s:.1f} s, {again_s / first_s:.1%}", flush=True)
    for share in (0.1, 0.25, 0.2):
        scan(folder, killed, share * first_s)
    scan(folder, killed)

    summary = json.loads((killed.with_suffix(".audit") / "summary.json").read_bytes())
    problems = {problem["file"] for problem in summary["problems"]}
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    lost = files - problems - set(summary["provenance"]["inputs"]) - {skipped["file"] for skipped in summary["skipped"]}
    print(f"{len(files)} files, {len(summary['trips'])} trips, {len(lost)} files unaccounted for")
    print(f"{len(damaged & problems)} of {len(damaged)} damaged files listed, and {len(problems - damaged)} others")
    print(f"{events(killed).height} events; equal to the uninterrupted scan's: {events(killed).equals(events(whole))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 2000)
