"""How the trips that a scan found stand to each other and to those stored. Files are known by content."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from vidaudit import spans
from vidaudit.results.records import StoredFile, TripOutline
from vidaudit.results.versions import Recording, Versions
from vidaudit.trips.trip import PlacedLog, Segment, Trip

_MIN_PART_S = 1.0  # of a log


@dataclass(eq=False)
class Match:
    """A trip that was found, less all that is counted elsewhere, purged, or a worse version of what is stored."""

    found: Trip
    trip: Trip
    # The stored trips that it goes on from, and where each one's zero is on its clock.
    stored: dict[str, float] = field(default_factory=dict)
    beside: set[str] = field(default_factory=set)  # those that hold other parts of its logs


def files_of(trip: Trip) -> dict[str, Path]:
    """By source."""
    videos = {segment.source: segment.path for segment in segments_of(trip)}
    return videos | {s: p for log in trip.logs for s, p in zip(log.sources, log.log.paths, strict=True)}


def segments_of(trip: Trip) -> list[Segment]:
    return [segment for camera in trip.cameras for segment in camera.segments]


def without(trip: Trip, videos: Iterable[str], logs: Iterable[str]) -> Trip:
    """Both are sources. One file can be a video and a log."""
    videos, logs = set(videos), set(logs)
    cameras = [replace(c, segments=tuple(s for s in c.segments if s.source not in videos)) for c in trip.cameras]
    own = tuple(log for log in trip.logs if logs.isdisjoint(log.sources))
    return replace(trip, cameras=tuple(camera for camera in cameras if camera.segments), logs=own)


class TripMatcher:
    def __init__(self, versions: Versions, sha256s: Mapping[str, str]) -> None:
        """`sha256s` is by source, and `versions` has placed them all."""
        self.versions, self.sha256s = versions, sha256s

    def recording(self, source: str) -> Recording:
        return self.versions.of(self.sha256s[source], source)

    def is_best(self, source: str) -> bool:
        return self.recording(source).best == self.sha256s[source]

    def has_all_video_of(self, trip: TripOutline) -> bool:
        videos = (self.versions.of_file(file) for file in trip.files if file.kind == "video")
        return all(recording.is_here and not recording.tombstones for recording in videos)

    def is_copy(self, trip: Trip) -> bool:
        """Whether its footage is stored from another place, and is still there."""
        paths = files_of(trip)
        homes = {source: self._home(self.recording(source)) for source in paths}
        return any(home and home != str(paths[source]) for source, home in homes.items())

    def _home(self, recording: Recording) -> str | None:
        files = (file for _, file in recording.stored if file.sha256 == recording.best)
        there = (f for f in files if Path(f.path) in recording.found or (f.sketch and f.sketch.is_at(Path(f.path))))
        return next((file.path for file in there), None)

    def paths_of(self, trip: Trip) -> list[Path]:
        """Of its files and their copies."""
        return sorted({path for source in files_of(trip) for path in self.recording(source).found})

    def refreshed(self, file: StoredFile, more_paths: Iterable[Path] = ()) -> StoredFile:
        """The file with what is known of its recording: where it is now, where else it has been, and as what."""
        recording = self.versions.of_file(file)
        here = {str(path): sketch for path, (sha256, sketch) in recording.found.items() if sha256 == file.sha256}
        home = self._home(recording) if file.sha256 == recording.best else None
        path = home or (file.path if file.path in here else next(iter(here), file.path))
        before = (each for _, old in recording.stored for each in (old.path, *old.other_paths))
        versions = {*recording.hashes, *(sha256 for sha256, _ in recording.found.values())}
        known = {
            "path": path,
            "sketch": here.get(path)
            or next((old.sketch for _, old in recording.stored if old.path == path), file.sketch),
            "other_paths": sorted({*before, *map(str, (*recording.found, *more_paths))} - {path}),
            "earlier": sorted(versions - {file.sha256}) if file.sha256 == recording.best else file.earlier,
        }
        return file.model_copy(update=known)

    def match(self, trips: Sequence[Trip]) -> list[Match]:
        matches = [each for match in self._without_copies(trips) for each in self._without_usurpers(match.found)]
        for match in matches:
            segments = segments_of(match.found)
            match.stored = {name: shift_s for name, (_, shift_s) in self._stored_videos(match.found).items()}
            gone = [s.source for s in segments if self.recording(s.source).tombstones or not self.is_best(s.source)]
            match.trip = without(match.found, gone, ())
        placed = {
            (name, self.recording(source))
            for match in matches
            for log in match.found.logs
            for source in log.sources
            for name in match.stored
            if all(map(self.is_best, log.sources))
        }
        for match in matches:
            logs = [part for log in match.found.logs for part in self._free_parts(match, log, placed)]
            for log in logs:
                for trip, file in self._stored_logs(log):
                    if not trip.is_filmed and _overlaps(file, log):
                        match.stored[trip.trip] = log.trip_start_s - file.trip_start_s
            match.trip = replace(match.trip, logs=tuple(log for log in logs if all(map(self.is_best, log.sources))))
        return matches

    def groups(self, matches: Sequence[Match], stored: Mapping[str, TripOutline]) -> list[list[Match]]:
        """The matches that share out a stored trip's files, and so must be stored together or not at all."""
        holders: dict[Recording, list[Match]] = defaultdict(list)
        for match in matches:
            for source in files_of(match.found):
                holders[self.recording(source)].append(match)
        group_of = {match: [match] for match in matches}
        for match in matches:
            files = (file for name in match.stored for file in stored[name].files)
            for other in (each for file in files for each in holders.get(self.versions.of_file(file), ())):
                if (own := group_of[match]) is not (others := group_of[other]):
                    own += others
                    group_of |= dict.fromkeys(others, own)
        return list({id(group): group for group in group_of.values()}.values())

    def _stored_videos(self, trip: Trip) -> dict[str, tuple[TripOutline, float]]:
        """The stored trips that share its footage, each placed by the last shared file: the nearest to what is new."""
        return {
            stored.trip: (stored, segment.trip_start_s - file.trip_start_s)
            for segment in segments_of(trip)
            for stored, file in self.recording(segment.source).stored
            if not file.is_log
        }

    def _without_usurpers(self, trip: Trip) -> list[Match]:
        """Other footage in the very place of a stored clip that is gone is a trip of its own."""
        usurpers = set()
        for stored, shift_s in self._stored_videos(trip).values():
            gone = [file for file in stored.files if file.kind == "video" and not self.versions.of_file(file).found]
            for camera in trip.cameras:
                time = spans.merge([file.span for file in gone if file.seat == camera.seat]) + shift_s
                for each in camera.segments:
                    foreign = all(own.trip != stored.trip for own, _ in self.recording(each.source).stored)
                    start_s, end_s = each.trip_start_s + each.skip_s, each.trip_start_s + each.duration_s
                    if foreign and spans.covered(time, start_s, end_s) > (end_s - start_s) / 2:
                        usurpers.add(each.source)
        sources = {segment.source for segment in segments_of(trip)}
        if not usurpers or usurpers == sources:
            return [Match(trip, trip)]
        own = replace(without(trip, sources - usurpers, files_of(trip)), problems=(), road=())
        own = replace(own, duration_s=max(each.trip_start_s + each.duration_s for each in segments_of(own)))
        return [Match(each, each) for each in (without(trip, usurpers, ()), own)]

    def _stored_logs(self, log: PlacedLog) -> Iterator[tuple[TripOutline, StoredFile]]:
        pairs = (pair for source in log.sources for pair in self.recording(source).stored)
        return ((trip, file) for trip, file in pairs if file.is_log)

    def _free_parts(self, match: Match, log: PlacedLog, placed: set[tuple[str, Recording]]) -> list[PlacedLog]:
        """A filmed trip keeps its part of a log, unless this scan finds that log with its video."""
        taken = [each.window_s for source in log.sources for each in self.recording(source).tombstones]
        for trip, file in self._stored_logs(log):
            if trip.is_filmed and (trip.trip, self.versions.of_file(file)) not in placed:
                taken.append((file.skip_s, file.duration_s))
                match.beside |= {trip.trip} if _overlaps(file, log) else set()
        if not taken:
            return [log]
        free = spans.lasting(spans.subtract(np.array([[log.skip_s, log.duration_s]]), spans.merge(taken)), _MIN_PART_S)
        return [replace(log, skip_s=from_s, duration_s=to_s) for from_s, to_s in free.tolist()]

    def _without_copies(self, trips: Sequence[Trip]) -> list[Match]:
        """Trips that share footage become one, and of a log's copies the one that serves the most trips stays."""
        holder: dict[Recording, Match] = {}
        matches: list[Match] = []
        for trip in sorted(trips, key=self._precedence):
            matches.append(match := Match(trip, trip))
            for other in dict.fromkeys(filter(None, (holder.get(self.recording(s.source)) for s in segments_of(trip)))):
                matches.remove(match)
                other.found, match = self._joined(other.found, match.found), other
            holder |= {self.recording(segment.source): match for segment in segments_of(match.found)}

        # What a camera writes beside each clip is that clip's, even where it is alike for two.
        logs = [(log.sources, m) for m in matches for log in m.found.logs if not log.log.clip_start]
        filmed = Counter(sources for sources, match in logs if match.found.cameras)
        chosen: dict[Recording, tuple[str, ...]] = {}
        for sources, match in sorted(logs, key=lambda each: (-sum(map(self.is_best, each[0])), -filmed[each[0]])):
            if chosen.get(self.recording(sources[0]), sources) == sources:
                chosen.update({own: sources for own in map(self.recording, sources) if own not in chosen})
            else:
                match.found = without(match.found, (), sources)
        return sorted((match for match in matches if files_of(match.found)), key=lambda match: match.found.name)

    def _precedence(self, trip: Trip) -> tuple:
        """Among copies, what the user has described comes first, and then what is where it was stored."""
        files = files_of(trip).items()
        moved = all(file.path != str(path) for source, path in files for _, file in self.recording(source).stored)
        return not trip.is_flight, not trip.people, moved, -trip.duration_s, trip.name

    def _joined(self, first: Trip, second: Trip) -> Trip:
        """The first trip, with what only the second holds or holds better."""
        placed = {self.recording(segment.source): segment for segment in segments_of(first)}
        pairs = [(placed[own], s) for s in segments_of(second) if (own := self.recording(s.source)) in placed]
        shift_s = pairs[0][0].trip_start_s - pairs[0][1].trip_start_s
        worse = {own.source for own, other in pairs if self.is_best(other.source) and not self.is_best(own.source)}
        doubles = {other.source for own, other in pairs if own.source not in worse}
        logged = {self.recording(s) for log in first.logs for s in log.sources if self.is_best(s)}
        known_logs = [s for log in second.logs for s in log.sources if self.recording(s) in logged]
        first, second = without(first, worse, ()), without(second, doubles, known_logs)

        def shifted(parts: tuple) -> tuple:
            return tuple(replace(part, trip_start_s=part.trip_start_s + shift_s) for part in parts)

        cameras = {camera.name: camera for camera in first.cameras}
        for camera in second.cameras:
            segments = (*cameras.get(camera.name, replace(camera, segments=())).segments, *shifted(camera.segments))
            cameras[camera.name] = replace(camera, segments=tuple(sorted(segments, key=lambda s: s.trip_start_s)))
        return replace(
            first,
            cameras=tuple(cameras.values()),
            logs=first.logs + shifted(second.logs),
            road=first.road or shifted(second.road),
            duration_s=max(first.duration_s, second.duration_s + shift_s),
        )


def _overlaps(file: StoredFile, log: PlacedLog) -> bool:
    shared_s = min(file.duration_s, log.duration_s) - max(file.skip_s, log.skip_s)
    return shared_s >= min(_MIN_PART_S, (file.duration_s - file.skip_s) / 2)
