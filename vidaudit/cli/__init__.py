"""The command line. Modules here parse and print, and import the rest late so that `--help` is quick."""

import io
import logging
import platform
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Any

import click

from vidaudit import __version__
from vidaudit.errors import AuditError, UsageError, log

COMMANDS = ("scan", "inspect", "review", "report", "incident", "export", "evaluate", "learn", "models", "purge")


def _start_logging(_context: click.Context, _parameter: click.Parameter, verbose: bool) -> None:
    if verbose:
        logging.basicConfig(format="%(asctime)s %(message)s", force=True)
        log.setLevel(logging.DEBUG)
        libraries = ", ".join(f"{name} {version(name)}" for name in ("av", "numpy", "polars"))
        log.debug(f"vidaudit {__version__}, Python {platform.python_version()}, {platform.platform()}, {libraries}")


_verbose = click.option(
    "--verbose", is_flag=True, expose_value=False, callback=_start_logging, help="Log what a bug report needs."
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"vidaudit.cli.{cmd_name}").command
        return command if any(each.name == "verbose" for each in command.params) else _verbose(command)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be in an alphabet that the terminal lacks
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (AuditError, OSError) as error:
            log.debug("The command ended", exc_info=error)
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)


@click.group(cls=_Commands)
@click.version_option(__version__)
@_verbose
def main() -> None:
    """Audit dashcam video, cockpit video and IMU logs for fatigue and distraction, offline.

    Exit status: 0 everything was audited; 1 nothing could be; 2 wrong usage; 3 finished, but some input
    was unreadable or damaged.
    """
