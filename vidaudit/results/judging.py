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
from vidaudit.rules.context import Context
from vidaudit.rules.grade import Outcome, coverage, long_blind_s, not_assessed, outcome
from vidaudit.rules.judge import Judgement, context_of, judge
from vidaudit.rules.plan import dense_time_wanted
from vidaudit.rules.policy import load_policy, stored_policy
from vidaudit.rules.result import Curve, Event
from vidaudit.rules.settings import Policy
from vidaudit.signals import Signals
from vidaudit.workers import Workers

_TRIPS_A_TASK = 25
SAMPLING_NOTE = "This policy is stricter than the stored sampling supports"


def store_judged(results: Results, record: TripRecord, signals: Signals, policy: Policy) -> TripRecord:
    """Judge freshly measured signals, and store them with their events."""
    record, events = judged(record, signals, policy)
    return settle(results, record, events, Verdicts(results), signals)


def judged(record: TripRecord, signals: Signals, policy: Policy) -> tuple[TripRecord, pl.DataFrame]:
    """The record and the events that this policy gives. Nothing is stored."""
    return _judged(record, _judgement(record, signals, policy), policy)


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
        anew = {record.trip: record for task in tasks for record in task.result()}
    else:
        anew = {record.trip: record for record in _judge_stored(results.path, names, policy)} if policy else {}
    verdicts = Verdicts(results)
    return [anew.get(record.trip) or _with_verdicts(results, record, verdicts) for record in records]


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
    return _judgement(record, results.signals(record.trip), stored_policy(record.policy_settings)).curves


def clear_share(record: TripRecord) -> float:
    """The share of a trip in which eyes and hands must be seen for it to be clear."""
    return (
        record.policy_settings.get("visibility", {}).get("clear_share") or load_policy("fleet").visibility.clear_share
    )


def _outcome(record: TripRecord, events: pl.DataFrame) -> Outcome:
    findings, filmed = set(events.filter(status="finding")["behaviour"]), record.filmed[1] > 0
    doubt = bool(record.problems or record.camera_faults or record.long_blind_s or record.seat_doubt)
    return outcome(findings, record.coverage, clear_share(record), filmed, doubt)


def _with_verdicts(results: Results, record: TripRecord, verdicts: Verdicts) -> TripRecord:
    if not verdicts.mention(record):
        return record
    return settle(results, record, results.events([record.trip]), verdicts)


def _judge_stored(path: Path, trips: Sequence[str], policy: Policy) -> list[TripRecord]:
    results, records = Results(path), []
    verdicts = Verdicts(results)
    for trip in trips:
        record = results.record(trip)
        judgement = _judgement(record, results.signals(trip), policy)
        record, events = _judged(record, judgement, policy)
        notes = [note for note in record.notes if not note.startswith(SAMPLING_NOTE)]
        if (unseen_s := spans.total(dense_time_wanted(judgement.seats.values()))) >= 0.5:
            notes.append(
                f"{SAMPLING_NOTE}: {unseen_s:.0f} s need denser samples, and events there may be missing. "
                "Scan again with this policy to fill them in."
            )
        records.append(settle(results, record.model_copy(update={"notes": notes}), events, verdicts))
    return records


def _judgement(record: TripRecord, signals: Signals, policy: Policy) -> Judgement:
    rests = [(rest.seat, rest.start_s, rest.end_s) for rest in record.rests]
    return judge(context_of(signals, policy, record.duration_s, rests), record.seats)


def _judged(record: TripRecord, judgement: Judgement, policy: Policy) -> tuple[TripRecord, pl.DataFrame]:
    record = record.model_copy(
        update={
            "policy": policy.name,
            "policy_settings": judgement.context.policy.model_dump(mode="json"),
            "policy_sha256": policy.sha256,
            "phases": judgement.context.phases,
            "observed": {
                seat: {name: list(map(tuple, time.round(3).tolist())) for name, time in own.items()}
                for seat, own in judgement.observed.items()
            },
            "not_assessed": not_assessed(judgement.observed, judgement.context),
            "long_blind_s": long_blind_s(judgement.observed, judgement.seats, judgement.context),
            "camera_faults": judgement.camera_faults,
            "coverage": coverage(judgement.observed, record.filmed, record.duration_s),
        }
    )
    rows = [_row(record, event, judgement.context) for event in judgement.events]
    return record, pl.DataFrame(rows, schema=EVENT_SCHEMA, orient="row")


def _row(record: TripRecord, event: Event, context: Context) -> dict[str, object]:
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
        **context.speed_and_place(start_s),
    }
