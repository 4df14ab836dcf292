"""Judging a stored trip, and storing what comes of it."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.errors import Problem, StoreError, as_a_bug
from vidaudit.results.decisions import severity_of
from vidaudit.results.folder import Results
from vidaudit.results.records import BY_RULES, EVENT_SCHEMA, MISSED, TripRecord
from vidaudit.results.summary import Unaudited
from vidaudit.results.verdicts import Verdicts, event_span
from vidaudit.rules.context import Context
from vidaudit.rules.grade import coverage, long_blind_s, not_assessed, outcome
from vidaudit.rules.judge import Judgement, context_of, judge
from vidaudit.rules.plan import dense_time_wanted
from vidaudit.rules.policy import SHIPPED, load_policy, stored_policy
from vidaudit.rules.result import Curve, Event
from vidaudit.rules.settings import Policy
from vidaudit.signals import Signals
from vidaudit.workers import Workers

_TRIPS_A_TASK = 25
_EARLY_S = 0.01  # stored times are rounded
_ADDED = "A reviewer saw this, and the rules did not."
SAMPLING_NOTE = "This policy is stricter than the stored sampling supports"


def judged(record: TripRecord, signals: Signals, policy: Policy) -> tuple[TripRecord, pl.DataFrame]:
    """The record and the events that this policy gives. Nothing is stored."""
    return _judged(record, _judgement(record, signals, policy), policy)


def judge_again(
    results: Results, records: Sequence[TripRecord], policy: Policy | None, workers: Workers
) -> tuple[list[TripRecord], Unaudited]:
    """Bring stored trips up to the verdicts and, if one is given, a policy. Call with the folder locked.

    A road policy leaves flights as they are, and a cockpit policy road trips: their seats differ. Damaged events are
    made anew from the signals. A trip that cannot be judged is left out, and is a problem.
    """
    due = [
        (r.trip, policy)
        for r in records
        if policy and policy.cockpit == r.is_flight and policy.sha256 != r.policy_sha256
    ]
    failed = {}
    for record in records:
        try:
            results.check(record.trip, "signals")
        except StoreError as error:
            failed[record.trip] = str(error)
        try:
            results.check(record.trip, "events")
        except StoreError:
            due.insert(0, (record.trip, policy_of(record)))
    due = [each for each in dict(due).items() if each[0] not in failed]
    batches = [due[start : start + _TRIPS_A_TASK] for start in range(0, len(due), _TRIPS_A_TASK)]
    if len(batches) > 1:
        tasks = [workers.submit(_judge_stored, results.path, batch) for batch in batches]
        anew = {trip: each for task in tasks for trip, each in task.result().items()}
    else:
        anew = _judge_stored(results.path, due) if due else {}
    failed |= {trip: each for trip, each in anew.items() if isinstance(each, str)}
    verdicts, judged_now = Verdicts(results), {t: each for t, each in anew.items() if isinstance(each, TripRecord)}
    whole = [judged_now.get(r.trip) or settled(results, r, verdicts) for r in records if r.trip not in failed]
    left_out = [(record, record.files[0].source) for record in records if record.trip in failed]
    problems = [Problem(source, failed[record.trip]) for record, source in left_out]
    return whole, Unaudited(problems, of_flights={source for record, source in left_out if record.is_flight})


def with_verdicts(
    record: TripRecord, events: pl.DataFrame, verdicts: Verdicts, signals: Signals
) -> tuple[TripRecord, pl.DataFrame]:
    """The trip's events as the verdicts leave them, with those that reviewers added, and its outcome from those."""
    events = events.filter(BY_RULES)
    for verdict, start_s, end_s in verdicts.additions(record):
        flagged = events.filter(pl.col("judged_status") != "exempt", judged_behaviour=verdict.seen, seat=verdict.seat)
        # The rules may have found it since, and a log or a clip may be two trips'.
        if 0 <= start_s < record.duration_s and not any(
            a < end_s and start_s < b for a, b in map(event_span, flagged.to_dicts())
        ):
            assert verdict.seen
            severity: Any = severity_of(verdict.seen, record)
            event = Event(verdict.seen, start_s, end_s, 1, severity, _ADDED, seat=verdict.seat)
            row = _row(record, event, stored_context(record, signals))
            row |= {"judged_status": MISSED, "event_id": verdict.id[:16]}
            events = pl.concat([events, pl.DataFrame([row], EVENT_SCHEMA)]).sort("trip_start_s", maintain_order=True)
    events = verdicts.apply(events, record)
    findings = events.filter(status="finding")["behaviour"]
    doubt = bool(record.problems or record.camera_faults or record.long_blind_s or record.seat_doubt)
    drawn = outcome(set(findings), record.coverage, clear_share(record), record.is_filmed, doubt)
    return record.model_copy(update={"outcome": drawn, "findings": len(findings)}), events


def settled(results: Results, record: TripRecord, verdicts: Verdicts) -> TripRecord:
    """Bring a stored trip up to the verdicts."""
    if not verdicts.mention(record):
        return record
    signals = results.signals(record.trip) if verdicts.additions(record) else Signals()
    record, events = with_verdicts(record, stored := results.events([record.trip]), verdicts, signals)
    if not events.equals(stored) or record != results.record(record.trip):
        results.save(record, events)
    return record


def carried_over(
    events: pl.DataFrame, earlier: pl.DataFrame, record: TripRecord, verdicts: Verdicts, keep_upheld: bool
) -> pl.DataFrame:
    """The events, each with the id of the earlier one that it is. One on hold stays, and one that was upheld may."""
    rows, taken, held = events.to_dicts(), set(), {line.event_id for line, _, _ in verdicts.holds(record)}
    files = defaultdict(list)
    for file in record.files:
        for sha256 in file.hashes:
            files[sha256, file.kind].append(file)
    alike = defaultdict(list)
    for place, row in enumerate(rows):
        alike[row["seat"], row["judged_behaviour"], row["origin"]].append((place, *event_span(row)))
    for old in earlier.filter(BY_RULES).iter_rows(named=True):
        length_s = event_span(old)[1] - event_span(old)[0]
        starts = [file.trip_start_s + old["start_s"] for file in files[old["source_sha256"], old["origin"]]]
        start_s = min(starts, key=lambda at_s: abs(at_s - old["trip_start_s"]), default=-np.inf)
        if not -_EARLY_S <= start_s < record.duration_s:
            continue
        others = alike[old["seat"], old["judged_behaviour"], old["origin"]]
        same = [
            (abs(from_s - start_s), place)
            for place, from_s, to_s in others
            if from_s < start_s + length_s and start_s < to_s
        ]
        if free := [place for _, place in sorted(same) if place not in taken]:
            rows[free[0]]["event_id"] = old["event_id"]
            taken.add(free[0])
        elif not same and (old["event_id"] in held or (keep_upheld and old["verdict"] in ("confirmed", "relabelled"))):
            rows.append(old | {"trip": record.trip, "trip_start_s": round(max(start_s, 0), 3)})
    return pl.DataFrame(rows, schema=EVENT_SCHEMA).sort("trip_start_s", maintain_order=True)


def curves(results: Results, record: TripRecord) -> dict[tuple[str, str, str], Curve]:
    """By seat, behaviour and origin, the signal that each rule held against its threshold."""
    return _judgement(record, results.signals(record.trip), stored_policy(record.policy_settings)).curves


def stored_context(record: TripRecord, signals: Signals) -> Context:
    return Context(signals, stored_policy(record.policy_settings), record.duration_s)


def clear_share(record: TripRecord) -> float:
    """The share of a trip in which eyes and hands must be seen for it to be clear."""
    return (
        record.policy_settings.get("visibility", {}).get("clear_share") or load_policy("fleet").visibility.clear_share
    )


def policy_of(record: TripRecord) -> Policy:
    """The one under which a trip is judged again when none is given: the user's own, or today's of that name."""
    return stored_policy(record.policy_settings) if record.own_policy else load_policy(record.policy)


def _judge_stored(path: Path, due: Sequence[tuple[str, Policy]]) -> dict[str, TripRecord | str]:
    """Each trip's new record, or why it has none."""
    results, done = Results(path), dict[str, TripRecord | str]()
    verdicts = Verdicts(results)
    for trip, policy in due:
        try:
            done[trip] = _judge_one(results, results.record(trip), policy, verdicts)
        except OSError:
            raise
        except Exception as error:
            done[trip] = str(error) if isinstance(error, StoreError) else as_a_bug(error)
    return done


def _judge_one(results: Results, old: TripRecord, policy: Policy, verdicts: Verdicts) -> TripRecord:
    judgement = _judgement(old, results.signals(old.trip), policy)
    record, events = _judged(old, judgement, policy)
    with suppress(StoreError):
        events = carried_over(events, results.events([old.trip]), record, verdicts, keep_upheld=False)
    notes = [note for note in record.notes if not note.startswith(SAMPLING_NOTE)]
    if (unseen_s := spans.total(dense_time_wanted(judgement.seats.values()))) >= 0.5:
        notes.append(
            f"{SAMPLING_NOTE}: {unseen_s:.0f} s need denser samples, and events there may be missing. "
            "Scan again with this policy to fill them in."
        )
    record, events = with_verdicts(
        record.model_copy(update={"notes": notes}), events, verdicts, judgement.context.signals
    )
    results.save(record, events)
    return record


def _judgement(record: TripRecord, signals: Signals, policy: Policy) -> Judgement:
    rests = [(rest.seat, rest.start_s, rest.end_s) for rest in record.rests]
    return judge(context_of(signals, policy, record.duration_s, rests), record.seats)


def _judged(record: TripRecord, judgement: Judgement, policy: Policy) -> tuple[TripRecord, pl.DataFrame]:
    record = record.model_copy(
        update={
            "policy": policy.name,
            "policy_settings": judgement.context.policy.model_dump(mode="json"),
            "policy_sha256": policy.sha256,
            "own_policy": policy.name not in SHIPPED or policy != load_policy(policy.name),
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
