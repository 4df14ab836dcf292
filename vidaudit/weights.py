"""The file format of shipped and taught models: named arrays and a JSON note, never code."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from vidaudit.errors import UsageError
from vidaudit.files import write_whole

FORMAT_VERSION = 1
SUFFIX = ".safetensors"


def save_weights(path: Path, arrays: dict[str, np.ndarray], note: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"vidaudit": json.dumps({"format_version": FORMAT_VERSION, **note}, sort_keys=True)}
    write_whole(path, save({name: np.ascontiguousarray(a) for name, a in arrays.items()}, metadata))


def load_weights(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    try:
        with safe_open(path, framework="numpy") as file:
            note = json.loads((file.metadata() or {})["vidaudit"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, OSError) as error:
        raise UsageError(f"{path}: not a model written by `vidaudit learn` ({error})") from error
    if note["format_version"] > FORMAT_VERSION:
        raise UsageError(f"{path}: written by a newer vidaudit; upgrade to use it")
    return arrays, note


def weight_files(kind: str, models_dir: Path | None) -> dict[str, Path]:
    """The models of one kind (`heads`, `posture`, `gestures`) by name. A taught one replaces ours."""
    folders = [shipped_dir(), *([models_dir] if models_dir else [])]
    return {path.stem: path for folder in folders for path in sorted((folder / kind).glob(f"*{SUFFIX}"))}


def shipped_dir() -> Path:
    return Path(str(files("vidaudit.models")))
