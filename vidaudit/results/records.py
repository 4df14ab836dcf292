"""The stored formats: a trip's record and its events."""

from datetime import date, datetime
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel

from vidaudit.errors import Problem
from vidaudit.results.sketch import Sketch
from vidaudit.terms import Phase

FORMAT_VERSION = 2

_EVENT_COLUMNS: dict[str, Any] = {
    "event_id": pl.String,
    "trip": pl.String,
    "seat": pl.String,
    "behaviour": pl.String,
    "status": pl.String,
    "source": pl.String,
    "start_s": pl.Float64,
    "end_s": pl.Float64,
    "trip_start_s": pl.Float64,
    "start_utc": pl.Datetime("us", "UTC"),
    "confidence": pl.Float64,
    "severity": pl.String,
    "reason": pl.String,
    "source_sha256": pl.String,
    "origin": pl.String,  # video, wrist or vehicle
    "phase": pl.String,  # null outside flights
    # As the rules gave them; `behaviour` and `status` also follow the verdicts.
    "judged_behaviour": pl.String,
    "judged_status": pl.String,
    "verdict": pl.String,  # confirmed, dismissed, relabelled or added; null until reviewed
    # At its start; null where unknown.
    **dict.fromkeys(("speed_kmh", "lat_deg", "lon_deg", "height_ft"), pl.Float64),
    "judged_severity": pl.String,  # set once there is a verdict
    "dismissed_as": pl.String,
    "coached_on": pl.Date,
    "disputed_on": pl.Date,
}
EVENT_SCHEMA = pl.Schema(_EVENT_COLUMNS)
MISSED = "missed"  # the `judged_status` of an event that a reviewer added
BY_RULES = pl.col("judged_status") != MISSED


class StoredFile(BaseModel):
    """An input, placed on the trip's clock: its second `s` is the trip's `trip_start_s + s`."""

    source: str
    path: str  # absolute, where it was last seen
    sha256: str
    kind: Literal["video", "spare", "wrist", "vehicle"]  # a spare is of a camera that shows the driver less well
    trip_start_s: float
    duration_s: float
    skip_s: float = 0.0  # its first seconds repeat the file before, and count once
    track: int = 0  # among the file's video tracks
    fps: float | None = None  # of a raw stream, where its make or trip.toml said
    seat: str | None = None  # set when this camera films one seat of two
    streams: list[str] = []  # of the signals, those that a log gave
    settings: list[str] = []  # the keys of trip.toml by which a log was read
    sketch: Sketch | None = None
    other_paths: list[str] = []  # wherever else it has been seen, and the road camera's file beside it
    earlier: list[str] = []  # the hashes of its other versions: from before it grew, or damaged

    @property
    def hashes(self) -> list[str]:
        return [self.sha256, *self.earlier]

    @property
    def span(self) -> tuple[float, float]:
        """Its part of the trip."""
        return self.trip_start_s + self.skip_s, self.trip_start_s + self.duration_s

    @property
    def is_log(self) -> bool:
        return self.kind not in ("video", "spare")

    @property
    def gives(self) -> list[str]:
        """The streams of the signals that came from it."""
        return self.streams or {"video": ["video", "road"], "spare": []}.get(self.kind, [self.kind, "track"])


class Provenance(BaseModel):
    version: str
    models: dict[str, str]  # name to SHA-256
    device: str  # what really ran
    sampling: Literal["adaptive", "exhaustive"]
    taught: list[str] = []  # of the models, the user's own


class Rest(BaseModel):
    seat: str
    start_s: float
    end_s: float


class Place(BaseModel):
    """Where someone in the front row sits. Lengths are in picture widths, and times count sparse samples."""

    x: float
    y: float
    size: float
    seen_s: float
    alone_s: float  # in which this was the only front seat taken
    yaw_deg: float | None = None
    chest_deg: float | None = None


class Occupancy(BaseModel):
    """What one trip tells of who sits where in its vehicle."""

    camera: str
    aspect: float
    places: list[Place]  # from the picture's left
    country_side: Literal["left", "right"] | None = None

    @property
    def seen_s(self) -> float:
        return max((place.seen_s for place in self.places), default=0)


class TripOutline(BaseModel):
    """What is read of every stored trip on every scan, which is a small part of its record."""

    format_version: int = FORMAT_VERSION
    trip: str  # file-safe, and the name of its folder
    scanned_on: date
    files: list[StoredFile]
    duration_s: float
    people: dict[str, str] = {}  # by seat
    vehicle: str | None = None
    vehicle_declared: bool = False
    is_flight: bool = False
    occupancy: Occupancy | None = None
    problems: list[Problem] = []
    provenance: Provenance

    # What judging adds.
    policy: str = ""
    policy_sha256: str = ""
    not_assessed: dict[str, str] = {}  # behaviour to the reason
    coverage: dict[str, float] = {}
    outcome: Literal["findings", "clear", "partial", "unobserved"] = "unobserved"
    findings: int | None = None

    @property
    def is_filmed(self) -> bool:
        return any(file.kind == "video" for file in self.files)


class TripRecord(TripOutline):
    """`trip.json`. Times are on the trip's clock."""

    fingerprint: str  # of all that was measured: files, settings and models
    former_names: list[str] = []  # of the trips that it has taken in
    skipped: dict[str, str] = {}  # its other files, by source, with the reason
    start_local: datetime | None = None  # the wall clock, without a zone
    start_utc: datetime | None = None
    clock_doubt_s: float = 0.0  # by which `start_local` may be wrong
    clock_is_set: bool = False  # by `video_offset_s`
    is_no_flight: bool = False  # by trip.toml
    camera: str | None = None
    flight_number: str | None = None
    seats: list[str] = ["driver"]
    seat_doubt: str | None = None  # why the driver is not known for sure
    rests: list[Rest] = []
    time_zone: str | None = None
    drive_side: Literal["left", "right"] | None = None
    seat_regions: dict[str, tuple[float, float, float, float]] = {}

    # What judging adds.
    policy_settings: dict[str, Any] = {}
    own_policy: bool = False  # the user's, whatever its name
    phases: list[tuple[float, float, Phase]] = []
    observed: dict[str, dict[str, list[tuple[float, float]]]] = {}  # seat, behaviour, spans
    camera_faults: dict[str, float] = {}  # seconds, by kind
    long_blind_s: float = 0.0  # the longest stretch with the eyes unseen, if it is too long
    notes: list[str] = []

    @property
    def filmed(self) -> tuple[float, float]:
        """The start and end of the video. A log may begin sooner and go on longer."""
        videos = [file for file in self.files if file.kind == "video"]
        if not videos or not any(file.is_log for file in self.files):
            return 0, self.duration_s if videos else 0
        return min(f.span[0] for f in videos), max(f.span[1] for f in videos)

    def videos_of(self, seat: str) -> list[StoredFile]:
        return [file for file in self.files if file.kind == "video" and file.seat in (None, seat)]

    def video_at(self, t_s: float, seat: str) -> StoredFile | None:
        """The one that shows this moment. Stored times are rounded to a millisecond."""
        file = self.file_at(t_s, "video", seat)
        return file if file and file.span[0] - 1e-3 <= t_s < file.span[1] else None

    def file_at(self, t_s: float, kind: str = "video", seat: str | None = None) -> StoredFile | None:
        """The last file of this kind that starts by `t_s`, or else the first."""
        files = [f for f in self.files if f.kind == kind and (seat is None or f.seat in (None, seat))]
        started = [f for f in files if f.span[0] <= t_s + 1e-6]
        if started:
            return max(started, key=lambda f: f.span[0])
        return min(files, key=lambda f: f.trip_start_s, default=None)
