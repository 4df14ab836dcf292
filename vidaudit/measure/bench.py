"""What all measuring shares: workers, the cache, the models, and knowing files by content."""

import hashlib
import io
from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl
from pydantic import TypeAdapter

from vidaudit import __version__
from vidaudit.errors import InputError
from vidaudit.files import sha256_of
from vidaudit.measure.dispatch import Dispatcher, choose_device
from vidaudit.measure.probing import probe_all
from vidaudit.results.cache import Cache
from vidaudit.video.probe import VideoInfo
from vidaudit.vision.inventory import model_hashes
from vidaudit.vision.store import ensure_networks
from vidaudit.workers import TIMEOUT_S, Workers

_SLOWEST_BYTES_A_SECOND = 1e6
_INFO = TypeAdapter(VideoInfo)


class Bench:
    def __init__(self, workers: Workers, cache: Cache, models_dir: Path | None, exhaustive: bool) -> None:
        self.workers, self.cache, self.models_dir, self.exhaustive = workers, cache, models_dir, exhaustive
        self.advance: Callable[[float], object] = lambda _: None  # is told of each second of footage measured

    def equip(self, device: str, for_video: bool) -> None:
        """Get the models and the device ready. Logs alone need no network and no GPU."""
        if for_video:
            ensure_networks(self.models_dir)
        self.device = choose_device(device if for_video else "cpu", self.workers, self.models_dir)
        self.models = model_hashes(self.models_dir, self.device)
        self.looks = Dispatcher(self.workers, self.models_dir, self.device)

    def key(self, *parts: object) -> str:
        """Names a measurement by all that decides it, beside the file."""
        return digest(__version__, self.device, sorted(self.models.items()), parts)

    def sha256s(self, paths: Sequence[Path]) -> dict[Path, str | InputError]:
        """A file is read again only when its path, size or time has changed."""
        stamps = {path: _stamp(path) for path in paths}
        known = {path: self.cache.get(stamp, "sha256") for path, stamp in stamps.items()}
        found: dict[Path, str | InputError] = {path: value.decode() for path, value in known.items() if value}
        unread = [path for path in stamps if path not in found]
        for path, task in [(p, self.workers.submit(_sha256, p, timeout_s=reading_s(p))) for p in unread]:
            try:
                found[path] = sha256 = task.result()
                self.cache.put(stamps[path], "sha256", sha256.encode())
            except InputError as error:
                found[path] = error
        return found

    def probe_all(self, paths: Sequence[Path]) -> dict[Path, VideoInfo | InputError]:
        known = {path: self.cache.get(_stamp(path), "header") for path in paths}
        found = probe_all(self.workers, [path for path, header in known.items() if not header])
        for path, info in found.items():
            if isinstance(info, VideoInfo):
                self.cache.put(_stamp(path), "header", _INFO.dump_json(info))
        return found | {path: _INFO.validate_json(header) for path, header in known.items() if header}

    def load(self, sha256: str, key: str) -> pl.DataFrame | None:
        stored = self.cache.get(sha256, key)
        return pl.read_parquet(io.BytesIO(stored)) if stored else None

    def keep(self, sha256: str, key: str, table: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        table.write_parquet(buffer, statistics=False)
        self.cache.put(sha256, key, buffer.getvalue())


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def reading_s(path: Path) -> float:
    """How long reading a whole file may take before it counts as a hang."""
    return TIMEOUT_S + _size_and_time(path)[0] / _SLOWEST_BYTES_A_SECOND


def _stamp(path: Path) -> str:
    return digest(str(path), _size_and_time(path))


def _size_and_time(path: Path) -> tuple[int, ...]:
    try:
        stat = path.stat()
    except OSError:  # reading it will tell why
        return (0,)
    # The change time catches a file swapped for another by a copy that keeps modification times.
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _sha256(path: Path) -> str:
    try:
        return sha256_of(path)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
