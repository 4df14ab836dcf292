"""The labelled real clips, who is in each, and the changes to them that must not matter."""

import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from models.recipes.photos import DATA, read_rows
from vidaudit.files import replacing
from vidaudit.scoring.labels import read_labels

SETS = ("video", "trucks", "fatigue")
SLOWED = 1.25
# As FFmpeg's filters.
CHANGES = {
    "mirrored": "hflip",
    "grey-and-dim": "hue=s=0,lutyuv=y=16+(val-16)*0.55",
    "352x288": "scale=352:288",
    "15-fps": "fps=15",
    "8-fps": "fps=8",
    "recompressed": "null",
    "tilted": "rotate=10*PI/180",
    "slowed": f"setpts={SLOWED}*PTS",
}


@dataclass(frozen=True, eq=False)
class Clip:
    set: str
    person: str  # or cab
    original: Path
    labels: pl.DataFrame
    change: str = ""

    @property
    def name(self) -> str:
        return f"{self.change}--{self.original.stem}.mp4" if self.change else self.original.name

    @property
    def stretch(self) -> float:
        return SLOWED if self.change == "slowed" else 1

    @property
    def has_event(self) -> bool:
        return not self.labels.filter(pl.col("behaviour") != "none", certainty="sure").is_empty()

    def changed(self, change: str) -> "Clip":
        other = replace(self, change=change)
        return replace(
            other, labels=self.labels.with_columns(pl.col("start_s", "end_s") * other.stretch, file=pl.lit(other.name))
        )

    def put_in(self, folder: Path) -> None:
        if (path := folder / self.name).exists():
            return
        if not self.change:
            path.symlink_to(self.original.absolute())
            return
        filters = f"{CHANGES[self.change]},crop=trunc(iw/2)*2:trunc(ih/2)*2"
        encoding = [
            "-crf",
            "32" if self.change == "recompressed" else "21",
            "-preset",
            "veryfast",
            "-pix_fmt",
            "yuv420p",
        ]
        timing = [
            "-fps_mode",
            "vfr",
            "-enc_time_base",
            "1/600",
            "-force_key_frames",
            "expr:gte(t,n_forced)",
            "-bf",
            "0",
        ]
        with replacing(path) as scratch:
            command = ["ffmpeg", "-v", "error", "-y", "-i", self.original, "-an", "-vf", filters, "-threads", "1"]
            subprocess.run([*command, *encoding, *timing, scratch], check=True)


def real_clips() -> list[Clip]:
    clips = []
    for name in SETS:
        labels = read_labels(DATA / name / "labels.csv")
        for row in read_rows(DATA / name / "sources.csv"):
            if (own := labels.filter(file=row["file"])).height:
                clips.append(Clip(name, row["subject_id"] or "nobody", DATA / name / "clips" / row["file"], own))
    return clips


def changed_clips(clips: list[Clip]) -> list[Clip]:
    """Every clip with an event, and a third of the rest, under each change."""
    chosen = [clip for clip in clips if clip.has_event] + [clip for clip in clips if not clip.has_event][::3]
    return [clip.changed(change) for change in CHANGES for clip in chosen]
