"""Harsh driving on real drives: python -m benchmarks.vehicle_accuracy"""

import tarfile
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

import polars as pl

from models.recipes.gestures import SENSORS
from vidaudit.rules.judge import context_of, judge
from vidaudit.rules.policy import load_policy
from vidaudit.rules.result import Event, RuleResult
from vidaudit.sensors.log import Log, LogSource
from vidaudit.sensors.read import read_log
from vidaudit.sensors.vehicle import vehicle_signals
from vidaudit.signals import Signals

VEHICLE = SENSORS / "vehicle"


def read(*paths: Path, clip_start: datetime | None = None) -> Log:
    return read_log(LogSource(paths, "vehicle", clip_start=clip_start))


def judge_vehicle(vehicle: pl.DataFrame, track: pl.DataFrame, policy=None) -> list[RuleResult]:
    return judge(context_of(Signals(vehicle=vehicle, track=track), policy or load_policy("fleet"), 0), []).results


def events_of(log: Log) -> list[Event]:
    outcomes = judge_vehicle(vehicle_signals(log), log.gps)
    return [event for outcome in outcomes for event in outcome.events]


def ferreira() -> tuple[Counter, Counter, int]:
    """By label, the marks and those with a harsh event; and the events on no mark."""
    folder = VEHICLE / "ferreira_driver_behavior"
    marks, flagged, unmarked = Counter(), Counter(), 0
    for (trip,), labels in pl.read_csv(folder / "events.csv").group_by("trip"):
        events, matched = events_of(read(folder / f"trip{trip}.csv.gz")), set()
        for _, label, start_s, end_s in labels.rows():
            on_it = {event for event in events if event.start_s < end_s and event.end_s > start_s}
            marks[label] += 1
            flagged[label] += bool(on_it)
            matched |= on_it
        unmarked += len(set(events) - matched)
    return marks, flagged, unmarked


def main() -> None:
    marks, flagged, unmarked = ferreira()
    for label in sorted(marks):
        print(f"Ferreira, {label}: {flagged[label]}/{marks[label]}")
    print(f"Ferreira, events on no mark: {unmarked}")

    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(VEHICLE / "blackvue_trips/sidecars.tar.gz") as tar,
    ):
        tar.extractall(folder, filter="data")
        blackvue = [
            read(path, path.with_suffix(".gps"), clip_start=datetime.strptime(path.name[:15], "%Y%m%d_%H%M%S"))
            for path in sorted(Path(folder).rglob("*.3gf"))
        ]
    for name, logs in {
        "comma2k19": [read(VEHICLE / "comma2k19_highway/segment.csv.gz")],
        "BlackVue": blackvue,
        "phyphox": [read(*sorted((VEHICLE / "phyphox_car_trip").glob("*.gz")))],
    }.items():
        minutes = sum(log.imu["t_s"][-1] for log in logs) / 60
        counts = Counter(event.behaviour for log in logs for event in events_of(log))
        print(f"{name}, unlabelled, {minutes:.0f} min: {dict(counts) or 'no event'}")


if __name__ == "__main__":
    main()
