"""A scan of labelled clips with its scores, and figures as the manual's tables."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.clips import Clip
from models.recipes.photos import MODELS
from vidaudit.results.folder import Results
from vidaudit.results.judging import judged
from vidaudit.results.records import TripRecord
from vidaudit.rules.policy import load_policy, stored_policy
from vidaudit.scanning import Options, scan
from vidaudit.scoring.estimates import Scores
from vidaudit.scoring.score import LABELLED, score
from vidaudit.settings import overlay
from vidaudit.weights import SHIPPED_MODELS, ModelSet
from vidaudit.workers import Workers

SETTINGS = 'join = false\n\n[files."mirrored--*"]\ntime_zone = "Europe/London"\n'
PAGE = MODELS.parent / "docs" / "accuracy.md"


@dataclass
class Run:
    clips: list[Clip]
    records: dict[str, TripRecord]  # by the clip's name
    events: pl.DataFrame

    def scores(self, wanted: Callable[[Clip], bool] = lambda _: True) -> Scores:
        clips = list(filter(wanted, self.clips))
        return score([self.records[c.name] for c in clips], self.events, pl.concat(c.labels for c in clips), LABELLED)


def scan_clips(clips: list[Clip], folder: Path, workers: Workers, models: ModelSet = SHIPPED_MODELS) -> Results:
    (footage := folder / "footage").mkdir(parents=True, exist_ok=True)
    (footage / "trip.toml").write_text(SETTINGS, encoding="utf-8")
    with ThreadPoolExecutor(workers.jobs) as threads:
        list(threads.map(lambda clip: clip.put_in(footage), clips))
    options = Options(folder / "events.csv", folder / "results", models=models, device="cpu")
    return scan([footage / clip.name for clip in clips], options, workers).results


def as_scanned(clips: list[Clip], stores: Iterable[Results]) -> Run:
    names = {clip.name for clip in clips}  # other benchmarks store theirs in the same folders
    own = [(store, record) for store in stores for record in store.records() if record.files[0].source in names]
    events = pl.concat(store.events([record.trip]) for store, record in own)
    return Run(clips, {record.files[0].source: record for _, record in own}, events)


def unchanged(clip: Clip) -> bool:
    return not clip.change


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])


def judged_with(path: Path, changes: dict) -> pl.DataFrame:
    """A results folder's events under the fleet policy with these changes."""
    store, policy = Results(path), stored_policy(overlay(load_policy("fleet").model_dump(), changes))
    return pl.concat(judged(record, store.signals(record.trip), policy)[1] for record in store.records())


def write_figures(name: str, text: str) -> None:
    marked = rf"(?s)(<!-- {name} -->).*?(<!-- end -->)"
    PAGE.write_text(re.sub(marked, rf"\1\n{text}\n\2", PAGE.read_text(encoding="utf-8")), encoding="utf-8")
