"""The excerpts of footage that a results folder keeps, so that evidence outlives the card."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vidaudit.errors import InputError
from vidaudit.results.folder import Results
from vidaudit.results.records import StoredFile
from vidaudit.video.excerpt import index_excerpt, write_excerpt

Camera = Literal["cabin", "road"]
EXCERPT = re.compile(r"(cabin|road)-(\d+)-(\d+)-(\d+)\.mkv")


@dataclass(frozen=True)
class Excerpt:
    """It is filed under the cabin's file, and its times are that file's, also when it is of the road."""

    path: Path
    camera: str
    start_s: float
    end_s: float

    def lies_in(self, file: StoredFile) -> bool:
        return file.skip_s - 0.01 <= self.start_s and self.end_s <= file.duration_s + 0.01


def excerpts_of(results: Results, file: StoredFile) -> list[Excerpt]:
    paths = (path for sha256 in file.hashes for path in sorted((results.path / "evidence" / sha256).glob("*.mkv")))
    return [
        Excerpt(path, name[1], int(name[3]) / 1000, int(name[4]) / 1000)
        for path in paths
        if (name := EXCERPT.fullmatch(path.name)) and int(name[2]) == file.track
    ]


def cut_down(results: Results, file: StoredFile) -> None:
    """Of each excerpt that runs on into another trip's part of the file, copy what is in this part."""
    for each in excerpts_of(results, file):
        span = max(each.start_s, file.skip_s), min(each.end_s, file.duration_s)
        if not each.lies_in(file) and span[0] < span[1]:
            with suppress(InputError):  # a damaged one must not stop a purge
                write_excerpt(
                    excerpt_path(results, file, each.camera, *span), each.path, index_excerpt(each.path), span
                )


def excerpt_path(results: Results, file: StoredFile, camera: str, start_s: float, end_s: float) -> Path:
    return (
        results.folder("evidence", file.sha256) / f"{camera}-{file.track}-{start_s * 1000:.0f}-{end_s * 1000:.0f}.mkv"
    )
