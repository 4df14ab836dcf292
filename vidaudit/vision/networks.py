"""Running the converted networks."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from vidaudit.errors import AuditError
from vidaudit.vision.store import network_path


def open_session(path: Path, device: str) -> onnxruntime.InferenceSession:
    """A single-threaded session: a worker a core beats threads inside one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise AuditError(f"{path}: cannot be loaded as an ONNX model ({error})") from error


class Networks:
    """The manifest's networks by name, each loaded on first use."""

    def __init__(self, models_dir: Path | None, device: str) -> None:
        self.models_dir = models_dir
        self.device = device
        self.hwaccel = None
        self._sessions: dict[str, onnxruntime.InferenceSession] = {}

    def run(self, name: str, rgb: np.ndarray) -> list[np.ndarray]:
        """The outputs for one picture of RGB bytes, without a batch axis."""
        if name not in self._sessions:
            self._sessions[name] = open_session(network_path(name, self.device, self.models_dir), self.device)
        return [output[0] for output in self._sessions[name].run(None, {"rgb": rgb[None]})]


@cache
def open_networks(models_dir: Path | None = None, device: str = "cpu") -> Networks:
    """This process's networks. `store.ensure_networks` must have run, in any process."""
    cv2.setNumThreads(1)
    return Networks(models_dir, device)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30)))
