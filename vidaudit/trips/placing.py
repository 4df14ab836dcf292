"""Giving each log to its trip: by name, by clock or by folder."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from vidaudit.dates import DAY_S
from vidaudit.errors import InputError
from vidaudit.sensors import columns
from vidaudit.tables import squash
from vidaudit.trips.discover import Ledger
from vidaudit.trips.draft import Draft
from vidaudit.trips.recordings import Recording
from vidaudit.trips.trip import PlacedLog

_LOG_WORDS = (
    r"logs?|gps|gpx|tracks?|sensors?|imu|phone|telemetry|data|wrist|watch|left|right|phyphox|motion|"
    r"acc\w*?|gyro\w*?|location"
)
_LOG_FOLDER = re.compile(rf"({_LOG_WORDS}|[-_ ])+", re.I)
_ZONES_S = range(-12 * 3600, 14 * 3600 + 1, 1800)
_SAME_START_S = 300


def place_logs(recordings: list[Recording], drafts: list[Draft], ledger: Ledger) -> list[Draft]:
    """The trips with their logs, and further trips for the logs that stand alone."""
    board = _Board(drafts)
    # Tracks go first: they bring the clock by which the others are placed.
    for recording in sorted(
        recordings, key=lambda each: (each.log.log.kind == "wrist", not each.log.has_gps)
    ):
        filmed, candidates = board.near(recording)
        try:
            if _place(recording, candidates, filmed):
                continue
        except InputError as error:
            if filmed:
                ledger.fault(recording.found, f"{error}. It was audited as a trip by itself")
                for draft in candidates:  # whichever it was, it must not pass for a drive
                    draft.is_flight |= recording.is_flight and draft.card == recording.found.card
        board.add(_alone(recording))
    return board.drafts


class _Board:
    """The trips by the folders that hold them."""

    def __init__(self, drafts: list[Draft]) -> None:
        self.drafts = list(drafts)
        self._filmed: dict[Path, list[Draft]] = defaultdict(list)
        self._logs_only: dict[Path, list[Draft]] = defaultdict(list)
        for draft in drafts:
            for folder in draft.first.path.parents:
                self._filmed[folder].append(draft)

    def add(self, draft: Draft) -> None:
        self.drafts.append(draft)
        self._logs_only[draft.card].append(draft)

    def near(self, recording: Recording) -> tuple[bool, list[Draft]]:
        """Whether there is footage near a log, and the trips that it may join."""
        found, home = recording.found, _home(recording)
        drafts = self._filmed.get(found.path.parent) or self._filmed.get(home)
        if not drafts and not columns.recording_name(found.path):
            # An app's export is a folder of any name, whose files are named after their sensors.
            drafts = [draft for draft in self._filmed.get(home.parent, ()) if draft.card == home.parent]
        filmed = bool(drafts)
        drafts = drafts or [draft for draft in self._logs_only[home] if not _has_such(draft, recording)]
        config = found.config
        return filmed, [
            draft
            for draft in drafts
            if _agree(config.vehicle, draft.first.config.vehicle)
            and _agree(config.person, draft.first.config.person)
        ]


def _home(recording: Recording) -> Path:
    folder = recording.found.card
    while _LOG_FOLDER.fullmatch(folder.name[:40]):
        folder = folder.parent
    return folder


def _agree(one: str | None, other: str | None) -> bool:
    return not one or not other or one == other


def _has_such(draft: Draft, recording: Recording) -> bool:
    def is_like(log: PlacedLog) -> bool:
        new = recording.log
        same_limb = (log.log.kind, log.log.wrist) == (new.log.kind, new.log.wrist)
        return same_limb and (log.has_imu if new.has_imu else log.has_gps)

    return any(is_like(log) for log in draft.logs if log.log.clip_start is None)


def _place(recording: Recording, candidates: list[Draft], filmed: bool) -> bool:
    namesakes = _by_name(recording, candidates)
    candidates = namesakes or candidates
    timed = {draft: at_s for draft in candidates if (at_s := _by_clock(recording, draft)) is not None}
    fitting = {draft: at_s for draft, at_s in timed.items() if _shared_s(recording, draft, at_s) >= 0}
    if fitting:
        _share(recording, fitting)
        return True
    # Where two clocks that can be trusted disagree, the log is of another journey.
    apart = [d for d in timed if d.clock_is_sure and recording.clock_is_sure and not d.utc_is_assumed]
    if len(candidates) == 1 and apart and abs(timed[apart[0]]) < DAY_S and not apart[0].logs:
        raise InputError(
            f"by the clocks it starts {timed[apart[0]]:+,.0f} s from {apart[0].first.source}, and misses it; "
            "if they belong together, set time_zone, video_offset_s or log_offset_s in trip.toml"
        )
    candidates = (
        [draft for draft in candidates if draft not in set(apart)] if len(apart) < len(candidates) else []
    )
    zoned = {draft: zones for draft in candidates if (zones := _in_some_zone(recording, draft))}
    if zoned:
        (draft, starts_s), *others = zoned.items()
        if others or len(starts_s) > 1:
            raise InputError("its clock and the video's are in different zones; set time_zone in trip.toml")
        _attach(recording, draft, starts_s[0], "placed by the time zone under which the clocks agree")
    elif len(candidates) == 1:
        _start_together(recording, candidates[0])
    elif candidates and not (
        recording.clock_is_sure and all(d.clock_is_sure and d.local_s for d in candidates)
    ):
        raise _several(candidates)
    else:
        return False
    return True


def _by_name(recording: Recording, drafts: list[Draft]) -> list[Draft]:
    """The trips whose video, or else whose vehicle, the log is named after."""
    if len(drafts) < 2:
        return []
    path = recording.found.path
    own = _runs_of_words(columns.stem(path)) | _runs_of_words(
        path.parent.name if not columns.recording_name(path) else ""
    )
    core = squash(re.sub(rf"(?i)(?<![a-z])({_LOG_WORDS})(?![a-z])", "", columns.stem(path)))
    stems = {draft: squash(draft.first.path.stem) for draft in drafts}
    if longest := max((stem for stem in stems.values() if stem in own), key=len, default=None):
        return [draft for draft in drafts if stems[draft] == longest]
    within = [d for d in drafts if core and core in stems[d] and core in _runs_of_words(d.first.path.stem)]
    return within or [
        draft for draft in drafts if squash(draft.first.config.vehicle or draft.card.name) in own
    ]


def _runs_of_words(name: str) -> set[str]:
    words = re.findall(r"[^\W_]+", name.casefold())[:20]
    return {"".join(words[i:j]) for i in range(len(words)) for j in range(i + 1, len(words) + 1)}


def _by_clock(recording: Recording, draft: Draft) -> float | None:
    """When the log starts on the trip's clock, if they have a clock in common."""
    if recording.utc_s is not None and draft.utc_s is not None:
        return recording.utc_s - draft.utc_s
    if draft.local_s is None:
        return None
    if recording.time_of_day_s is not None:
        return (recording.time_of_day_s - draft.local_s + DAY_S / 2) % DAY_S - DAY_S / 2
    if recording.local_s is not None and (recording.clock_is_sure or not recording.found.config.join):
        at_s = recording.local_s - draft.local_s
    elif recording.utc_s is not None and recording.utc_offset_s is not None:
        at_s = recording.utc_s + recording.utc_offset_s - draft.local_s
    else:
        return None
    return at_s


def _shared_s(recording: Recording, draft: Draft, at_s: float) -> float:
    return min(draft.duration_s, at_s + recording.log.duration_s) - max(0, at_s)


def _in_some_zone(recording: Recording, draft: Draft) -> list[float]:
    """Where the log may start, if one clock is UTC and the other is local to an unknown zone."""
    if recording.utc_s is not None and draft.local_s is not None and draft.utc_s is None:
        apart_s, sign = recording.utc_s - draft.local_s, 1
    elif recording.local_s is not None and draft.utc_s is not None and draft.local_s is None:
        apart_s, sign = recording.local_s - draft.utc_s, -1
    else:
        return []
    if abs(apart_s) > DAY_S + draft.duration_s + recording.log.duration_s:
        return []
    shared_s = {zone_s: _shared_s(recording, draft, apart_s + sign * zone_s) for zone_s in _ZONES_S}
    enough_s = max(0.9 * max(shared_s.values()), 0.5 * min(draft.duration_s, recording.log.duration_s))
    zones_s = [zone_s for zone_s in _ZONES_S if shared_s[zone_s] >= enough_s]
    starts_s = [apart_s + sign * zone_s for zone_s in [z for z in zones_s if z % 3600 == 0] or zones_s]
    return [start_s for start_s in starts_s if abs(start_s) <= _SAME_START_S] or starts_s


def _share(recording: Recording, fitting: dict[Draft, float]) -> None:
    """A long log serves one vehicle's trips in turn, and is cut midway between them."""
    drafts = sorted(fitting, key=lambda draft: -fitting[draft])
    cuts_s = [0.0]
    for before, after in pairwise(drafts):
        ends_s, starts_s = before.duration_s - fitting[before], -fitting[after]
        vehicles = {(draft.card, draft.first.config.vehicle) for draft in (before, after)}
        if len(vehicles) > 1 or ends_s > starts_s + 11 or not before.cameras:
            raise _several(drafts)
        cuts_s.append((ends_s + starts_s) / 2)
    for draft, (from_s, to_s) in zip(drafts, pairwise([*cuts_s, recording.log.duration_s]), strict=True):
        _attach(
            replace(recording, log=replace(recording.log, skip_s=from_s, duration_s=to_s)),
            draft,
            fitting[draft],
        )


def _start_together(recording: Recording, draft: Draft) -> None:
    if _has_such(draft, recording):
        raise InputError(
            f"{draft.first.source} has such a log already, and no clock says where this one goes; "
            "move it, or give it the name of its video"
        )
    at_s = recording.found.config.log_offset_s - draft.first.config.video_offset_s * bool(draft.cameras)
    draft.utc_is_assumed |= draft.utc_s is None and draft.local_s is not None
    _attach(recording, draft, at_s, "no clock in common, so taken to start together")


def _attach(recording: Recording, draft: Draft, at_s: float, note: str | None = None) -> None:
    draft.logs.append(replace(recording.log, trip_start_s=at_s))
    draft.is_flight |= recording.is_flight
    draft.flight_number = draft.flight_number or recording.flight_number
    draft.notes += [f"{recording.found.source}: {note}"] if note else []
    if draft.utc_s is None and recording.utc_s is not None:
        draft.utc_s = recording.utc_s - at_s
    if draft.local_s is None and recording.local_s is not None:
        draft.local_s = recording.local_s - at_s
    elif draft.local_s is None and recording.utc_s is not None and recording.utc_offset_s is not None:
        draft.local_s = recording.utc_s + recording.utc_offset_s - at_s


def _alone(recording: Recording) -> Draft:
    draft = Draft(
        recording.found, _home(recording), recording.log.duration_s, clock_is_sure=recording.clock_is_sure
    )
    _attach(recording, draft, 0.0)
    return draft


def _several(drafts: list[Draft]) -> InputError:
    names = ", ".join(draft.first.source for draft in drafts[:3]) + (" and more" if len(drafts) > 3 else "")
    return InputError(
        f"it fits several trips ({names}); move it into its trip's folder, give it the name of its video, "
        "or set its vehicle in trip.toml"
    )
