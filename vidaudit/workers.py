"""Worker processes, one a core. A crash or a hang costs its one task, and no worker outlives its parent."""

import multiprocessing
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any, Self

from pebble import ProcessExpired, ProcessPool

from vidaudit.errors import OUT_OF_MEMORY, AuditError, InputError, as_a_bug

TIMEOUT_S = 300.0
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_starting = threading.Lock()


class WorkerLost(InputError):
    """The input may be to blame, or the machine; it is worth trying again another time."""


def core_count() -> int:
    """Unlike Python's own count, this one heeds a container's CPU quota."""
    from polars import thread_pool_size

    return thread_pool_size()


class _Process(SpawnProcess):
    def start(self) -> None:
        """Without running the user's script again, which no task needs and which may itself start a scan."""
        with _starting:
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class _Context(SpawnContext):
    Process = _Process


class Workers:
    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = jobs or core_count()
        self.are_many = self.jobs > 16  # more than one process can plan and judge for with ease
        self.has_gpu = bool(shutil.which("nvidia-smi"))  # which may yet fail to run a network
        self._unfinished: set[Future] = set()
        self._pool = self._new_pool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """End the workers now. Whoever still waits for one gets a `CancelledError`."""
        self._end()
        for result in self._unfinished.copy():
            result.cancel()

    def submit(
        self, function: Callable[..., Any], *args: Any, timeout_s: float = TIMEOUT_S, gpu: bool = False
    ) -> Future:
        """Run `function(*args)` in a worker. If that dies or hangs, the future holds a `WorkerLost`."""
        result = self.promise()

        def finish(task: Future) -> None:
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(task.result())
                except BaseException as error:
                    result.set_exception(self._explained(error, timeout_s))

        self._start(function, args, timeout_s, gpu).add_done_callback(finish)
        return result

    def promise(self) -> Future:
        """A future that `stop` cancels."""
        result: Future = Future()
        self._unfinished.add(result)
        result.add_done_callback(self._unfinished.discard)
        return result

    def _new_pool(self) -> Any:
        os.environ.update(dict.fromkeys(_ONE_THREAD, "1"))
        spawn: Any = _Context()  # forking a process that has threads can deadlock
        return ProcessPool(self.jobs, initializer=_start_worker, context=spawn)  # starts on first use

    def _start(self, function: Callable[..., Any], args: tuple, timeout_s: float, gpu: bool) -> Future:
        return self._pool.schedule(function, list(args), timeout=timeout_s)

    def _end(self) -> None:
        self._pool.stop()
        self._pool.join()

    def _explained(self, error: BaseException, timeout_s: float) -> BaseException:
        if isinstance(error, ProcessExpired):
            killed = "; the system may have run out of memory" * (error.exitcode == -9)
            return WorkerLost(f"the worker crashed on it (exit code {error.exitcode}){killed}")
        if isinstance(error, MemoryError):
            return WorkerLost(OUT_OF_MEMORY)
        if isinstance(error, TimeoutError):
            return WorkerLost(f"the worker hung on it for {timeout_s:.0f} s")
        if isinstance(error, Exception) and not isinstance(error, AuditError | OSError | CancelledError):
            return WorkerLost(as_a_bug(error))
        return error


class InProcess(Workers):
    """One thread, for a process that is itself a worker. It guards against neither a crash nor a hang."""

    def __init__(self) -> None:
        super().__init__(1)

    def _new_pool(self) -> Any:
        return ThreadPoolExecutor(1)

    def _start(self, function: Callable[..., Any], args: tuple, timeout_s: float, gpu: bool) -> Future:
        return self._pool.submit(function, *args)

    def _end(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
