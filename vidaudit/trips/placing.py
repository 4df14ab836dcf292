"""Giving each log to its trip: by name, by clock or by folder."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from vidaudit.dates import DAY_S, GPS_ERA_S
from vidaudit.errors import InputError
from vidaudit.sensors import columns
from vidaudit.sensors.log import MAX_DURATION_S
from vidaudit.text import squash
from vidaudit.trips.discover import Found, Leftovers
from vidaudit.trips.draft import Draft
from vidaudit.trips.recordings import Recording
from vidaudit.trips.trip import PlacedLog

_LOG_WORDS = (
    r"logs?|gps|gpx|tracks?|sensors?|imu|phone|telemetry|data|wrist|watch|left|right|phyphox|motion|"
    r"acc|accel|accelerometer|gyro|gyroscope|location"
)
_LOG_FOLDER = re.compile(rf"({_LOG_WORDS}|[-_ ])+", re.I)
_ZONES_S = range(-12 * 3600, 14 * 3600 + 1, 1800)
_SAME_START_S = 300


def place_logs(recordings: list[Recording], drafts: list[Draft], leftovers: Leftovers) -> list[Draft]:
    """The trips with their logs, and further trips for the logs that stand alone."""
    board = _Board(drafts)
    near: dict[Found, list[Draft]] = {}
    suitors: dict[Draft, list[Recording]] = defaultdict(list)
    for recording in recordings:
        near[recording.found] = board.near(recording)
        if len(candidates := near[recording.found]) == 1:
            suitors[candidates[0]].append(recording)
    # Tracks go first: they bring the clock by which the others are placed.
    for recording in sorted(recordings, key=lambda each: (each.log.log.kind == "wrist", not each.log.has_gps)):
        filmed = near[recording.found]
        for draft in filmed if recording.is_flight else ():
            # Footage beside a flight log must not pass for a drive, even where the log does not fit it.
            draft.is_flight |= draft.card == home_of(recording.found)
        _unroll(filmed, recording)
        if recording.of_card and (filmed or recording.log.duration_s - recording.log.skip_s > MAX_DURATION_S):
            _give_each_its_own(recording, filmed, leftovers)
            continue
        try:
            if _with_its_clip(recording, board) or _place(recording, filmed or board.other_logs(recording), suitors):
                continue
        except InputError as error:
            if filmed:
                leftovers.fault(recording.found, f"{error}. It was audited as a trip by itself")
        board.add(_alone(recording))
    return board.drafts


class _Board:
    """The trips by the folders that hold them."""

    def __init__(self, drafts: list[Draft]) -> None:
        self.drafts = list(drafts)
        self._filmed: dict[Path, list[Draft]] = defaultdict(list)
        self._logs_only: dict[Path, list[Draft]] = defaultdict(list)
        self.clips = {
            segment.path.with_suffix(""): (draft, segment.trip_start_s)
            for draft in drafts
            for camera in draft.cameras
            for segment in camera.segments * (len(camera.segments) > 1)
        }
        for draft in drafts:
            for folder in draft.first.path.parents:
                self._filmed[folder].append(draft)

    def add(self, draft: Draft) -> None:
        self.drafts.append(draft)
        self._logs_only[draft.card].append(draft)

    def near(self, recording: Recording) -> list[Draft]:
        """The cameras' trips that a log may join: those in or below its folder."""
        path, home = recording.found.path, home_of(recording.found)
        drafts = self._filmed.get(path.parent) or self._filmed.get(home, [])
        if not drafts and not columns.recording_name(path):
            # An app's export is a folder of any name, whose files are named after their sensors.
            drafts = [d for d in self._filmed.get(home.parent, ()) if d.card == home.parent and d.cameras]
        return self._narrow(recording, drafts)

    def other_logs(self, recording: Recording) -> list[Draft]:
        """The trips of logs beside it that lack what it holds. Two tracks may be two vehicles'."""
        drafts = self._logs_only[home_of(recording.found)]
        return self._narrow(recording, [d for d in drafts if not any(_alike(log, recording.log) for log in d.logs)])

    @staticmethod
    def _narrow(recording: Recording, drafts: list[Draft]) -> list[Draft]:
        config = recording.found.config
        if config.vehicle or config.person:
            drafts = [
                draft
                for draft in drafts
                if _agree(config.vehicle, draft.first.config.vehicle)
                and _agree(config.person, draft.first.config.person)
            ]
        return (_by_name(recording, drafts) if len(drafts) > 1 else None) or drafts


def home_of(log: Found) -> Path:
    """The folder whose trips a log may belong to."""
    folder = log.card
    while _LOG_FOLDER.fullmatch(folder.name[:40]):
        folder = folder.parent
    return folder


def _agree(one: str | None, other: str | None) -> bool:
    return not one or not other or one == other


def _alike(one: PlacedLog, other: PlacedLog) -> bool:
    same_place = (one.log.kind, one.log.wrist) == (other.log.kind, other.log.wrist)
    return same_place and (one.has_imu if other.has_imu else one.has_gps)


def _place(recording: Recording, candidates: list[Draft], suitors: dict[Draft, list[Recording]]) -> bool:
    """False if the log is plainly of another journey; an `InputError` if that cannot be told."""
    timed = {draft: at_s for draft in candidates if (at_s := _by_clock(recording, draft)) is not None}
    fitting = {draft: at_s for draft, at_s in timed.items() if _shared_s(recording, draft, at_s) >= 0}
    if fitting:
        _share(recording, fitting)
        return True
    # Where two clocks that can be trusted disagree, the log is of another journey.
    apart = {d for d in timed if d.clock_is_sure and recording.clock_is_sure and not d.utc_is_assumed}
    if len(candidates) == 1 and apart and abs(timed[only := candidates[0]]) < DAY_S and not only.logs:
        raise InputError(
            f"by the clocks it starts {timed[only]:+,.0f} s from {only.first.source}, and misses it; "
            "if they belong together, set time_zone, video_offset_s or log_offset_s in trip.toml"
        )
    candidates = [draft for draft in candidates if draft not in apart]
    zoned = {draft: zones for draft in candidates if (zones := _in_some_zone(recording, draft))}
    if zoned:
        (draft, starts_s), *others = zoned.items()
        if others or len(starts_s) > 1:
            raise InputError("its clock and the video's are in different zones; set time_zone in trip.toml")
        _attach(recording, draft, starts_s[0], "placed by the time zone under which the clocks agree")
    elif len(candidates) == 1:
        _start_together(recording, candidates[0], suitors[candidates[0]])
    elif candidates and not (recording.clock_is_sure and all(d.clock_is_sure and d.local_s for d in candidates)):
        raise _several(candidates)
    else:
        return False
    return True


def _give_each_its_own(recording: Recording, drafts: list[Draft], leftovers: Leftovers) -> None:
    """A card's log outlives its footage by months, so a trip takes only the time that it filmed."""
    timed = {draft: at_s for draft in drafts if draft.on_card and (at_s := _by_clock(recording, draft)) is not None}
    fitting = {draft: at_s for draft, at_s in timed.items() if _shared_s(recording, draft, at_s) > 0}
    for draft, at_s in fitting.items():
        own = replace(
            recording.log, skip_s=max(-at_s, 0), duration_s=min(draft.duration_s - at_s, recording.log.duration_s)
        )
        _attach(replace(recording, log=own), draft, at_s)
    if not drafts:
        leftovers.fault(recording.found, "it spans more than a week, and is read only beside its videos; split it")
    elif not fitting:
        leftovers.skip(recording.found, "a camera's log of footage that is not here")


def _unroll(drafts: list[Draft], recording: Recording) -> None:
    """A camera that takes its clock from a receiver whose week count rolled over is as far behind as that was."""
    for draft in drafts if recording.utc_s else ():
        if draft.local_s and abs(draft.local_s + GPS_ERA_S - (recording.utc_s or 0)) < DAY_S + recording.log.duration_s:
            draft.local_s += GPS_ERA_S
            offset_s = draft.first.config.utc_offset_s(draft.local_s)
            draft.utc_s = None if offset_s is None else draft.local_s - offset_s


def _with_its_clip(recording: Recording, board: _Board) -> bool:
    """A log with no clock that bears the very name of one of a trip's several clips starts with that clip."""
    namesake = board.clips.get(recording.found.path.with_suffix(""))
    if recording.clock_is_sure or recording.time_of_day_s is not None or not namesake:
        return False
    draft, start_s = namesake
    _attach(recording, draft, start_s + recording.found.config.log_offset_s)
    return True


def _by_name(recording: Recording, drafts: list[Draft]) -> list[Draft]:
    """The trips whose video, or else whose vehicle, the log is named after."""
    path = recording.found.path
    own = _runs_of_words(columns.stem(path)) | _runs_of_words(
        path.parent.name if not columns.recording_name(path) else ""
    )
    core = squash(re.sub(rf"(?i)(?<![a-z])({_LOG_WORDS})(?![a-z])", "", columns.stem(path)))
    if namesakes := [draft for draft in drafts if draft.stem in own]:
        longest = max(len(draft.stem) for draft in namesakes)
        return [draft for draft in namesakes if len(draft.stem) == longest]
    within = [d for d in drafts if core and core in d.stem and core in _runs_of_words(d.first.path.stem)]
    return within or [draft for draft in drafts if draft.vehicle in own]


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
    if 0 in zones_s and not draft.clock_is_sure:
        return [apart_s]  # a header says that it is UTC, and the log bears it out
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


def _start_together(recording: Recording, draft: Draft, suitors: list[Recording]) -> None:
    rivals = [
        other
        for other in suitors
        if other is not recording and _alike(other.log, recording.log) and _alike(recording.log, other.log)
    ]
    if rivals and (not _by_name(recording, [draft]) or any(_by_name(other, [draft]) for other in rivals)):
        raise InputError(
            f"either it or {rivals[0].found.source} may go with {draft.first.source}, and no clock "
            "says which; move one, or give the right one the name of the video"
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
    found, log = recording.found, recording.log
    draft = Draft(found, home_of(found), log.duration_s - log.skip_s, clock_is_sure=recording.clock_is_sure)
    _attach(recording, draft, 0.0 - log.skip_s)
    return draft


def _several(drafts: list[Draft]) -> InputError:
    names = ", ".join(draft.first.source for draft in drafts[:3]) + (" and more" if len(drafts) > 3 else "")
    return InputError(
        f"it fits several trips ({names}); move it into its trip's folder, give it the name of its video, "
        "or set its vehicle in trip.toml"
    )
