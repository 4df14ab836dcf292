"""Wrist gestures on wearers that the templates never saw: python -m benchmarks.wrist_accuracy"""

from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from models.recipes.gestures import GESTURES, Recording, build, on_the_road, read_recordings
from vidaudit import spans
from vidaudit.rules.wrist import WristSettings, judge_wrist
from vidaudit.sensors.gesture_match import Bank
from vidaudit.sensors.gesture_windows import ROTATION
from vidaudit.sensors.wrist import match_gestures

FOLDS = 10  # enough to leave out each HA24 wearer, M202A recording and drive by itself


def held_out(recordings: list[Recording]) -> Iterator[tuple[Recording, Bank]]:
    """Each recording, with templates built without its wearer."""
    fold_of = {}
    for dataset in {recording.dataset for recording in recordings}:
        groups = sorted({recording.group for recording in recordings if recording.dataset == dataset})
        fold_of |= {(dataset, group): index % FOLDS for index, group in enumerate(groups)}
    for fold in range(FOLDS):
        bank = build([each for each in recordings if fold_of[each.dataset, each.group] != fold])
        yield from ((each, bank) for each in recordings if fold_of[each.dataset, each.group] == fold)


def conditions(recording: Recording) -> dict[str, pl.DataFrame]:
    imus = {"as recorded": recording.imu}
    if recording.dataset in ("ha24", "m202a"):
        imus["no gyroscope"] = recording.imu.drop(ROTATION)
        imus["shaken (composed)"] = on_the_road(recording.imu, "comma2k19_highway/segment.csv.gz")
    return imus


def tally(recording: Recording, signals: pl.DataFrame, settings: WristSettings) -> Counter:
    """Counts by (row of the report, "hits" or "of")."""
    found = {
        outcome.behaviour: spans.merge([(event.start_s, event.end_s) for event in outcome.events])
        for outcome in judge_wrist(signals, settings)
    }
    counts = Counter()
    if recording.dataset == "driving":
        if found:
            counts["driving: events, of minutes", "hits"] = sum(map(len, found.values()))
            counts["driving: events, of minutes", "of"] = signals.height / 60
        return counts
    for activity, marks in recording.marks.items():
        gesture = GESTURES.get(activity)
        for mark in marks:
            hit = {name for name, events in found.items() if spans.covered(events, *mark) > 0}
            rows = (
                {
                    "targets found": gesture in hit,
                    f"targets found: {activity}": gesture in hit,
                    "targets with another gesture too": bool(hit - {gesture}),
                }
                if gesture
                else {"others flagged": bool(hit), f"others flagged: {activity}": bool(hit)}
            )
            for row, counted in rows.items():
                counts[f"{recording.dataset} {row}", "hits"] += counted
                counts[f"{recording.dataset} {row}", "of"] += 1
    return counts


def main() -> None:
    columns = defaultdict(Counter)
    for recording, bank in held_out(read_recordings()):
        for condition, imu in conditions(recording).items():
            signals = match_gestures(imu, None, [bank])  # the wrist is not told, as in most scans
            columns[condition].update(tally(recording, signals, WristSettings()))
            if condition == "as recorded":
                columns["paper's method"].update(tally(recording, signals, WristSettings(method="paper")))
    print(f"{'':50}", *(f"{name:>18}" for name in columns))
    for row in sorted({row for row, _ in columns["as recorded"]}):
        cells = [f"{c[row, 'hits']}/{c[row, 'of']:.0f}" if c[row, "of"] else "-" for c in columns.values()]
        print(f"{row:50}", *(f"{cell:>18}" for cell in cells))


if __name__ == "__main__":
    main()
