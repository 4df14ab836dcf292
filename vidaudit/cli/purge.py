"""`vidaudit purge`."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidaudit.cli import choosing, options
from vidaudit.errors import UsageError

if TYPE_CHECKING:
    from vidaudit.report.selection import Selection


@click.command("purge")
@options.results
@choosing.trips
@click.option("--yes", is_flag=True, help="Delete without asking.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
def command(results_dir: Path, selection: "Selection", yes: bool, dry_run: bool) -> None:
    """Delete trips that have reached their delete-by date, or the chosen ones whatever their date.

    Their events, signals, stills, clips, cached measurements and verdicts go too. Footage is never touched.
    """
    from vidaudit.report.words import count
    from vidaudit.results import purge
    from vidaudit.results.folder import Results

    if selection.person is not None and not selection.person.strip():
        raise UsageError("--driver: the name is empty")
    results = Results(results_dir)
    with results.locked():
        stored = results.records()
        chosen = selection.apply(stored) if selection.words and stored else purge.expired(stored, date.today())
        going = purge.plan(results, chosen)
        if undated := selection.undated(stored):
            click.echo(f"Kept, because their date is unknown: {count(undated, 'trip')}.", err=True)
        if not going.records and not going.pictures:
            due = min(filter(None, map(purge.delete_by, stored)), default=None)
            click.echo("Nothing to delete." + (f" The next delete-by date is {due}." if due else ""))
            return

        for record in going.records:
            people = ", ".join(record.people.values()) or "nobody named"
            click.echo(f"{record.trip}  {people}  scanned {record.scanned_on}")
        click.echo(
            f"This deletes {len(going.records):,} of {count(len(stored), 'trip')}, with their events, "
            f"signals and cached measurements, {count(going.pictures, 'picture')} and "
            f"{count(going.verdicts, 'verdict')}.\n"
            "The verdicts and their comments will not come back if the footage is scanned again.\n"
            "Footage, reports already written and exported examples stay: delete those yourself."
        )
        if dry_run:
            return
        if not yes:
            click.confirm("Delete them for good?", abort=True)
        purge.carry_out(results, going)
    click.echo(f"Deleted {count(len(going.records), 'trip')}.")
