"""Wrist gestures on wearers that the templates never saw: python -m benchmarks.wrist_accuracy"""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from models.recipes.gestures import GESTURES, Recording, build, on_the_road, read_parts, read_recordings
from vidaudit import spans
from vidaudit.learn.gestures import Dataset, teach
from vidaudit.rules.policy import load_policy
from vidaudit.rules.settings import Wrist
from vidaudit.rules.wrist import judge_wrist
from vidaudit.sensors.gesture_match import Bank
from vidaudit.sensors.motion import ACCELERATION, ROTATION
from vidaudit.sensors.wrist import match_gestures

HIGHWAY = "comma2k19_highway/segment.csv.gz"  # the recipe shakes with another car
UTD_HZ = 50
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
        imus["shaken (composed)"] = on_the_road(recording.imu, HIGHWAY)
    if recording.dataset == "driving":
        imus["no gyroscope"] = recording.imu
        imus["shaken (composed)"] = on_the_road(with_rotation(recording.imu), HIGHWAY)
    return imus


def with_rotation(imu: pl.DataFrame) -> pl.DataFrame:
    """The drives have no gyroscope. This makes one up from the way that gravity turns."""
    down = imu.select(pl.col(ACCELERATION).rolling_mean(9, center=True, min_samples=1)).to_numpy()
    down = down / np.linalg.norm(down, axis=1, keepdims=True)
    rotation = np.cross(np.gradient(down, imu["t_s"].to_numpy(), axis=0), down)
    return imu.hstack(pl.DataFrame(rotation, ROTATION))


def tally(recording: Recording, signals: pl.DataFrame, settings: Wrist) -> Counter:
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


def pick_up_lessons() -> list[Dataset]:
    """A log for each of UTD-MHAD's wearers, composed of their cut gestures with rests in between."""
    clips = defaultdict(list)
    for (subject, label, _), imu in read_parts("utd_mhad_wrist/utd.parquet", "subject", "label", "recording").items():
        clips[subject].append((label, imu))
    random = np.random.default_rng(0)
    lessons = []
    for made in clips.values():
        parts, marks, start_s = [], [], 0.0
        for label, imu in (made[index] for index in random.permutation(len(made))):
            if label == "pickup_throw":
                marks.append((start_s, start_s + imu["t_s"][-1]))
            rest = imu.tail(10).sample(200, with_replacement=True, seed=0)
            parts += [imu, rest]
            start_s += (imu.height + rest.height) / UTD_HZ
        imu = pl.concat(parts).with_columns(t_s=pl.int_range(pl.len()) / UTD_HZ)
        labels = pl.DataFrame(marks, ["start_s", "end_s"], orient="row")
        lessons.append(
            Dataset(imu, "right", labels.with_columns(behaviour=pl.lit("fetching_item"), certainty=pl.lit("sure")))
        )
    return lessons


def main() -> None:
    recordings = read_recordings()
    columns = defaultdict(Counter)
    for recording, bank in held_out(recordings):
        for condition, imu in conditions(recording).items():
            signals = match_gestures(imu, None, [bank])  # the wrist is not told, as in most scans
            columns[condition].update(tally(recording, signals, load_policy("fleet").wrist))
            if condition == "as recorded":
                columns["paper's method"].update(tally(recording, signals, load_policy("classic").wrist))
    print(f"{'':50}", *(f"{name:>18}" for name in columns))
    for row in sorted({row for row, _ in columns["as recorded"]}):
        cells = [f"{c[row, 'hits']}/{c[row, 'of']:.0f}" if c[row, "of"] else "-" for c in columns.values()]
        print(f"{row:50}", *(f"{cell:>18}" for cell in cells))

    taught = teach("fetching_item", pick_up_lessons())
    drives = [match_gestures(each.imu, None, [taught.bank]) for each in recordings if each.dataset == "driving"]
    on_drives = sum(
        len(outcome.events) for drive in drives for outcome in judge_wrist(drive, load_policy("fleet").wrist)
    )
    print(
        f"taught pick-up (composed): {taught.found}/{taught.marks} found, {taught.false_events} false events "
        f"in {taught.other_s / 60:.0f} min of other gestures, {on_drives} on the drives"
    )


if __name__ == "__main__":
    main()
