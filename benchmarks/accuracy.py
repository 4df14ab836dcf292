"""Accuracy as a stranger would meet it: python -m benchmarks.accuracy WORK [--unchanged] [--write]

Each truck clip is scanned with classifiers that were fitted without its cab. The other clips' people are in no
training set. Each person is then judged by the main thresholds that do best on everyone else. WORK keeps the
classifiers, the changed clips and the scans; delete WORK/models after changing a recipe.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import polars as pl

from benchmarks import confidence
from benchmarks.clips import CHANGES, SETS, Clip, changed_clips, real_clips
from benchmarks.runs import Run, as_scanned, judged_with, scan_clips, table, unchanged, write_figures
from models.recipes import eyes, objects, worn
from models.recipes.photos import MODELS
from vidaudit.results.folder import Results
from vidaudit.rules.policy import load_policy
from vidaudit.scoring.estimates import Estimate, proportion
from vidaudit.scoring.score import LABELLED
from vidaudit.weights import SHIPPED_MODELS, ModelSet
from vidaudit.workers import Workers

FOLDS = 4
# Each rule's main threshold, and the step by which it is tried looser and stricter.
THRESHOLDS = {
    "eyes_closed": ("max_ratio", -0.05),
    "yawn": ("min_ratio", 0.06),
    "nod": ("drop_deg", 3),
    "looking_away": ("yaw_deg", 3),
    **dict.fromkeys(("phone_call", "phone_use", "eating_drinking", "smoking", "turning_back"), ("min_score", 0.1)),
}
STEPS = (0, 1, -1)  # the first wins a tie


def folds(clips: list[Clip], work: Path) -> Iterator[tuple[str, list[Clip], ModelSet]]:
    """Each group of clips by name, with classifiers that were fitted without its cabs."""
    cabs = sorted({clip.person for clip in clips if clip.set == "trucks"})
    if others := [clip for clip in clips if clip.person not in cabs]:
        yield "others", others, SHIPPED_MODELS
    for fold in range(FOLDS):
        folder, left_out = work / "models" / str(fold), cabs[fold::FOLDS]
        for recipe, kind in ((objects, "heads"), (eyes, "eyes"), (worn, "worn")):
            if not (folder / kind).exists():
                recipe.build(folder, without=left_out)
        yield f"fold-{fold}", [clip for clip in clips if clip.person in left_out], ModelSet.resolve(folder)


def scan_with_cabs_left_out(clips: list[Clip], work: Path, workers: Workers) -> list[Results]:
    return [scan_clips(own, work / name, workers, models) for name, own, models in folds(clips, work)]


def with_people_left_out(run: Run, stores: list[Results], workers: Workers) -> Run:
    """For each person and behaviour, the events at the step that makes the fewest mistakes on the others' clips."""
    rule = load_policy("fleet").rule

    def at(step: int) -> dict[str, dict[str, float]]:
        return {name: {key: getattr(rule(name), key) + step * size} for name, (key, size) in THRESHOLDS.items()}

    tasks = {step: [workers.submit(judged_with, s.path, at(step), timeout_s=3600) for s in stores] for step in STEPS}
    tried = {step: pl.concat(task.result() for task in own) for step, own in tasks.items()}
    person_of = {clip.name: clip.person for clip in run.clips}
    wrong = {
        step: Counter(
            (m.behaviour, person_of[m.file]) for m in Run(run.clips, run.records, events).scores(unchanged).mistakes
        )
        for step, events in tried.items()
    }
    chosen = []
    for person in sorted(set(person_of.values())):
        files = [name for name, own in person_of.items() if own == person]
        for behaviour in LABELLED:
            others = {s: sum(n for (b, p), n in wrong[s].items() if b == behaviour and p != person) for s in STEPS}
            chosen.append(tried[min(STEPS, key=others.get)].filter(pl.col("source").is_in(files), behaviour=behaviour))
    return Run(run.clips, run.records, pl.concat(chosen))


def found_again(run: Run, changes: Iterable[str]) -> Estimate | None:
    """How many of the unchanged clips' events overlap one of the same behaviour in the changed ones."""
    by_file = run.events.filter(pl.col("behaviour").is_in(LABELLED)).select("source", "behaviour", "start_s", "end_s")
    events = by_file.rows_by_key("source")
    again = [
        any(b == behaviour and s < end_s * clip.stretch and start_s * clip.stretch < e for b, s, e in events[clip.name])
        for clip in run.clips
        if clip.change in changes
        for behaviour, start_s, end_s in events[clip.original.name]
    ]
    return proportion(sum(again), len(again))


def share(estimate: Estimate | None) -> str:
    if estimate is None:
        return "–"
    interval = f"{estimate.low * 100:.0f}–{estimate.high * 100:.0f}"
    return f"{estimate.count:g} of {estimate.total:g}, {estimate.value:.0%} [{interval}]"


def figures(run: Run, shipped: Run) -> str:
    """The tables of the manual's page."""

    def line(title: str, measures) -> list[str]:
        return [title, share(measures.recall), share(measures.precision)]

    scores, plain = run.scores(unchanged), list(filter(unchanged, run.clips))
    whole, rate = scores.overall, scores.overall.false_alarms_per_hour
    rows = [line(f"**All {len(plain)} clips, {scores.hours * 60:.0f} min**", whole)]
    rows += [
        line(f"`{name}`", run.scores(lambda c, name=name: c.set == name and not c.change).overall) for name in SETS
    ]
    rows.append(line("All, at the shipped thresholds", shipped.scores(unchanged).overall))
    timed = ", ".join(
        f"{n.upper()} {e.value:.1%} [{e.low * 100:.1f}–{e.high * 100:.1f}]"
        for n in ("pr", "mr", "fr")
        if (e := getattr(whole, n))
    )
    labels = Counter(
        c.person for c in plain for _ in range(c.labels.filter(pl.col("behaviour") != "none", certainty="sure").height)
    )
    people = sorted({c.person for c in plain if labels[c.person] >= 3 or c.set == "trucks"})
    parts = [
        table(["Footage", "Recall", "Precision"], rows),
        f"Over time: {timed}. False alarms an hour: {rate.value:.0f} [{rate.low:.0f}–{rate.high:.0f}].",
        table(
            ["Behaviour", "Recall", "Precision"],
            (line(f"`{n}`", m) for n, m in scores.behaviours.items() if m.recall or m.precision),
        ),
        table(
            ["Person or cab", "Recall", "Precision"],
            [
                *(line(p, run.scores(lambda c, p=p: c.person == p and not c.change).overall) for p in people),
                line("Everyone else", run.scores(lambda c: c.person not in people and not c.change).overall),
            ],
        ),
    ]
    if len(plain) < len(run.clips):
        groups = {f"**All eight, {len(run.clips) - len(plain)} clips**": list(CHANGES)} | {
            name: [name] for name in CHANGES
        }
        rows = [
            [*line(title, run.scores(lambda c, own=own: c.change in own).overall), share(found_again(run, own))]
            for title, own in groups.items()
        ]
        parts.append(table(["Change", "Recall", "Precision", "Unchanged events found again"], rows))
    return "\n\n".join(parts)


def write(run: Run, tables: str) -> None:
    """The manual's figures, and those that every report prints for reference."""
    write_figures("figures", tables)
    scores, count = run.scores(unchanged), sum(map(unchanged, run.clips))
    lines = [
        "# Written by `python -m benchmarks.accuracy WORK --write`. Reports print these figures beside their own.",
        "format_version = 1",
        f'measured_on = "{count} real clips ({scores.hours * 60:.0f} minutes), most of them acted and model-labelled, '
        'with each person left out of training. The rules were designed on them, so expect worse."',
        "\n[overall]",
    ]
    for name, estimate in asdict(scores.overall).items():
        lines.append(f"{name} = {{ {', '.join(f'{key} = {value:.4g}' for key, value in estimate.items())} }}")
    (MODELS / "reference.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--unchanged", action="store_true", help="leave out the eight changes")
    parser.add_argument("--write", action="store_true", help="put the figures in the manual and the reports")
    options = parser.parse_args()
    clips = real_clips()
    clips += [] if options.unchanged else changed_clips(clips)
    with Workers() as workers:
        stores = scan_with_cabs_left_out(clips, options.work, workers)
        shipped = as_scanned(clips, stores)
        run = with_people_left_out(shipped, stores, workers)
    print(tables := figures(run, shipped), end="\n\n")
    print(bands := confidence.reliability(outcomes := confidence.outcomes(shipped)), end="\n\n")
    print(f"The policy's `confidence` should have: {confidence.fit(outcomes)}", end="\n\n")
    for each in run.scores().mistakes:
        print(f"{each.kind:12}{each.behaviour:16}{each.start_s:5.1f} {each.end_s:5.1f}  {each.file}")
    if options.write:
        write(run, tables)
        write_figures("confidence", bands)


if __name__ == "__main__":
    main()
