"""Judging a stored trip, and storing what comes of it."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import polars as pl

from vidaudit import spans
from vidaudit.results.folder import Results
from vidaudit.results.records import EVENT_SCHEMA, TripRecord
from vidaudit.results.verdicts import Verdicts
from vidaudit.rules.judge import Judgement, coverage, judge, unseen_close_looks
from vidaudit.rules.outcome import Curve, Event
from vidaudit.rules.policy import Policy
from vidaudit.signals import Signals
from vidaudit.workers import Workers

CLEAR_COVERAGE = 0.8
_TRIPS_A_TASK = 25
SAMPLING_NOTE = "This policy is stricter than the stored sampling supports"


def store_judged(results: Results, record: TripRecord, signals: Signals, policy: Policy) -> TripRecord:
    """Judge freshly measured signals, and store them with their events."""
    record, events = _judged(record, _judgement(record, signals, policy), policy)
    return settle(results, record, events, Verdicts(results), signals)


def judge_again(
    results: Results, records: Sequence[TripRecord], policy: Policy | None, workers: Workers
) -> list[TripRecord]:
    """Bring stored trips up to the verdicts and, if one is given, a policy. Call with the folder locked.

    A road policy leaves flights as they are, and a cockpit policy road trips: their seats differ.
    """
    names = [r.trip for r in records if policy and policy.cockpit == r.is_flight and policy.sha256 != r.policy_sha256]
    batches = [names[start : start + _TRIPS_A_TASK] for start in range(0, len(names), _TRIPS_A_TASK)]
    if len(batches) > 1:
        tasks = [workers.submit(_judge_stored, results.path, batch, policy) for batch in batches]
        judged = {record.trip: record for task in tasks for record in task.result()}
    else:
        judged = {record.trip: record for record in _judge_stored(results.path, names, policy)} if policy else {}
    verdicts = Verdicts(results)
    return [judged.get(record.trip) or _with_verdicts(results, record, verdicts) for record in records]


def settle(
    results: Results,
    record: TripRecord,
    events: pl.DataFrame,
    verdicts: Verdicts,
    signals: Signals | None = None,
) -> TripRecord:
    """Apply the verdicts to a trip's events, draw its outcome, and store both."""
    events = verdicts.apply(events, record)
    record = record.model_copy(update={"outcome": _outcome(record, events)})
    results.save(record, events, signals)
    return record


def curves(results: Results, record: TripRecord) -> dict[tuple[str, str, str], Curve]:
    """By seat, behaviour and origin, the signal that each rule held against its threshold."""
    return _judgement(record, results.signals(record.trip), Policy.model_validate(record.policy_settings)).curves


def _outcome(record: TripRecord, events: pl.DataFrame) -> str:
    watched = any(share for name, share in record.coverage.items() if name != "camera_blocked")
    # A covered lens must not make a trip that nobody saw look audited.
    if any(watched or name != "camera_blocked" for name in events.filter(status="finding")["behaviour"]):
        return "findings"
    if min(record.coverage.get(name, 0) for name in ("eyes", "hands")) >= CLEAR_COVERAGE and not record.problems:
        return "clear"
    return "partial" if watched or all(file.kind != "video" for file in record.files) else "unobserved"


def _with_verdicts(results: Results, record: TripRecord, verdicts: Verdicts) -> TripRecord:
    if not verdicts.mention(record):
        return record
    return settle(results, record, results.events([record.trip]), verdicts)


def _judge_stored(path: Path, trips: Sequence[str], policy: Policy) -> list[TripRecord]:
    results, judged = Results(path), []
    verdicts = Verdicts(results)
    for trip in trips:
        record = results.record(trip)
        judgement = _judgement(record, results.signals(trip), policy)
        record, events = _judged(record, judgement, policy)
        notes = [note for note in record.notes if not note.startswith(SAMPLING_NOTE)]
        if (unseen_s := spans.total(unseen_close_looks(judgement.subjects, policy))) >= 0.5:
            notes.append(
                f"{SAMPLING_NOTE}: {unseen_s:.0f} s need a closer look, and events there may be missing. "
                "Scan again with this policy to fill them in."
            )
        judged.append(settle(results, record.model_copy(update={"notes": notes}), events, verdicts))
    return judged


def _judgement(record: TripRecord, signals: Signals, policy: Policy) -> Judgement:
    rests = [(rest.seat, rest.start_s, rest.end_s) for rest in record.rests]
    return judge(signals, policy, record.duration_s, record.seats, rests)


def _judged(record: TripRecord, judgement: Judgement, policy: Policy) -> tuple[TripRecord, pl.DataFrame]:
    record = record.model_copy(
        update={
            "policy": policy.name,
            "policy_settings": policy.model_dump(mode="json"),
            "policy_sha256": policy.sha256,
            "phases": judgement.phases,
            "observed": {
                seat: {name: list(map(tuple, time.round(3).tolist())) for name, time in own.items()}
                for seat, own in judgement.observed.items()
            },
            "not_assessed": judgement.not_assessed,
            "coverage": coverage(judgement.observed, record.duration_s),
        }
    )
    rows = [_row(record, event) for event in judgement.events]
    return record, pl.DataFrame(rows, schema=EVENT_SCHEMA, orient="row")


def _row(record: TripRecord, event: Event) -> dict[str, object]:
    start_s, end_s = round(max(event.start_s, 0), 3), round(event.end_s, 3)
    file = record.file_at(start_s, event.origin, event.seat) or record.files[0]
    offset_s = round(start_s - file.trip_start_s, 3)
    identity = f"{record.trip} {file.sha256} {event.seat} {event.behaviour} {event.origin} {offset_s}"
    phase = [phase for from_s, _, phase in record.phases if from_s <= start_s][-1:]
    return {
        "event_id": hashlib.sha256(identity.encode()).hexdigest()[:16],
        "trip": record.trip,
        "seat": event.seat,
        "behaviour": event.behaviour,
        "status": event.status,
        "source": file.source,
        "start_s": offset_s,
        "end_s": round(end_s - file.trip_start_s, 3),
        "trip_start_s": start_s,
        "start_utc": record.start_utc and record.start_utc + timedelta(seconds=start_s),
        "confidence": round(event.confidence, 3),
        "severity": event.severity,
        "reason": event.reason,
        "source_sha256": file.sha256,
        "origin": event.origin,
        "phase": phase[0] if phase else None,
        "judged_behaviour": event.behaviour,
        "judged_status": event.status,
        "verdict": None,
    }
