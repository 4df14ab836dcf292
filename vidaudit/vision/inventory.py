"""Every model file that a scan depends on."""

from pathlib import Path

from vidaudit.files import sha256_of, write_whole
from vidaudit.vision.eyes import HEAD
from vidaudit.vision.objects import object_files
from vidaudit.vision.posture import posture_files
from vidaudit.vision.store import DEVICES, manifest, network_path
from vidaudit.weights import weight_files


def model_files(models_dir: Path | None, device: str) -> dict[str, Path]:
    networks = {name: network_path(name, device, models_dir) for name in manifest()["networks"]}
    ours = [HEAD, *object_files(models_dir), *posture_files(models_dir)]
    ours += weight_files("gestures", models_dir).values()
    return networks | {f"{path.parent.name}/{path.stem}": path for path in ours}


def model_hashes(models_dir: Path | None, device: str) -> dict[str, str]:
    """The SHA-256 of each that is there: logs alone need no network."""
    return {name: sha256_of(path) for name, path in model_files(models_dir, device).items() if path.is_file()}


def export_networks(models_dir: Path) -> None:
    """Make the folder whole by itself, with the networks that so far are only in the user's cache."""
    for path in (network_path(name, each, models_dir) for name in manifest()["networks"] for each in DEVICES):
        if not path.is_relative_to(models_dir):
            copy = models_dir / path.parent.name / path.name
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_whole(copy, path.read_bytes())
            copy.chmod(0o644)
