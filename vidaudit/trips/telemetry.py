"""Giving trips the GPS that their cameras wrote into the videos, and the time zone that it shows."""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

from vidaudit import dates
from vidaudit.errors import InputError
from vidaudit.sensors import embedded
from vidaudit.sensors.log import LogSource
from vidaudit.trips.clips import Clip
from vidaudit.trips.draft import Draft
from vidaudit.trips.trip import PlacedLog

_SIGNS = (b"gpmd", b"freeGPS ")
_SNIFF_BYTES = 1 << 16
_MAX_DRIFT_S = 3


def add_telemetry(drafts: list[Draft], clips: list[Clip], road: list[Clip]) -> None:
    """Two files of each card and day are tried, in one run of exiftool. The scan reads the rest."""
    by_path = {clip.found.path: clip for clip in clips}
    fronts = {
        (clip.found.card, dates.reading(clip.name.stamp)): clip for clip in reversed(road) if clip.name.stamp
    }
    days: dict[Hashable, list[tuple[Draft, PlacedLog]]] = defaultdict(list)
    for draft in drafts:
        for segment in draft.cameras[0].segments if draft.cameras else ():
            clip = by_path[segment.path]
            if clip.name.make.embeds_gps if clip.name.make else _may_embed(segment.path):
                carrier, late_s = _carrier(clip, fronts)
                start_s = segment.trip_start_s + late_s
                own_clock_s = (
                    None
                    if draft.local_s is None
                    else draft.local_s + start_s - clip.found.config.video_offset_s
                )
                source = LogSource(
                    (carrier.found.path,),
                    "vehicle",
                    clip_start=(own_clock_s and dates.local_time(own_clock_s)) or None,
                )
                log = PlacedLog(
                    source,
                    (carrier.found.source,),
                    start_s,
                    segment.duration_s,
                    max(segment.skip_s, -start_s),
                    "embedded GPS",
                    has_gps=True,
                )
                days[_day(draft)].append((draft, log))
    if not embedded.available():
        for draft in {draft for logs in days.values() for draft, _ in logs if draft.on_card}:
            draft.notes.append("install exiftool to read any GPS inside these videos")
    elif days:
        _try_days(list(days.values()))
    _share_zones(drafts)


def _try_days(days: list[list[tuple[Draft, PlacedLog]]]) -> None:
    tried = [[logs[len(logs) // 3][1].log, logs[2 * len(logs) // 3][1].log] for logs in days]
    try:
        found = embedded.extract(sorted({source.paths[0] for sources in tried for source in sources}))
    except InputError as error:
        for draft in {draft for logs in days for draft, _ in logs}:
            draft.notes.append(str(error))
        return
    for logs, sources in zip(days, tried, strict=True):
        samples = [
            (found[source.paths[0]], source.clip_start) for source in sources if source.paths[0] in found
        ]
        zones_s = [embedded.clock_ahead_s(each, start) for each, start in samples if start]
        zone_s = next((each for each in zones_s if each is not None), None)
        for draft, log in logs if samples else ():
            draft.embedded.append(log)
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


def _carrier(clip: Clip, fronts: dict[tuple[Path, float], Clip]) -> tuple[Clip, int]:
    """The file that holds a clip's GPS, often only the road camera's, and how much later it starts."""
    if clip.name.stamp:
        for late_s in sorted(range(-_MAX_DRIFT_S, _MAX_DRIFT_S + 1), key=abs):
            if front := fronts.get((clip.found.card, dates.reading(clip.name.stamp) + late_s)):
                return front, late_s
    return clip, 0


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
