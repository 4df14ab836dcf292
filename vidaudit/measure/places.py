"""Where people sit in a camera's picture, from the sparse samples of one trip."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.results.records import Place
from vidaudit.rules.context import Context
from vidaudit.rules.settings import Seating


@dataclass(eq=False)
class Cluster:
    """The tracks that lie in one place. Lengths are in picture widths."""

    x: float
    y: float
    size: float
    tracks: list[int]
    times: set[float]

    @property
    def samples(self) -> int:
        return len(self.times)


Located = Cluster | Place


def clusters_of(rows: pl.DataFrame, settings: Seating) -> list[Cluster]:
    """`rows` have a `track` for each person in each chunk. Two that are ever in view together are two people."""
    if "track" not in rows.columns:
        return []
    meshed = pl.col("yaw_deg").is_not_null() if "yaw_deg" in rows.columns else pl.lit(False)
    bodied = pl.col("body_head_x").is_not_null() if "body_head_x" in rows.columns else pl.lit(False)
    tracks = (
        rows.drop_nulls("track")
        .group_by("track")
        .agg(
            x=pl.col("box_x").median(),
            y=(pl.col("box_y") * pl.col("aspect")).median(),
            size=pl.col("face_size").median(),
            times=pl.col("t_s"),
            real=meshed.any() | ((bodied.sum() >= 2) & (bodied.mean() >= 0.5)),
        )
        .sort(-pl.col("times").list.len().cast(pl.Int64), "track")
    )
    clusters: list[Cluster] = []
    for track, x, y, size, times, real in tracks.iter_rows():
        new = Cluster(x, y, size, [track], set(times))
        distances = [apart(each, new) for each in clusters]
        free = [n for n in np.argsort(distances) if len(clusters[n].times & new.times) <= new.samples / 4]
        # A few samples away from every seat are someone leaning, not someone new.
        leaning = free and new.samples < settings.regular_share * clusters[free[0]].samples
        if free and min(distances) == distances[free[0]] <= (settings.strayed if leaning else settings.same_place):
            clusters[free[0]].tracks.append(track)
            clusters[free[0]].times.update(times)
        elif real:
            clusters.append(new)
    return clusters


def front_row(clusters: list[Cluster], settings: Seating) -> list[Cluster]:
    """Left to right: whoever is seen most among the largest faces, and anyone who sits beside them."""
    most = max((each.samples for each in clusters), default=0)
    regular = [each for each in clusters if each.samples >= settings.regular_share * most]
    largest = max((each.size for each in regular), default=0)
    front = [each for each in regular if each.size >= settings.front_row_size * largest]
    if not front:
        return []
    main = max(front, key=lambda each: each.samples)
    beside = [each for each in clusters if each.samples >= settings.min_seen_s and neighbours(main, each, settings)]
    return sorted({main, *beside, *(each for each in front if together(main, each))}, key=lambda each: each.x)


def places_of(front: list[Cluster], rows: pl.DataFrame, context: Context, settings: Seating) -> list[Place]:
    """Someone may wait alone in a standing vehicle, so time alone counts only while it may be moving."""
    places, moving = [], context.moving
    for each in front:
        own = rows.filter(pl.col("track").is_in(each.tracks))
        alone = np.array(sorted(each.times.difference(*(other.times for other in front if other is not each))))
        counted = ~spans.contains(context.standstill, alone) if len(front) == 1 else spans.contains(moving, alone)
        alone_s = int(counted.sum())
        driving = own.filter(spans.contains(moving, own["t_s"].to_numpy()))
        place = Place(
            x=each.x,
            y=each.y,
            size=each.size,
            seen_s=each.samples,
            alone_s=alone_s if len(front) == 1 or alone_s >= settings.min_alone_s else 0,
            yaw_deg=_median(driving if driving.height else own, "yaw_deg"),
            chest_deg=_median(own, "body_torso_yaw_deg"),
        )
        places.append(place)
    return places


def apart(a: Located, b: Located) -> float:
    """In face sizes, counting a difference in size as one of depth."""
    return float(np.hypot(np.hypot(a.x - b.x, a.y - b.y) / a.size, 3 * np.log(a.size / b.size)))


def together(a: Cluster, b: Cluster) -> bool:
    return len(a.times & b.times) > 0.1 * min(a.samples, b.samples)


def side_by_side(a: Located, b: Located, settings: Seating) -> bool:
    size = max(a.size, b.size)
    return abs(a.y - b.y) <= settings.same_row * size and abs(a.x - b.x) >= size


def neighbours(a: Located, b: Located, settings: Seating) -> bool:
    """Whether these lie as the two front seats do, for a camera between them."""
    small, large = sorted((a.size, b.size))
    opposite = (a.x - 0.5) * (b.x - 0.5) < 0 and abs(a.x - b.x) >= settings.seats_apart * large
    return opposite and side_by_side(a, b, settings) and small >= settings.front_row_size * large


def _median(rows: pl.DataFrame, name: str) -> float | None:
    return rows.select(pl.col(name).median()).item() if name in rows.columns else None
