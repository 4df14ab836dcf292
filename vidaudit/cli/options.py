"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from vidaudit.results.changes import Changes
    from vidaudit.weights import ModelSet


def _model_set(_context: click.Context, _parameter: click.Parameter, folder: Path | None) -> "ModelSet":
    from vidaudit.weights import ModelSet

    return ModelSet.resolve(folder)


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

paths = click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
results = click.argument("results_dir", metavar="RESULTS", type=FOLDER)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
labels = click.option("--labels", type=FILE, help="Ground truth as CSV or .xlsx, for PR, MR and FR.")
roster = click.option("--roster", type=FILE, help="CSV or .xlsx of vehicle, from, to, person.")
policy = click.option(
    "--policy",
    metavar="NAME|FILE",
    help="fleet, classic, cockpit, or a TOML file that extends one. [default: as stored, else fleet or cockpit]",
)
airline = click.option(
    "--airline", is_flag=True, help="Mark the results as an airline's for good: every trip in them is a flight."
)
units = click.option(
    "--units",
    type=click.Choice(["km", "miles"]),
    help="For speeds and distances; the results remember it. [default: km]",
)
jobs = click.option("--jobs", type=click.IntRange(min=1), help="Worker processes. [default: one a core]")
models = click.option(
    "--models",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_model_set,
    envvar="VIDAUDIT_MODELS",
    show_envvar=True,
    help="A folder of fetched, taught and own models. [default: the user's cache]",
)


def tell(changes: "Changes") -> None:
    click.echo(f"Added: {len(changes.added):,}. Changed: {len(changes.changed):,}.")
    some([f"  {trip}: {words}" for trip, words in changes.changed.items()])


def some(lines: list[str], most: int = 10, err: bool = False) -> None:
    for line in lines[:most] + [f"  and {len(lines) - most:,} more"] * (len(lines) > most):
        click.echo(line, err=err)
