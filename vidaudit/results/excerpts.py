"""The excerpts of footage that a results folder keeps, so that evidence outlives the card."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vidaudit.results.folder import Results
from vidaudit.results.records import StoredFile

Camera = Literal["cabin", "road"]
EXCERPT = re.compile(r"(cabin|road)-(\d+)-(\d+)-(\d+)\.mkv")


@dataclass(frozen=True)
class Excerpt:
    """It is filed under the cabin's file, and its times are that file's, also when it is of the road."""

    path: Path
    camera: str
    start_s: float
    end_s: float


def excerpts_of(results: Results, file: StoredFile) -> list[Excerpt]:
    paths = (path for sha256 in file.hashes for path in sorted((results.path / "evidence" / sha256).glob("*.mkv")))
    return [
        Excerpt(path, name[1], int(name[3]) / 1000, int(name[4]) / 1000)
        for path in paths
        if (name := EXCERPT.fullmatch(path.name)) and int(name[2]) == file.track
    ]


def excerpt_path(results: Results, file: StoredFile, camera: Camera, start_s: float, end_s: float) -> Path:
    return (
        results.folder("evidence", file.sha256) / f"{camera}-{file.track}-{start_s * 1000:.0f}-{end_s * 1000:.0f}.mkv"
    )
