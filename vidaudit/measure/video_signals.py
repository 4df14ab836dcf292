"""Rows of everyone in view to one row a seat and sample."""

import polars as pl

from vidaudit.measure.extract import BODY
from vidaudit.measure.seats import SeatPlan
from vidaudit.vision.posture import SUPPORTING, supported

_FRAME = (
    "until_s",
    "glance",
    "closely",
    "undecoded",
    "brightness",
    "detail",
    "aspect",
    "picture_change",
    "file_number",
)
_PERSON = ("track", "person", "face_found", "box_x", "box_y", "face_size")
_BODY = (
    "head_x",
    "head_y",
    "reach_person",
    "reach_distance",
    "with_face",
    "objects_at_s",
    "objects_hand",
    "missed_at_s",
)
_FOCAL_LENGTH = 0.6  # in picture widths: a lens of about 80°


def video_signals(rows: pl.DataFrame, plan: SeatPlan) -> pl.DataFrame:
    if rows.is_empty():
        return pl.DataFrame(schema={"t_s": pl.Float64})
    rows = rows.rename(lambda name: name.removeprefix(BODY))
    absent = [name for name in (*_FRAME, *_PERSON, *_BODY, "yaw_deg") if name not in rows.columns]
    rows = rows.with_columns(pl.lit(None, pl.Float32).alias(name) for name in absent)
    rows = rows.with_columns(pl.col("track").cast(int))
    frames = (
        rows.group_by("t_s")
        .agg(pl.col(_FRAME).first(), people=pl.col("person").count())
        .sort("t_s")
        .with_columns(
            until_s=pl.min_horizontal("until_s", pl.col("t_s").shift(-1)),
            decoded=pl.col("undecoded").is_null(),
            closely=pl.col("closely") & pl.col("undecoded").is_null(),
        )
        .drop("undecoded")
    )
    seats = pl.DataFrame(
        [(track, *own) for track, own in plan.tracks.items()],
        schema={"track": pl.Int64, "seat": pl.String, "place": pl.Int32},
        orient="row",
    )
    everyone = rows.drop_nulls("track").join(seats, on="track", how="left")
    found = pl.col("face_found") == 1
    seated = (
        everyone.drop_nulls("seat")
        # Of two tracks in one seat, the one with a face is the person; the other is where they last were.
        .sort(pl.col("yaw_deg").is_null(), ~found, "track")
        .unique(["t_s", "seat"], keep="first")
        .with_columns(
            present=found | pl.col("head_x").is_not_null(),
            face_x=pl.when(found).then("box_x").otherwise("head_x"),
            face_y=pl.when(found).then("box_y").otherwise("head_y"),
        )
    )
    seated = seated.join(_nearest_others(seated, everyone), on=["t_s", "seat"], how="left")
    for name in SUPPORTING:
        if {name, f"posture_{name}"} <= set(seated.columns):
            score = supported(seated[name].to_numpy(), seated[f"posture_{name}"].to_numpy())
            seated = seated.with_columns(pl.Series(name, score, pl.Float32, nan_to_null=True))
    seated = seated.drop(*_FRAME, *_BODY, "track", "person", "box_x", "box_y", strict=False)
    return (
        frames.join(pl.DataFrame({"seat": plan.seats}), how="cross")
        .join(seated, on=["t_s", "seat"], how="left")
        .with_columns(pl.col("present").fill_null(False))
        .sort("t_s", "seat")
    )


def _nearest_others(seated: pl.DataFrame, everyone: pl.DataFrame) -> pl.DataFrame:
    """How near anyone else's face or hand is. A face's size gives its depth, in face sizes from the lens."""
    own = seated.select("t_s", "seat", "person", "face_x", "face_y", "face_size", "aspect")
    others = everyone.select("t_s", "seat", *_PERSON[2:], "reach_person", "reach_distance")
    x, y, size = (pl.col(name) for name in ("face_x", "face_y", "face_size"))
    other_x, other_y, other_size = (pl.col(name) for name in ("box_x", "box_y", "face_size_other"))
    in_space = [
        (x - 0.5) / size - (other_x - 0.5) / other_size,
        ((y - 0.5) / size - (other_y - 0.5) / other_size) * pl.col("aspect"),
        _FOCAL_LENGTH / size - _FOCAL_LENGTH / other_size,
    ]
    in_picture = [x - other_x, (y - other_y) * pl.col("aspect")]

    def nearest(parts: list[pl.Expr]) -> pl.Expr:
        distance = pl.sum_horizontal([part**2 for part in parts], ignore_nulls=False).sqrt()
        return distance.filter(pl.col("face_found") == 1).min()

    return (
        own.join(others, on="t_s", suffix="_other")
        .filter(pl.col("seat").ne_missing(pl.col("seat_other")))
        .group_by("t_s", "seat")
        .agg(
            other_face_distance=nearest(in_space),
            other_face_share=nearest(in_picture),
            other_hand_distance=pl.col("reach_distance").filter(pl.col("reach_person") == pl.col("person")).min(),
        )
    )
