"""Which videos may show the people, and when each one starts and ends."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sensors import sidecars
from vidaudit.trips.config import matches
from vidaudit.trips.discover import Found, Leftovers
from vidaudit.trips.names import Name, read_name
from vidaudit.video.probe import NO_RATE, VideoInfo

ProbeAll = Callable[[Sequence[Path]], Mapping[Path, VideoInfo | InputError]]

_CONTAINERS = "mp4 m4v mov avi mkv webm ts mts m2ts mpg mpeg vob wmv asf flv 3gp mxf ogv dav"
_RAW_STREAMS = "h264 264 h265 265 hevc mjpeg mjpg"
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_CONTAINERS} {_RAW_STREAMS}".split())
SIDECARS = "sidecars"  # the channel of the logs that a camera writes for each clip
NO_CAMERA = "none"

_UNWATCHED = {"parking": "recorded in parking mode", "lapse": "time-lapse"}
# By suffix, the part of a sidecar's name that is its clip's, and what the clip's has after that.
_SIDECAR_NAMES = dict.fromkeys((".gps", ".3gf"), (r"\d{8}_\d{6}_[A-Za-z]", "F")) | {
    ".gpx": (r"(\w_)?\d{14}_\d{4}(?!\d)", "")
}
_FIRST_YEAR = 2005  # a clock that shows an earlier one was never set


@dataclass(eq=False)
class Clip:
    """A video, or the sidecars of one."""

    found: Found
    name: Name
    seat: str | None = None
    start_s: float | None = None  # the reading of the camera's clock
    duration_s: float = 0.0  # zero where unknown
    tracks: tuple[int, ...] = ()  # none if it cannot be read
    sidecars: tuple[Found, ...] = ()
    streams: tuple[str, ...] = ()  # that they hold
    utc_offset_s: float | None = None

    @property
    def raw_fps(self) -> float | None:
        return self.found.config.fps or (self.name.make.fps if self.name.make else None)

    @property
    def has_sure_clock(self) -> bool:
        return bool(self.name.stamp or self.name.make)


def is_set(reading_s: float) -> bool:
    return dates.local_time(reading_s).year >= _FIRST_YEAR


def sidecar_name(path: Path) -> Name | None:
    """A sidecar is named like its clips, often without the camera's letter."""
    pattern, ending = _SIDECAR_NAMES.get(path.suffix.lower(), ("(?!)", ""))
    if not ((match := re.match(pattern, path.stem)) and sidecars.is_sidecar(path)):
        return None
    name = read_name(path.with_stem(match[0] + ending))
    return replace(name, channel=SIDECARS, role="unknown") if name.make else None


def read_clips(
    videos: list[Found], beside: list[Found], probe_all: ProbeAll, leftovers: Leftovers
) -> tuple[list[Clip], list[Clip]]:
    """The clips to audit, and those of road cameras, which may carry their GPS."""
    cards: dict[Path, list[Clip]] = defaultdict(list)
    for found in videos:
        cards[found.card].append(Clip(found, read_name(found.path, found.source)))
    clips = [clip for card in cards.values() for clip in _without_copies(_of_people(card, leftovers), leftovers)]
    road = [
        clip
        for card in cards.values()
        for clip in card
        if clip.name.role == "road" and clip.name.kind not in _UNWATCHED
    ]
    logs = _read_sidecars(beside, [clip for card in cards.values() for clip in card], leftovers)
    by_moment = {(log.found.card, log.name.stamp): log for log in logs}
    probed = probe_all([clip.found.path for clip in clips])
    for clip in clips:
        info = probed[clip.found.path]
        moment = clip.name.stamp
        if isinstance(info, InputError):
            leftovers.fault(clip.found, info)
        else:
            _take_header(clip, info, leftovers)
            moment = moment or (info.created if info.created and _FIRST_YEAR <= info.created.year < 2200 else None)
        if log := by_moment.get((clip.found.card, clip.name.stamp)):
            clip.start_s = log.start_s
            log.duration_s = clip.duration_s or log.duration_s
        elif moment:
            clip.start_s = dates.reading(moment) + clip.found.config.video_offset_s
    return clips + logs, road


def _of_people(card: list[Clip], leftovers: Leftovers) -> list[Clip]:
    has_rear = any(clip.name.role == "rear" for clip in card)
    with_cabin = {clip.name.series for clip in card if clip.name.role == "cabin"}
    makes_with_cabin = {clip.name.make.name for clip in card if clip.name.make and clip.name.role == "cabin"}
    kept, passed_over = [], []
    for clip in card:
        name, config = clip.name, clip.found.config
        if name.kind in _UNWATCHED and not clip.found.named:
            leftovers.skip(clip.found, _UNWATCHED[name.kind])
        elif config.camera == NO_CAMERA:
            leftovers.skip(clip.found, "trip.toml says that no camera films the cabin")
        elif config.cameras or config.camera:
            wanted: dict = config.cameras or {None: config.camera}
            if seats := [seat for seat, pattern in wanted.items() if _is_camera(clip, pattern)]:
                clip.seat, clip.name = seats[0], replace(name, role="cabin")
                kept.append(clip)
            else:
                passed_over.append(clip)
        elif name.role in ("cabin", "unknown"):
            # With two cameras, a Vantrue's second one may face either way.
            unsure = name.make and name.make.name == "Vantrue" and not has_rear
            clip.name = replace(name, role="unknown") if unsure else name
            kept.append(clip)
        elif name.series in with_cabin or (name.make and (name.make.name in makes_with_cabin or name.role == "side")):
            leftovers.skip(clip.found, f"{name.role} camera")
        elif name.make and config.video_track is None:  # owners turn a rear camera to face the cabin
            kept.append(clip)
        else:  # "road" or "front" in a name of the user's own may mean anything
            clip.name = replace(name, role="unknown", channel="", series=name.series + name.channel)
            kept.append(clip)
    for clip in passed_over:
        leftovers.skip(clip.found, "not the camera that trip.toml names")
    if passed_over and not any(clip.found.config.camera or clip.found.config.cameras for clip in kept):
        found = passed_over[0].found
        del leftovers.skipped[found.source]
        key = "cameras" if found.config.cameras else "camera"
        leftovers.fault(
            found, f"'{key}' in trip.toml fits no video on this card or in this folder, so none was audited"
        )
    return kept


def _is_camera(clip: Clip, pattern: str) -> bool:
    channel = re.sub(r"^(CH)?0*(?=\d)", "", pattern.upper())
    return channel in (clip.name.channel, clip.name.role.upper()) or matches(clip.found.path, pattern)


def _without_copies(clips: list[Clip], leftovers: Leftovers) -> list[Clip]:
    moments = {clip: (clip.name.series, clip.name.count, clip.name.stamp, clip.name.channel) for clip in clips}
    originals = {moment for clip, moment in moments.items() if not clip.name.is_copy}
    copies = {clip for clip in clips if clip.name.is_copy and moments[clip] in originals}
    for clip in copies:
        leftovers.skip(clip.found, "a low-quality copy")
    return [clip for clip in clips if clip not in copies]


def _take_header(clip: Clip, info: VideoInfo, leftovers: Leftovers) -> None:
    track, count = clip.found.config.video_track, len(info.sizes)
    clip.duration_s = max(info.duration_s, 0)
    if info.raw_frames and clip.raw_fps:
        clip.duration_s = info.raw_frames / clip.raw_fps
    if info.raw_frames and not clip.duration_s:
        leftovers.fault(clip.found, NO_RATE)
    elif track is None:
        clip.tracks = tuple(range(count))
    elif track < count:
        clip.tracks = (track,)
    else:
        leftovers.fault(clip.found, f"video_track in trip.toml is {track}, but its tracks are 0 to {count - 1}")


def _read_sidecars(files: list[Found], videos: list[Clip], leftovers: Leftovers) -> list[Clip]:
    """A clip of BlackVue's that has none beside it may have them inside, in the road camera's file first."""
    moments: dict[Hashable, list[tuple[Found, Name]]] = defaultdict(list)
    for found in files:
        name = sidecar_name(found.path)
        assert name
        if name.kind in _UNWATCHED and not found.named:
            leftovers.skip(found, _UNWATCHED[name.kind])
        else:
            moments[found.path.with_suffix("")].append((found, name))
    clips = [clip for own in moments.values() if (clip := _sidecar_clip(own, leftovers))]
    served = {(clip.found.card, clip.name.stamp) for clip in clips}
    for video in sorted(videos, key=lambda clip: (clip.name.is_copy, clip.name.role != "road")):
        name, moment = video.name, (video.found.card, video.name.stamp)
        if name.make and name.make.name == "BlackVue" and name.kind not in _UNWATCHED and moment not in served:
            inside = [(video.found, replace(name, channel=SIDECARS, role="unknown"))]
            if clip := _sidecar_clip(inside, leftovers):
                clips.append(clip)
                served.add(moment)
    return clips


def _sidecar_clip(files: list[tuple[Found, Name]], leftovers: Leftovers) -> Clip | None:
    outlines: dict[Found, list[sidecars.Outline]] = {}
    first, name = files[0]
    assert name.stamp
    for found, _ in files:
        try:
            outlines |= {found: own} if (own := sidecars.outlines(found.path, name.stamp)) else {}
        except InputError as error:
            leftovers.fault(found, error)
    if not outlines:
        return None
    streams, starts_s, durations_s, offsets_s = zip(*sorted(chain(*outlines.values())), strict=True)
    return Clip(
        next(iter(outlines)),
        name,
        start_s=min(starts_s) + first.config.video_offset_s,
        duration_s=next(filter(None, durations_s), 0.0),  # the G-sensor's, which comes first and is exact
        sidecars=tuple(outlines),
        streams=streams,
        utc_offset_s=next((each for each in offsets_s if each is not None), None),
    )
