"""The options that choose among stored trips."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

import click

_DAY: dict[str, Any] = {"type": click.DateTime(["%Y-%m-%d"]), "metavar": "YYYY-MM-DD"}


def trips(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--driver`, `--from`, `--to` and `--flight`, and pass them to the command as one `selection`."""

    @click.option(
        "--driver", "people", multiple=True, metavar="NAME", help="Only this person's trips; repeat it for more."
    )
    @click.option("--from", "first", help="Only trips that start on or after this day.", **_DAY)
    @click.option("--to", "last", help="Only trips that start on or before this day.", **_DAY)
    @click.option("--flight", metavar="PSEUDONYM", help="Only this flight.")
    @wraps(command)
    def chosen(
        people: tuple[str, ...], first: datetime | None, last: datetime | None, flight: str | None, **rest: Any
    ) -> None:
        from vidaudit.report.selection import Selection

        command(
            selection=Selection(people, first.date() if first else None, last.date() if last else None, flight),
            **rest,
        )

    return chosen
