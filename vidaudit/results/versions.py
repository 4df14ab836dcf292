"""Which recording each file is, whatever its path, and which version of a recording is the best."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path, PurePath

from vidaudit.results.purged import Purged, Tombstone
from vidaudit.results.records import StoredFile, TripOutline
from vidaudit.results.sketch import Sketch
from vidaudit.trips.names import stamp_in


@dataclass(eq=False)
class Recording:
    """One file's content, through all its copies and versions."""

    best: str  # the hash of the longest version that is whole
    size: int = 0
    damaged: bool = False  # as it is stored
    stored: list[tuple[TripOutline, StoredFile]] = field(default_factory=list)
    found: dict[Path, tuple[str, Sketch]] = field(default_factory=dict)  # by this scan
    tombstones: set[Tombstone] = field(default_factory=set)

    @property
    def hashes(self) -> set[str]:
        """Those under which it is stored."""
        return {sha256 for _, file in self.stored for sha256 in file.hashes}

    @property
    def is_here(self) -> bool:
        return any(sha256 == self.best for sha256, _ in self.found.values())


class Versions:
    def __init__(self, stored: Iterable[TripOutline], purged: Purged) -> None:
        self._purged = purged
        self._by_hash: dict[str, dict[datetime | None, Recording]] = defaultdict(dict)  # and by the time in the name
        self._by_lead: dict[str, dict[Sketch, Recording]] = defaultdict(dict)
        self._tombstones: dict[str, list[Tombstone]] = defaultdict(list)  # by token, and by lead
        files = [(trip, file) for trip in stored for file in trip.files]
        # The latest version first, since it names all those before it.
        for trip, file in sorted(files, key=lambda pair: -len(pair[1].earlier)):
            known = next(filter(None, (self._known(sha256, file.source) for sha256 in file.hashes)), None)
            recording = known or Recording(file.sha256, file.sketch.size if file.sketch else 0)
            recording.stored.append((trip, file))
            recording.damaged |= any(PurePath(each.file).name == PurePath(file.source).name for each in trip.problems)
            for sha256 in file.hashes:
                self._by_hash[sha256][_time_in(file.source)] = recording
            if file.sketch:
                self._by_lead[file.sketch.lead][file.sketch] = recording
        for tombstone in purged.tombstones:
            for key in (tombstone.token, *([tombstone.sketch.lead] if tombstone.sketch else [])):
                self._tombstones[key].append(tombstone)

    def of(self, sha256: str, source: str) -> Recording:
        return self._by_hash[sha256][_time_in(source)]

    def of_file(self, file: StoredFile) -> Recording:
        return self.of(file.sha256, file.source)

    def place(self, path: Path, sha256: str, sketch: Sketch, is_whole: Callable[[], bool]) -> Recording:
        """Learn of a file that a scan found. Give the largest first."""
        recording = self._known(sha256, path.name)
        if recording is None:
            versions = (
                each
                for own, each in self._by_lead[sketch.lead].items()
                # A file that is far shorter can be checked only against one that is at hand.
                if own.has_version(path, sketch.size)
                or any(sketch.has_version(other, own.size) for other in each.found)
            )
            recording = next(versions, None) or Recording(sha256)
            mended = sketch.size == recording.size and recording.damaged and is_whole()
            if sketch.size > recording.size or mended:
                recording.best, recording.size, recording.damaged = sha256, sketch.size, False
        self._by_hash[sha256][_time_in(path.name)] = self._by_lead[sketch.lead][sketch] = recording
        recording.found[path] = sha256, sketch
        if self._tombstones:
            tokens = map(self._purged.token, {sha256, *recording.hashes})
            recording.tombstones.update(each for token in tokens for each in self._tombstones.get(token, ()))
            alike = set(self._tombstones.get(sketch.lead, ())) - recording.tombstones
            recording.tombstones.update(t for t in alike if t.sketch and t.sketch.has_version(path, sketch.size))
        return recording

    def _known(self, sha256: str, source: str) -> Recording | None:
        """Files that a camera named for two different times are two recordings, even if both are blank."""
        alike, time = self._by_hash[sha256], _time_in(source)
        return alike.get(time) or alike.get(None) or (None if time else next(iter(alike.values()), None))


@cache
def _time_in(source: str) -> datetime | None:
    return stamp_in(source.rpartition("/")[2])
