"""What a detector returns."""

from dataclasses import dataclass, field

import numpy as np

from vidaudit.spans import Spans
from vidaudit.terms import Origin, Severity, Status


@dataclass(frozen=True)
class Curve:
    """The signal that a rule compares with its threshold, for plotting. NaN is a gap."""

    label: str
    t_s: np.ndarray
    values: np.ndarray
    threshold: float


@dataclass(frozen=True, eq=False)
class Event:
    """A candidate, until it has been through arbitration."""

    behaviour: str
    start_s: float
    end_s: float
    confidence: float
    severity: Severity
    reason: str
    status: Status = "finding"
    seat: str = "driver"
    origin: Origin = "video"
    needs_s: float = 0.0  # the least of its time that is an event by itself
    parts: Spans | None = None  # of an event that is a sum of short ones
    shown: Spans | None = None  # when it really showed, if it spans pauses
    candidates: tuple["Event", ...] = ()  # those that arbitration made it from

    @property
    def time(self) -> Spans:
        return np.array([[self.start_s, self.end_s]]) if self.parts is None else self.parts


@dataclass(frozen=True)
class RuleResult:
    """One behaviour in one seat from one kind of input: what was found, and when it could have been."""

    behaviour: str
    observed: Spans
    events: list[Event] = field(default_factory=list)
    curve: Curve | None = None
    seat: str = "driver"
    origin: Origin = "video"
