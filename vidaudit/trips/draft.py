"""A trip while its files are still being gathered."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vidaudit.text import squash
from vidaudit.trips.discover import Found
from vidaudit.trips.trip import Camera, PlacedLog, Segment


@dataclass(eq=False)
class Draft:
    """Its zero is the start of its `first` file. Logs that join it may begin earlier."""

    first: Found
    card: Path
    duration_s: float
    local_s: float | None = None  # clock readings at zero
    utc_s: float | None = None
    clock_is_sure: bool = True  # a header's is often the day of an export
    utc_is_assumed: bool = False  # taken from a log that was only assumed to start with it
    on_card: bool = False
    cameras: list[Camera] = field(default_factory=list)
    road: list[Segment] = field(default_factory=list)
    logs: list[PlacedLog] = field(default_factory=list)
    embedded: list[PlacedLog] = field(default_factory=list)  # used unless a log gives the speed
    is_flight: bool = False
    flight_number: str | None = None
    unread: list[str] = field(default_factory=list)  # the sources of its files that have a problem
    notes: list[str] = field(default_factory=list)

    # The names that a log may be named after, squashed.

    @cached_property
    def stem(self) -> str:
        return squash(self.first.path.stem)

    @cached_property
    def vehicle(self) -> str:
        return squash(self.first.config.vehicle or self.card.name)
