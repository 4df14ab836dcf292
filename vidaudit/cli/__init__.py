"""The command line. Modules here parse and print, and import the rest late so that `--help` is quick."""

from importlib import import_module
from typing import Any

import click

from vidaudit import __version__
from vidaudit.errors import AuditError, UsageError

COMMANDS = ("scan", "inspect", "report", "review", "evaluate", "learn", "models", "purge")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"vidaudit.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (AuditError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)


@click.group(cls=_Commands)
@click.version_option(__version__)
def main() -> None:
    """Audit dashcam video, cockpit video and IMU logs for fatigue and distraction, offline.

    Exit status: 0 everything was audited; 1 nothing could be; 2 wrong usage; 3 finished, but some input
    was unreadable or damaged.
    """
