"""One camera's footage of a trip: its sparse samples, and the dense ones asked of it so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import polars as pl

from vidaudit import __version__, spans
from vidaudit.errors import InputError, Problem
from vidaudit.measure.dispatch import Dispatcher
from vidaudit.measure.extract import BODY, Row, SampleTask
from vidaudit.measure.inputs import Inputs, digest
from vidaudit.measure.schedule import Chunk, schedule
from vidaudit.results.cache import Cache
from vidaudit.signals import MAX_GAP_S, MAX_SPARSE_STEP_S
from vidaudit.spans import Spans
from vidaudit.trips.trip import Camera, Segment
from vidaudit.video.index import FrameIndex
from vidaudit.vision.inventory import hashes, taught, video_models
from vidaudit.workers import WorkerLost

_REVISION = 4  # raise it when the code gives other samples, so that none is taken from the cache
_TRACKS_A_CHUNK = 1000
_SAME_PLACE = 2.0  # face sizes


@dataclass(eq=False)
class _Piece:
    """A chunk of a file on the trip's clock."""

    number: int
    segment: Segment
    sha256: str
    index: FrameIndex
    chunk: Chunk
    wanted: set[int]  # the sparse samples whose cells the plan asks for
    seeds: list[Row] = field(default_factory=list)
    rows: pl.DataFrame | None = None  # all that is cached, wanted or not
    placed: pl.DataFrame | None = None  # the wanted rows on the trip's clock, until more are measured

    def rows_of(self, numbers: Sequence[int]) -> dict[int, list[Row]]:
        found: dict[int, list[Row]] = {first: [] for first in numbers}
        for row in self.rows.filter(pl.col("frame").is_in(numbers)).to_dicts() if self.rows is not None else []:
            del row["cell"]
            found[row.pop("frame")].append({name: value for name, value in row.items() if value is not None})
        return found

    def rows_at(self, place: int) -> list[Row]:
        (rows,) = self.rows_of([self.chunk.sparse[place]]).values()
        return rows


class VideoStage:
    """What measuring any footage needs. `key` names all that decides a sample, beside the file."""

    def __init__(self, inputs: Inputs, dispatcher: Dispatcher, cache: Cache) -> None:
        self.inputs, self.dispatcher, self.cache = inputs, dispatcher, cache
        self.workers = dispatcher.workers
        files = video_models(dispatcher.models, dispatcher.device)
        self.models, self.taught = hashes(files), taught(files)
        self.key = digest(__version__, _REVISION, dispatcher.device, sorted(self.models.items()))


class Footage:
    def __init__(
        self, stage: VideoStage, camera: Camera, sha256s: Mapping[str, str], side: int, exhaustive: bool
    ) -> None:
        self._stage, self.side = stage, side
        self.segments: list[Segment] = []  # those that can be read, with their true places and lengths
        self.problems: list[Problem] = []
        self.worker_lost = False
        self._pieces: list[_Piece] = []
        self._damaged: dict[str, Spans] = {}  # by source, on the file's clock
        late_s = 0.0
        for segment, index in zip(camera.segments, stage.inputs.indexes(camera.segments, sha256s), strict=True):
            if isinstance(index, InputError):
                self.fail(segment, index)
                continue
            late_s = late_s if segment.follows else 0.0
            placed = replace(segment, trip_start_s=segment.trip_start_s + late_s, duration_s=index.duration_s)
            late_s += index.duration_s - segment.duration_s
            self.segments.append(placed)
            self._damaged[segment.source] = index.damaged()
            for chunk in schedule(index):
                if chunk.end_s > segment.skip_s:
                    wanted = set(chunk.sparse if exhaustive else chunk.free)
                    part = index.part(np.array([*chunk.sparse, *chain(*chunk.cells.values())]))
                    self._pieces.append(_Piece(len(self._pieces), placed, sha256s[segment.source], part, chunk, wanted))

    def face_share(self, samples: int = 4) -> float:
        """How much of the picture a face takes, in a few chunks: a road camera's is nought."""
        pieces = [replace(p, wanted=set()) for p in self._pieces[:: len(self._pieces) // samples + 1]]
        self._measure(pieces)
        rows = [row for p in pieces for own in p.rows_of(p.chunk.sparse).values() for row in own]
        return sum(row["face_size"] for row in rows if "yaw_deg" in row) / max(len(rows), 1)

    def sample_sparsely(self) -> None:
        self._measure(self._pieces)
        # Chunks are measured side by side, so each starts knowing nobody. One that starts while a face is
        # hidden cannot find that person, and is measured again from where the one before left them.
        for before, piece in zip(self._pieces, self._pieces[1:], strict=False):
            if _start_s(piece) - _end_s(before) <= MAX_GAP_S and (lost := _lost(before, piece)):
                piece.seeds, piece.rows = lost, None
                self._measure([piece])

    def sample_densely(self, time: Spans) -> bool:
        """Sample the cells that `time` touches. False if all of them were sampled before."""
        changed = []
        for piece in self._pieces:
            starts_s = piece.index.times(np.array(piece.chunk.sparse)) + piece.segment.trip_start_s
            touched = spans.covered(time, starts_s, np.append(starts_s[1:], _end_s(piece))) > 1e-3
            if new := set(np.array(piece.chunk.sparse)[touched].tolist()) - piece.wanted:
                piece.wanted |= new
                changed.append(piece)
        self._measure(changed)
        return bool(changed)

    def sparse_sample_at(self, t_s: float) -> tuple[_Piece, int]:
        """The piece and the frame of the sparse sample that was taken at this time on the trip's clock."""
        piece = next(piece for piece in reversed(self._pieces) if _start_s(piece) <= t_s + 1e-6)
        sparse = np.array(piece.chunk.sparse)
        return piece, int(sparse[np.abs(piece.index.times(sparse) + piece.segment.trip_start_s - t_s).argmin()])

    def sparse_rows(self) -> pl.DataFrame:
        rows = self.rows()
        return rows.filter("glance") if rows.height else rows

    def rows(self) -> pl.DataFrame:
        """The sparse samples and the wanted cells, whatever else is cached. `until_s` is where a sample's time ends."""
        files = {segment.source: number for number, segment in enumerate(self.segments)}
        for piece in self._pieces:
            if piece.placed is None and piece.rows is not None:
                piece.placed = self._placed(piece, piece.rows, files[piece.segment.source])
        tables = [piece.placed for piece in self._pieces if piece.placed is not None]
        rows = pl.concat(tables, how="diagonal_relaxed") if tables else pl.DataFrame()
        return _unmirrored(rows) if self.side < 0 else rows

    def _placed(self, piece: _Piece, cached: pl.DataFrame, file_number: int) -> pl.DataFrame:
        sparse, wanted = pl.col("frame") == pl.col("cell"), pl.col("cell").is_in(piece.wanted)
        rows = cached.filter(sparse | wanted).with_columns(glance=sparse, closely=wanted)
        if "person" in rows.columns:
            rows = rows.with_columns(track=pl.col("person").cast(int) + piece.number * _TRACKS_A_CHUNK)
        t_s = piece.index.times(rows["frame"].to_numpy())
        stops_s = np.append(self._damaged[piece.segment.source][:, 0], piece.segment.duration_s)
        stop_s = stops_s[np.minimum(np.searchsorted(stops_s, t_s, side="right"), len(stops_s) - 1)]
        until_s = np.minimum(t_s + MAX_SPARSE_STEP_S, stop_s)
        rows = rows.with_columns(
            t_s=pl.Series(t_s + piece.segment.trip_start_s),
            until_s=pl.Series(until_s + piece.segment.trip_start_s),
            file_number=file_number,
        )
        return rows.filter(t_s >= piece.segment.skip_s - 1e-6).drop("frame", "cell")

    def damage(self) -> list[Problem]:
        broken = {source: [time] for source, time in self._damaged.items()}
        for piece in self._pieces:
            if piece.rows is not None and "undecoded" in piece.rows.columns:
                frames = piece.rows.filter(undecoded=1).filter(
                    (pl.col("frame") == pl.col("cell")) | pl.col("cell").is_in(piece.wanted)
                )
                broken[piece.segment.source].append(piece.index.times(frames["frame"].to_numpy())[:, None] + [0, 0.1])
        problems = []
        for source, times in broken.items():
            if len(time := spans.merge(spans.union(*times), MAX_SPARSE_STEP_S)):
                places = ", ".join(f"{start_s:.1f} to {end_s:.1f} s" for start_s, end_s in time[:3])
                more = f" and {len(time) - 3} more places" if len(time) > 3 else ""
                problems.append(Problem(source, f"damaged or missing from {places}{more}; that time is unobserved"))
        return problems

    def _measure(self, pieces: Sequence[_Piece]) -> None:
        stage, started = self._stage, []
        for piece in pieces:
            piece.placed = None
            key = digest(stage.key, piece.index.track, piece.segment.fps, piece.chunk.sparse[0], piece.seeds, self.side)
            if piece.rows is None:
                piece.rows = stage.cache.get_table(piece.sha256, key)
            task = _missing(piece, self.side)
            started.append((piece, key, task and stage.dispatcher.submit(task)))
        for piece, key, running in started:
            try:
                if running:
                    tables = [_table(running.result())] + ([] if piece.rows is None else [piece.rows])
                    piece.rows = pl.concat(tables, how="diagonal_relaxed").sort("frame", maintain_order=True)
                    stage.cache.put_table(piece.sha256, key, piece.rows)
            except InputError as error:
                self.fail(piece.segment, error)
                self._pieces = [each for each in self._pieces if each is not piece]

    def fail(self, segment: Segment, error: InputError) -> None:
        self.problems.append(Problem(segment.source, str(error)))
        self.worker_lost |= isinstance(error, WorkerLost)


def _missing(piece: _Piece, side: int) -> SampleTask | None:
    chunk, path = piece.chunk, piece.segment.path
    cells = {first: chunk.cells[first] for first in sorted(piece.wanted) if chunk.cells[first]}
    if piece.rows is None:
        return SampleTask(path, piece.index, chunk.sparse, cells, seeds=piece.seeds, side=side)
    done = set(piece.rows.filter(pl.col("frame") != pl.col("cell"))["cell"])
    cells = {first: frames for first, frames in cells.items() if first not in done}
    known = piece.rows_of(chunk.sparse) if cells else {}
    return SampleTask(path, piece.index, chunk.sparse, cells, known, side=side) if cells else None


def _unmirrored(rows: pl.DataFrame) -> pl.DataFrame:
    """A driver on the picture's left is measured in a mirror. These are the rows as the camera saw them."""
    signed = [name for name in rows.columns if name in ("yaw_deg", "roll_deg", "gaze_x")]
    across = [name for name in rows.columns if name.endswith("_x") and name not in signed]
    return rows.with_columns(*(-pl.col(name) for name in signed), *((1 - pl.col(name)).alias(name) for name in across))


def _table(rows: list[Row]) -> pl.DataFrame:
    names = sorted({name for row in rows for name in row})
    return pl.DataFrame(rows, schema={n: pl.Int64 if n in ("frame", "cell") else pl.Float32 for n in names})


def _lost(before: _Piece, piece: _Piece) -> list[Row]:
    """The people whose bodies were there at the end of `before`, and whom the start of `piece` lacks."""
    found = [row for row in piece.rows_at(0) if "person" in row]
    return [
        row
        for row in before.rows_at(-1)
        if f"{BODY}head_x" in row
        and all(abs(row["box_x"] - other["box_x"]) > _SAME_PLACE * row["face_size"] for other in found)
    ]


def _start_s(piece: _Piece) -> float:
    return piece.segment.trip_start_s + max(piece.chunk.start_s, piece.segment.skip_s)


def _end_s(piece: _Piece) -> float:
    return piece.segment.trip_start_s + piece.chunk.end_s
