"""Clips that follow each other form a run, and runs of different cameras at the same time form a trip."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from statistics import median

from vidaudit import dates
from vidaudit.sensors.log import LogSource
from vidaudit.trips.clips import SIDECARS, Clip, is_set
from vidaudit.trips.discover import Leftovers
from vidaudit.trips.draft import Draft
from vidaudit.trips.trip import Camera, PlacedLog, Segment

_ROUNDING_S = 0.95  # names hold whole seconds, so a smaller gap or overlap is none
_MAX_REPEAT_S = 10.5  # a clip that overlaps by more is another vehicle's, unless it is an event's copy
_MAX_HEADER_GAP_S = 2.5


@dataclass(frozen=True)
class _Placed:
    clip: Clip
    start_s: float
    skip_s: float = 0.0
    follows: bool = False


@dataclass
class _Run:
    """One camera's clips, on its clock or, where it has none, from zero."""

    clips: list[_Placed] = field(default_factory=list)
    end_s: float = 0.0

    @property
    def start_s(self) -> float:
        return self.clips[0].start_s

    @property
    def first(self) -> Clip:
        return self.clips[0].clip

    def add(self, clip: Clip, start_s: float | None) -> None:
        """Without a start, the clip follows on."""
        follows = start_s is None
        if start_s is None or (self.clips and abs(start_s - self.end_s) < _ROUNDING_S):
            start_s = self.end_s
        self.end_s = self.end_s if self.clips else start_s
        self.clips.append(_Placed(clip, start_s, max(0.0, self.end_s - start_s), follows))
        self.end_s = max(self.end_s, start_s + clip.duration_s)


def join_clips(clips: list[Clip], driver: Callable[[Clip], Hashable], leftovers: Leftovers) -> list[Draft]:
    """`driver` says who drove in a clip: a trip ends where that changes."""
    groups: dict[Hashable, dict[str, list[Clip]]] = defaultdict(lambda: defaultdict(list))
    for clip in clips:
        config = clip.found.config
        series = "" if config.join or config.cameras else clip.name.series
        key = clip.found.card, series, config.vehicle, config.person, *config.people.values()
        channel = SIDECARS if clip.sidecars else clip.seat or clip.name.channel
        groups[key][channel].append(clip)
    drafts = []
    for channels in groups.values():
        runs = [(channel, run) for channel, its in channels.items() for run in _runs(its, driver)]
        own = [draft for together in _at_once(runs) if (draft := _draft(together, leftovers))]
        for its in channels.values():
            _place_unclocked(its, own)
        drafts += own
    return drafts


def _place_unclocked(clips: list[Clip], drafts: list[Draft]) -> None:
    """A broken clip whose time was in its header counts against the trip of the clip before it, or else after it."""
    holders = {segment.source: draft for draft in drafts for camera in draft.cameras for segment in camera.segments}
    ordered = sorted(clips, key=_place_in_series)
    for place, clip in enumerate(ordered):
        if clip.tracks or clip.sidecars or clip.name.stamp or clip.found.config.join is False:
            continue
        nearest = (holders.get(each.found.source) for each in [*reversed(ordered[:place]), *ordered[place:]])
        # Numbered files that are each a trip of their own say nothing of each other.
        if (draft := next(filter(None, nearest), None)) and (clip.name.make or len(draft.cameras[0].segments) > 1):
            draft.unread.append(clip.found.source)


def _runs(clips: list[Clip], driver: Callable[[Clip], Hashable]) -> list[_Run]:
    clocked = [clip for clip in clips if _is_clocked(clip)]
    others = [clip for clip in clips if not _is_clocked(clip)]
    if others and others[0].found.config.join:
        return _runs_by_count(clips)
    return _runs_by_clock(clocked, driver) + _runs_by_count(others)


def _is_clocked(clip: Clip) -> bool:
    """A GoPro's chapters all bear the time of the first, so they go by their count."""
    return clip.start_s is not None and clip.has_sure_clock and clip.name.count is None


def _runs_by_clock(clips: list[Clip], driver: Callable[[Clip], Hashable]) -> list[_Run]:
    clips.sort(key=lambda clip: (clip.start_s, not clip.tracks, -clip.duration_s, clip.name.kind == "event"))
    _guess_durations(clips)
    runs: list[_Run] = []
    open_runs: list[_Run] = []
    for clip in clips:
        config, start_s = clip.found.config, clip.start_s or 0.0
        open_runs = [run for run in open_runs if config.join or start_s - run.end_s <= config.max_gap_s + _ROUNDING_S]
        fitting = [run for run in open_runs if _may_follow(run, clip) and driver(run.clips[-1].clip) == driver(clip)]
        if fitting and config.join is not False:
            run = min(fitting, key=lambda run: abs(start_s - run.end_s))
        else:
            open_runs = [run for run in open_runs if run.end_s > start_s + _MAX_REPEAT_S][-50:]
            runs.append(run := _Run())
            open_runs.append(run)
        run.add(clip, start_s)
    return runs


def _guess_durations(clips: list[Clip]) -> None:
    """A clip of unknown length keeps its place, so that a broken one is time that was not seen."""
    usual_s = median([clip.duration_s for clip in clips if clip.duration_s] or [0])
    for clip, after in zip(clips, [*clips[1:], None], strict=False):
        if not clip.duration_s:
            step_s = (after.start_s or 0) - (clip.start_s or 0) if after else usual_s
            clip.duration_s = min(step_s, usual_s) if usual_s else step_s * (step_s <= clip.found.config.max_gap_s)


def _may_follow(run: _Run, clip: Clip) -> bool:
    last, start_s = run.clips[-1].clip, clip.start_s or 0.0
    if clip.found.config.join or "event" in (clip.name.kind, last.name.kind):
        return True
    overlap_s = run.end_s - start_s
    extends = start_s > (last.start_s or 0) and overlap_s < clip.duration_s
    return overlap_s < _ROUNDING_S or (overlap_s <= _MAX_REPEAT_S and extends)


def _runs_by_count(clips: list[Clip]) -> list[_Run]:
    runs: list[_Run] = []
    for clip in sorted(clips, key=_place_in_series):
        config = clip.found.config
        if runs and (config.join or (config.join is None and _is_next(runs[-1].clips[-1].clip, clip))):
            runs[-1].add(clip, None)
        else:
            runs.append(_Run())
            sure = clip.has_sure_clock and clip.start_s is not None
            runs[-1].add(clip, clip.start_s if sure else config.video_offset_s)
    return runs


def _place_in_series(clip: Clip) -> tuple[list[str], int]:
    words = clip.name.series if clip.name.count is not None else clip.found.path.stem.lower()
    return [part.rjust(20, "0") if part.isdigit() else part for part in re.split(r"(\d+)", words)], clip.name.count or 0


def _is_next(last: Clip, clip: Clip) -> bool:
    if last.name.series != clip.name.series or last.name.count is None or clip.name.count != last.name.count + 1:
        return False
    if clip.name.make:
        return True
    if last.start_s is None or clip.start_s is None:
        return False
    # Files exported in one batch have close times too, but not ones a clip's length apart.
    step_s = clip.start_s - last.start_s
    return abs(step_s - last.duration_s) <= min(_MAX_HEADER_GAP_S, last.duration_s / 4)


def _at_once(runs: list[tuple[str, _Run]]) -> list[list[tuple[str, _Run]]]:
    timed = []
    untimed: dict[Hashable, list[tuple[str, _Run]]] = defaultdict(list)
    taken: Counter[Hashable] = Counter()
    for channel, run in runs:
        if run.first.has_sure_clock and run.first.start_s is not None:
            timed.append((channel, run))
        else:  # each camera's nth recording goes with the others' nth
            count = None if run.first.seat else run.first.name.count
            taken[channel, count] += 1
            untimed[count, taken[channel, count]].append((channel, run))
    trips: list[list[tuple[str, _Run]]] = []
    going: list[list[tuple[str, _Run]]] = []
    for channel, run in sorted(timed, key=lambda each: each[1].start_s):
        going = [trip for trip in going if max(other.end_s for _, other in trip) >= run.start_s][-50:]
        fitting = [
            trip
            for trip in going
            if any(_coincide(run, other) for its, other in trip if its != channel)
            and not any(_coincide(run, other) for its, other in trip if its == channel)
        ]
        if fitting:
            max(fitting, key=lambda trip: trip[0][1].start_s).append((channel, run))
        else:
            trips.append([(channel, run)])
            going.append(trips[-1])
    return trips + list(untimed.values())


def _coincide(a: _Run, b: _Run) -> bool:
    shared_s = min(a.end_s, b.end_s) - max(a.start_s, b.start_s)
    return a.start_s == b.start_s or shared_s > min(a.end_s - a.start_s, b.end_s - b.start_s) / 2


def _draft(runs: list[tuple[str, _Run]], leftovers: Leftovers) -> Draft | None:
    zero_s = min(run.start_s for _, run in runs)
    tracks: dict[tuple[str, int], list[tuple[Clip, Segment]]] = defaultdict(list)
    logs, used = [], []
    for channel, run in runs:
        seen_to_s = run.start_s
        for placed in run.clips:
            clip, start_s = placed.clip, placed.start_s - zero_s
            if not clip.tracks and not clip.sidecars:
                continue
            skip_s = min(placed.skip_s, max(0.0, seen_to_s - placed.start_s))  # a broken clip repeats nothing
            seen_to_s = max(seen_to_s, placed.start_s + clip.duration_s)
            if skip_s and skip_s > clip.duration_s - 0.05:
                for found in clip.sidecars or (clip.found,):
                    leftovers.skip(found, "repeats what another file holds")
                continue
            used.append(clip)
            if clip.sidecars:
                logs.append(_sidecar_log(clip, start_s, skip_s))
            for track in clip.tracks:
                segment = Segment(
                    clip.found.path,
                    clip.found.source,
                    track,
                    start_s,
                    clip.duration_s,
                    skip_s,
                    placed.follows,
                    clip.raw_fps,
                )
                tracks[channel, track].append((clip, segment))
    if not used:
        return None
    first = next((clip for clip in used if clip.tracks), used[0])
    draft = Draft(first.found, first.found.card, max(run.end_s for _, run in runs) - zero_s, logs=logs)
    draft.unread = [each.clip.found.source for _, run in runs for each in run.clips if not each.clip.tracks]
    draft.cameras, draft.on_card = _cameras(tracks), first.name.make is not None
    _set_clocks(draft, min((run for _, run in runs), key=lambda run: run.start_s).first, used)
    return draft


def _sidecar_log(clip: Clip, start_s: float, skip_s: float) -> PlacedLog:
    began = dates.local_time((clip.start_s or 0) - clip.found.config.video_offset_s)
    source = LogSource(tuple(found.path for found in clip.sidecars), "vehicle", clip_start=began)
    make, streams = clip.name.make.name if clip.name.make else "", clip.streams
    sources = tuple(found.source for found in clip.sidecars)
    return PlacedLog(source, sources, start_s, clip.duration_s, skip_s, make, "accel" in streams, "gps" in streams)


def _cameras(tracks: dict[tuple[str, int], list[tuple[Clip, Segment]]]) -> list[Camera]:
    cameras = []
    for (channel, track), pairs in sorted(tracks.items(), key=lambda each: each[0]):
        clip, several = pairs[0][0], any(len(clip.tracks) > 1 for clip, _ in pairs)
        words = [f"CH{channel}" if channel.isdigit() else channel, f"track {track}" if several else ""]
        known = not several and (clip.name.role == "cabin" or clip.found.config.video_track is not None)
        outward = not several and clip.name.role in ("road", "rear")
        name, segments = " ".join(filter(None, words)) or "camera", tuple(segment for _, segment in pairs)
        cameras.append(Camera(name, "cabin" if known else "outward" if outward else "unknown", segments, clip.seat))
    if sum(camera.role == "cabin" and not camera.seat for camera in cameras) > 1:
        return [Camera(camera.name, "unknown", camera.segments) for camera in cameras]
    return cameras


def _set_clocks(draft: Draft, earliest: Clip, clips: list[Clip]) -> None:
    if earliest.start_s is None or not is_set(earliest.start_s):
        return
    draft.local_s, draft.clock_is_sure = earliest.start_s, earliest.has_sure_clock
    offset_s = draft.first.config.utc_offset_s(draft.local_s)
    if offset_s and not draft.clock_is_sure:
        return  # a phone's header is in UTC and a dashcam's is local, and nothing says which this is
    # GPS goes first, since it also knows of a camera that missed the change to summer time.
    offset_s = next((clip.utc_offset_s for clip in clips if clip.utc_offset_s is not None), offset_s)
    draft.utc_s = None if offset_s is None else draft.local_s - offset_s
