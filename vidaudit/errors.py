"""What can go wrong, in words meant for the user."""

import logging
from dataclasses import dataclass

log = logging.getLogger("vidaudit")  # what `--verbose` shows
OUT_OF_MEMORY = "there is not enough memory for it; split it, or use fewer --jobs"


class AuditError(Exception):
    """The command cannot go on. The message says why, and what to do."""


class UsageError(AuditError):
    """An option, or a file that an option names, is wrong."""


class StoreError(AuditError):
    """A file in the results folder is damaged. The message names it."""


class InputError(AuditError):
    """One input cannot be used. The message is the cause; whoever catches it names the file."""


@dataclass(frozen=True, order=True)
class Problem:
    """An input that was unreadable or damaged. The rest is still audited."""

    file: str
    message: str


def as_a_bug(error: BaseException) -> str:
    """The cause to give for what is our own fault."""
    log.debug("Unexpected error%s", getattr(error, "traceback", ""), exc_info=error)
    return f"vidaudit failed on it ({type(error).__name__}: {error}); `--verbose` shows what a bug report needs"
