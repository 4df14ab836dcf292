"""One flight is one trip, however its video is cut, since a rest, a phase and a pseudonym are the whole flight's."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from vidaudit.trips.clips import Clip
from vidaudit.trips.placing import home_of
from vidaudit.trips.recordings import Recording

_LONGEST_S = 20 * 3600
_BETWEEN_DAYS_S = 4 * 3600  # the same number flies again a day later
_SLACK = 1.2  # a camera may run before and after the log
_SLACK_S = 600


def join_flights(clips: list[Clip], recordings: list[Recording]) -> None:
    """Set `join` or `max_gap_s` for the clips of each flight, unless the user has."""
    logs, folders = defaultdict(list), defaultdict[tuple[Path, str | None], list[Clip]](list)
    for recording in (each for each in recordings if each.is_flight):
        logs[home_of(recording.found)].append(recording)
    for clip in (each for each in clips if not {"join", "max_gap_s"} & each.found.config.model_fields_set):
        folders[clip.found.card, clip.found.config.flight_number].append(clip)
    for (card, number), own in folders.items():
        if not number and len(logs[card]) != 1:
            continue
        longest_s = logs[card][0].log.duration_s * _SLACK + _SLACK_S if len(logs[card]) == 1 else _LONGEST_S
        starts_s = [clip.start_s for clip in own if clip.name.stamp and clip.start_s is not None]
        changes: dict[str, object] = {}
        if not starts_s:
            channels = {clip.seat or clip.name.channel for clip in own}
            changes = {"join": True} if sum(clip.duration_s for clip in own) <= longest_s * len(channels) else {}
        elif max(starts_s) - min(starts_s) <= longest_s:
            changes = {"max_gap_s": longest_s}
        elif number:
            changes = {"max_gap_s": min(longest_s, _BETWEEN_DAYS_S)}
        for clip in own if changes else ():
            clip.found = replace(clip.found, config=clip.found.config.model_copy(update=changes))
