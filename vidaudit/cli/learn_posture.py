"""`vidaudit learn posture`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidaudit.cli import options
from vidaudit.errors import AuditError, Problem

if TYPE_CHECKING:
    from vidaudit.weights import ModelSet


@click.command("posture")
@click.argument("folder", type=options.FOLDER)
@options.models
def command(folder: Path, models: "ModelSet") -> None:
    """Teach postures as your own camera sees them.

    FOLDER holds photos or clips in a folder `normal`, and in one or more of `eating_drinking`, `phone_call`,
    `phone_use`, `infotainment` and `turning_back`. Within those, give each person a sub-folder of the same
    name, so that validation is on people whom training did not see.
    """
    if models.folder is None:
        raise click.UsageError("Say where to keep the classifier with --models DIR.")
    from vidaudit.learn.posture import class_files, read_postures, teach_posture
    from vidaudit.vision.networks import open_networks
    from vidaudit.vision.posture import TAUGHT
    from vidaudit.vision.store import ensure_networks
    from vidaudit.weights import SUFFIX

    files = class_files(folder)
    ensure_networks(models)
    problems: list[Problem] = []
    examples = read_postures(open_networks(models), files, problems)
    for problem in problems:
        click.echo(f"Left out {problem.file}: {problem.message}", err=True)
    model, results = teach_posture(examples)

    click.echo(f"{len(examples)} examples. On the sub-folders and loose files that were held out:")
    click.echo(f"{'class':<17}{'found':>12}{'false':>14}")
    for each in results:
        found, false = f"{each.found} of {each.examples}", f"{each.false} of {each.others}"
        click.echo(f"{each.label:<17}{found:>12}{false:>14}{'' if each.passed else '  too unreliable to use'}")
    if not set(model.trusted) - {"normal"}:
        raise AuditError("no posture was learnt well enough, so nothing was written; add more people's examples")
    model.save(path := models.folder / "posture" / f"{TAUGHT}{SUFFIX}")
    click.echo(f"Wrote {path}. Scan this camera's footage with --models {models.folder} to use it.")
    if problems:
        raise SystemExit(3)
