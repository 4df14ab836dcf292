"""`vidaudit export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import vidaudit
from vidaudit.cli import choosing, options

if TYPE_CHECKING:
    from vidaudit.report.selection import Selection
    from vidaudit.weights import ModelSet


@click.command("export")
@options.results
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A new folder.")
@choosing.trips
@options.models
@options.jobs
def command(results_dir: Path, out: Path, selection: "Selection", models: "ModelSet", jobs: int | None) -> None:
    """Write tables of events, trips and drivers' weeks, as Parquet and CSV. Flights stay de-identified.

    With --driver it is all that is held on that person: also verdicts, files' hashes, signals and clips.
    """
    from vidaudit.results.folder import Results

    for path in vidaudit.Audit(Results(results_dir), selection).export(out, models=models.folder, jobs=jobs):
        click.echo(f"Wrote {path}")
