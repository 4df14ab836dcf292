"""`vidaudit purge`."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidaudit.cli import choosing, options
from vidaudit.errors import UsageError

if TYPE_CHECKING:
    from vidaudit.report.selection import Selection
    from vidaudit.results.folder import Results
    from vidaudit.results.purge import Purge


@click.command("purge")
@options.results
@choosing.trips
@click.option("--yes", is_flag=True, help="Delete without asking.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
def command(results_dir: Path, selection: "Selection", yes: bool, dry_run: bool) -> None:
    """Delete trips that have reached their delete-by date, or the chosen ones whatever their date.

    Their events, signals, stills, clips, cached measurements and verdicts go too. Footage is never touched.
    """
    from vidaudit.report.pseudonyms import log_lookup
    from vidaudit.report.words import count
    from vidaudit.results import purge
    from vidaudit.results.folder import Results
    from vidaudit.results.upkeep import writing
    from vidaudit.results.verdicts import Verdicts

    if not all(map(str.strip, selection.people)):
        raise UsageError("--driver: the name is empty")
    results = Results(results_dir)
    unfinished = purge.under_way(results)
    with writing(results):
        stored = results.records()
        if unfinished:
            click.echo("A purge that was cut short is now finished.")
            _tell(results, unfinished)
        try:
            chosen = (
                selection.apply(stored, results) if selection.words and stored else purge.expired(stored, date.today())
            )
        except UsageError:
            if unfinished:  # and has taken those trips
                return
            raise
        log_lookup(results, "purge", chosen)
        verdicts = Verdicts(results)
        for record in (held := [record for record in chosen if verdicts.holds(record)]):
            events = ", ".join(sorted({verdict.event_id or "" for verdict, _, _ in verdicts.holds(record)}))
            click.echo(f"Kept, because it is on hold: {record.trip}, for event {events}.", err=True)
        chosen = [record for record in chosen if record not in held]
        by: purge.Choice = "flight" if selection.flight else "dates" if selection.words else "retention"
        going = purge.plan(results, stored, chosen, selection.people, "person" if selection.people else by)
        if undated := selection.undated(stored):
            click.echo(f"Kept, because their date is unknown: {count(undated, 'trip')}.", err=True)
        if not (going.records or going.receipt.pictures or going.card_problems):
            due = min(filter(None, map(purge.delete_by, stored)), default=None)
            click.echo("Nothing to delete." + (f" The next delete-by date is {due}." if due else ""))
            return

        for record in going.records:
            people = ", ".join(record.people.values()) or "nobody named"
            click.echo(f"{record.trip}  {people}  scanned {record.scanned_on}")
        click.echo(
            f"This deletes {len(going.records):,} of {count(len(stored), 'trip')}, with their events, "
            f"signals and cached measurements, {count(going.receipt.pictures, 'picture')} and "
            f"{count(going.receipt.verdicts, 'verdict')}.\n"
            "The verdicts and their comments cannot be brought back.\n"
            "Footage, reports already written and exported examples stay: delete those yourself."
        )
        if dry_run:
            return
        if not yes:
            click.confirm("Delete them for good?", abort=True)
        purge.carry_out(results, going)
    _tell(results, going)


def _tell(results: "Results", done: "Purge") -> None:
    from vidaudit.report.words import count

    click.echo(f"Deleted {count(len(done.records), 'trip')}. The receipt is {results.path / done.receipt.file}")
    if done.left:
        click.echo("Left for you to delete:")
    for path in done.left:
        click.echo(f"  {path}" + (" (a remaining trip's too)" if path in done.shared else ""))
