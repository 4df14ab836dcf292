"""Measuring a whole trip inside one worker, so that a large cluster never waits for this process to plan."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from vidaudit.measure.dispatch import Dispatcher
from vidaudit.measure.driver import Driver
from vidaudit.measure.footage import VideoStage
from vidaudit.measure.inputs import Inputs, reading_s
from vidaudit.measure.logs import LogStage
from vidaudit.measure.trip import Measured, TripMeasurement
from vidaudit.results.cache import Cache, CacheEntry
from vidaudit.results.matching import files_of
from vidaudit.results.records import Occupancy
from vidaudit.rules.settings import Policy
from vidaudit.trips.trip import Trip
from vidaudit.weights import ModelSet
from vidaudit.workers import InProcess, WorkerLost, Workers

PLANNING_SHARE = 1 / 40  # of the work on a trip

Sampled = tuple[Occupancy | None, Measured | None]


@dataclass(frozen=True)
class TripTask:
    trip: Trip
    sha256s: Mapping[str, str]  # by source
    policy: Policy
    exhaustive: bool
    choose_driver: Callable[[Occupancy | None], Driver] | None = None  # None takes only the sparse samples

    def run(self, video: VideoStage, logs: LogStage) -> Sampled:
        measurement = TripMeasurement(video, logs, self.trip, self.sha256s, self.policy, self.exhaustive)
        occupancy = measurement.occupancy()
        return occupancy, measurement.finish(self.choose_driver(occupancy)) if self.choose_driver else None


def worth_delegating(trip: Trip, workers: Workers, scan_s: float) -> bool:
    """Unless one worker would be busy with it for longer than it takes to plan all `scan_s` of footage here."""
    return workers.are_many and trip.footage_s <= PLANNING_SHARE * scan_s


def delegate(task: TripTask, video: VideoStage, logs: LogStage) -> Sampled:
    known, device = video.cache.entries(set(task.sha256s.values())), video.dispatcher.device
    timeout_s = sum(map(reading_s, files_of(task.trip).values())) + task.trip.footage_s
    args = task, known, video.dispatcher.models, device
    try:
        sampled, new = video.workers.submit(_in_a_worker, *args, timeout_s=timeout_s, gpu=device == "cuda").result()
    except WorkerLost:  # task by task, only the part that is to blame is lost
        return task.run(video, logs)
    for entry in new:
        video.cache.put(*entry)
    return sampled


def _in_a_worker(
    task: TripTask, known: set[CacheEntry], models: ModelSet, device: str
) -> tuple[Sampled, set[CacheEntry]]:
    with InProcess() as workers, Cache(None) as cache:
        for entry in known:
            cache.put(*entry)
        video = VideoStage(Inputs(workers, cache), Dispatcher(workers, models, device), cache)
        return task.run(video, LogStage(workers, cache, models)), cache.entries(set(task.sha256s.values())) - known
