"""`vidaudit models`."""

from typing import TYPE_CHECKING

import click

from vidaudit.cli import options

if TYPE_CHECKING:
    from vidaudit.weights import ModelSet


@click.command("models")
@options.models
def command(models: "ModelSet") -> None:
    """Fetch, check and convert the networks ahead of time, and list every model with its SHA-256.

    With --models DIR they are put in DIR, which can then be copied to a machine with no network.
    """
    from vidaudit.files import sha256_of
    from vidaudit.vision.inventory import export_networks, gesture_models, video_models
    from vidaudit.vision.store import ensure_networks

    ensure_networks(models)
    if models.folder:
        export_networks(models, models.folder)
    for name, path in (video_models(models, "cpu") | gesture_models(models)).items():
        click.echo(f"{name:<28} {sha256_of(path)[:16]}  {path}")
