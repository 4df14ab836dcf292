"""Adding 100 trips to an empty results folder and to a full one: python -m benchmarks.ledger_scale WORK

The full one holds 5,000 synthetic trips and 10,000 verdicts. The new trips are 4 s clips, and then GPX tracks alone,
which cost so little to measure that they show the folder's cost most.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks import report_scale
from samples.portrait import acting, cab, write_video
from vidaudit.results.decisions import Anchor, Verdict
from vidaudit.results.folder import Results
from vidaudit.results.summary import Summary

STORED, VERDICTS, NEW = 5000, 10_000, 100


def fill(folder: Path) -> None:
    """One judged trip of half an hour, stored again under other names and hashes."""
    report_scale.build(folder, 1, Path("absent.mp4"))
    results, lines = Results(folder), []
    (first,) = results.records()
    for number in range(STORED):
        hashes = (hashlib.sha256(f"{number} {file.source}".encode()).hexdigest() for file in first.files)
        files = [
            file.model_copy(update={"sha256": sha256, "source": f"{number}/{file.source}"})
            for file, sha256 in zip(first.files, hashes, strict=True)
        ]
        record = first.model_copy(update={"trip": f"trip-{number:06x}", "files": files})
        shutil.copytree(results.trip_dir(first.trip), results.trip_dir(record.trip), copy_function=os.link)
        (results.trip_dir(record.trip) / "trip.json").unlink()
        (results.trip_dir(record.trip) / "trip.json").write_text(record.model_dump_json(), encoding="utf-8")
        for file in files[: VERDICTS // STORED]:
            anchors = [Anchor(sha256=file.sha256, start_s=5, end_s=8)]
            verdict = Verdict(
                reviewer="Auditor 1", decision="confirmed", anchors=anchors, seat="driver", behaviour="yawn"
            )
            lines.append(verdict.model_dump_json(exclude_none=True) + "\n")
    results.remove(first.trip)
    (folder / "verdicts.jsonl").write_text("".join(lines), encoding="utf-8")
    Summary(results).write()


def clips(folder: Path) -> None:
    for number in range(NEW):
        frames = [cab((acting(number + t_s), 400 + number // 2)) for t_s in np.arange(40) / 10]
        write_video(folder / f"van-{number % 10}" / f"2026_06{number // 10 + 1:02}_080000_I.MP4", frames)


def tracks(folder: Path) -> None:
    for number in range(NEW):
        times = (datetime(2026, 7, 1) + timedelta(hours=number, seconds=second) for second in range(600))
        points = (
            f'<trkpt lat="{51 + n / 5000}" lon="1"><time>{t.isoformat()}Z</time></trkpt>' for n, t in enumerate(times)
        )
        (path := folder / f"van-{number % 10}" / f"{number}.gpx").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>", encoding="utf-8")


def scan_s(footage: Path, results: Path) -> float:
    started = time.perf_counter()
    command = ["vidaudit", "scan", footage, "--results", results, "--out", results.with_suffix(".html")]
    subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    work = Path(sys.argv[1])
    fill(work / "full.audit")
    for make in (clips, tracks):
        make(footage := work / make.__name__)
        empty_s, full_s = (scan_s(footage, work / f"{name}.audit") for name in (f"empty-{make.__name__}", "full"))
        print(f"{make.__name__}: {empty_s:.1f} s empty, {full_s:.1f} s full, {full_s / empty_s:.2f} times")
