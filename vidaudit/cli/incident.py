"""`vidaudit incident`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidaudit.cli import options
from vidaudit.errors import UsageError

if TYPE_CHECKING:
    from vidaudit.weights import ModelSet


@click.command("incident")
@options.results
@click.argument("event_id")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="A new folder for the pack.")
@click.option("--hold", is_flag=True, help="Keep the event's trip from purge until it is released.")
@click.option("--release", is_flag=True, help="End the hold.")
@click.option("--identify", is_flag=True, help="Needed for the pack of a flight, which names and shows the crew.")
@options.models
@options.jobs
def command(
    results_dir: Path,
    event_id: str,
    out: Path | None,
    hold: bool,
    release: bool,
    identify: bool,
    models: "ModelSet",
    jobs: int | None,
) -> None:
    """Write a pack on one event: a short PDF, its clips, their hashes and the history of its verdicts."""
    from vidaudit.report import incident
    from vidaudit.results.folder import Results
    from vidaudit.workers import Workers

    if (hold and release) or not (out or hold or release):
        raise UsageError("give --out DIR, or one of --hold and --release, or both")
    results = Results(results_dir)
    if release:
        incident.release(results, event_id)
        click.echo("Released: purge may now delete it.")
    if not (out or hold):
        return
    found = incident.Incident.find(results, event_id)
    if out and found.record.is_flight and not identify:
        raise UsageError("this event is a flight's, and its pack names and shows the crew; add --identify")
    if hold:
        found.hold()
        click.echo("On hold: purge keeps its trip until --release.")
    if out:
        with Workers(jobs) as workers:
            written, lacking = found.write_pack(out, workers, models)
        options.some(lacking, err=True)
        options.some([f"Wrote {path}" for path in written])
