"""The file format of shipped and taught models: named arrays and a JSON note, never code."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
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


def shipped_dir() -> Path:
    return Path(str(files("vidaudit.models")))


@dataclass(frozen=True)
class ModelSet:
    """The model files that one command works with, found once. A taught one replaces ours of the same name."""

    folder: Path | None  # the user's own, which may also hold the converted networks
    classifiers: tuple[Path, ...]
    postures: tuple[Path, ...]
    gestures: tuple[Path, ...]
    eyes: Path
    worn: tuple[Path, ...]
    sentences: Path  # of the second opinion
    detector: Path | None  # the manifest of the user's own

    @classmethod
    def resolve(cls, folder: Path | None = None) -> "ModelSet":
        own = [folder.absolute()] if folder else []

        def of_kind(kind: str) -> tuple[Path, ...]:
            found = (path for each in (shipped_dir(), *own) for path in sorted((each / kind).glob(f"*{SUFFIX}")))
            return tuple({path.stem: path for path in found}.values())

        detector = next((path for each in own if (path := each / "manifest.toml").exists()), None)
        return cls(
            own[0] if own else None,
            of_kind("heads"),
            of_kind("posture"),
            of_kind("gestures"),
            of_kind("eyes")[0],
            of_kind("worn"),
            of_kind("opinion")[0],
            detector,
        )


SHIPPED_MODELS = ModelSet.resolve()


def by_name(paths: Iterable[Path]) -> dict[str, Path]:
    return {path.stem: path for path in paths}
