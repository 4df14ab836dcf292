"""`vidaudit scan`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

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
    "results_dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="The results folder. [default: the report's path with the suffix .audit]",
)
@options.policy
@options.labels
@options.roster
@options.jobs
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True)
@click.option("--exhaustive", is_flag=True, help="Sample everything densely, not only where there is a doubt.")
@click.option("--identify", is_flag=True, help="Show flights with their names, dates and pictures.")
@options.airline
@click.option("--include-purged", is_flag=True, help="Audit footage again that was purged from these results.")
@options.models
@click.option("--cluster", metavar="ADDRESS", help="Measure on this Ray cluster, over a shared file system.")
def command(
    paths: tuple[Path, ...],
    out: Path,
    results_dir: Path | None,
    policy: str | None,
    labels: Path | None,
    roster: Path | None,
    jobs: int | None,
    device: str,
    exhaustive: bool,
    identify: bool,
    airline: bool,
    include_purged: bool,
    models: "ModelSet",
    cluster: str | None,
) -> None:
    """Audit the video and logs under PATHS, and write a report. What was measured before is not measured again."""
    from vidaudit.workers import Workers

    if cluster:
        from vidaudit.cluster import RayWorkers

    with RayWorkers(cluster) if cluster else Workers(jobs) as workers:
        from vidaudit.rules.policy import load_policy
        from vidaudit.scan import Options, scan

        chosen = Options(
            out=out,
            results_dir=results_dir or out.with_suffix(".audit"),
            policy=load_policy(policy) if policy else None,
            labels=options.truth(labels),
            roster=roster,
            device=device,
            exhaustive=exhaustive,
            identify=identify,
            models=models,
            airline=airline,
            include_purged=include_purged,
        )
        scanned = scan(paths, chosen, workers)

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
    if nothing := not (scanned.records or scanned.purged_files):
        click.echo("Error: nothing could be audited; `vidaudit inspect` shows what was found.", err=True)
    raise SystemExit(1 if nothing else 3 if scanned.problems else 0)
