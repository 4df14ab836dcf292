"""Queue items in the words that the page shows."""

from datetime import timedelta
from typing import Any

from vidaudit.report import words
from vidaudit.report.tally import CREW, person
from vidaudit.results.decisions import Verdict
from vidaudit.results.verdicts import Verdicts
from vidaudit.review.queue import Item
from vidaudit.rules.registry import describe
from vidaudit.terms import OF_THE_CREW

_STRETCH = "The rules found nothing here. It was picked at random, to measure how much they miss."


def line(item: Item, verdicts: Verdicts | None) -> dict[str, Any]:
    """The little that the list needs of every item. `verdicts` is None where nobody has reviewed its trip."""
    verdict = verdicts and item.verdict(verdicts)
    remarks = {line.decision for line, undone in (item.history(verdicts) if verdicts else ()) if not undone}
    behaviour = (item.event and verdict and verdict.seen) or item.behaviour
    return {
        "id": item.id,
        "trip": item.record.trip,
        "behaviour": item.behaviour,
        "title": describe(behaviour).title if behaviour else "Spot check",
        "grade": _grade(item),
        "who": _person(item) or item.record.vehicle or item.record.trip,
        "state": verdict.decision if verdict else "added" if item.is_added else "waiting",
        "flags": sorted(remarks & {"coached", "disputed", "held"}),
    }


def details(item: Item, history: list[tuple[Verdict, Verdict | None]], miles: bool) -> dict[str, Any]:
    record, event = item.record, item.event or {}
    file = record.file_at(item.start_s, item.origin, item.seat)
    facts = {
        "Person": _person(item),
        "Seat": ("crew" if item.behaviour in OF_THE_CREW else item.seat) if len(record.seats) > 1 else None,
        "Vehicle": record.vehicle,
        "Phase": event.get("phase") and f"{event['phase']}, {words.height(event)}",
        "Local time": record.start_local and words.moment(record.start_local + timedelta(seconds=item.start_s)),
        "Driving": words.speed_and_place(event, miles) if event and not record.is_flight else None,
        "Length": words.span(item.end_s - item.start_s),
        "Detector": words.sureness(event["confidence"]) if event and not item.is_added else None,
        "File": file and f"{file.source} at {words.offset(item.start_s - file.trip_start_s, tenths=True)}",
        "Event": event.get("event_id"),
    }
    return {
        "reason": words.in_units(event.get("reason", _STRETCH), miles),
        "facts": [(name, value) for name, value in facts.items() if value],
        "history": [
            {
                "what": words.decision(line),
                "by": f"{line.reviewer}, {words.moment(line.at)} UTC",
                "comment": line.comment,
                "undone": bool(undone),
            }
            for line, undone in history
        ],
    }


def _person(item: Item) -> str | None:
    return person(item.record, CREW if item.behaviour in OF_THE_CREW else item.seat)


def _grade(item: Item) -> str:
    if not item.event:
        return "unflagged"
    return item.event["severity"] if item.event["status"] == "finding" else item.event["status"]
