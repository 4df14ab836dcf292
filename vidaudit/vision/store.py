"""The model store: fetch, verify, convert and cache the networks of the manifest."""

import json
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from tqdm import tqdm

from vidaudit.errors import AuditError
from vidaudit.files import sha256_of, write_whole
from vidaudit.settings import read_toml
from vidaudit.weights import SHIPPED_MODELS, ModelSet, shipped_dir

DEVICES = ("cpu", "cuda")


@cache
def manifest() -> dict[str, Any]:
    return read_toml(shipped_dir() / "manifest.toml")


def network_path(name: str, device: str, models: ModelSet) -> Path:
    """Where a converted network is kept: in the models' folder if it is there, else in the user's cache."""
    file = Path("onnx", f"{name}-r{manifest()['networks'][name]['revision']}-{device}.onnx")
    cached = user_cache_path("vidaudit") / file
    if models.folder is None or (cached.is_file() and not (models.folder / file).is_file()):
        return cached
    return models.folder / file


def ensure_networks(models: ModelSet = SHIPPED_MODELS) -> None:
    """Fetch and convert whatever is missing. Several processes may do so at once."""
    for source in manifest()["sources"]:
        if missing := _missing(source, models):
            folder = next(iter(missing.values())).parent
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"), tempfile.TemporaryDirectory() as scratch:
                if missing := _missing(source, models):
                    original = fetch(source, Path(scratch))
                    for (name, device), path in missing.items():
                        write_whole(path, convert(name, device, original))
                        path.chmod(0o644)  # public weights, in a folder that users may share


def fetch(source: str, folder: Path) -> Path:
    """Download one of the manifest's sources, and check it."""
    entry = manifest()["sources"][source]
    try:
        way = _part_from_hub if "tensors" in entry else _from_hub if "repo" in entry else _from_package_index
        path = way(entry, folder)
    except OSError as error:
        raise AuditError(
            f"the {source} networks are not on this machine and could not be fetched ({error}). "
            "With a network, run `vidaudit models`. For an offline machine, run `vidaudit models --models DIR` "
            "elsewhere, copy DIR here, and pass `--models DIR`."
        ) from error
    if (found := sha256_of(path)) != entry["sha256"]:
        raise AuditError(f"{path}: its SHA-256 is {found}, not the manifest's {entry['sha256']}")
    return path


def convert(name: str, device: str, original: Path) -> bytes:
    # Imported here: only the first run converts, and workers never do.
    from safetensors.numpy import load_file

    from vidaudit.vision import dinov2, from_tflite, siglip

    entry = manifest()["networks"][name]
    if entry["source"] == "dinov2":
        model = dinov2.convert(load_file(original), entry["columns"], entry["rows"], entry["depths"], device)
        return model.SerializeToString()
    if entry["source"] == "siglip":
        return siglip.convert(load_file(original), device).SerializeToString()
    with zipfile.ZipFile(original) as wheel:
        data = wheel.read(entry["member"])
    return from_tflite.convert(data, entry["outputs"], entry["darkest"], device == "cpu").SerializeToString()


def _missing(source: str, models: ModelSet) -> dict[tuple[str, str], Path]:
    names = [name for name, entry in manifest()["networks"].items() if entry["source"] == source]
    paths = {(name, device): network_path(name, device, models) for name in names for device in DEVICES}
    return {key: path for key, path in paths.items() if not path.is_file()}


def _from_package_index(entry: dict[str, str], folder: Path) -> Path:
    # Through pip, so that the user's own index, proxy and certificates apply.
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--retries=1"]
    command += [f"--platform={entry['platform']}", f"--python-version={entry['python']}", f"--dest={folder}"]
    done = subprocess.run([*command, entry["requirement"]], stdout=2, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise OSError("pip: " + done.stderr.strip().rpartition("\n")[2])
    return next(folder.glob("*.whl"))


def _from_hub(entry: dict[str, str], _: Path) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(entry["repo"], entry["file"]))


def _part_from_hub(entry: dict[str, str], folder: Path) -> Path:
    """Some tensors of a safetensors file, whose header says where each lies."""
    from huggingface_hub import HfFileSystem
    from safetensors.numpy import save_file

    name, arrays = f"{entry['repo']}@{entry['commit']}/{entry['file']}", {}
    with HfFileSystem().open(name, block_size=2**24) as remote:
        header = json.loads(remote.read(int.from_bytes(remote.read(8), "little")))
        first = remote.tell()
        wanted = sorted((each["data_offsets"], key) for key, each in header.items() if key.startswith(entry["tensors"]))
        for (start, end), key in tqdm(wanted, entry["repo"], unit="tensor", leave=False, disable=None):
            remote.seek(first + start)
            arrays[key] = np.frombuffer(remote.read(end - start), "<f4").reshape(header[key]["shape"])
    save_file(arrays, path := folder / entry["file"])
    return path
