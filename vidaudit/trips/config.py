"""`trip.toml`: what the user says about the files in a folder and below it."""

from datetime import datetime, time
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from vidaudit import dates
from vidaudit.sensors.columns import USER_ROLES
from vidaudit.sensors.log import Hints
from vidaudit.sensors.units import Quantity, unit_named, unit_names
from vidaudit.settings import Settings, overlay, read_toml, validate
from vidaudit.terms import Seat
from vidaudit.text import tidy_name

FILE_NAME = "trip.toml"

_CENTURY_S = 100 * 365 * dates.DAY_S  # an unset clock is decades out


def _region(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise ValueError("give [left, top, right, bottom] as fractions of the picture, from 0 to 1")
    return box


Text = Annotated[str, Field(min_length=1, max_length=200)]
Name = Annotated[Text, AfterValidator(tidy_name)]
Offset = Annotated[float, Field(ge=-_CENTURY_S, le=_CENTURY_S)]
Moment = Annotated[float, Field(ge=0, le=7 * dates.DAY_S)] | time | datetime


class Rest(Settings):
    seat: Literal["left", "right"]
    start: Moment
    end: Moment

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if isinstance(self.start, float) and isinstance(self.end, float) and self.end <= self.start:
            raise ValueError("the rest must end after it starts")
        return self


class FileConfig(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    person: Name | None = None
    people: dict[Seat, Name] = Field(default_factory=dict)
    vehicle: Name | None = None
    flight: bool | None = None
    flight_number: Text | None = None
    rest: tuple[Rest, ...] = ()

    camera: Text | None = None
    cameras: dict[Literal["left", "right"], Text] = Field(default_factory=dict)
    video_track: int | None = Field(None, ge=0)
    fps: float | None = Field(None, ge=0.1, le=1000)
    seats: dict[Seat, Annotated[tuple[float, float, float, float], AfterValidator(_region)]] = Field(
        default_factory=dict
    )
    drive_side: Literal["left", "right"] | None = None
    join: bool | None = None
    max_gap_s: float = Field(300, ge=0, le=dates.DAY_S)

    time_zone: Text | None = None
    video_offset_s: Offset = 0
    log_offset_s: Offset = 0

    log_kind: Literal["wrist", "vehicle", "none"] | None = None
    wrist: Literal["left", "right"] | None = None
    columns: dict[str, Text] = Field(default_factory=dict)
    units: dict[Quantity, str | Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    date_order: dates.DateOrder | None = None

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            dates.zone(name)
        except (KeyError, ValueError, OSError) as error:
            raise ValueError(f"'{name}' is no time zone; write one like Europe/London or +02:00") from error
        return name

    @field_validator("columns")
    @classmethod
    def _known_roles(cls, columns: dict[str, str]) -> dict[str, str]:
        if unknown := columns.keys() - USER_ROLES.keys():
            raise ValueError(f"unknown key '{min(unknown)}'; the keys are {', '.join(USER_ROLES)}")
        return columns

    @field_validator("units")
    @classmethod
    def _known_units(cls, given: dict[Quantity, str | float]) -> dict[Quantity, str | float]:
        for quantity, unit in given.items():
            if isinstance(unit, str):
                if not (known := unit_named(quantity, unit)):
                    raise ValueError(f"'{unit}' is no unit of {quantity}; use one of {unit_names(quantity)}")
                given[quantity] = known
        return given

    @property
    def hints(self) -> Hints:
        return Hints(tuple(sorted(self.columns.items())), tuple(sorted(self.units.items())), self.date_order)

    def utc_offset_s(self, reading_s: float, is_utc: bool = False) -> float | None:
        """How far `time_zone` is ahead of UTC when a local clock, or a UTC one, shows this."""
        if not self.time_zone:
            return None
        zone = dates.zone(self.time_zone)
        moment = (
            dates.utc_time(reading_s).astimezone(zone) if is_utc else dates.local_time(reading_s).replace(tzinfo=zone)
        )
        return offset.total_seconds() if (offset := moment.utcoffset()) else 0.0


class _File(FileConfig):
    files: dict[str, FileConfig] = Field(default_factory=dict)


class FolderConfig:
    """The settings of a folder: those of its parents, overlaid with its own."""

    def __init__(self, layers: tuple[tuple[str, dict[str, Any]], ...] = ()) -> None:
        self._layers = layers  # each a pattern of names, and the keys that it sets
        self._known: dict[tuple[int, ...], FileConfig] = {}

    def with_file(self, path: Path) -> "FolderConfig":
        values = read_toml(path)
        validate(_File, values)
        by_name = values.pop("files", {})
        return FolderConfig((*self._layers, ("*", values), *by_name.items()))

    def of(self, path: Path) -> FileConfig:
        applying = tuple(i for i, (pattern, _) in enumerate(self._layers) if pattern == "*" or matches(path, pattern))
        if applying not in self._known:
            values: dict[str, Any] = {}
            for index in applying:
                changes = self._layers[index][1]
                # Each of these pairs says one thing in two ways, so the nearer one must win.
                for one, other in (("camera", "cameras"), ("person", "people")):
                    if one in changes or other in changes:
                        values.pop(other if one in changes else one, None)
                values = overlay(values, changes)
            self._known[applying] = validate(FileConfig, values)
        return self._known[applying]


def matches(path: Path, pattern: str) -> bool:
    """Whether the end of a path fits a pattern such as `*_B.MP4` or `cabin/*`, in any letter case."""
    wanted = pattern.lower().replace("\\", "/").split("/")
    ending = [part.lower() for part in path.parts[-len(wanted) :]]
    return ending == wanted or (len(ending) == len(wanted) and all(map(fnmatchcase, ending, wanted)))
