"""Gathering the pictures that several threads want run into one batch."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np


class Batcher:
    """Whoever finds the network free runs all that is waiting. Nobody waits for a batch to fill."""

    def __init__(self, run: Callable[[np.ndarray], list[np.ndarray]], size: int) -> None:
        self._run, self._size = run, size
        self._waiting: deque[tuple[np.ndarray, Future]] = deque()
        self._turn = threading.Lock()

    def __call__(self, rgb: np.ndarray) -> list[np.ndarray]:
        own: Future = Future()
        self._waiting.append((rgb, own))
        with self._turn:
            while not own.done():
                self._run_waiting()
        return own.result()

    def _run_waiting(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), self._size))]
        # Always the same shape: a GPU spends seconds planning for each new one.
        batch = np.stack([taken[min(place, len(taken) - 1)][0] for place in range(self._size)])
        try:
            outputs = self._run(batch)
        except Exception as error:
            for _, result in taken:
                result.set_exception(error)
        else:
            for place, (_, result) in enumerate(taken):
                result.set_result([output[place] for output in outputs])
