"""Recognising what a survey found: what is new, what is stored, what is a copy and what was purged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from vidaudit.errors import InputError, Problem
from vidaudit.measure.inputs import Inputs
from vidaudit.results.cache import Cache
from vidaudit.results.folder import Results
from vidaudit.results.matching import TripMatcher, files_of, without
from vidaudit.results.purged import Purged
from vidaudit.results.records import TripOutline
from vidaudit.results.versions import Versions
from vidaudit.trips.trip import Trip


class Intake:
    def __init__(
        self,
        results: Results,
        inputs: Inputs,
        trips: Sequence[Trip],
        stored: Mapping[str, TripOutline],
        include_purged: bool,
    ) -> None:
        self._inputs, self._purged = inputs, Purged.load(results)
        self._paths = {source: path for trip in trips for source, path in files_of(trip).items()}
        self.matcher, unread = self._recognise(stored)
        if include_purged and (
            lifted := {t for s in self.matcher.sha256s for t in self.matcher.recording(s).tombstones}
        ):
            self._purged.tombstones = [each for each in self._purged.tombstones if each not in lifted]
            self._purged.others = set()
            self._purged.save(results)
            self.matcher, unread = self._recognise(stored)
        self.problems = list(unread.values())
        readable = [
            replace(
                without(trip, unread, unread),
                problems=(*trip.problems, *(unread[s] for s in files_of(trip) if s in unread)),
            )
            for trip in trips
        ]
        self.matches = self.matcher.match(readable)

        used = {source for match in self.matches for source in files_of(match.trip)}
        left = {source: self.matcher.recording(source) for source in self.matcher.sha256s if source not in used}
        self.purged_files = sum(bool(recording.tombstones) for recording in left.values())
        self.skipped = {
            source: "counted in another place" if self.matcher.is_best(source) else "a shorter or damaged copy"
            for source, recording in left.items()
            if not recording.tombstones
        }

    def was_purged(self, path: Path) -> bool:
        """Of a file that was never audited, such as a road camera's, but that went with a purged trip."""
        return bool(self._purged.others) and self._purged.token_of_path(path) in self._purged.others

    def forget_purged(self, cache: Cache) -> None:
        """Reading a purged file has put its hash in the cache again, and reading a shared log its positions."""
        used = {source for match in self.matches for source in files_of(match.trip)}
        purged = {s: sha256 for s, sha256 in self.matcher.sha256s.items() if self.matcher.recording(s).tombstones}
        for source, sha256 in purged.items():
            if source not in used and not self.matcher.recording(source).stored:
                self._inputs.disguise(self._paths[source], self._purged.token(sha256))
        if purged:
            cache.forget(purged.values())

    def _recognise(self, stored: Mapping[str, TripOutline]) -> tuple[TripMatcher, dict[str, Problem]]:
        read = self._inputs.identify(list(self._paths.values()), self._purged.tokens)
        known = {source: each for source, path in self._paths.items() if not isinstance(each := read[path], InputError)}
        signs = {sign for sha256, sketch in known.values() for sign in (sha256, sketch.lead)}
        versions = Versions((trip for trip in stored.values() if _bears_any(trip, signs)), self._purged)
        for source, (sha256, sketch) in sorted(known.items(), key=lambda item: -item[1][1].size):
            path = self._paths[source]
            versions.place(path, sha256, sketch, partial(self._inputs.is_whole, path))
        unread = {
            source: Problem(source, str(read[path])) for source, path in self._paths.items() if source not in known
        }
        return TripMatcher(versions, {source: sha256 for source, (sha256, _) in known.items()}), unread


def _bears_any(trip: TripOutline, signs: set[str]) -> bool:
    """Whether it has a file with one of these hashes or leads. Most stored trips have nothing to do with a scan."""
    return any(not signs.isdisjoint(file.hashes) or (file.sketch and file.sketch.lead in signs) for file in trip.files)
