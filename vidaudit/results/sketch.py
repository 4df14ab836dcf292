"""Telling that two files are one recording, though one has grown, been cut short or been damaged."""

import hashlib
import zlib
from pathlib import Path

from pydantic import BaseModel

_PARTS, _LEAD_BYTES, _SAMPLE_BYTES = 8, 256, 4096
_TAIL_BYTES = 256  # a logger rewrites its last line, and a GPX its closing tags


class Sketch(BaseModel, frozen=True):
    """Checksums of the eighths of a log, or of a sample of each of a video's. They give none of its content away."""

    lead: str  # of its name and its first bytes
    size: int
    sampled: bool
    parts: tuple[int, ...]  # 0 for a blank one

    @classmethod
    def of(cls, path: Path, sampled: bool) -> "Sketch":
        size = path.stat().st_size
        return cls(lead=cls._lead(path), size=size, sampled=sampled, parts=_parts(path, size, sampled))

    @staticmethod
    def _lead(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.sha256(ascii(path.name).encode() + file.read(_LEAD_BYTES)).hexdigest()[:16]

    def is_at(self, path: Path) -> bool:
        """Whether that file is still this recording."""
        if not path.is_file() or self._lead(path) != self.lead:
            return False
        return not any(self.parts) or self.has_version(path, path.stat().st_size)

    def has_version(self, path: Path, size: int) -> bool:
        """Whether a file with the same lead is this one, longer, shorter or with holes."""
        pairs = [pair for pair in zip(self.parts, _parts(path, self.size, self.sampled), strict=False) if pair[0]]
        same = [own == other for own, other in pairs]
        damaged = self.sampled and size == self.size and sum(same) >= 3
        return len(same) >= 2 and same[0] and (all(same) or damaged)


def _parts(path: Path, size: int, sampled: bool) -> tuple[int, ...]:
    """As far as the file holds them whole."""
    step, parts = max(size - _TAIL_BYTES, 0) // _PARTS, []
    length = min(step, _SAMPLE_BYTES) if sampled else step
    with path.open("rb") as file:
        held = file.seek(0, 2) - _TAIL_BYTES
        for start in (part * step for part in range(_PARTS) if length and part * step + length <= held):
            file.seek(start)
            data = file.read(length)
            parts.append(zlib.crc32(data) if data.strip(data[:1]) else 0)
    return tuple(parts)
