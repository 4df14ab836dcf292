"""Writing an audit's reports: the fleet's, and the flights' apart from it."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from vidaudit.errors import UsageError
from vidaudit.evidence.gather import gather_stills, start_clips
from vidaudit.files import write_whole
from vidaudit.report import cards, deidentify, render
from vidaudit.report.pseudonyms import log_lookup
from vidaudit.report.selection import EVERYTHING, Selection, as_marked
from vidaudit.report.spreadsheet import CSV_MARK, NAMED_CSV_MARK, to_csv
from vidaudit.report.view import View
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord
from vidaudit.results.summary import Unaudited
from vidaudit.weights import SHIPPED_MODELS, ModelSet
from vidaudit.workers import Workers

_MARKS = {".pdf": render.PDF_MARK, ".html": render.HTML_MARK, ".csv": CSV_MARK}
_SHARED_MARKS = {".pdf": render.PDF_MARK + render.SHARED, ".html": render.SHARED}


def check_output(out: Path) -> None:
    """Refuse now, and not after a long scan, a report that could not be written."""
    suffix = out.suffix.lower()
    if suffix not in _MARKS:
        raise UsageError(f"{out}: a report's name must end in .pdf, .html or .csv")
    for path in _outputs(out):
        check_ours(path)
    for path in filter(Path.is_file, [*_outputs(out), *_outputs(_apart(out))]):
        try:
            path.replace(path)  # which Windows refuses while another program holds it
        except OSError as error:
            raise UsageError(
                f"{path}: cannot be replaced ({error.strerror}); close it, or choose another --out"
            ) from error
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise UsageError(f"{out}: cannot write in {out.parent} ({error.strerror}); choose another --out") from error
    if suffix == ".pdf" and not out.exists():
        render.weasyprint()


def write_report(
    results: Results,
    records: list[TripRecord],
    out: Path,
    files: Unaudited,
    workers: Workers,
    *,
    labels: pl.DataFrame | None = None,
    identify: bool = False,
    models: ModelSet = SHIPPED_MODELS,
    selection: Selection = EVERYTHING,
    earlier: Sequence[TripRecord] = (),
    board: bool = False,
) -> list[Path]:
    """Report on `records`, and return the files written. Flights are de-identified unless `identify`.

    `selection` is how they were chosen, and `earlier` are the drives before them.
    """
    check_output(out)
    records = as_marked(results, records)
    if results.is_airline:
        earlier = ()
        files = replace(files, of_flights={*files.skipped, *(problem.file for problem in files.problems)})
    if board:
        return _write_for_a_board(results, records, out)
    if identify or selection.people or selection.first or selection.last:  # choosing them tells who or when
        log_lookup(results, "identified report" if identify else "report by person or date", records)
    flights, road = [r for r in records if r.is_flight], [r for r in records if not r.is_flight]
    reports, apart = [(records, out)], _apart(out)
    if flights and road:
        reports = [(road, out), (flights, apart)]
        for path in _outputs(apart):
            check_ours(path)
    if not identify:
        for path in (apart.with_suffix(suffix) for suffix in _MARKS):
            if path.is_file() and _bears(path, _MARKS) and _is_identified(path):
                path.unlink()  # it names pilots, and would be passed on with the report beside it
    for own, path in reports:
        of_flights = any(record.is_flight for record in own) or (
            not (own or road) and bool(files.of_flights or results.is_airline)
        )
        named = identify or not of_flights
        view = View.of(results, own, of_flights, identify, labels=labels, personal=bool(selection.people))
        view.files = deidentify.files_for(records, files, flights=of_flights, named=named)
        view.scope = selection.words if named else ""
        view.earlier = View.of(results, list(earlier), False).trips if earlier and not of_flights else ()
        _write(view, path, workers, models)
    return [path for _, first in reports for path in _outputs(first)]


def _write_for_a_board(results: Results, records: list[TripRecord], out: Path) -> list[Path]:
    if out.suffix.lower() == ".csv" or not (flights := [record for record in records if record.is_flight]):
        raise UsageError("--board writes a .pdf or an .html on flights")
    view = View.of(results, flights, of_flights=True)
    for path in _outputs(out):
        page = render.to_html(view, "board.html", paper := path.suffix.lower() == ".pdf")
        (render.write_pdf if paper else write_whole)(path, page)
    return _outputs(out)


def _write(view: View, out: Path, workers: Workers, models: ModelSet) -> None:
    suffix, template = out.suffix.lower(), "flights.html" if view.of_flights else "fleet.html"
    if suffix == ".csv":
        write_whole(out, to_csv(view))
        return
    results, records = view.results, [trip.stored for trip in view.trips]
    pictured = view.events[[event["rank"] - 1 for _, event in view.pictured if view.named]]
    evidence = gather_stills(results, records, pictured, workers, models)
    # The workers cut clips while this process lays out pages.
    with_stills = [event_id for event_id, found in evidence.items() if found.stills]
    worst = pictured.filter(pl.col("status") == "finding", pl.col("event_id").is_in(with_stills))
    cutting = start_clips(results, records, worst.head(view.most_clips), workers, models)
    view.cards = cards.make(results, sorted(view.pictured, key=lambda pair: pair[1]["rank"]), evidence)
    if suffix == ".pdf":
        render.write_pdf(out, render.to_html(view, template, paper=True))
    view.clips = cards.finished_clips(view.pictured, cutting)
    write_whole(_outputs(out)[-1], render.to_html(view, template))


def _apart(out: Path) -> Path:
    return out.with_stem(f"{out.stem}-flights")


def _outputs(out: Path) -> list[Path]:
    return [out, out.with_suffix(".html")] if out.suffix.lower() == ".pdf" else [out]


def check_ours(path: Path) -> None:
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _bears(path, _MARKS))):
        raise UsageError(f"{path}: exists and is not a vidaudit report; move it, or choose another --out")


def _is_identified(path: Path) -> bool:
    return _bears(path, {".csv": NAMED_CSV_MARK}) if path.suffix == ".csv" else not _bears(path, _SHARED_MARKS)


def _bears(path: Path, marks: dict[str, bytes]) -> bool:
    """A page's mark is in its head and a table's in its header. A PDF's is in its last table."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read() if suffix == ".pdf" else file.read(1000)
    return marks[suffix] in start
