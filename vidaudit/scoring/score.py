"""Events against labels: PR, MR and FR over time, and precision, recall and false alarms over events."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.errors import Problem
from vidaudit.results.records import BY_RULES, StoredFile, TripRecord
from vidaudit.scoring.estimates import (
    Estimate,
    Measures,
    Mistake,
    Scores,
    effective_trials,
    per_hour,
    proportion,
    wilson,
)

# A labelled video is taken to be labelled for all of these. Others are scored once a label names them.
LABELLED = (
    "eyes_closed",
    "yawn",
    "nod",
    "looking_away",
    "phone_call",
    "phone_use",
    "eating_drinking",
    "smoking",
    "turning_back",
    "infotainment",
    "disturbance",
)
CELL_S = 0.1
_MIN_LABELLED_SHARE = 0.25  # of an event, or one that never ends would find every label
_BLOCK_CELLS = 300  # unlabelled time counts as one trial every 30 s

Row = dict[str, Any]  # a label or an event, with `from_s` and `to_s` on its trip's clock


@dataclass(frozen=True)
class _LabelledSeat:
    """One seat of one trip, over its labelled files."""

    footage: spans.Spans
    labels: list[Row]
    events: list[Row]


@dataclass(frozen=True)
class _Cells:
    """One subject's grid cells: the lengths of its runs of each kind, and how many cells were wrong."""

    positive: np.ndarray
    negative: np.ndarray
    missed: float
    false: float


def score(
    records: Sequence[TripRecord],
    events: pl.DataFrame,
    labels: pl.DataFrame,
    behaviours: Collection[str] | None = None,
) -> Scores:
    """Score the rules' own output: verdicts change nothing here, and every status counts."""
    placed, unmatched = _place(records, labels)
    named = {label["behaviour"] for rows in placed.values() for label in rows} - {"none"}
    filmed = any(label["stored"].kind == "video" for rows in placed.values() for label in rows)
    names = list(dict.fromkeys(behaviours or [*(LABELLED if filmed else ()), *sorted(named)]))
    scored = events.filter(BY_RULES, pl.col("judged_behaviour").is_in(names), pl.col("trip").is_in(list(placed)))
    by_trip = scored.partition_by("trip", as_dict=True)
    subjects = [
        subject
        for record in records
        if record.trip in placed
        for subject in _labelled_seats(record, placed[record.trip], by_trip.get((record.trip,), scored.clear()))
    ]
    hours = sum(spans.total(subject.footage) for subject in subjects) / 3600

    matches = {name: _match(subjects, name) for name in names}
    mistakes = sorted(mistake for _, _, wrong in matches.values() for mistake in wrong)

    def measures(chosen: list[str]) -> Measures:
        right = sum(matches[name][0] for name in chosen)
        found = sum(matches[name][1] for name in chosen)
        kinds = [mistake.kind for name in chosen for mistake in matches[name][2]]
        return Measures(
            *_time_rates([_cells(subject, chosen) for subject in subjects]),
            precision=proportion(right, right + kinds.count("false_alarm")),
            recall=proportion(found, found + kinds.count("missed")),
            false_alarms_per_hour=per_hour(kinds.count("false_alarm"), hours),
        )

    notes = [f"Labels for {problem.file} were not scored: {problem.message}." for problem in unmatched[:3]]
    if len(unmatched) > 3:
        notes.append(f"Labels for {len(unmatched) - 3} more files were not scored.")
    each = {name: measures([name]) for name in names}
    return Scores("labels", hours, measures(names), each, notes, unmatched, mistakes)


def _place(records: Sequence[TripRecord], labels: pl.DataFrame) -> tuple[dict[str, list[Row]], list[Problem]]:
    """Each trip's labels on its clock, and those that fit no scanned file, or several."""
    known: dict[tuple[bool, str], list[tuple[TripRecord, StoredFile]]] = defaultdict(list)
    for record in records:
        for file in (file for file in record.files if file.kind != "spare"):
            known[True, _plain(file.source)].append((record, file))
            parts = _plain(file.path).split("/")
            for ending in {
                _plain(file.source).split("/")[-1],
                *("/".join(parts[i:]) for i in range(len(parts))),
            }:
                known[False, ending].append((record, file))

    placed: dict[str, list[Row]] = defaultdict(list)
    unmatched = set()
    for label in labels.unique(maintain_order=True).iter_rows(named=True):
        name = _plain(label["file"])
        fits = known.get((True, name)) or known.get((False, name), [])
        if not fits:
            unmatched.add(Problem(label["file"], "no scanned file has this name"))
            continue
        if len({file.sha256 for _, file in fits}) > 1:
            paths = ", ".join(sorted({file.path for _, file in fits})[:3])
            unmatched.add(Problem(label["file"], f"several scanned files have this name ({paths}); add its folder"))
            continue
        end_s = max(file.duration_s for _, file in fits)
        if label["behaviour"] == "none":
            label |= {"start_s": 0.0, "end_s": end_s}
        elif label["start_s"] >= end_s:
            message = f"one starts at {label['start_s']:g} s, after the file's end at {end_s:.1f} s"
            unmatched.add(Problem(label["file"], message))
            continue
        seats = {file.seat for _, file in fits}
        seat = label["seat"] if label["seat"] in ("left", "right") else _only(seats)
        # A day-long log is shared out, as is a clip in which the driver changed, and a label goes with its start.
        same_kind = {record.trip: (record, file) for record, file in fits[::-1] if file.kind == fits[0][1].kind}
        shares = sorted(same_kind.values(), key=lambda fit: fit[1].skip_s)
        owner = max(sum(file.skip_s <= label["start_s"] for _, file in shares) - 1, 0)
        for place, (record, file) in enumerate(shares):
            times = {
                "from_s": file.trip_start_s + label["start_s"],
                "to_s": file.trip_start_s + label["end_s"],
            }
            own = label if place == owner else label | {"behaviour": "none"}
            placed[record.trip].append(own | times | {"stored": file, "films": seats, "seat": seat})
    return placed, sorted(unmatched)


def _plain(path: str) -> str:
    return normalize("NFC", path).replace("\\", "/").removeprefix("./")


def _only(seats: set[str | None]) -> str | None:
    return next(iter(seats)) if len(seats) == 1 else None


def _labelled_seats(record: TripRecord, labels: list[Row], events: pl.DataFrame) -> Iterator[_LabelledSeat]:
    kinds = {label["stored"].kind for label in labels}
    hashes = {label["stored"].sha256 for label in labels}
    rows = (
        events.filter(pl.col("origin").is_in(list(kinds)))
        .sort("trip_start_s", "end_s")
        .select(
            "seat",
            "start_s",
            "end_s",
            behaviour="judged_behaviour",
            file="source",
            from_s="trip_start_s",
            to_s=pl.col("trip_start_s") + pl.col("end_s") - pl.col("start_s"),
            in_labelled_file=pl.col("source_sha256").is_in(list(hashes)),
        )
    )
    # Where a label names no seat, anybody's event may match it.
    by_seat = len(record.seats) > 1 and all(label["seat"] for label in labels if label["behaviour"] != "none")
    seats = sorted({*record.seats, *(label["seat"] for label in labels if label["seat"])}) if by_seat else [None]
    for seat in seats:
        files = [label["stored"] for label in labels if seat is None or label["films"] & {None, seat}]
        if files:
            yield _LabelledSeat(
                spans.merge([(max(f.trip_start_s, 0), f.trip_start_s + f.duration_s) for f in files]),
                [label for label in labels if seat in (None, label["seat"])],
                [event for event in rows.iter_rows(named=True) if seat in (None, event["seat"])],
            )


def _match(subjects: list[_LabelledSeat], behaviour: str) -> tuple[int, int, list[Mistake]]:
    """The number of right events, the number of sure labels found, and what was wrong."""
    right, found, wrong = 0, 0, []
    for subject in subjects:
        labels = [label for label in subject.labels if label["behaviour"] == behaviour]
        from_s, to_s = (np.array([label[edge] for label in labels]) for edge in ("from_s", "to_s"))
        sure = np.array([label["certainty"] != "unsure" for label in labels], dtype=bool)
        claimed = np.zeros(len(labels), dtype=bool)
        labelled = spans.merge(np.column_stack([from_s, to_s]))
        for event in (event for event in subject.events if event["behaviour"] == behaviour):
            span = event["from_s"], event["to_s"]
            enough = spans.covered(labelled, *span) >= _MIN_LABELLED_SHARE * spans.covered(subject.footage, *span)
            overlaps = (from_s < span[1]) & (span[0] < to_s) & enough
            if (overlaps & sure & ~claimed).any():
                right += 1
                claimed |= overlaps & sure
            elif event["in_labelled_file"] and ((overlaps & sure).any() or not overlaps.any()):
                wrong.append(Mistake("false_alarm", behaviour, event["file"], event["start_s"], event["end_s"]))
        found += int(claimed.sum())
        missed = (labels[i] for i in np.flatnonzero(sure & ~claimed))
        wrong += [Mistake("missed", behaviour, m["stored"].source, m["start_s"], m["end_s"]) for m in missed]
    return right, found, wrong


def _cells(subject: _LabelledSeat, behaviours: list[str]) -> _Cells:
    def on_grid(pairs: Any) -> spans.Spans:
        # A cell belongs to a span that holds its middle.
        return spans.merge(np.ceil(np.asarray(pairs, dtype=float) / CELL_S - 0.5 - 1e-6))

    def time_of(rows: list[Row]) -> spans.Spans:
        return on_grid([(row["from_s"], row["to_s"]) for row in rows if row["behaviour"] in behaviours])

    footage, flagged = on_grid(subject.footage), time_of(subject.events)
    positive = spans.intersect(footage, time_of([x for x in subject.labels if x["certainty"] != "unsure"]))
    negative = spans.subtract(footage, time_of(subject.labels))
    blocks, rests = np.divmod(np.diff(negative).ravel(), _BLOCK_CELLS)
    return _Cells(
        positive=np.diff(positive).ravel(),
        negative=np.append(np.full(int(blocks.sum()), _BLOCK_CELLS), rests),
        missed=spans.total(spans.subtract(positive, flagged)),
        false=spans.total(spans.intersect(negative, flagged)),
    )


def _time_rates(cells: list[_Cells]) -> tuple[Estimate | None, Estimate | None, Estimate | None]:
    runs = [np.append(c.positive, c.negative) for c in cells]
    return (
        _share([run.sum() - c.missed - c.false for run, c in zip(runs, cells, strict=True)], runs),
        _share([c.missed for c in cells], [c.positive for c in cells]),
        _share([c.false for c in cells], [c.negative for c in cells]),
    )


def _share(counts: list[float], runs: list[np.ndarray]) -> Estimate | None:
    """A share of grid cells, from each subject's count and the runs that it was counted in.

    Neighbouring cells are right or wrong together, so a whole run is one trial. Where subjects differ by
    more than that allows for, the spread between them sets the interval instead.
    """
    totals = np.array([run.sum() for run in runs])
    if not totals.sum():
        return None
    share = float(sum(counts) / totals.sum())
    trials = effective_trials(np.concatenate(runs))
    subjects = np.count_nonzero(totals)
    spread = ((np.array(counts) - share * totals) ** 2).sum() / totals.sum() ** 2
    if subjects > 1 and spread > 0:
        trials = min(trials, float(share * (1 - share) / spread * (subjects - 1) / subjects))
    seconds = (round(float(cells) * CELL_S, 1) for cells in (sum(counts), totals.sum()))
    return Estimate(share, *wilson(share, trials), *seconds)
