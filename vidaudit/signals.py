"""What measuring hands to judging: scalars over time, on the trip's clock. Null means "not known"."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields

import numpy as np
import polars as pl

OBJECTS = ("phone_call", "phone_use", "eating_drinking", "smoking")  # the shipped classifiers' scores
OPINIONS = {name: f"opinion_{name}" for name in (*OBJECTS, "yawn")}  # the second opinion's log-odds, where asked
DENSE_STEP_S = 0.1
MAX_SPARSE_STEP_S = 1.25
MAX_GAP_S = 1.1  # cameras lose up to a second between files; no event spans a longer blind stretch


def object_columns(name: str) -> tuple[str, str, str]:
    """An object's score, and its place in the picture."""
    return name, f"{name}_x", f"{name}_y"


# docs/results.md says what each means.
PICTURE_COLUMNS = frozenset(
    {
        *("t_s", "until_s", "seat", "glance", "closely", "decoded", "file_number"),
        *("brightness", "detail", "aspect", "people", "picture_change"),
    }
)
PERSON_COLUMNS = frozenset(
    {
        *("present", "face_found", "place", "face_x", "face_y", "face_size"),
        *("face_px", "face_brightness", "face_contrast", "face_change"),
        *("yaw_deg", "pitch_deg", "roll_deg", "road_yaw_deg", "gaze_x", "gaze_y"),
        *("eye_ratio", "eyes_shut", "eyes_hidden", "mouth_ratio"),
        *("turning_back", "infotainment", "twisted", "head_height", "torso_yaw_deg", "hand_to_face", "hand_to_mouth"),
        *("posture_phone_call", "posture_phone_use", "posture_eating_drinking"),
        *("chest_belt", "chest_brightness", "mouth_mask", "mouth_gape"),
        *("other_face_distance", "other_face_share", "other_hand_distance"),
        *(column for name in OBJECTS for column in object_columns(name)),
        *OPINIONS.values(),
    }
)
LOG_COLUMNS = frozenset(
    {"lat_deg", "lon_deg", "speed_ms", "altitude_m", "horizontal_ms2", "forward_ms2", "sideways_ms2", "yaw_rads"}
)
ROAD_COLUMNS = frozenset({"textured_share", "still_share"})
COLUMNS = PICTURE_COLUMNS | PERSON_COLUMNS | LOG_COLUMNS | ROAD_COLUMNS


_GESTURES = [f"{measure}_{name}" for measure in ("score", "degree") for name in OBJECTS]
_TYPES: dict[type[pl.DataType], tuple[str, ...]] = {
    pl.String: ("trip", "stream", "seat"),
    pl.Float64: ("t_s", "until_s", "lat_deg", "lon_deg", "speed_ms", "altitude_m"),
    pl.Boolean: ("glance", "closely", "decoded", "present"),
    pl.Int32: ("file_number", "place", "people"),
}
_TYPED = {name: kind for kind, names in _TYPES.items() for name in names}
STORED_COLUMNS = [*_TYPED, *sorted(COLUMNS - set(_TYPED)), *_GESTURES]


def as_stored(table: pl.DataFrame, taught: Collection[str] = ()) -> pl.DataFrame:
    """With every column and one type for each, so that all trips' files read as one table."""
    names = [*STORED_COLUMNS, *sorted({*table.columns, *taught} - set(STORED_COLUMNS))]
    return table.with_columns(**dict.fromkeys(set(names) - set(table.columns))).select(
        pl.col(name).cast(_TYPED.get(name, pl.Float32)) for name in names
    )


def column(table: pl.DataFrame, name: str, taught: Collection[str] = ()) -> np.ndarray:
    """NaN where a value, or the whole column, is absent. A name that is not declared is a `KeyError`."""
    if name not in COLUMNS and all(name not in object_columns(each) for each in taught):
        raise KeyError(f"'{name}' is no declared signal")
    return table[name].cast(float).to_numpy() if name in table.columns else np.full(table.height, np.nan)


def known_rows(table: pl.DataFrame, *names: str) -> np.ndarray:
    """The time and these columns, for each row in which all are known."""
    if not set(names) <= set(table.columns):
        return np.empty((0, 1 + len(names)))
    rows = table.select("t_s", *names).to_numpy().astype(float)
    return rows[np.isfinite(rows).all(axis=1)]


def _no_rows() -> pl.DataFrame:
    return pl.DataFrame(schema={"t_s": pl.Float64})


@dataclass(frozen=True)
class Signals:
    """One table a stream, sorted by `t_s`. A column with no value in the whole trip may be absent."""

    video: pl.DataFrame = field(default_factory=_no_rows)
    wrist: pl.DataFrame = field(default_factory=_no_rows)
    vehicle: pl.DataFrame = field(default_factory=_no_rows)
    track: pl.DataFrame = field(default_factory=_no_rows)
    road: pl.DataFrame = field(default_factory=_no_rows)

    @property
    def taught(self) -> list[str]:
        """The objects that a user's own models scored."""
        others = set(self.video.columns) - COLUMNS
        return sorted(others - {place for name in others for place in object_columns(name)[1:]})

    def to_table(self) -> pl.DataFrame:
        streams = [getattr(self, f.name).with_columns(stream=pl.lit(f.name)) for f in fields(self)]
        return pl.concat(streams, how="diagonal_relaxed")

    @classmethod
    def from_table(cls, table: pl.DataFrame) -> "Signals":
        streams = table.drop("trip", strict=False).partition_by("stream", as_dict=True, include_key=False)
        return cls(
            **{
                str(name): pl.DataFrame([column for column in rows if column.null_count() < rows.height])
                for (name,), rows in streams.items()
            }
        )
