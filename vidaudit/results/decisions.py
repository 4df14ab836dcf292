"""One line of the verdict log, and what it does to an event."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any, Literal, get_args
from uuid import uuid4

from pydantic import BaseModel, Field

from vidaudit.results.records import MISSED, TripRecord

FORMAT_VERSION = 2
MAX_COMMENT_CHARS = 2000
_ONLY_IN_NUMBERS = ("yawn", "nod")  # one of these is an observation

# A remark stands beside the verdict on an event, and replaces nothing.
Remark = Literal["noted", "coached", "disputed", "held"]
Decision = Literal["confirmed", "dismissed", "relabelled", "clean", "missed", "unseen", "added", "undone"] | Remark
Why = Literal["mistaken", "allowed", "wrong_person"]
REMARKS = get_args(Remark)


class Anchor(BaseModel):
    """The reviewed time, in seconds from the start of one of the files that it touches."""

    sha256: str
    start_s: float
    end_s: float


class Verdict(BaseModel):
    """One line of the log: on an event, on a sampled unflagged stretch, or taking another line back."""

    format_version: int = Field(default=FORMAT_VERSION, le=FORMAT_VERSION)
    id: str = Field(default_factory=lambda: uuid4().hex)
    at: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    reviewer: str
    decision: Decision
    comment: str = Field(default="", max_length=MAX_COMMENT_CHARS)
    anchors: list[Anchor] = []
    seat: str = ""
    origin: str = "video"
    behaviour: str | None = None  # as the rules named it; None for a stretch
    seen: str | None = None  # what the reviewer saw instead, when relabelled or missed
    seen_s: tuple[float, float] | None = None  # when a missed behaviour showed, from the stretch's start
    why: Why | None = None  # it was dismissed
    on: date | None = None  # which day it was coached or disputed
    event_id: str | None = None  # by which a hold is released, even if the rules no longer find that event
    undoes: str | None = None

    @property
    def adds_an_event(self) -> bool:
        """A miss of format 1 was given on the promise that it would accuse nobody."""
        return self.decision == "added" or (self.decision == "missed" and self.format_version > 1)


def severity_of(behaviour: str, record: TripRecord) -> str:
    settings = record.policy_settings
    rule = settings.get("taught", {}).get(behaviour) or settings.get(behaviour) or settings.get("defaults", {})
    return rule.get("severity", "medium")


def decided(event: dict[str, Any], verdict: Verdict | None, record: TripRecord) -> dict[str, Any]:
    behaviour, status = event["judged_behaviour"], event["judged_status"]
    severity, is_added = event["judged_severity"] or event["severity"], status == MISSED
    row = event | {"behaviour": behaviour, "severity": severity, "judged_severity": verdict and severity}
    row |= {"verdict": verdict.decision if verdict else "added" if is_added else None, "dismissed_as": None}
    if verdict and verdict.decision == "dismissed":
        return row | {"status": "dismissed", "dismissed_as": verdict.why}
    if verdict and verdict.seen:
        row["behaviour"] = verdict.seen
        # Format 1 promised that the severity would stay.
        row["severity"] = severity_of(verdict.seen, record) if verdict.format_version > 1 else severity
    if status != "exempt" and (is_added or row["behaviour"] != behaviour):
        if row["behaviour"] in _ONLY_IN_NUMBERS:
            status = "observation"
        elif is_added or behaviour in _ONLY_IN_NUMBERS:
            status = "finding"
    return row | {"status": status}


def followed_up(standing: Iterable[Verdict]) -> dict[str, date | None]:
    days = {line.decision: line.on for line in standing}
    return {"coached_on": days.get("coached"), "disputed_on": days.get("disputed")}
