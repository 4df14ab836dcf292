"""What each part adds and costs: python -m benchmarks.ablation WORK [--write]

It judges the signals that `benchmarks.accuracy WORK` stored again, with one part switched off. Dense samples stay
where the whole product took them.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
from skimage import data as photos

from benchmarks.clips import Clip, changed_clips, real_clips
from benchmarks.runs import Run, as_scanned, judged_with, table, unchanged, write_figures
from vidaudit.learn.examples import faces_by_size
from vidaudit.results.folder import Results
from vidaudit.signals import OPINIONS
from vidaudit.video.picture import Picture
from vidaudit.vision.networks import open_networks
from vidaudit.vision.opinion import second_opinions
from vidaudit.vision.patches import wide_crop
from vidaudit.vision.worn import PLACES, worn_signals
from vidaudit.workers import Workers

NO_OPINION = {"second_opinion": False}
WITHOUT = {
    "Nothing": {},
    "Any second opinion": dict.fromkeys(OPINIONS, NO_OPINION),
    **{f"That on `{name}`": {name: NO_OPINION} for name in OPINIONS},
    "The gape classifier": {"yawn": {"gaping": {"adds": 0.0}}},
    "A lost face's drop, in a nod": {"nod": {"lost_with_eyes_shut": {"adds": 0.0}}},
    "The mask classifier": {"yawn": {"max_mask": 1.0}},
    "The belt classifier": {"seat_belt": {"enabled": False}},
    "The chest's turn, in `turning_back`": {"turning_back": {"twist": {"adds": 0.0}}},
}


def cpu_ms(work: Callable[[], object], runs: int = 10) -> float:
    work()
    start_s = time.process_time()
    for _ in range(runs):
        work()
    return (time.process_time() - start_s) * 1000 / runs


def costs(run: Run, stores: list[Results]) -> dict[str, str]:
    """For a second of the unchanged clips, those with a labelled event and those without."""
    networks, picture = open_networks(), Picture.from_rgb(photos.astronaut())
    (face, *_) = faces_by_size(networks, picture)
    wide = wide_crop(networks, picture, face)
    opinion_ms = cpu_ms(lambda: second_opinions(networks, picture, face, {"yawn": None}))
    worn_ms = cpu_ms(lambda: worn_signals(networks.models, picture, wide, face, []), 100) / len(PLACES)
    videos = {r.files[0].source: store.signals(r.trip).video for store in stores for r in store.records()}

    def cost(columns: list[str], ms: float) -> str:
        """A network ran once for each value that its columns hold."""
        parts = []
        for has_event in (True, False):
            own = [clip.name for clip in filter(unchanged, run.clips) if clip.has_event == has_event]
            calls = sum(videos[n][c].drop_nulls().n_unique() for n in own for c in columns if c in videos[n])
            parts.append(f"{calls * ms / sum(run.records[name].duration_s for name in own):.1f}")
        return ", ".join(parts)

    return {
        "Any second opinion": cost(list(OPINIONS.values()), opinion_ms),
        **{f"That on `{name}`": cost([column], opinion_ms) for name, column in OPINIONS.items()},
        "The gape classifier": cost(["mouth_gape"], worn_ms),
        "The mask classifier": cost(["mouth_mask"], worn_ms),
        "The belt classifier": cost(["chest_belt"], worn_ms),
    }


def counts(run: Run, wanted: Callable[[Clip], bool]) -> str:
    scores = run.scores(wanted).overall
    return f"{scores.recall.count:g}, {scores.precision.total - scores.precision.count:g}"


def main(work: Path, write: bool) -> None:
    stores, real = [Results(path) for path in sorted(work.glob("*/results"))], real_clips()
    scanned = as_scanned([*real, *changed_clips(real)], stores)
    clips, rows = [clip for clip in scanned.clips if clip.name in scanned.records], []
    cost = costs(scanned, stores)
    with Workers() as workers:
        for part, changes in WITHOUT.items():
            tasks = [workers.submit(judged_with, store.path, changes, timeout_s=3600) for store in stores]
            run = Run(clips, scanned.records, pl.concat(task.result() for task in tasks))
            rows.append([part, counts(run, unchanged), counts(run, lambda c: bool(c.change)), cost.get(part, "0")])
    print(text := table(["Without", "Unchanged: found, false", "Changed: found, false", "ms a second"], rows))
    if write:
        write_figures("ablation", text)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--write" in sys.argv)
