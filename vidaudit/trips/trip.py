"""A trip: the files of one journey, on one clock that starts at zero."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from vidaudit.errors import Problem
from vidaudit.sensors.log import LogSource
from vidaudit.trips.roster import Roster


@dataclass(frozen=True)
class Segment:
    """One video track of one file. Its second `s` is the trip's `trip_start_s + s`."""

    path: Path
    source: str
    track: int
    trip_start_s: float
    duration_s: float
    skip_s: float = 0.0  # its first seconds repeat the segment before
    follows: bool = False  # placed by the length of the segment before, for want of a clock
    fps: float | None = None  # of a raw stream, where its make or trip.toml says


@dataclass(frozen=True)
class Camera:
    """A camera that films the people, or may. Among those that only may, the scan looks for a face.

    An outward one is meant for the road or the rear, and is here because its card has none for the cabin.
    """

    name: str
    role: Literal["cabin", "unknown", "outward"]
    segments: tuple[Segment, ...]
    seat: str | None = None  # set when it films one seat of two


@dataclass(frozen=True)
class PlacedLog:
    """One recording. Its second `s` is the trip's `trip_start_s + s`.

    Only its seconds from `skip_s` to `duration_s` are this trip's: one long log may serve several trips.
    """

    log: LogSource
    sources: tuple[str, ...]  # of `log.paths`
    trip_start_s: float
    duration_s: float
    skip_s: float = 0.0
    format: str = ""
    has_imu: bool = False
    has_gps: bool = False
    choices: dict[str, str] = field(default_factory=dict)  # the columns and units chosen, in words
    settings: tuple[str, ...] = ()  # the keys of trip.toml by which it is read


@dataclass(frozen=True)
class Trip:
    name: str  # flat, file-safe on every system, unique in a survey, and the same on a rescan
    duration_s: float
    cameras: tuple[Camera, ...] = ()
    road: tuple[Segment, ...] = ()  # of the road camera, which is read only to tell a standstill
    on_card: bool = False  # its files are named as a known make names them
    logs: tuple[PlacedLog, ...] = ()
    start_local: datetime | None = None
    start_utc: datetime | None = None
    people: dict[str, str] = field(default_factory=dict)  # by seat
    declared_people: dict[str, str] = field(default_factory=dict)  # those of them that trip.toml names
    clock_doubt_s: float = 0.0  # by which `start_local` may be wrong
    clock_is_set: bool = False  # by `video_offset_s`
    vehicle: str | None = None
    vehicle_declared: bool = False  # by trip.toml or the roster, and not just by a folder's name
    flight_number: str | None = None
    is_flight: bool = False
    is_no_flight: bool = False  # by trip.toml
    time_zone: str | None = None
    drive_side: Literal["left", "right"] | None = None
    seat_regions: dict[str, tuple[float, float, float, float]] = field(default_factory=dict)  # x0 y0 x1 y1
    rests: tuple[tuple[str, float, float], ...] = ()  # seat, start_s, end_s
    problems: tuple[Problem, ...] = ()  # its files that could not be read
    notes: tuple[str, ...] = ()  # what had to be assumed

    @property
    def footage_s(self) -> float:
        """The length of its first camera's files, by which progress is counted."""
        return sum(segment.duration_s for camera in self.cameras[:1] for segment in camera.segments)


@dataclass(frozen=True)
class Survey:
    """Every file under the given paths, accounted for."""

    trips: list[Trip]
    skipped: dict[str, str]  # source to the reason, such as "road camera"; these are no faults
    problems: list[Problem]
    given: list[Path]  # absolute
    base: Path  # what sources are relative to
    of_flights: frozenset[str]  # the sources of the skipped and broken files that may be a flight's
    roster: Roster
    unmatched: list[str]  # the declared rests that fit no flight, in words
