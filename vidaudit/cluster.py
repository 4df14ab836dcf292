"""The same tasks on a Ray cluster. Ray places them, shares out GPUs, and retries those whose worker died."""

import faulthandler
import logging
import math
import os
import sys
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from vidaudit.errors import AuditError, UsageError
from vidaudit.workers import WorkerLost, Workers

os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")  # or a mistyped address takes ten minutes to fail
try:
    import ray
except ImportError as error:
    raise UsageError('--cluster needs Ray: in the checkout, run pip install ".[cluster]"') from error

_RETRIES = 2


class RayWorkers(Workers):
    def __init__(self, address: str) -> None:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise AuditError(f"--cluster {address}: no Ray cluster answers there ({error})") from error
        resources = ray.cluster_resources()
        super().__init__(max(int(resources.get("CPU", 1)), 1))
        gpus = resources.get("GPU", 0)
        self.has_gpu = bool(gpus)
        self._gpu_share = min(1 / math.ceil(self.jobs / gpus), 1) if gpus else 0
        # Ray would otherwise retire a worker, and its loaded networks, after each task on a GPU.
        self._task = ray.remote(max_calls=0)(_guarded)

    def _start(self, function: Callable[..., Any], args: tuple, timeout_s: float, gpu: bool) -> Future:
        options = self._task.options(num_cpus=1, num_gpus=self._gpu_share if gpu else 0, max_retries=_RETRIES)
        return options.remote(function, args, timeout_s).future()

    def _end(self) -> None:
        ray.shutdown()

    def _explained(self, error: BaseException, timeout_s: float) -> BaseException:
        if isinstance(error, ray.exceptions.RayTaskError):
            return super()._explained(error.cause, timeout_s)
        if isinstance(error, ray.exceptions.RayError):
            return WorkerLost(f"its worker crashed or hung {_RETRIES + 1} times ({type(error).__name__})")
        return error


def _guarded(function: Callable[..., Any], args: tuple, timeout_s: float) -> Any:
    # Ray has no time limit for a task, so one that hangs ends its own process.
    faulthandler.dump_traceback_later(timeout_s, exit=True, file=sys.__stderr__ or 2)
    try:
        return function(*args)
    finally:
        faulthandler.cancel_dump_traceback_later()
