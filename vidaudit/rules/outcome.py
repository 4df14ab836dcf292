"""What a rule returns."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from vidaudit.behaviours import Severity, Status
from vidaudit.spans import Spans


@dataclass(frozen=True)
class Curve:
    """The signal that a rule compares with its threshold, for plotting. NaN is a gap."""

    label: str
    t_s: np.ndarray
    values: np.ndarray
    threshold: float


@dataclass(frozen=True)
class Event:
    behaviour: str
    start_s: float
    end_s: float
    confidence: float
    severity: Severity
    reason: str
    status: Status = "finding"
    seat: str = "driver"
    origin: Literal["video", "wrist", "vehicle"] = "video"


@dataclass(frozen=True)
class Outcome:
    """One behaviour in one seat from one kind of input: what was found, and when it could have been."""

    behaviour: str
    observed: Spans
    events: list[Event] = field(default_factory=list)
    curve: Curve | None = None
