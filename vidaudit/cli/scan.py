"""`vidaudit scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import vidaudit
from vidaudit.cli import options

if TYPE_CHECKING:
    from vidaudit.weights import ModelSet


@click.command("scan")
@options.paths
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The report: a .pdf (which also writes the .html), an .html, or a .csv of every event.",
)
@click.option(
    "--results",
    type=click.Path(file_okay=False, path_type=Path),
    help="The results folder. [default: the report's path with the suffix .audit]",
)
@options.policy
@options.labels
@options.roster
@click.option("--rests", type=options.FILE, help="CSV or .xlsx of declared rests: flight, date, seat, start, end.")
@options.units
@options.jobs
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True)
@click.option("--exhaustive", is_flag=True, help="Sample everything densely, not only where there is a doubt.")
@click.option("--identify", is_flag=True, help="Show flights with their names, dates and pictures.")
@options.airline
@click.option("--include-purged", is_flag=True, help="Audit footage again that was purged from these results.")
@options.models
@click.option("--cluster", metavar="ADDRESS", help="Measure on this Ray cluster, over a shared file system.")
def command(paths: tuple[Path, ...], models: "ModelSet", **chosen: Any) -> None:
    """Audit the video and logs under PATHS, and write a report. What was measured before is not measured again."""
    scanned = vidaudit.scan(paths, models=models.folder, **chosen)
    for problem in scanned.problems:
        click.echo(f"{problem.file}: {problem.message}", err=True)
    options.some(scanned.unmatched, err=True)
    statuses = scanned.results.events(record.trip for record in scanned.records)["status"]
    click.echo(
        f"Trips: {len(scanned.records):,}. Findings: {(statuses == 'finding').sum():,}. "
        f"Problems: {len(scanned.problems):,}. Results are in {scanned.results.path}"
    )
    for path in scanned.reports:
        click.echo(f"Wrote {path}")
    options.tell(scanned.changes)
    if scanned.purged_files:
        click.echo(f"Files left out because they were purged: {scanned.purged_files:,}. --include-purged audits them.")
    if scanned.records:
        _tell_of_wiping(scanned)
    if nothing := not (scanned.records or scanned.purged_files):
        click.echo("Error: nothing could be audited; `vidaudit inspect` shows what was found.", err=True)
    raise SystemExit(1 if nothing else 3 if scanned.problems else 0)


def _tell_of_wiping(scanned: "vidaudit.Scanned") -> None:
    from vidaudit.report.words import count, size

    lost = [
        f"  {source}: the footage of its events was not kept; {why}" for source, why in scanned.kept.lacking.items()
    ]
    if unread := len({problem.file for problem in scanned.problems}):
        lost.insert(0, f"  {count(unread, 'file')}, listed above, that could not be audited in full")
    if lost:
        click.echo("Wiping the cards now would lose:")
        options.some(lost)
    else:
        click.echo(
            f"The cards may be wiped: the seconds around {count(scanned.kept.findings, 'filmed finding')} are kept."
        )
    click.echo(f"The results take {size(scanned.results.size())}.")
