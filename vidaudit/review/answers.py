"""What the page sends, as a line of the verdict log."""

from collections.abc import Collection
from datetime import date
from typing import Literal

from pydantic import Field

from vidaudit.errors import UsageError
from vidaudit.results.decisions import MAX_COMMENT_CHARS, Decision, Verdict, Why
from vidaudit.results.verdicts import anchors_of
from vidaudit.review.queue import Item
from vidaudit.settings import Settings


class Answer(Settings):
    """To a stretch, `confirm` and `dismiss` both say that nothing happened, and `relabel` that something was missed."""

    action: Literal["confirm", "dismiss", "relabel", "unseen", "add", "noted", "coached", "disputed"]
    why: Why = "mistaken"
    seen: str | None = None
    seen_s: tuple[float, float] | None = None  # in the clip
    on: date | None = None
    comment: str = Field(default="", max_length=MAX_COMMENT_CHARS)
    after: int | None = None  # how many changes to the item the page has shown


def line_for(
    answer: Answer,
    item: Item,
    standing: Verdict | None,
    clip: tuple[float, float],
    reviewer: str,
    choices: Collection[str],
) -> Verdict:
    """`clip` is the time that was shown, on the trip's clock."""
    action, span = answer.action, (item.start_s, item.end_s)
    seen = answer.seen if action in ("relabel", "add") else None
    if action in ("relabel", "add") and seen not in (*choices, item.behaviour or choices):
        raise UsageError(f"unknown behaviour '{seen}'")
    marks = answer.seen_s and (max(answer.seen_s[0], 0), min(answer.seen_s[1], clip[1] - clip[0]))
    if marks and seen and marks[0] >= marks[1]:
        raise UsageError("the marked part must end after it starts")
    line = Verdict(reviewer=reviewer, decision="noted", comment=answer.comment.strip(), seat=item.seat)
    line.origin, line.behaviour = item.origin, item.behaviour
    decision: Decision
    if action == "add":
        if not marks:
            raise UsageError("mark where it starts and ends first")
        decision, line.origin, line.behaviour, line.seen = "added", "video", None, seen
        span = clip[0] + marks[0], clip[0] + marks[1]
    elif action == "noted":
        decision = action
    elif action in ("coached", "disputed"):
        decision, line.on = "coached" if action == "coached" else "disputed", answer.on or date.today()
        if not item.event:
            raise UsageError(f"only an event can be {action}")
    elif not item.event:
        decision = "unseen" if action == "unseen" else "missed" if seen else "clean"
        line.seen, line.seen_s = seen, marks if seen else None
    elif action == "unseen":
        raise UsageError("an event that cannot be seen is skipped")
    elif action == "dismiss":
        decision, line.why = "dismissed", answer.why
    else:
        seen = seen or (standing.seen if standing else None)  # confirming agrees with a relabel
        decision, line.seen = ("confirmed", None) if seen in (None, item.behaviour) else ("relabelled", seen)
    line.decision, line.anchors = decision, anchors_of(item.record, line.origin, item.seat, *span)
    return line
