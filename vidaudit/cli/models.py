"""`vidaudit models`."""

from pathlib import Path

import click

from vidaudit.cli import options


@click.command("models")
@options.models
def command(models_dir: Path | None) -> None:
    """Fetch, check and convert the networks ahead of time, and list every model with its SHA-256.

    With --models DIR they are put in DIR, which can then be copied to a machine with no network.
    """
    from vidaudit.files import sha256_of
    from vidaudit.vision.inventory import export_networks, model_files
    from vidaudit.vision.store import ensure_networks

    ensure_networks(models_dir)
    if models_dir:
        export_networks(models_dir)
    for name, path in model_files(models_dir, "cpu").items():
        click.echo(f"{name:<28} {sha256_of(path)[:16]}  {path}")
