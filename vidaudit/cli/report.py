"""`vidaudit report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vidaudit.cli import choosing, options
from vidaudit.errors import AuditError, UsageError

if TYPE_CHECKING:
    from vidaudit.report.selection import Selection
    from vidaudit.weights import ModelSet


@click.command("report")
@options.results
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .pdf (which also writes the .html), an .html, or a .csv of every event.",
)
@click.option(
    "--policy",
    metavar="NAME|FILE",
    help="Judge again under fleet, classic, cockpit, or a TOML file that extends one. [default: as stored]",
)
@click.option(
    "--each-driver",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a short PDF for each driver in this folder.",
)
@click.option("--board", is_flag=True, help="Of flights, give only totals, and hide groups under five.")
@options.units
@options.labels
@options.roster
@options.airline
@choosing.trips
@click.option("--identify", is_flag=True, help="Show flights with their names, dates and pictures.")
@click.option("--lookup", metavar="PSEUDONYM", help="Print which flight this is, and write no report.")
@options.models
@options.jobs
def command(
    results_dir: Path,
    out: Path | None,
    policy: str | None,
    each_driver: Path | None,
    board: bool,
    units: str | None,
    labels: Path | None,
    roster: Path | None,
    airline: bool,
    selection: "Selection",
    identify: bool,
    lookup: str | None,
    models: "ModelSet",
    jobs: int | None,
) -> None:
    """Write a report on the stored results, with the verdicts given so far. Nothing is scanned.

    With --roster, the stored trips' names are corrected first, and --out may be left out.
    """
    from vidaudit.report.driver_pages import write_driver_pages
    from vidaudit.report.write import check_output, write_report
    from vidaudit.results.changes import Changes
    from vidaudit.results.folder import Results
    from vidaudit.results.judging import judge_again
    from vidaudit.results.ledger import Ledger
    from vidaudit.results.summary import Unaudited
    from vidaudit.results.upkeep import writing
    from vidaudit.rules.policy import load_policy
    from vidaudit.scoring.labels import named_labels
    from vidaudit.trips.discover import date_order_for
    from vidaudit.trips.roster import named_roster
    from vidaudit.workers import Workers

    if lookup and not (out or each_driver or roster):
        _look_up(results_dir, lookup)
        return
    if lookup or not (out or each_driver or roster):
        raise UsageError("give --out FILE or --each-driver DIR, to write reports, or else --lookup PSEUDONYM")
    if board and (identify or selection.people or selection.flight):
        raise UsageError("--board cannot be had with --identify, --driver or --flight")
    results = Results(results_dir)
    rules = load_policy(policy) if policy else None
    truth, duties = named_labels(labels), roster and named_roster(roster, date_order_for([roster]))
    if out:
        check_output(out)

    with Workers(jobs) as workers:
        with writing(results) as summary:
            if airline:
                results.mark_as_airline()
            results.set_units(units)
            stored = results.records()
            if not stored:
                raise AuditError(f"{results_dir}: holds no trips; run `vidaudit scan` first")
            before = {record.trip: record for record in stored}
            if duties:
                ledger = Ledger(results, duties, before)
                stored = [each for record in stored for each in ledger.amend(record)]
                results.align_signals([record.trip for record in stored if record != before.get(record.trip)])
                summary.write()
                options.tell(Changes.between(before, stored))
                options.some(duties.unmatched(record.vehicle for record in stored), err=True)
            chosen = selection.apply(stored, results)
            if rules and all(record.is_flight != rules.cockpit for record in chosen):
                base = "fleet" if rules.cockpit else "cockpit"
                raise UsageError(f'--policy {policy}: these trips need {base}, or a file with extends = "{base}"')
            click.echo(f"Trips to report on: {len(chosen):,}", err=True)
            records, unjudged = judge_again(results, chosen, rules, workers)
            summary.write()
        loose = [] if selection.words else summary.card_problems
        files = Unaudited(
            [
                *(p for record in records for p in record.problems),
                *unjudged.problems,
                *(each.problem for each in loose),
            ],
            of_flights={
                *(each.file for each in loose if each.of_flight),
                *unjudged.of_flights,
            },
        )
        written, earlier = [], selection.earlier(stored)
        if out:
            shown: dict[str, Any] = {"labels": truth, "identify": identify, "models": models, "board": board}
            written += write_report(
                results, records, out, files, workers, selection=selection, earlier=earlier, **shown
            )
        if each_driver:
            written += write_driver_pages(results, records, earlier, each_driver, workers, models)
            if unnamed := sum(not (record.people or record.is_flight) for record in records):
                click.echo(f"Trips that name no driver, and are on nobody's page: {unnamed:,}", err=True)
    if undated := selection.undated(stored):
        click.echo(f"Trips left out because their date is unknown: {undated:,}", err=True)
    for problem in unjudged.problems:
        click.echo(f"Left out, {problem.file}: {problem.message}", err=True)
    for path in written:
        click.echo(f"Wrote {path}")
    raise SystemExit(3 if unjudged.problems else 0)


def _look_up(results_dir: Path, pseudonym: str) -> None:
    from vidaudit.report.pseudonyms import Pseudonyms, log_lookup
    from vidaudit.results.folder import Results

    results = Results(results_dir)
    flights = Pseudonyms(results).find(pseudonym, results.records())
    log_lookup(results, "look-up", flights)
    for flight in flights:
        facts = {"trip": flight.trip, "flight number": flight.flight_number, "aircraft": flight.vehicle}
        facts |= {"start": str(flight.start_utc or flight.start_local or "")}
        facts |= {f"{seat} seat": person for seat, person in flight.people.items()}
        facts |= {"files": ", ".join(file.source for file in flight.files)}
        click.echo("\n".join(f"{name}: {value}" for name, value in facts.items() if value))
