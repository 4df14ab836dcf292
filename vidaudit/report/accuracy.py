"""PR, MR, FR and the event measures for a report's footage, and the project's own beside them."""

from dataclasses import replace
from typing import Literal

import polars as pl

from vidaudit.report import words
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord
from vidaudit.scoring.estimates import Measures, Scores
from vidaudit.scoring.reviewed import score_review
from vidaudit.scoring.score import score
from vidaudit.settings import Settings, read_toml, validate
from vidaudit.weights import shipped_dir


class Reference(Settings):
    format_version: Literal[1]
    measured_on: str
    overall: Measures


def reference() -> Reference:
    return validate(Reference, read_toml(shipped_dir() / "reference.toml"))


def measured(
    results: Results, records: list[TripRecord], events: pl.DataFrame, labels: pl.DataFrame | None
) -> Scores | None:
    """By labels where any fit these trips, or else by review."""
    if labels is None:
        return score_review(results, records, events)
    scores = score(records, events, labels)
    if not scores.hours and (reviewed := score_review(results, records, events)):
        return reviewed
    # The scorer's notes name the files, which may be a flight's or another driver's.
    unfit = words.count(len({problem.file for problem in scores.unmatched}), "file")
    note = f"Labels for {unfit} were not scored here; vidaudit evaluate names any that do not fit."
    return replace(scores, notes=[note] if scores.unmatched else [])
