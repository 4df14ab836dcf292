"""Rebuilds the shipped gesture templates: python -m models.recipes.gestures"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from models.recipes.photos import DATA
from vidaudit import spans
from vidaudit.learn.gesture_bank import Examples, build_bank, paper_template
from vidaudit.sensors.gesture_match import SHIPPED, Bank
from vidaudit.sensors.gesture_windows import Windows, cut_windows
from vidaudit.sensors.motion import ACCELERATION, ROTATION
from vidaudit.spans import Spans
from vidaudit.weights import SUFFIX, shipped_dir

SENSORS = DATA / "sensors"
GESTURES = {
    "eating": "eating_drinking",
    "drinking": "eating_drinking",
    "eating_chips": "eating_drinking",
    "eating_sandwich": "eating_drinking",
    "smoking": "smoking",
    "making_a_phone_call": "phone_call",
    "typing_on_a_smartphone": "phone_use",
    "scrolling_on_a_smartphone": "phone_use",
    "typing_on_a_tablet": "phone_use",
    "scrolling_on_a_tablet": "phone_use",
}
WINDOWS_A_KIND = 400
TEMPLATES_A_KIND = 8
# These count as several kinds of movement: driving fills a real log, and smoking has only the one kind.
SHARES = {"driving": 4, "smoking": 3}
NEGATIVE_WEIGHT = 1.5
MIN_MOVEMENT = 0.35  # the spread of a window's posture, in the windows' units: about 8° of turn
SHAKEN_SHARE = 0.3


@dataclass(frozen=True)
class Recording:
    dataset: str
    group: str  # the wearer, or the recording where wearers are not known
    imu: pl.DataFrame
    marks: dict[str, Spans]  # by activity
    wearing: tuple[str, str] = ("right", "usual")

    @cached_property
    def windows(self) -> Windows:
        return cut_windows(self.imu).worn(self.wearing)

    @cached_property
    def windows_on_the_road(self) -> Windows:
        return cut_windows(on_the_road(self.imu, "ferreira_driver_behavior/trip17.csv.gz")).worn(self.wearing)


@cache
def _shaking(file: str) -> pl.DataFrame:
    axes = pl.col(ACCELERATION + ROTATION)
    return pl.read_csv(SENSORS / "vehicle" / file).select(pl.col("t_s") - pl.col("t_s").min(), axes - axes.median())


def on_the_road(imu: pl.DataFrame, file: str) -> pl.DataFrame:
    """`imu` plus the shaking and turning of a real car, from an arbitrary point in its drive."""
    car = _shaking(file)
    at_s = (imu["t_s"].to_numpy() + abs(imu["ax"].sum())) % car["t_s"][-1]
    return imu.with_columns(pl.col(axis) + np.interp(at_s, car["t_s"], car[axis]) for axis in ACCELERATION + ROTATION)


def read_parts(file: str, *keys: str) -> dict[tuple, pl.DataFrame]:
    """A set's recordings in SI units, by the values of `keys`."""
    table = pl.read_parquet(SENSORS / "wrist" / file)
    names = {"t_ms": "t_s", **{f"{a}_mm_s2": a for a in ACCELERATION}, **{f"{g}_mrad_s": g for g in ROTATION}}
    si = [(pl.col(old) / 1000).alias(new) for old, new in names.items() if old in table.columns]
    parts = table.select(*keys, *si).partition_by(keys, as_dict=True, include_key=False)
    return {key: imu.unique("t_s", keep="first").sort("t_s") for key, imu in sorted(parts.items())}


def read_recordings() -> list[Recording]:
    def whole(imu: pl.DataFrame) -> Spans:
        return spans.merge([imu["t_s"][0], imu["t_s"][-1]])

    recordings = [
        Recording("ha24", str(subject), imu, {label: whole(imu)})
        for (subject, label, _), imu in read_parts("ha24_watch/ha24.parquet", "subject", "label", "recording").items()
    ]

    wisdm = read_parts("wisdm_watch/wisdm.parquet", "subject", "label")
    for (subject, label), imu in wisdm.items():
        # The set does not say how each watch was worn. At a meal the hand is above the elbow, thumb up.
        meals = [part for (who, what), part in wisdm.items() if who == subject and what in GESTURES]
        if meals:
            x, y = pl.concat(meals).select(pl.col("ax", "ay").mean()).row(0)
            wearing = ("right" if x * y > 0 else "left", "turned" if y > 0 else "usual")
            recordings.append(Recording("wisdm", str(subject), imu, {label: whole(imu)}, wearing))

    events = pl.read_csv(SENSORS / "wrist/m202a_smoking_events/events.csv")
    for (name,), imu in read_parts("m202a_smoking_events/m202a.parquet", "recording").items():
        marked = events.filter(recording=name).sort("label", "start_s").group_by("label", maintain_order=True)
        marks = {label: rows.select("start_s", "end_s").to_numpy() for (label,), rows in marked}
        recordings.append(Recording("m202a", name, imu, marks, ("right", "turned")))

    for (name,), imu in read_parts("driving_applewatch/driving.parquet", "recording").items():
        imu = imu.with_columns(-pl.col(ACCELERATION))  # Apple's sign
        recordings.append(Recording("driving", name, imu, {"driving": whole(imu)}, ("left", "usual")))
    return recordings


def build(recordings: list[Recording]) -> Bank:
    kinds = defaultdict(list)
    random = np.random.default_rng(0)
    for recording in recordings:
        for activity, marked in recording.marks.items():
            windows = recording.windows
            kept = spans.contains(spans.merge(marked), windows.t_s)
            if GESTURES.get(activity) == "eating_drinking" and recording.dataset != "m202a":
                # The label covers the whole meal, but a hand at rest between bites is no gesture.
                kept &= windows.values[:, :, :3].std(axis=1).sum(axis=1) > MIN_MOVEMENT
            values = windows.values
            if activity != "driving":
                shaken = random.random(len(kept)) < SHAKEN_SHARE
                values = np.where(shaken[:, None, None], recording.windows_on_the_road.values, values)
            kinds[recording.dataset, activity].append(values[kept])

    examples = []
    for (_, activity), parts in sorted(kinds.items()):
        gesture, share = GESTURES.get(activity), SHARES.get(activity, 1)
        windows = random.permutation(np.concatenate(parts))[: WINDOWS_A_KIND * share]
        examples.append(
            Examples(gesture, windows, TEMPLATES_A_KIND * share, share * (1 if gesture else NEGATIVE_WEIGHT))
        )

    paper_templates = {}
    for gesture in sorted(set(GESTURES.values())):
        marked_as = [
            (recording.imu, spans.merge(marked))
            for recording in recordings
            for activity, marked in recording.marks.items()
            if GESTURES.get(activity) == gesture
        ]
        if (template := paper_template(marked_as)) is not None:
            paper_templates[gesture] = template
    return build_bank(examples, paper_templates)


if __name__ == "__main__":
    build(read_recordings()).save(shipped_dir() / "gestures" / f"{SHIPPED}{SUFFIX}")
