"""Reading many videos' headers in workers."""

from collections.abc import Sequence
from pathlib import Path

from vidaudit.errors import InputError
from vidaudit.video.probe import VideoInfo, probe
from vidaudit.workers import Workers

_BATCH = 32
_TIMEOUT_S = 60.0
_SLOWEST_BYTES_A_SECOND = 2e7


def probe_all(workers: Workers, paths: Sequence[Path], batch: int = _BATCH) -> dict[Path, VideoInfo | InputError]:
    batches = [paths[start : start + batch] for start in range(0, len(paths), batch)]
    tasks = [workers.submit(_probe_each, each, timeout_s=_probing_s(each)) for each in batches]
    found: dict[Path, VideoInfo | InputError] = {}
    for each, task in zip(batches, tasks, strict=True):
        try:
            found |= task.result()
        except InputError as error:  # one of them took the worker down: find which
            found |= probe_all(workers, each, 1) if len(each) > 1 else {each[0]: error}
    return found


def _probing_s(paths: Sequence[Path]) -> float:
    """A raw stream has no header, and is read to its end."""
    return _TIMEOUT_S + sum(path.stat().st_size for path in paths if path.is_file()) / _SLOWEST_BYTES_A_SECOND


def _probe_each(paths: Sequence[Path]) -> dict[Path, VideoInfo | InputError]:
    found: dict[Path, VideoInfo | InputError] = {}
    for path in paths:
        try:
            found[path] = probe(path)
        except InputError as error:
            found[path] = error
    return found
