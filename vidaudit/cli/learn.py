"""`vidaudit learn`, and its subcommand `head`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidaudit.cli import learn_gesture, learn_posture, options
from vidaudit.errors import AuditError, Problem

if TYPE_CHECKING:
    from vidaudit.weights import ModelSet


@click.group("learn", commands=[learn_gesture.command, learn_posture.command])
def command() -> None:
    """Teach an object, a posture or a wrist gesture from your own examples."""


@command.command()
@click.argument("name")
@click.option("--yes", type=options.FOLDER, required=True, help="Photos or clips that show it throughout.")
@click.option("--no", type=options.FOLDER, required=True, help="Photos or clips that never show it.")
@options.models
def head(name: str, yes: Path, no: Path, models: "ModelSet") -> None:
    """Teach a behaviour that an object gives away, such as `vaping`, or improve one of ours.

    Give 30 or more of each kind, from the same cameras. Give each person a sub-folder, of the same name in
    both folders, so that validation is on people whom training did not see.
    """
    if models.folder is None:
        raise click.UsageError("Say where to keep the head with --models DIR.")
    from vidaudit.learn.classifiers import read_dataset, teach
    from vidaudit.rules.registry import check_object_name
    from vidaudit.vision.classifiers import save_classifier
    from vidaudit.vision.networks import open_networks
    from vidaudit.vision.store import ensure_networks
    from vidaudit.weights import SUFFIX

    path = models.folder / "heads" / f"{check_object_name(name)}{SUFFIX}"
    models.folder.mkdir(parents=True, exist_ok=True)
    ensure_networks(models)
    networks = open_networks(models)
    problems: list[Problem] = []
    try:
        dataset = read_dataset(networks, name, yes, no, problems)
    finally:
        for problem in problems:
            click.echo(f"Left out {problem.file}: {problem.message}", err=True)
    click.echo(
        f"Learning {name} from {dataset.labels.sum()} examples and {(~dataset.labels).sum()} counter-examples "
        f"in {len(set(dataset.groups))} groups."
    )
    taught, result = teach(networks, dataset)
    click.echo(
        f"Validation on held-out groups: found {result.found} of {result.examples} examples; "
        f"false on {result.false} of {result.counter_examples} counter-examples."
    )
    if not result.usable:
        raise AuditError("that is too unreliable to use, so nothing was written; add more people's examples")
    save_classifier(path, taught, {"validation": asdict(result)})
    click.echo(f"Wrote {path}. Scan with --models {models.folder} to use it.")
    if problems:
        raise SystemExit(3)
