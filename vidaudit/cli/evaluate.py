"""`vidaudit evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vidaudit.cli import options
from vidaudit.errors import AuditError, UsageError

if TYPE_CHECKING:
    from vidaudit.scoring.estimates import Estimate, Scores


@click.command("evaluate")
@options.results
@options.labels
@click.option("--behaviours", metavar="A,B", help="Score only these.")
@click.option("--mistakes", is_flag=True, help="Also list each missed label and each false alarm.")
@options.as_json
def command(results_dir: Path, labels: Path | None, behaviours: str | None, mistakes: bool, as_json: bool) -> None:
    """Score a scan: PR, MR, FR, precision, recall and false alarms an hour.

    Without --labels, the figures are estimated from the verdicts given in `vidaudit review`.
    """
    from vidaudit.report.pseudonyms import log_lookup
    from vidaudit.results.folder import Results
    from vidaudit.rules.registry import BEHAVIOURS
    from vidaudit.scoring.labels import named_labels
    from vidaudit.scoring.reviewed import score_review
    from vidaudit.scoring.score import score

    results = Results(results_dir)
    records = results.records()
    events = results.events(record.trip for record in records)
    truth = named_labels(labels)

    chosen = [name.strip() for name in (behaviours or "").split(",") if name.strip()]
    known = {*BEHAVIOURS, *events["judged_behaviour"], *(() if truth is None else truth["behaviour"])}
    if unknown := [name for name in chosen if name not in known]:
        raise UsageError(f"--behaviours: unknown '{unknown[0]}'; choose from {', '.join(sorted(known))}")

    scores = score_review(results, records, events, chosen) if truth is None else score(records, events, truth, chosen)
    if scores is None:
        raise UsageError("nothing to score against: give --labels FILE, or first run `vidaudit review`")
    for problem in scores.unmatched:
        click.echo(f"Not scored: {problem.file}: {problem.message}", err=True)
    if not scores.hours:
        raise AuditError(f"{labels}: no label fits a file in {results_dir}")
    if scores.mistakes and (mistakes or as_json):
        log_lookup(results, "mistakes", records)
    if as_json:
        click.echo(json.dumps({"format_version": 1, **asdict(scores)}, indent=1))
    else:
        _print(scores, mistakes)
    if scores.unmatched:
        raise SystemExit(3)


def _print(scores: "Scores", mistakes: bool) -> None:
    rows = {**scores.behaviours, "overall": scores.overall}
    click.echo(f"{scores.hours * 60:,.1f} minutes, scored by {scores.basis}. Brackets hold 95% intervals.")
    _table(
        ["Events", "Precision", "Recall", "False alarms an hour"],
        [[name, _share(m.precision), _share(m.recall), _rate(m.false_alarms_per_hour)] for name, m in rows.items()],
    )
    _table(
        ["Time", "PR (accuracy)", "MR (missed)", "FR (false)"],
        [[name, *(_share(each, " s") for each in (m.pr, m.mr, m.fr))] for name, m in rows.items()],
    )
    if mistakes and scores.mistakes:
        _table(
            ["Mistake", "Behaviour", "Seconds", "File"],
            [[m.kind, m.behaviour, f"{m.start_s:.1f}-{m.end_s:.1f}", m.file] for m in scores.mistakes],
        )
    if scores.basis == "review":
        click.echo("\n" + "\n".join(scores.notes))


def _share(e: "Estimate | None", unit: str = "") -> str:
    if e is None:
        return "not measured"
    return f"{e.value:6.1%} [{e.low * 100:.1f}-{e.high * 100:.1f}] {e.count:g}/{e.total:g}{unit}"


def _rate(e: "Estimate | None") -> str:
    return "not measured" if e is None else f"{e.value:.2f} [{e.low:.2f}-{e.high:.2f}] {e.count:g} in {e.total:.2f} h"


def _table(heads: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    click.echo()
    for row in [heads, *rows]:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
