"""One review of one results folder: its queue, its clips and its verdicts. It knows nothing of HTTP."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import polars as pl
from pydantic import Field

from vidaudit.errors import AuditError, InputError, UsageError
from vidaudit.evidence import gather as evidence
from vidaudit.report import charts
from vidaudit.report.selection import Selection
from vidaudit.results.folder import Results
from vidaudit.results.judging import curves, settled
from vidaudit.results.records import EVENT_SCHEMA
from vidaudit.results.summary import Summary
from vidaudit.results.upkeep import writing
from vidaudit.results.verdicts import MAX_COMMENT_CHARS, Verdict, Verdicts, anchors_of
from vidaudit.review import queue, wording
from vidaudit.review.queue import Item
from vidaudit.rules.registry import BEHAVIOURS, describe
from vidaudit.scoring.reviewed import score_review
from vidaudit.scoring.score import LABELLED
from vidaudit.settings import Settings
from vidaudit.weights import SHIPPED_MODELS, ModelSet
from vidaudit.workers import Workers

_SETTLE_WAIT_S = 1.0  # a key press waits no longer than this for the stored tables to follow


class Answer(Settings):
    """What the page sends. To a stretch, `confirm` and `dismiss` both say that nothing happened."""

    action: Literal["confirm", "dismiss", "relabel"]
    seen: str | None = None
    seen_s: tuple[float, float] | None = None
    comment: str = Field(default="", max_length=MAX_COMMENT_CHARS)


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
        self._lock = threading.Lock()
        self._cutting: dict[str, Future] = {}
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
            verdicts = {item.id: item.verdict(self._verdicts) for item in self._items.values()}
            waiting = [item for item in self._items.values() if not verdicts[item.id]]
            order = [item for item in self._items.values() if verdicts[item.id]]
            order += queue.mixed([i for i in waiting if i.event], [i for i in waiting if not i.event])
            return {
                "audit": self._results.path.resolve().name,
                "reviewer": self._reviewer,
                "choices": [{"name": name, "title": describe(name).title} for name in self._choices],
                "items": [wording.line(item, verdicts[item.id]) for item in order],
            }

    def details(self, item_id: str) -> dict[str, Any]:
        item = self._item(item_id)
        curve = item.behaviour and self._curves(item.record.trip).get((item.seat, item.behaviour, item.origin))
        scene, span = self._scene(item)
        return wording.details(item, span if scene.file_at(scene.focus_s) else None) | {
            "plot": charts.signal_plot(curve, item.start_s, item.end_s) if curve else None
        }

    def clip(self, item_id: str) -> Path:
        """Cut now if need be. An `InputError` says why there is none."""
        scene, span = self._scene(self._item(item_id))
        with self._lock:
            self._cutting = {key: task for key, task in self._cutting.items() if not task.done()}
            if item_id not in self._cutting:
                self._cutting[item_id] = evidence.start_clip(self._results, scene, span, self._workers, self._models)
            task = self._cutting[item_id]
        return task.result()

    def still(self, item_id: str) -> Path:
        """The report's picture of the event, which outlives the footage."""
        item = self._item(item_id)
        row = pl.DataFrame([item.event] if item.event else [], schema=EVENT_SCHEMA)
        for found in evidence.gather_stills(self._results, [item.record], row, self._workers, self._models).values():
            for still in found.stills:
                if still.moment == "during":
                    return still.path
        raise InputError("there is no picture of it")

    def answer(self, item_id: str, answer: Answer) -> dict[str, Any]:
        item = self._item(item_id)
        seen = answer.seen if answer.action == "relabel" else None
        if answer.action == "relabel" and seen not in self._choices:
            raise UsageError(f"unknown behaviour '{seen}'")
        verdict = Verdict(
            reviewer=self._reviewer,
            decision="missed" if seen else "clean",
            comment=answer.comment.strip(),
            anchors=anchors_of(item.record, item.origin, item.seat, item.start_s, item.end_s),
            seat=item.seat,
            origin=item.origin,
            behaviour=item.behaviour,
            seen=None if seen == item.behaviour else seen,
        )
        if item.event and answer.action == "dismiss":
            verdict.decision = "dismissed"
        elif item.event:
            verdict.decision = "relabelled" if verdict.seen else "confirmed"
        elif seen and answer.seen_s:
            from_s, to_s = max(answer.seen_s[0], 0), min(answer.seen_s[1], item.end_s - item.start_s)
            if from_s >= to_s:
                raise UsageError("the marked part must end after it starts")
            verdict.seen_s = from_s, to_s
        with self._lock:
            self._verdicts.add(verdict)
        return self._changed(item)

    def undo(self, item_id: str) -> dict[str, Any]:
        item = self._item(item_id)
        with self._lock:
            if verdict := item.verdict(self._verdicts):
                self._verdicts.undo(verdict.id, self._reviewer)
        return self._changed(item)

    def scores(self) -> dict[str, Any]:
        scores = score_review(self._results, self._records, self._events)
        return asdict(scores.overall) if scores else {}

    def _load(self) -> None:
        stored = self._results.records()
        self._records = self._selection.apply(stored) if stored else []
        self._events = self._results.events(record.trip for record in self._records)
        self._verdicts = Verdicts(self._results)
        items = queue.event_items(self._records, self._events)
        items += queue.stretch_items(self._records, self._events, self._stretches)
        self._items = {item.id: item for item in items}
        taught = {name for record in self._records for name in record.policy_settings.get("taught", ())}
        self._choices = [*LABELLED, *sorted({*taught, *self._events["judged_behaviour"]} - set(BEHAVIOURS))]
        by_trip = {record.trip: record for record in self._records}
        self._curves = lru_cache(8)(lambda trip: curves(self._results, by_trip[trip]))
        self._video = lru_cache(8)(lambda trip: self._results.signals(trip).video)
        # Verdicts given during a scan, or just before a crash, are in the log alone.
        for (trip,), events in self._events.partition_by("trip", as_dict=True).items():
            if not self._verdicts.apply(events, by_trip[trip]).equals(events):
                self._settle_soon(trip)

    def _item(self, item_id: str) -> Item:
        item = self._items.get(item_id)
        if item is None or not (self._results.trip_dir(item.record.trip) / "trip.json").exists():
            raise UsageError("this is no longer in the audit; reload the page")
        return item

    def _scene(self, item: Item) -> tuple[evidence.Scene, tuple[float, float]]:
        span = item.start_s, item.end_s
        scene = evidence.scene_of(item.record, self._video(item.record.trip), item.seat, item.behaviour or "", span)
        return scene, evidence.clip_span(scene) if item.event else span

    def _changed(self, item: Item) -> dict[str, Any]:
        if item.event:
            lagging = bool(self.unsettled)
            wait([self._settle_soon(item.record.trip)], 0 if lagging else _SETTLE_WAIT_S)
        with self._lock:
            return wording.line(item, item.verdict(self._verdicts))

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
