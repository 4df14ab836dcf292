"""What is known of input files without measuring them: their hashes, headers and frame indexes."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter
from tqdm import tqdm

from vidaudit.errors import InputError
from vidaudit.files import change_mark, sha256_of
from vidaudit.measure.probing import probe_all
from vidaudit.results.cache import Cache
from vidaudit.results.purged import TOKEN
from vidaudit.results.sketch import Sketch
from vidaudit.sensors import read
from vidaudit.trips.trip import Segment
from vidaudit.video.index import FRAME, FrameIndex, index_video
from vidaudit.video.probe import VideoInfo
from vidaudit.workers import TIMEOUT_S, Workers

_SLOWEST_BYTES_A_SECOND = 1e6
_INFO = TypeAdapter(VideoInfo)
_REVISION = 2  # raise it when the code gives other headers or indexes
_HEADER = f"header-{_REVISION}"
_OF_THE_TRACK = ("duration_s", "rotation_deg", "mirrored")

Identity = tuple[str, Sketch]  # with the SHA-256


class Inputs:
    def __init__(self, workers: Workers, cache: Cache) -> None:
        self._workers, self._cache = workers, cache

    def identify(self, paths: Sequence[Path], tokens: Collection[str] = ()) -> dict[Path, Identity | InputError]:
        """A file is read again only when its path, size or time has changed. A purged one has a token for a hash."""
        stamps, found = {path: stamp(path) for path in paths}, dict[Path, Identity | InputError]()
        for path, own in stamps.items():
            name, stored = (self._cache.get(own, "sha256") or b"").decode(), self._cache.get(own, "sketch")
            if name and stored and (name in tokens or not name.startswith(TOKEN)):
                found[path] = name, Sketch.model_validate_json(stored)
        tasks = [(p, self._workers.submit(_identity, p, timeout_s=reading_s(p))) for p in stamps if p not in found]
        for path, task in tqdm(tasks, "Reading new files", unit="file", leave=False, disable=None, delay=2):
            try:
                found[path] = sha256, sketch = task.result()
                self._cache.put(stamps[path], "sha256", sha256.encode())
                self._cache.put(stamps[path], "sketch", sketch.model_dump_json().encode())
            except InputError as error:
                found[path] = error
        return found

    def disguise(self, path: Path, token: str) -> None:
        self._cache.put(stamp(path), "sha256", token.encode())

    def is_whole(self, path: Path) -> bool:
        try:
            indexing = self._workers.submit(index_video, path, 0, 25, timeout_s=reading_s(path))  # any rate will do
            return not len(indexing.result().damaged())
        except InputError:
            return False

    def probe_all(self, paths: Sequence[Path]) -> dict[Path, VideoInfo | InputError]:
        known = {path: self._cache.get(stamp(path), _HEADER) for path in paths}
        found = probe_all(self._workers, [path for path, header in known.items() if not header])
        for path, info in found.items():
            if isinstance(info, VideoInfo):
                self._cache.put(stamp(path), _HEADER, _INFO.dump_json(info))
        return found | {path: _INFO.validate_json(header) for path, header in known.items() if header}

    def indexes(self, segments: Sequence[Segment], sha256s: Mapping[str, str]) -> list[FrameIndex | InputError]:
        keys = [(sha256s[each.source], digest("index", _REVISION, each.track, each.fps)) for each in segments]
        tables = [self._cache.get_table(*key) for key in keys]
        tasks = {
            place: self._workers.submit(index_video, each.path, each.track, each.fps, timeout_s=reading_s(each.path))
            for place, each in enumerate(segments)
            if tables[place] is None
        }
        found: list[FrameIndex | InputError] = []
        for place, table in enumerate(tables):
            try:
                found.append(index := tasks[place].result() if table is None else _index(table, segments[place].track))
            except InputError as error:
                found.append(error)
                continue
            if table is None:
                whole = {name: getattr(index, name) for name in _OF_THE_TRACK}
                self._cache.put_table(*keys[place], pl.from_numpy(index.frames).with_columns(**whole))
        return found


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def reading_s(path: Path) -> float:
    """How long reading a whole file may take before it counts as a hang."""
    return TIMEOUT_S + _mark(path)[0] / _SLOWEST_BYTES_A_SECOND


def stamp(path: Path) -> str:
    return digest(str(path), _mark(path))


def _index(table: pl.DataFrame, track: int) -> FrameIndex:
    frames: np.ndarray = table.drop(_OF_THE_TRACK).to_numpy(structured=True).astype(FRAME)
    return FrameIndex(track, frames, *table.select(_OF_THE_TRACK).row(0))


def _mark(path: Path) -> tuple[int, ...]:
    try:
        return change_mark(path)
    except OSError:  # reading it will tell why
        return (0,)


def _identity(path: Path) -> Identity:
    try:
        return sha256_of(path), Sketch.of(path, sampled=not read.may_be_log(path))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
