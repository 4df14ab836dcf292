"""Writing the tidy tables to a folder, and for one person all else that is held on them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import polars as pl

from vidaudit.errors import InputError
from vidaudit.evidence.gather import can_show, start_clip
from vidaudit.evidence.scenes import clip_span, scenes_of
from vidaudit.files import write_whole
from vidaudit.report.spreadsheet import cell
from vidaudit.report.view import View
from vidaudit.results.folder import write_table
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers

_OF_A_LINE = {"at", "reviewer", "decision", "comment", "behaviour", "seen", "why", "on"}


def write_tables(folder: Path, tables: Mapping[str, pl.DataFrame]) -> Iterator[Path]:
    for name, table in tables.items():
        write_table(parquet := folder / f"{name}.parquet", table)
        as_text = table.with_columns(pl.col(pl.String).map_elements(cell, pl.String))
        text = as_text.write_csv(datetime_format="%Y-%m-%d %H:%M:%S", float_precision=None)
        write_whole(csv := folder / f"{name}.csv", text.encode("utf-8-sig"))
        yield from (parquet, csv)


def write_the_rest(folder: Path, view: View, workers: Workers, models: ModelSet) -> Iterator[Path]:
    """Of one person's drives: every line of review, the files' hashes, the signals, and a clip of each event."""
    results, records = view.results, [trip.stored for trip in view.trips]
    lines = []
    for record in records:
        for line, start_s, end_s, undone in view.log.lines_on(record):
            own = view.as_shown(line).model_dump(include=_OF_A_LINE) | {"taken_back": undone}
            lines.append({"trip": record.trip, "trip_start_s": start_s, "duration_s": end_s - start_s, **own})
    named = {"source", "sha256", "kind", "trip_start_s", "duration_s"}
    files = [{"trip": record.trip, **file.model_dump(include=named)} for record in records for file in record.files]
    tables = {"verdicts": lines, "files": files}
    yield from write_tables(
        folder, {n: pl.DataFrame(rows, infer_schema_length=None) for n, rows in tables.items() if rows}
    )

    signals = [results.trip_dir(record.trip) / "signals.parquet" for record in records]
    write_table(
        path := folder / "signals.parquet",
        pl.concat((pl.read_parquet(each, glob=False) for each in signals), how="diagonal_relaxed"),
    )
    yield path
    theirs = view.events.filter(pl.col("dismissed_as").ne_missing("wrong_person"))
    cutting = {
        f"{event_id}-{each.camera}.mp4": start_clip(results, each, clip_span(scene), workers, models)
        for event_id, scene in scenes_of(results, records, theirs)
        for each in (scene, scene.beside)
        if can_show(results, each)
    }
    for name, task in cutting.items():
        with suppress(InputError):  # its footage is gone, and so is not held
            (folder / "clips").mkdir(exist_ok=True)
            write_whole(folder / "clips" / name, task.result().read_bytes())
    yield from folder.glob("clips")
