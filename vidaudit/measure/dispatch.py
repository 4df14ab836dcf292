"""Handing looks to workers: one at a time on CPUs, and several at once, in threads, to fill a GPU's batches."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from vidaudit.errors import AuditError, InputError
from vidaudit.measure.looking import Look, Row, look
from vidaudit.vision.networks import GPU_BATCH, cuda_fault, open_networks
from vidaudit.workers import TIMEOUT_S, Workers

_Queued = tuple[Look, Future]


def choose_device(asked: str, workers: Workers, models_dir: Path | None) -> str:
    try:
        fault = "" if asked == "cpu" else workers.submit(cuda_fault, models_dir, gpu=True).result()
    except InputError as error:
        fault = f"the test of it failed: {error}"
    if fault and asked == "cuda":
        raise AuditError(f"--device cuda: there is no working GPU: {fault}. Use --device cpu")
    return "cuda" if fault is None else "cpu"


class Dispatcher:
    def __init__(self, workers: Workers, models_dir: Path | None, device: str) -> None:
        self._workers, self._models_dir, self._device = workers, models_dir, device
        self.lanes = GPU_BATCH if device == "cuda" else 1
        self._queue: deque[_Queued] = deque()
        self._running = 0
        self._lock = threading.RLock()

    def submit(self, task: Look) -> Future:
        """A future of the look's rows."""
        result = self._workers.promise()
        with self._lock:
            self._queue.append((task, result))
            self._fill()
        return result

    def _fill(self) -> None:
        # On CPUs the pool's own queue will do. Otherwise looks wait here, where they can still be grouped.
        while self._queue and (self.lanes == 1 or self._running < self._workers.jobs):
            share = -(-len(self._queue) // self._workers.jobs)
            self._start([self._queue.popleft() for _ in range(min(share, self.lanes))])

    def _start(self, group: list[_Queued]) -> None:
        self._running += 1
        args = ([task for task, _ in group], self._models_dir, self._device)
        running = self._workers.submit(
            _look_at_all, *args, timeout_s=TIMEOUT_S * len(group), gpu=self._device == "cuda"
        )
        running.add_done_callback(lambda done: self._finish(group, done))

    def _finish(self, group: list[_Queued], done: Future) -> None:
        if done.cancelled():
            return
        error = done.exception()
        with self._lock:
            self._running -= 1
            if error and len(group) > 1:  # find out whose fault it was
                for each in group:
                    self._start([each])
                return
            self._fill()
        for place, (_, result) in enumerate(group):
            if result.set_running_or_notify_cancel():
                result.set_exception(error) if error else result.set_result(done.result()[place])


def _look_at_all(tasks: list[Look], models_dir: Path | None, device: str) -> list[list[Row]]:
    networks = open_networks(models_dir, device)
    if len(tasks) == 1:
        return [look(tasks[0], networks)]
    with ThreadPoolExecutor(len(tasks)) as threads:
        return list(threads.map(lambda task: look(task, networks), tasks))
