"""Every model file that a scan depends on."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from vidaudit.files import sha256_of, write_whole
from vidaudit.vision.objects import object_files
from vidaudit.vision.posture import posture_files
from vidaudit.vision.store import DEVICES, manifest, network_path
from vidaudit.weights import ModelSet, shipped_dir


def video_models(models: ModelSet, device: str) -> dict[str, Path]:
    networks = {name: network_path(name, device, models) for name in manifest()["networks"]}
    return networks | _named(
        [models.eyes, models.sentences, *models.worn, *object_files(models), *posture_files(models)]
    )


def gesture_models(models: ModelSet) -> dict[str, Path]:
    return _named(models.gestures)


def hashes(files: dict[str, Path]) -> dict[str, str]:
    """The SHA-256 of each that is there: logs alone need no network."""
    return {name: _hash(path, path.stat().st_mtime_ns) for name, path in files.items() if path.is_file()}


@cache
def _hash(path: Path, _changed_ns: int) -> str:
    return sha256_of(path)


def taught(files: dict[str, Path]) -> list[str]:
    """The names of those that are the user's own."""
    return [name for name, path in files.items() if "/" in name and not path.is_relative_to(shipped_dir())]


def export_networks(models: ModelSet, folder: Path) -> None:
    """Make the folder whole by itself, with the networks that so far are only in the user's cache."""
    for path in (network_path(name, each, models) for name in manifest()["networks"] for each in DEVICES):
        if not path.is_relative_to(folder):
            copy = folder / path.parent.name / path.name
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_whole(copy, path.read_bytes())
            copy.chmod(0o644)


def _named(paths: Iterable[Path]) -> dict[str, Path]:
    return {f"{path.parent.name}/{path.stem}": path for path in paths}
