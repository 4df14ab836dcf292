"""`vidaudit learn gesture`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidaudit.cli import options
from vidaudit.errors import UsageError

if TYPE_CHECKING:
    from vidaudit.weights import ModelSet


@click.command("gesture")
@options.paths
@click.option("--labels", type=options.FILE, required=True, help="CSV of file, behaviour, start_s, end_s.")
@click.option("--behaviour", "chosen", metavar="NAME", multiple=True, help="Teach only this. [default: all labelled]")
@options.models
def command(paths: tuple[Path, ...], labels: Path, chosen: tuple[str, ...], models: "ModelSet") -> None:
    """Teach wrist gestures from labelled logs.

    Mark every time that the gesture was made: all other time in a labelled log teaches what it is not.
    """
    from vidaudit.learn.gestures import labelled_gestures, read_datasets, teach

    if models.folder is None:
        raise click.UsageError("Say where to keep the gestures with --models DIR.")
    datasets = read_datasets(paths, labels)
    gestures = chosen or labelled_gestures(datasets)
    if not gestures:
        raise UsageError(f"{labels}: no gesture is marked")
    # All are taught before any is saved, so that a refusal changes nothing.
    for taught in [teach(gesture, datasets) for gesture in gestures]:
        click.echo(
            f"{taught.gesture}: on {taught.held_out} held out in turn, "
            f"found {taught.found} of {taught.marks} marks; "
            f"false events: {taught.false_events} in {taught.other_s / 60:.1f} min of other movement."
        )
        click.echo(f"Wrote {taught.save(models.folder)}")
    click.echo(f"Scan with --models {models.folder} to use what was taught.")
