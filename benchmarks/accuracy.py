"""Accuracy on the real clips, and whether mirroring or the adaptive scan changes the events.

python -m benchmarks.accuracy WORK [clips|mirrored|adaptive]...
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.footage import VIDEO, Encoding, calm_loop, clip_frames, encode, labels
from vidaudit.results.folder import Results
from vidaudit.workers import core_count

FACE = "eyes_closed,yawn,nod,looking_away"
AS_IS = Encoding(size=None, mbit_s=None)
OFFSETS_S = (0.0, 0.33, 0.67)
CALM_S = 5


def vidaudit(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "vidaudit", *map(str, arguments)], check=True, stderr=subprocess.DEVNULL)


def scan(folder: Path, out: Path, *options: str) -> pl.DataFrame:
    vidaudit("scan", folder, "--out", out, *options)
    results = Results(out.with_suffix(".audit"))
    events = results.events(record.trip for record in results.records())
    return events.select(pl.col("source").str.replace(r"\.\w+$", ""), "behaviour", "start_s", "end_s")


def compare(reference: pl.DataFrame, other: pl.DataFrame) -> None:
    pairs = reference.join(other, on=["source", "behaviour"]).filter(
        pl.col("start_s") < pl.col("end_s_right"), pl.col("start_s_right") < pl.col("end_s")
    )
    lost = reference.join(pairs, on=["source", "behaviour", "start_s"], how="anti")
    added = other.join(pairs, left_on=other.columns[:3], right_on=["source", "behaviour", "start_s_right"], how="anti")
    print(f"{reference.height - lost.height} of {reference.height} events found again; {added.height} added")
    moved_s = np.abs(pairs["start_s", "end_s"].to_numpy() - pairs["start_s_right", "end_s_right"].to_numpy())
    print(f"{(moved_s <= 0.15).sum()} of {moved_s.size} edges within 0.15 s")
    print("lost:", *lost.rows(), "added:", *added.rows(), sep="\n  ")


def clips(work: Path) -> None:
    for policy in ("fleet", "classic"):
        scan(VIDEO / "clips", work / "clips.csv", "--policy", policy)
        for only in (["--behaviours", FACE], []):
            print(f"\n{policy}:", *only[1:] or ["all"], flush=True)
            vidaudit("evaluate", work / "clips.audit", "--labels", VIDEO / "labels.csv", "--mistakes", *only)


def mirrored(work: Path) -> None:
    folder = work / "mirrored"

    def write(name: str) -> None:
        frames = (np.ascontiguousarray(frame[:, ::-1]) for frame in clip_frames(name, 30))
        encode((folder / name).with_suffix(".mp4"), frames, Encoding(size=None, mbit_s=None, keyframe_s=10))

    if not folder.exists():
        folder.mkdir()
        (folder / "trip.toml").write_text('drive_side = "right"\n', encoding="utf-8")
        for_each_clip(write)
    compare(scan(VIDEO / "clips", work / "clips.csv"), scan(folder, work / "mirrored.csv"))


def adaptive(work: Path) -> None:
    """Clips with events go inside calm footage at three keyframe offsets; clean ones go as they are."""
    folder = work / "keyframed"

    def write(name: str) -> None:
        frames = clip_frames(name, AS_IS.fps)
        clean = any(row["file"] == name and row["behaviour"] == "none" for row in labels())
        for offset_s in OFFSETS_S[:1] if clean else OFFSETS_S:
            calm = [] if clean else calm_loop(name, frames, AS_IS.fps, CALM_S + offset_s)
            whole = [*calm, *frames, *calm] if calm else frames[round(offset_s * AS_IS.fps) :]
            encode(folder / f"{Path(name).stem}+{offset_s * 100:.0f}.mp4", whole, AS_IS)

    if not folder.exists():
        folder.mkdir()
        for_each_clip(write)
    # One results folder serves both: the adaptive scan judges only what it asked for, whatever is cached.
    compare(scan(folder, work / "keyframed.csv", "--exhaustive"), scan(folder, work / "keyframed.csv"))


def for_each_clip(write) -> None:
    with ThreadPoolExecutor(core_count()) as threads:
        list(threads.map(write, sorted({row["file"] for row in labels()})))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for part in sys.argv[2:] or ["clips", "mirrored", "adaptive"]:
        {"clips": clips, "mirrored": mirrored, "adaptive": adaptive}[part](Path(sys.argv[1]))
