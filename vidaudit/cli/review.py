"""`vidaudit review`."""

import getpass
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidaudit.cli import choosing, options
from vidaudit.errors import AuditError
from vidaudit.files import write_whole
from vidaudit.terms import SPOT_CHECKS

if TYPE_CHECKING:
    from vidaudit.report.selection import Selection
    from vidaudit.weights import ModelSet


@click.command("review")
@options.results
@click.option("--reviewer", metavar="NAME", help="Who is deciding. [default: your login name]")
@choosing.trips
@click.option(
    "--stretches",
    type=click.IntRange(0, 10_000),
    default=SPOT_CHECKS,
    show_default=True,
    help="Random unflagged stretches to mix in from each day's scans, to measure misses.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page, or only print its address.")
@click.option(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    help="Serve nothing: write the verdicts so far as example pictures for `vidaudit learn`.",
)
@options.models
@options.jobs
def command(
    results_dir: Path,
    reviewer: str | None,
    selection: "Selection",
    stretches: int,
    port: int,
    browser: bool,
    export: Path | None,
    models: "ModelSet",
    jobs: int | None,
) -> None:
    """Confirm, dismiss or relabel events in a page served to this machine alone."""
    from vidaudit.evidence.frames import warm_up
    from vidaudit.results.folder import Results
    from vidaudit.review.export import export_examples
    from vidaudit.review.server import ReviewServer
    from vidaudit.review.session import ReviewSession
    from vidaudit.workers import Workers

    results = Results(results_dir)
    if not results.trip_names():
        raise AuditError(f"{results_dir}: holds no trips; run `vidaudit scan` first")
    with Workers(jobs) as workers:
        if export:
            records = selection.apply(results.records(), results)
            counts, unread = export_examples(results, records, export, workers, models)
            for (behaviour, answer), count in sorted(counts.items()):
                click.echo(f"{count:>6,} pictures in {export / behaviour / answer}")
            for cause in unread:
                click.echo(f"Not exported: {cause}", err=True)
            raise SystemExit((3 if counts else 1) if unread else 0)

        for _ in range(workers.jobs):  # while the queue is read
            workers.submit(warm_up, models)
        reviewer = (reviewer or "").strip() or getpass.getuser()
        session = ReviewSession(
            results,
            workers,
            reviewer=reviewer,
            stretches=stretches,
            selection=selection,
            models=models,
        )
        with session, ReviewServer(session, port) as server, suppress(KeyboardInterrupt):
            session.cut_ahead()
            click.echo(f"Reviewing as {reviewer} at {server.url}")
            click.echo("Each verdict is saved at once. Press Ctrl-C to stop.", err=True)
            if browser:
                # Through a private file, because other users of this machine can read a command line.
                page = results.path / "open-review.html"
                write_whole(page, f'<meta http-equiv="refresh" content="0; url={server.url}">'.encode())
                click.get_current_context().call_on_close(lambda: page.unlink(missing_ok=True))
                threading.Thread(target=webbrowser.open, args=[page.resolve().as_uri()], daemon=True).start()
            server.serve_forever()
    if session.unsettled:
        click.echo("A scan is still writing; `vidaudit report` will apply the last verdicts.", err=True)
