"""Running the converted networks, on the CPU or a GPU."""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime

from vidaudit.errors import AuditError
from vidaudit.video.gpu import start_gpu_decoding
from vidaudit.vision.batching import Batcher
from vidaudit.vision.store import ensure_networks, network_path
from vidaudit.weights import SHIPPED_MODELS, ModelSet

GPU_BATCH = 4
# A call to a GPU that many workers share takes as long as the small networks do on a core, so only these go there.
_ON_GPU = ("pose", "dinov2", "siglip")
_CUDA = (
    "CUDAExecutionProvider",
    {"cudnn_conv_algo_search": "HEURISTIC", "arena_extend_strategy": "kSameAsRequested"},
)


def open_session(path: Path, device: str) -> onnxruntime.InferenceSession:
    """A single-threaded session: a worker a core beats threads inside one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    providers: list[Any] = [_CUDA, "CPUExecutionProvider"] if device == "cuda" else ["CPUExecutionProvider"]
    if device == "cuda":
        _load_cuda()
    try:
        session = onnxruntime.InferenceSession(path, options, providers=providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise AuditError(f"{path}: cannot be loaded as an ONNX model on the {device} ({error})") from error
    # ONNX Runtime lists CUDA as available without a GPU, and then quietly runs on the CPU.
    if device == "cuda" and session.get_providers()[0] != _CUDA[0]:
        raise AuditError('CUDA\'s libraries could not be loaded; in the checkout, run pip install ".[cuda]"')
    return session


class Networks:
    """The manifest's networks by name, each loaded on first use. Threads may share them."""

    def __init__(self, models: ModelSet, device: str, batch: int = 1) -> None:
        self.models, self.device, self._batch = models, device, batch
        self._runners: dict[str, Callable[[np.ndarray], list[np.ndarray]]] = {}
        self._loading = threading.Lock()

    def run(self, name: str, rgb: np.ndarray) -> list[np.ndarray]:
        """The outputs for one picture of RGB bytes, without a batch axis."""
        if name not in self._runners:
            with self._loading:
                self._runners[name] = self._runners.get(name) or self._load(name)
        return self._runners[name](rgb)

    def _load(self, name: str) -> Callable[[np.ndarray], list[np.ndarray]]:
        ensure_networks(self.models)  # a cluster's nodes each have their own cache
        device = self.device if name in _ON_GPU else "cpu"
        session = open_session(network_path(name, device, self.models), device)
        if self._batch > 1 and device == self.device:
            return Batcher(lambda batch: session.run(None, {"rgb": batch}), self._batch)
        return lambda rgb: [output[0] for output in session.run(None, {"rgb": rgb[None]})]


@cache
def open_networks(models: ModelSet = SHIPPED_MODELS, device: str = "cpu") -> Networks:
    """This process's networks. Batches gain nothing on a CPU."""
    cv2.setNumThreads(1)
    return Networks(models, device, GPU_BATCH if device == "cuda" else 1)


def cuda_fault(models: ModelSet) -> str | None:
    """Why this machine cannot run a network on a GPU; None if it just has."""
    try:
        open_networks(models, "cuda").run("pose", np.zeros((256, 256, 3), np.uint8))
    except Exception as error:  # a session that loads can still fail on its first run
        return str(error)
    return None


@cache
def _load_cuda() -> None:
    start_gpu_decoding()
    onnxruntime.set_default_logger_severity(4)
    onnxruntime.preload_dlls()
