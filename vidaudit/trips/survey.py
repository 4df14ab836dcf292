"""From the paths that the user gave to trips, with every file accounted for. Nothing is decoded here."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime, time
from functools import cache, partial
from pathlib import Path, PurePosixPath

from vidaudit import dates
from vidaudit.errors import InputError, Problem, UsageError
from vidaudit.sensors import read
from vidaudit.sheets import lying_in
from vidaudit.text import tidy_name
from vidaudit.trips.clips import VIDEO_SUFFIXES, Clip, ProbeAll, read_clips, sidecar_name
from vidaudit.trips.config import Rest
from vidaudit.trips.discover import Found, Leftovers, date_order_for, discover
from vidaudit.trips.draft import Draft
from vidaudit.trips.duties import may_be_of_flights
from vidaudit.trips.flight_parts import join_flights
from vidaudit.trips.flight_signs import FlightSigns
from vidaudit.trips.joining import join_clips
from vidaudit.trips.names import is_card_folder
from vidaudit.trips.placing import home_of, place_logs
from vidaudit.trips.recordings import read_recordings
from vidaudit.trips.rests import add_rests
from vidaudit.trips.roster import ANY_ZONE_S, NO_NAME, Roster, named_roster
from vidaudit.trips.telemetry import add_telemetry
from vidaudit.trips.trip import Survey, Trip

_UNREAD = {
    **dict.fromkeys((".lrv", ".thm"), "a preview"),
    **dict.fromkeys((".bak", ".orig", ".tmp", ".old"), "a backup"),
    **dict.fromkeys((".zip", ".7z", ".tar", ".tgz"), "an archive; unpack it to have it audited"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), "a spreadsheet; save it as CSV if it is a log"),
}
_KEPT_BY_PEOPLE = {"labels": "labels", "roster": "a roster that is not in use; see --roster"}
_NOT_A_VEHICLE = re.compile(
    r"(sd|card|sdcard|week|day|trip|copy|disk|batch|shift)?[-_ \d]*|\d{4}-?\d\d-?\d\d.*|"
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|"
    r"clips|footage|fleet|flights?|data|dashcam|exports?|recordings|media|logs|no name|untitled",
    re.I,
)


def survey(paths: Sequence[Path], probe_all: ProbeAll, roster: Path | None = None, rests: Path | None = None) -> Survey:
    """`probe_all` is called once, with the videos that may show the people."""
    files, leftovers = discover(paths)
    duties = named_roster(roster, date_order_for([roster, *paths])) if roster else _roster_in(paths, leftovers)
    sheets = [rests] if rests else lying_in(paths, "rests")
    videos, sidecars, logs = _by_kind(files, {duties.path: "the roster", **dict.fromkeys(sheets, "rests")}, leftovers)
    clips, road = read_clips(videos, sidecars, probe_all, leftovers)
    recordings = read_recordings(logs, leftovers)
    join_flights(clips, recordings)
    drafts = join_clips(clips, cache(partial(_driver, duties)), leftovers)
    add_telemetry(drafts, clips, road)
    drafts = place_logs(recordings, drafts, leftovers)
    drafts.sort(key=lambda draft: draft.first.source)
    unmatched = [line for path in sheets for line in add_rests(path, date_order_for([path, *paths]), drafts)]
    _blame_logs([*sidecars, *logs], drafts, leftovers)
    logs = [found for found in logs if read.has_log_suffix(found.path)]
    signs = FlightSigns(logs, drafts, leftovers, lambda found: duties.has_pilots(_rostered(duties, found)))
    trips = [_trip(draft, duties, signs, leftovers) for draft in drafts]
    _check_rests(drafts, trips, leftovers)
    by_file = defaultdict(list)
    for problem in leftovers.problems:
        by_file[problem.file].append(problem)
    trips = [
        replace(trip, problems=tuple(sorted({problem for source in draft.unread for problem in by_file[source]})))
        for draft, trip in zip(drafts, trips, strict=True)
    ]
    skipped, problems = dict(sorted(leftovers.skipped.items())), sorted(set(leftovers.problems))
    return Survey(
        trips,
        skipped,
        problems,
        [path.resolve() for path in paths],
        leftovers.base,
        signs.sources(files),
        duties,
        unmatched,
    )


def _roster_in(paths: Sequence[Path], leftovers: Leftovers) -> Roster:
    found = lying_in(paths, "roster")
    try:
        if len(found) > 1:
            raise InputError(f"{leftovers.source(found[1])} is a roster too; choose one with --roster")
        return Roster(found[0], date_order_for(found)) if found else Roster()
    except InputError as error:
        if any(map(may_be_of_flights, found)):  # it may be the only sign that they are
            raise UsageError(f"{found[0]}: {error}") from error
        leftovers.problems.append(Problem(leftovers.source(found[0]), f"{error}; no names were taken from it"))
        return Roster()


def _blame_logs(logs: list[Found], drafts: list[Draft], leftovers: Leftovers) -> None:
    """A log that cannot be read counts against the trip that it is named after, or the only one beside it."""
    broken = {problem.file for problem in leftovers.problems}
    broken -= {source for draft in drafts for log in draft.logs for source in log.sources}
    for found in (found for found in logs if found.source in broken):
        near = [draft for draft in drafts if draft.first.path.is_relative_to(home_of(found))]
        stem = found.path.stem.lower()
        stems = {d: [s.path.stem.lower() for camera in d.cameras for s in camera.segments] for d in near}
        named = [draft for draft in near if any(own.startswith(stem) or stem.startswith(own) for own in stems[draft])]
        if len(owners := named or near) == 1:
            owners[0].unread.append(found.source)


def _check_rests(drafts: list[Draft], trips: list[Trip], leftovers: Leftovers) -> None:
    """A rest that lies in none of the recordings that it is declared for was most likely typed in another zone."""
    declared: dict[tuple[Path, Rest], list[tuple[Draft, bool]]] = defaultdict(list)
    for draft, trip in zip(drafts, trips, strict=True):
        if len(trip.rests) == len(draft.first.config.rest):  # or else it has a problem already
            for rest, (_, start_s, end_s) in zip(draft.first.config.rest, trip.rests, strict=True):
                declared[draft.card, rest].append((draft, start_s < trip.duration_s and end_s > 0))
    for (_, rest), own in declared.items():
        for draft, _ in () if any(inside for _, inside in own) else own:
            times = " to ".join(f"{t:g} s" if isinstance(t, float) else str(t) for t in (rest.start, rest.end))
            leftovers.fault(
                draft.first,
                f"the {rest.seat} seat's rest from {times} lies outside this flight; "
                "give it by the camera's clock, or in seconds from the first frame",
            )
            draft.unread.append(draft.first.source)


def _by_kind(files: list[Found], sheets: dict[Path | None, str], leftovers: Leftovers) -> tuple[list[Found], ...]:
    videos, sidecars, logs = [], [], []
    for found in files:
        suffix = ".bak" if found.path.name.endswith("~") else found.path.suffix.lower()
        if suffix in VIDEO_SUFFIXES:
            videos.append(found)
        elif sidecar_name(found.path):
            sidecars.append(found)
        elif same := [path for path in sheets if path and path.name == found.path.name and found.path.samefile(path)]:
            leftovers.skip(found, sheets[same[0]])
        elif found.path.stem.lower() in _KEPT_BY_PEOPLE:
            leftovers.skip(found, _KEPT_BY_PEOPLE[found.path.stem.lower()])
        elif suffix not in _UNREAD and read.may_be_log(found.path):
            logs.append(found)
        elif found.named and suffix not in _UNREAD:
            videos.append(found)  # the decoder says what it is
        else:
            leftovers.skip(found, _UNREAD.get(suffix, "neither footage nor a log"))
    return videos, sidecars, logs


def _driver(roster: Roster, clip: Clip) -> Hashable:
    config = clip.found.config
    vehicle = _rostered(roster, clip.found) if roster and not (config.person or config.people) else None
    if not vehicle or clip.start_s is None:
        return None
    middle_s = clip.start_s + clip.duration_s / 2
    offset_s = config.utc_offset_s(middle_s) if clip.utc_offset_s is None else clip.utc_offset_s
    return frozenset(roster.people(vehicle, middle_s, None if offset_s is None else middle_s - offset_s, 0).items())


def _rostered(roster: Roster, found: Found) -> str | None:
    return roster.vehicle([found.config.vehicle] if found.config.vehicle else reversed(found.path.parent.parts))


def _trip(draft: Draft, roster: Roster, signs: FlightSigns, leftovers: Leftovers) -> Trip:
    config = draft.first.config
    has_speed = sum(log.duration_s - log.skip_s for log in draft.logs if log.has_gps) >= 0.8 * draft.duration_s
    logs = sorted(draft.logs + ([] if has_speed else draft.embedded), key=lambda log: log.trip_start_s)
    zero_s = min([0.0, *(log.trip_start_s + log.skip_s for log in logs)])
    end_s = max([draft.duration_s, *(log.trip_start_s + log.duration_s for log in draft.logs)])
    utc_s = None if draft.utc_is_assumed else draft.utc_s
    rostered, doubt_s = _rostered(roster, draft.first), 0.0
    if not draft.clock_is_sure and utc_s is None and draft.local_s is not None:  # a header may be UTC
        doubt_s = abs(config.utc_offset_s(draft.local_s) or ANY_ZONE_S)
    declared = {str(seat): person for seat, person in config.people.items()}
    declared |= {"driver": config.person} if config.person else {}
    people = (roster.people(rostered, draft.local_s, utc_s, draft.duration_s, doubt_s) if rostered else {}) | declared
    if roster and not people:
        why = "one person for this trip's time" if rostered else "vehicle of this trip's or folder's name"
        draft.notes.append(NO_NAME + why)
    rests = []
    for rest in config.rest:
        try:
            start_s = _moment_s(rest.start, draft, draft.duration_s / 2 - dates.DAY_S / 2)
            rests.append((str(rest.seat), start_s - zero_s, _moment_s(rest.end, draft, start_s) - zero_s))
        except InputError as error:
            leftovers.fault(draft.first, error)
    return Trip(
        name=_name(draft.first.source),
        duration_s=end_s - zero_s,
        cameras=tuple(
            replace(
                camera,
                segments=tuple(replace(s, trip_start_s=s.trip_start_s - zero_s) for s in camera.segments),
            )
            for camera in draft.cameras
        ),
        road=tuple(replace(s, trip_start_s=s.trip_start_s - zero_s) for s in draft.road),
        on_card=draft.on_card,
        logs=tuple(replace(log, trip_start_s=log.trip_start_s - zero_s) for log in logs),
        start_local=None if draft.local_s is None else dates.local_time(draft.local_s + zero_s),
        start_utc=None if utc_s is None else dates.utc_time(utc_s + zero_s),
        people=people,
        declared_people=declared,
        clock_doubt_s=doubt_s,
        clock_is_set="video_offset_s" in config.model_fields_set,
        vehicle_declared=bool(config.vehicle or rostered),
        vehicle=config.vehicle or rostered or _vehicle_folder(draft, leftovers),
        flight_number=config.flight_number or draft.flight_number,
        is_flight=signs.show_a_flight(draft.first, draft.is_flight),
        is_no_flight=config.flight is False,
        time_zone=config.time_zone,
        drive_side=config.drive_side,
        seat_regions={str(seat): region for seat, region in config.seats.items()},
        rests=tuple(rests),
        notes=tuple(draft.notes),
    )


def _moment_s(moment: float | time | datetime, draft: Draft, after_s: float) -> float:
    """A time from trip.toml as seconds from the first frame. A time of day is the first after `after_s`."""
    if isinstance(moment, float):
        return moment
    offset = moment.utcoffset()
    zero_s = draft.local_s if offset is None else draft.utc_s and draft.utc_s + offset.total_seconds()
    if zero_s is None:
        raise InputError(
            "a declared rest gives a clock time, but this trip's clock or zone is not known; "
            "set time_zone, or give seconds from the first frame"
        )
    if isinstance(moment, datetime):
        return dates.reading(moment) - zero_s
    time_s = dates.reading(datetime.combine(dates.local_time(0), moment))
    return after_s + (time_s - zero_s - after_s) % dates.DAY_S


def _vehicle_folder(draft: Draft, leftovers: Leftovers) -> str | None:
    """The nearest folder with a name of its own. The scanned folder counts only if it holds a card."""
    for folder in (draft.card, *draft.card.parents):
        inside = folder != leftovers.base and folder.is_relative_to(leftovers.base)
        if (inside or draft.on_card) and not (_NOT_A_VEHICLE.fullmatch(folder.name) or is_card_folder(folder.name)):
            return tidy_name(folder.name.encode("utf-8", "replace").decode())
        if not inside:
            break
    return None


def _name(source: str) -> str:
    """Readable, and made unique by a digest, so that no other file's coming or going changes it."""
    path = PurePosixPath(source.removesuffix(".gz"))
    folders = [part for part in path.parent.parts if not is_card_folder(part)]
    words = "-".join([*(folder[:24] for folder in folders[-1:]), path.stem[:40]])
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    slug = re.sub(r"[^A-Za-z0-9_]+", "-", plain)[:70].strip("-") or "trip"
    return f"{slug}-{hashlib.sha256(unicodedata.normalize('NFC', source).encode()).hexdigest()[:6]}"
