"""Handing tasks to workers: one at a time on CPUs, and several at once, in threads, to fill a GPU's batches."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from vidaudit.errors import AuditError, InputError
from vidaudit.measure.extract import Row, SampleTask, extract
from vidaudit.vision.networks import GPU_BATCH, cuda_fault, open_networks
from vidaudit.vision.store import ensure_networks
from vidaudit.weights import ModelSet
from vidaudit.workers import TIMEOUT_S, Workers

_Queued = tuple[SampleTask, Future]


class Dispatcher:
    def __init__(self, workers: Workers, models: ModelSet, device: str) -> None:
        self.workers, self.models, self.device = workers, models, device
        self.lanes = GPU_BATCH if device == "cuda" else 1
        self._queue: deque[_Queued] = deque()
        self._running = 0
        self._lock = threading.RLock()

    @classmethod
    def start(cls, workers: Workers, models: ModelSet, asked: str | None) -> "Dispatcher":
        """With the networks at hand, on the device that was asked for. Logs alone ask for none."""
        if asked:
            ensure_networks(models)
        fault: str | None = "no NVIDIA driver is installed"
        try:
            if workers.has_gpu and asked in ("auto", "cuda"):
                fault = workers.submit(cuda_fault, models, gpu=True).result()
        except InputError as error:
            fault = f"the test of it failed: {error}"
        if fault and asked == "cuda":
            raise AuditError(f"--device cuda: there is no working GPU: {fault}. Use --device cpu")
        return cls(workers, models, "cuda" if fault is None else "cpu")

    def submit(self, task: SampleTask) -> Future:
        """A future of the task's rows."""
        result = self.workers.promise()
        with self._lock:
            self._queue.append((task, result))
            self._fill()
        return result

    def _fill(self) -> None:
        # On CPUs the pool's own queue will do. Otherwise tasks wait here, where they can still be grouped.
        while self._queue and (self.lanes == 1 or self._running < self.workers.jobs):
            share = -(-len(self._queue) // self.workers.jobs)
            self._start([self._queue.popleft() for _ in range(min(share, self.lanes))])

    def _start(self, group: list[_Queued]) -> None:
        self._running += 1
        args = ([task for task, _ in group], self.models, self.device)
        running = self.workers.submit(_extract_all, *args, timeout_s=TIMEOUT_S * len(group), gpu=self.device == "cuda")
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


def _extract_all(tasks: list[SampleTask], models: ModelSet, device: str) -> list[list[Row]]:
    networks = open_networks(models, device)
    if len(tasks) == 1:
        return [extract(tasks[0], networks)]
    with ThreadPoolExecutor(len(tasks)) as threads:
        return list(threads.map(lambda task: extract(task, networks), tasks))
