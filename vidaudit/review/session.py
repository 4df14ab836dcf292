"""One review of one results folder: its queue, its clips and its verdicts. It knows nothing of HTTP."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import polars as pl

from vidaudit.errors import AuditError, InputError, UsageError
from vidaudit.evidence import gather
from vidaudit.evidence.scenes import Scene, clip_span, scene_of
from vidaudit.report.drawings import rule_plot, speed_plot
from vidaudit.report.pseudonyms import log_lookup
from vidaudit.report.selection import Selection
from vidaudit.results.decisions import Verdict
from vidaudit.results.folder import Results
from vidaudit.results.judging import curves, settled
from vidaudit.results.records import BY_RULES, EVENT_SCHEMA
from vidaudit.results.summary import Summary
from vidaudit.results.upkeep import writing
from vidaudit.results.verdicts import Verdicts
from vidaudit.review import queue, wording
from vidaudit.review.answers import Answer, line_for
from vidaudit.review.queue import Item
from vidaudit.rules.registry import BEHAVIOURS, describe
from vidaudit.scoring.reviewed import score_review
from vidaudit.scoring.score import LABELLED
from vidaudit.weights import SHIPPED_MODELS, ModelSet
from vidaudit.workers import Workers

_SETTLE_WAIT_S = 1.0  # a key press waits no longer than this for the stored tables to follow


class Overtaken(AuditError):
    """Someone else has written on the item since the page showed it."""


class ReviewSession:
    def __init__(
        self,
        results: Results,
        workers: Workers,
        *,
        reviewer: str,
        stretches: int,
        selection: Selection,
        models: ModelSet = SHIPPED_MODELS,
    ) -> None:
        self._results, self._workers, self._models = results, workers, models
        self._reviewer, self._stretches, self._selection = reviewer, stretches, selection
        self._lock = threading.RLock()
        self._cutting: dict[tuple[str, bool], Future] = {}
        self._logged: set[str] = set()
        self._settler = ThreadPoolExecutor(1)
        self._closing = threading.Event()
        self.unsettled: set[str] = set()  # trips whose tables lag the log, because a scan holds the folder
        self._load()
        self._fresh = True  # until the first visit, which need not load it all again

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._settler.shutdown()

    def queue(self) -> dict[str, Any]:
        """Everything to review, read afresh: what is decided, then the rest worst first."""
        with self._lock:
            if not self._fresh:
                self._load()
            self._fresh = False
            log_lookup(self._results, "review list", self._records, self._reviewer)
            return {
                "audit": self._results.path.resolve().name,
                "reviewer": self._reviewer,
                "scope": self._selection.words,
                "choices": [{"name": name, "title": describe(name).title} for name in self._choices],
                "items": self._order,
            }

    def details(self, item_id: str) -> dict[str, Any]:
        item, miles = self._item(item_id), self._results.in_miles
        trip, span = item.record.trip, (item.start_s, item.end_s)
        curve = item.behaviour and self._curves(trip).get((item.seat, item.behaviour, item.origin))
        scene, (first_s, last_s) = self._scene(item)
        with self._lock:
            self._verdicts.refresh()
            history, verdict = item.history(self._verdicts), item.verdict(self._verdicts)
        # In the clip: the event, or what was marked as missed.
        marked = (item.start_s - first_s, item.end_s - first_s) if item.event else verdict and verdict.seen_s
        return wording.details(item, history, miles) | {
            "line": wording.line(item, self._verdicts),
            "changes": _changes(history),
            "clip": scene.file_at(scene.focus_s) and {"length_s": last_s - first_s, "marked": marked},
            "beside": gather.can_show(self._results, scene.beside) and ("Other seat" if scene.other_seat else "Road"),
            "plot": rule_plot(curve, span, miles) if curve else None,
            "speed": None if item.record.is_flight else speed_plot(self._signals(trip).track, span, miles),
        }

    def clip(self, item_id: str, beside: bool = False) -> Path:
        """Cut now if need be. An `InputError` says why there is none."""
        return self._cut(self._item(item_id), beside).result()

    def cut_ahead(self, item_ids: Iterable[str] | None = None) -> None:
        """Start on these items' clips, or on those of the first that waits."""
        first = [line["id"] for line in self._order if line["state"] == "waiting"][:1] if item_ids is None else item_ids
        items = [self._items[each] for each in first if each in self._items]
        for beside in (False, True):
            for item in items:
                self._cut(item, beside)

    def still(self, item_id: str) -> Path:
        """The report's picture of the event, where its footage is gone."""
        item = self._item(item_id)
        row = pl.DataFrame([item.event] if item.event else [], schema=EVENT_SCHEMA)
        for found in gather.gather_stills(
            self._results, [item.record], row, self._workers, self._models, ["during"]
        ).values():
            if found.stills:
                return found.stills[0].path
        raise InputError("there is no picture of it")

    def answer(self, item_id: str, answer: Answer) -> dict[str, Any]:
        item = self._item(item_id)
        clip = self._scene(item)[1]
        if answer.action == "add" and answer.seen_s:
            self._check_free(item, answer.seen, clip[0] + answer.seen_s[0], clip[0] + answer.seen_s[1])
        with self._lock:
            self._verdicts.refresh()
            if answer.action != "noted" and answer.after not in (None, _changes(item.history(self._verdicts))):
                raise Overtaken("someone has just written on this; read that, and decide again")
            self._verdicts.add(
                line_for(answer, item, item.verdict(self._verdicts), clip, self._reviewer, self._choices)
            )
        return self._changed(item)

    def undo(self, item_id: str) -> dict[str, Any]:
        """Take back this reviewer's last decision on this item, or else anywhere. Its comment stays."""
        with self._lock:
            self._verdicts.refresh()
            reviewed = {record.trip for record in self._records if self._verdicts.mention(record)}
            here = [self._item(item_id)] if item_id else []
            for items in (here, (item for item in self._items.values() if item.record.trip in reviewed)):
                if own := [(line, item) for item in items for line in self._undoable(item)]:
                    break
            else:
                raise UsageError("you have nothing to undo")
            line, item = max(own, key=lambda pair: self._verdicts.place_of(pair[0]))
            self._verdicts.undo(line.id, self._reviewer)
            if line.comment:
                kept = line.model_dump(include={"reviewer", "comment", "anchors", "seat", "origin", "behaviour"})
                self._verdicts.add(Verdict(decision="noted", **kept))
        return self._changed(item)

    def scores(self) -> dict[str, Any]:
        scores = score_review(self._results, self._records, self._events)
        return asdict(scores.overall) if scores else {}

    def _load(self) -> None:
        stored = self._results.records()
        self._records = self._selection.apply(stored, self._results) if stored else []
        self._events = self._results.events(record.trip for record in self._records).rechunk()
        self._verdicts = Verdicts(self._results)
        by_trip = {record.trip: record for record in self._records}
        self._curves = lru_cache(8)(lambda trip: curves(self._results, by_trip[trip]))
        self._signals = lru_cache(8)(self._results.signals)
        events = queue.event_items(self._records, self._events)
        stretches = [
            item
            for item in queue.stretch_items(self._records, self._events, self._stretches)
            if gather.has_footage(self._results, item.record, item.seat, (item.start_s + item.end_s) / 2)
            or item.history(self._verdicts)
        ]
        self._items = {item.id: item for item in (*events, *stretches)}
        reviewed = {record.trip for record in self._records if self._verdicts.mention(record)}
        lines = {
            i.id: wording.line(i, self._verdicts if i.record.trip in reviewed else None) for i in self._items.values()
        }
        waiting = ([item for item in own if lines[item.id]["state"] == "waiting"] for own in (events, stretches))
        self._order = [line for line in lines.values() if line["state"] != "waiting"]
        self._order += [lines[item.id] for item in queue.mixed(*waiting)]
        taught = {name for record in self._records for name in record.policy_settings.get("taught", ())}
        self._choices = [*LABELLED, *sorted({*taught, *self._events["judged_behaviour"]} - set(BEHAVIOURS))]
        # Verdicts given during a scan, or just before a crash, are in the log alone.
        for trip in reviewed:
            own = self._events.filter(trip=trip)
            added = len(self._verdicts.additions(by_trip[trip])) != own.filter(~BY_RULES).height
            if added or not self._verdicts.apply(own, by_trip[trip]).equals(own):
                self._settle_soon(trip)

    def _item(self, item_id: str) -> Item:
        item = self._items.get(item_id)
        if item is None or not (self._results.trip_dir(item.record.trip) / "trip.json").exists():
            raise UsageError("this is no longer in the audit; reload the page")
        if item.record.trip not in self._logged:
            log_lookup(self._results, "review", [item.record], self._reviewer)
            self._logged.add(item.record.trip)
        return item

    def _stored_events(self, item: Item) -> list[Item]:
        """Of its trip, read afresh."""
        return queue.event_items([item.record], self._results.events([item.record.trip]))

    def _check_free(self, item: Item, behaviour: str | None, start_s: float, end_s: float) -> None:
        for other in self._stored_events(item):
            if (
                (other.seat, other.behaviour) == (item.seat, behaviour)
                and other.start_s < end_s
                and start_s < other.end_s
            ):
                remedy = (
                    "undo that one first" if other.is_added else "confirm that one, and say which part in a comment"
                )
                raise UsageError(f"such an event is there already; {remedy}")

    def _undoable(self, item: Item) -> list[Verdict]:
        standing = (line for line, undone in item.history(self._verdicts) if not undone)
        return [line for line in standing if line.reviewer == self._reviewer and line.decision not in ("noted", "held")]

    def _scene(self, item: Item) -> tuple[Scene, tuple[float, float]]:
        span = item.start_s, item.end_s
        scene = scene_of(item.record, self._signals(item.record.trip).video, item.seat, item.behaviour or "", span)
        return scene, clip_span(scene) if item.event else span

    def _cut(self, item: Item, beside: bool) -> Future:
        scene, span = self._scene(item)
        with self._lock:
            self._cutting = {key: task for key, task in self._cutting.items() if not task.done()}
            if (key := (item.id, beside)) not in self._cutting:
                shown = scene.beside if beside else scene
                self._cutting[key] = gather.start_clip(self._results, shown, span, self._workers, self._models)
            return self._cutting[key]

    def _changed(self, item: Item) -> dict[str, Any]:
        """The lines of all its trip's items, since an answer may add an event or take one away."""
        trip, lagging = item.record.trip, bool(self.unsettled)
        wait([self._settle_soon(trip)], 0 if lagging else _SETTLE_WAIT_S)
        events = self._stored_events(item)
        with self._lock:
            own = [*events, *(each for each in self._items.values() if each.record.trip == trip and not each.event)]
            self._items |= {each.id: each for each in events}
            return {"id": item.id, "trip": trip, "lines": [wording.line(each, self._verdicts) for each in own]}

    def _settle_soon(self, trip: str) -> Future:
        self.unsettled.add(trip)
        return self._settler.submit(self._settle)

    def _settle(self) -> None:
        """Bring the stored tables into line with the log, waiting for any scan to end."""
        while self.unsettled:
            try:
                with writing(self._results) as summary:
                    self._settle_all(summary)
            except AuditError:
                if self._closing.wait(1):
                    self._settler.shutdown(wait=False, cancel_futures=True)
                    return

    def _settle_all(self, summary: Summary) -> None:
        outcome_changed = False
        while self.unsettled:
            trip = self.unsettled.pop()
            if (self._results.trip_dir(trip) / "trip.json").exists():
                # All read afresh: a scan or another reviewer may have written since the page was loaded.
                record = self._results.record(trip)
                outcome_changed |= settled(self._results, record, Verdicts(self._results)).outcome != record.outcome
        if outcome_changed:
            summary.write()


def _changes(history: list[tuple[Verdict, Verdict | None]]) -> int:
    return sum(1 + bool(undone) for _, undone in history)
