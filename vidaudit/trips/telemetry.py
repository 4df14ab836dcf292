"""Giving trips their road cameras, the GPS that was written into the videos, and the time zone that it shows."""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sensors import embedded
from vidaudit.sensors.log import LogSource
from vidaudit.trips.clips import Clip
from vidaudit.trips.draft import Draft
from vidaudit.trips.trip import PlacedLog, Segment

_SIGNS = (b"gpmd", b"freeGPS ")
_SNIFF_BYTES = 1 << 16
_MAX_DRIFT_S = 3


def add_telemetry(drafts: list[Draft], clips: list[Clip], road: list[Clip]) -> None:
    """Only two files of each card are tried here, all in one run of exiftool. The scan reads the rest."""
    by_path = {clip.found.path: clip for clip in clips}
    fronts = {_moment(clip): clip for clip in sorted(road, key=lambda clip: not clip.name.is_copy)}
    cards: dict[Hashable, list[tuple[Draft, PlacedLog]]] = defaultdict(list)
    for draft in sorted(drafts, key=lambda draft: draft.local_s or 0):
        for segment in draft.cameras[0].segments if draft.cameras else ():
            clip = by_path[segment.path]
            front, late_s = _front(clip, fronts)
            if front:
                start_s = segment.trip_start_s + late_s
                path, source = front.found.path, front.found.source
                draft.road.append(Segment(path, source, 0, start_s, segment.duration_s, fps=front.raw_fps))
            # Often only the road camera's file holds the GPS.
            carrier = (front, late_s) if front and front.name.make else (clip, 0)
            if clip.name.make.embeds_gps if clip.name.make else _may_embed(segment.path):
                cards[draft.card, draft.on_card].append((draft, _log(draft, segment, *carrier)))
    try:
        tried = {key: [_middle_of_trip(logs, 0), _middle_of_trip(logs, -1)] for key, logs in cards.items()}
        found = embedded.extract(sorted({log.log.paths[0] for pair in tried.values() for _, log in pair}))
    except InputError as error:
        for draft in {draft for logs in cards.values() for draft, _ in logs if draft.on_card}:
            draft.notes.append(str(error))
    else:
        for key, logs in cards.items():
            _take(
                logs,
                [(draft, log, found[path]) for draft, log in tried[key] if (path := log.log.paths[0]) in found],
            )
    _share_zones(drafts)


def _log(draft: Draft, segment: Segment, carrier: Clip, late_s: int) -> PlacedLog:
    start_s, clip_start = segment.trip_start_s + late_s, None
    if draft.local_s is not None:
        clip_start = dates.local_time(round(draft.local_s + start_s - carrier.found.config.video_offset_s))
    source = LogSource((carrier.found.path,), "vehicle", clip_start=carrier.name.stamp or clip_start)
    skip_s = max(segment.skip_s, -start_s)
    return PlacedLog(source, (carrier.found.source,), start_s, segment.duration_s, skip_s, "embedded GPS", has_gps=True)


def _middle_of_trip(logs: list[tuple[Draft, PlacedLog]], end: int) -> tuple[Draft, PlacedLog]:
    """Of the card's first or last trip. A trip's ends often lack a fix."""
    own = [each for each in logs if each[0] is logs[end][0]]
    return own[len(own) * (1 - end) // 3]


def _take(logs: list[tuple[Draft, PlacedLog]], tried: list[tuple[Draft, PlacedLog, list[embedded.Packet]]]) -> None:
    zones_s = {}
    reasons = [embedded.why_no_fix(packets) for *_, packets in tried]
    for draft in {draft for draft, _ in logs} if tried and all(reasons) else ():
        draft.notes.append(f"in the clips that were tried, {reasons[0]}")
    for draft, log, packets in tried:
        if log.log.clip_start and (zone_s := embedded.clock_ahead_s(packets, log.log.clip_start)) is not None:
            zones_s[draft] = zone_s
    # A card that starts and ends in one zone saw no change of the clocks.
    whole_card_s = min(zones_s.values()) if len(zones_s) == 2 and len(set(zones_s.values())) == 1 else None
    for draft, log in logs if tried else ():
        draft.embedded.append(log)
        zone_s = zones_s.get(draft, whole_card_s if draft.on_card else None)
        if zone_s is not None and draft.local_s is not None and draft.utc_s is None:
            draft.utc_s, draft.clock_is_sure = draft.local_s - zone_s, True


def _share_zones(drafts: list[Draft]) -> None:
    """A trip without a fix is in the zone of its card's other trips that day."""
    known = [draft for draft in drafts if draft.on_card and draft.local_s is not None]
    zones_s = {_day(draft): draft.local_s - draft.utc_s for draft in known if draft.local_s and draft.utc_s}
    for draft in known:
        if draft.utc_s is None and draft.local_s and _day(draft) in zones_s:
            draft.utc_s = draft.local_s - zones_s[_day(draft)]


def _day(draft: Draft) -> Hashable:
    return draft.card, draft.on_card, (draft.local_s or 0) // dates.DAY_S


def _moment(clip: Clip, late_s: int = 0) -> Hashable:
    name = clip.name
    return clip.found.card, name.series, name.count, name.stamp and dates.reading(name.stamp) + late_s


def _front(clip: Clip, fronts: dict[Hashable, Clip]) -> tuple[Clip | None, int]:
    """The road camera's file for a clip, and how much later it starts."""
    for late_s in sorted(range(-_MAX_DRIFT_S, _MAX_DRIFT_S + 1), key=abs):
        if front := fronts.get(_moment(clip, late_s)):
            return front, late_s
    return None, 0


def _may_embed(path: Path) -> bool:
    """Whether a renamed file bears the marks of a GPS track."""
    if path.suffix.lower() not in (".mp4", ".mov"):
        return path.suffix.lower() == ".ts"
    try:
        with path.open("rb") as file:
            ends = file.read(_SNIFF_BYTES)
            file.seek(max(file.tell(), path.stat().st_size - _SNIFF_BYTES))
            ends += file.read()
    except OSError:
        return False
    return any(sign in ends for sign in _SIGNS)
