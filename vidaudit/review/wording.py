"""Queue items in the words that the page shows."""

from datetime import timedelta
from typing import Any

from vidaudit.report import words
from vidaudit.results.verdicts import Verdict
from vidaudit.review.queue import Item
from vidaudit.rules.registry import describe

_STRETCH = "The rules found nothing here. It was picked at random, to measure how much they miss."


def line(item: Item, verdict: Verdict | None) -> dict[str, Any]:
    """The little that the list needs of every item."""
    return {
        "id": item.id,
        "behaviour": item.behaviour,
        "title": describe(item.behaviour).title if item.behaviour else "Spot check",
        "grade": _grade(item),
        "who": item.record.people.get(item.seat) or item.record.vehicle or item.record.trip,
        "verdict": verdict
        and {
            "decision": verdict.decision,
            "seen": verdict.seen and describe(verdict.seen).title,
            "comment": verdict.comment,
            "by": f"{verdict.reviewer}, {words.moment(verdict.at)} UTC",
        },
    }


def details(item: Item, clip_span: tuple[float, float] | None) -> dict[str, Any]:
    record, event = item.record, item.event or {}
    file = record.file_at(item.start_s, item.origin, item.seat)
    facts = {
        "Person": record.people.get(item.seat),
        "Seat": item.seat if len(record.seats) > 1 else None,
        "Vehicle": record.vehicle,
        "Phase": event.get("phase"),
        "Local time": record.start_local and words.moment(record.start_local + timedelta(seconds=item.start_s)),
        "Driving": words.speed_and_place(event) if event else None,
        "Length": words.span(item.end_s - item.start_s),
        "Confidence": words.percent(min(event["confidence"], 0.99)) if event else None,
        "File": file and file.source,
        "Offset": file and words.offset(item.start_s - file.trip_start_s, tenths=True),
        "Policy": record.policy,
    }
    return {
        "reason": event.get("reason", _STRETCH),
        "facts": [(name, value) for name, value in facts.items() if value],
        # The clip's length, and where in it the event lies.
        "clip": clip_span
        and {
            "length_s": clip_span[1] - clip_span[0],
            "start_s": item.start_s - clip_span[0],
            "end_s": item.end_s - clip_span[0],
        },
    }


def _grade(item: Item) -> str:
    if not item.event:
        return "unflagged"
    return item.event["severity"] if item.event["judged_status"] == "finding" else item.event["judged_status"]
