"""What can go wrong, in words meant for the user."""

from dataclasses import dataclass


class AuditError(Exception):
    """The command cannot go on. The message says why, and what to do."""


class UsageError(AuditError):
    """An option, or a file that an option names, is wrong."""


class InputError(AuditError):
    """One input cannot be used. The message is the cause; whoever catches it names the file."""


@dataclass(frozen=True, order=True)
class Problem:
    """An input that was unreadable or damaged. The rest is still audited."""

    file: str
    message: str
