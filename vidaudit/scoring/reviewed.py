"""The same scores without labels: estimated from verdicts on events and on sampled unflagged stretches."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from math import inf

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.results.decisions import Verdict
from vidaudit.results.folder import Results
from vidaudit.results.records import BY_RULES, MISSED, TripRecord
from vidaudit.results.verdicts import Verdicts
from vidaudit.scoring.estimates import Estimate, Measures, Mistake, Scores, effective_trials, per_hour, wilson
from vidaudit.scoring.stretches import seat_times, shows_in_a_stretch

_UNTRIED = np.array([1.0, 0, 1])  # as `_amount` gives it


@dataclass(frozen=True)
class _Watched:
    """One event or stretch that a reviewer watched, which stands for `weight` like it."""

    flagged: str | None  # what the rules called it
    seen: str | None  # what the reviewer called it
    length_s: float
    seen_s: float
    weight: float
    timed: bool = True  # counts towards PR, MR and FR


def score_review(
    results: Results,
    records: Sequence[TripRecord],
    events: pl.DataFrame,
    behaviours: Collection[str] | None = None,
) -> Scores | None:
    """None until something in these trips has been reviewed."""
    verdicts = Verdicts(results)
    if not any(map(verdicts.mention, records)):
        return None
    events = events.filter(pl.col("trip").is_in([record.trip for record in records]))
    times = list(seat_times(records, events))
    footage_s = sum(spans.total(footage) for _, _, footage, _ in times)
    hours = (footage_s or sum(record.duration_s for record in records)) / 3600
    # Exempt events are not offered for review, so no verdict can speak for them.
    offered = events.filter(BY_RULES, pl.col("judged_status") != "exempt")
    if behaviours:
        offered = offered.filter(pl.col("judged_behaviour").is_in(list(behaviours)))
    watched = _watched_events(verdicts, records, offered)
    sampled = _watched_stretches(verdicts, times)
    # A miss that was noticed beside an event is no part of the random sample, and stands for itself alone.
    noticed = (placed for record in records for placed in verdicts.additions(record) if placed[0].decision == "added")
    watched += (added := [_Watched(None, v.seen, end_s - start_s, end_s - start_s, 1) for v, start_s, end_s in noticed])
    if not watched and not sampled:
        return None

    flagged = set(offered["judged_behaviour"])
    unreviewed = flagged - {each.flagged for each in watched}
    seen = {each.seen for each in watched + sampled if each.seen}
    names = list(behaviours or sorted(flagged | seen))

    def measures(chosen: set[str]) -> Measures:
        # Where no event of a behaviour is reviewed yet they are taken as right, though all may be false.
        untried = offered.filter(pl.col("judged_behaviour").is_in(chosen & unreviewed))
        by_events = _event_measures(chosen, watched, sampled, hours, untried.height * _UNTRIED)
        visible = set(filter(shows_in_a_stretch, chosen))
        # With nothing flagged and nothing seen, the overall figures still say how clean the sample was.
        if not sampled or not (visible or not names):
            return replace(by_events, recall=None)
        untried = untried.filter(pl.col("judged_behaviour").is_in(visible), origin="video")
        untried_s = float((untried["end_s"] - untried["start_s"]).sum())
        return _with_time_rates(by_events, visible, watched, sampled, footage_s, untried_s * _UNTRIED)

    notes = [
        f"Estimated from {len(watched) - len(added)} of {offered.height} events and {len(sampled)} unflagged stretches."
    ]
    if len(watched) - len(added) < offered.height:
        notes.append("Events are reviewed worst first, so the rest may be right less often than these were.")
    if unreviewed:
        left = ", ".join(sorted(unreviewed))
        notes.append(f"With no event reviewed yet, left out of precision and otherwise taken as right: {left}.")
    if not sampled:
        notes.append("PR, MR, FR and recall need verdicts on the unflagged stretches that review mixes in.")
    each = {name: Measures() if name in unreviewed - seen else measures({name}) for name in names}
    return Scores("review", hours, measures(set(names)), each, notes, mistakes=_mistakes(events, behaviours))


def _mistakes(events: pl.DataFrame, behaviours: Collection[str] | None) -> list[Mistake]:
    found = []
    for event in events.drop_nulls("verdict").iter_rows(named=True):
        where, dismissed = (event["source"], event["start_s"], event["end_s"]), event["status"] == "dismissed"
        renamed, by_rules = event["behaviour"] != event["judged_behaviour"], event["judged_status"] != MISSED
        if by_rules and (renamed or (dismissed and event["dismissed_as"] != "allowed")):
            found.append(Mistake("false_alarm", event["judged_behaviour"], *where))
        if renamed or not (by_rules or dismissed):
            found.append(Mistake("missed", event["behaviour"], *where))
    return sorted(each for each in found if not behaviours or each.behaviour in behaviours)


def _watched_events(verdicts: Verdicts, records: Sequence[TripRecord], events: pl.DataFrame) -> list[_Watched]:
    by_trip = events.partition_by("trip", as_dict=True)
    decided: dict[str, Verdict] = {}
    for record in records:
        decided |= verdicts.of_events(by_trip.get((record.trip,), events.clear()), record)
    rows = events.filter(pl.col("event_id").is_in(list(decided))).rows(named=True)
    flagged, reviewed = Counter(events["judged_behaviour"]), Counter(row["judged_behaviour"] for row in rows)
    watched = []
    for row in rows:
        verdict, name, length_s = (
            decided[row["event_id"]],
            row["judged_behaviour"],
            row["end_s"] - row["start_s"],
        )
        seen = None if verdict.decision == "dismissed" and verdict.why != "allowed" else verdict.seen or name
        timed = row["origin"] == "video" and shows_in_a_stretch(name) and length_s > 0
        watched.append(_Watched(name, seen, length_s, length_s, flagged[name] / reviewed[name], timed))
    return watched


def _watched_stretches(
    verdicts: Verdicts, times: list[tuple[TripRecord, str, spans.Spans, spans.Spans]]
) -> list[_Watched]:
    """Weighted day by day of scanning, since one week's footage may have been sampled more than another's."""
    unflagged_s: dict[date, float] = defaultdict(float)
    batches: dict[date, list[_Watched]] = defaultdict(list)
    for record, seat, _, unflagged in times:
        unflagged_s[record.scanned_on] += spans.total(unflagged)
        for verdict, start_s, end_s in verdicts.latest(record):
            # A rescan may have flagged some of it since.
            length_s = float(spans.covered(unflagged, start_s, end_s))
            if verdict.decision in ("clean", "missed") and verdict.seat == seat and length_s > 0:
                from_s, to_s = verdict.seen_s or (0, end_s - start_s)
                seen_s = float(spans.covered(unflagged, start_s + from_s, start_s + to_s))
                batches[record.scanned_on].append(_Watched(None, verdict.seen if seen_s else None, length_s, seen_s, 1))
    reached_s = sum(unflagged_s[day] for day in batches)
    watched = []
    for day, batch in batches.items():
        stands_for_s = unflagged_s[day] * sum(unflagged_s.values()) / reached_s
        weight = stands_for_s / sum(each.length_s for each in batch)
        watched += [replace(each, weight=weight) for each in batch]
    return watched


def _amount(parts: list[float], wholes: list[float], weights: list[float]) -> np.ndarray:
    """The weighted total of `parts`, then the low and high ends of its interval."""
    sizes = np.multiply(wholes, weights)
    if not sizes.sum():
        return np.zeros(3)
    share = min(float(np.dot(parts, weights) / sizes.sum()), 1.0)
    return sizes.sum() * np.array([share, *wilson(share, effective_trials(sizes))])


def _ratio(part: np.ndarray, rest: np.ndarray, count: float, total: float, cases: float) -> Estimate | None:
    """part / (part + rest), with the interval that the least and the most favourable ends give, or so few cases."""
    if part[0] + rest[0] <= 0:
        return None
    whole = part + rest[[0, 2, 1]]
    value, low, high = np.divide(part, whole, out=np.array([0.0, 0.0, 1.0]), where=whole > 0).tolist()
    least, most = wilson(value, max(cases, 1))
    return Estimate(value, min(low, least), max(high, most), round(count, 1), round(total, 1))


def _rest_of(whole: float, part: np.ndarray) -> np.ndarray:
    return np.maximum(whole - part[[0, 2, 1]], 0)


def _event_measures(
    chosen: set[str], watched: list[_Watched], sampled: list[_Watched], hours: float, untried: np.ndarray
) -> Measures:
    own = [each for each in watched if each.flagged in chosen]
    right = [float(each.seen == each.flagged) for each in own]
    weights = [each.weight for each in own]
    found = _amount(right, [1] * len(own), weights)
    false = _rest_of(sum(weights), found)

    renamed = [each for each in watched if each.seen in chosen and each.seen != each.flagged]
    misses = [float(each.seen in chosen) for each in sampled]
    missed = _amount(misses, [1] * len(sampled), [each.weight for each in sampled])
    missed += sum(each.weight for each in renamed)

    dismissed = len(own) - int(sum(right))
    alarms = per_hour(dismissed, hours) if own or not untried.any() else None
    if alarms:
        # Unreviewed events widen the interval; with all reviewed it is that of the count.
        scale = sum(weights) / len(own) if own else 1
        rate = float(false[0] / hours)
        alarms = replace(alarms, value=rate, low=min(alarms.low * scale, rate), high=max(alarms.high * scale, rate))
    return Measures(
        precision=_ratio(found, false, sum(right), len(own), len(own)),
        recall=_ratio(found + untried, missed, sum(right), real := sum(right) + sum(misses) + len(renamed), real),
        false_alarms_per_hour=alarms,
    )


def _with_time_rates(
    measures: Measures,
    chosen: set[str],
    watched: list[_Watched],
    sampled: list[_Watched],
    footage_s: float,
    untried: np.ndarray,
) -> Measures:
    def seconds(watched: list[_Watched]) -> tuple[np.ndarray, float, float]:
        """The estimated time with the behaviour, and the watched time with it and in all."""
        seen_s = [each.seen_s * (each.seen in chosen) for each in watched]
        length_s = [each.length_s for each in watched]
        return _amount(seen_s, length_s, [each.weight for each in watched]), sum(seen_s), sum(length_s)

    own = [each for each in watched if each.timed and each.flagged in chosen]
    renamed = [each for each in watched if each.timed and each.flagged not in chosen and each.seen in chosen]
    flagged_s = min(sum(each.length_s * each.weight for each in own) + untried[0], footage_s)
    true, true_s, own_s = seconds(own)
    true = np.minimum(true + untried, flagged_s)
    missed, missed_s, sampled_s = seconds(sampled)
    missed = np.minimum(missed + sum(each.length_s * each.weight for each in renamed), footage_s - flagged_s)
    false, quiet = _rest_of(flagged_s, true), _rest_of(footage_s - flagged_s, missed)
    false_s, quiet_s = own_s - true_s, sampled_s - missed_s
    missed_s += sum(each.length_s for each in renamed)
    watched = [*own, *renamed, *sampled]
    real = sum(each.seen in chosen for each in watched)
    return replace(
        measures,
        pr=_ratio(true + quiet, false + missed, true_s + quiet_s, true_s + quiet_s + false_s + missed_s, inf),
        mr=_ratio(missed, true, missed_s, missed_s + true_s, real),
        fr=_ratio(false, quiet, false_s, false_s + quiet_s, inf),
    )
