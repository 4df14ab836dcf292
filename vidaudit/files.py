"""Writing files whole or not at all, and knowing them by content."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidaudit.errors import UsageError

PARTIAL = ".partial-"
RESULTS_MARKER = ".vidaudit-results"  # a folder that holds this file is ours, and never footage
_CTIME_IS_BIRTH = os.name == "nt"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path, private to its owner, that becomes `path` if the block ends well."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=PARTIAL, suffix=path.suffix)
    os.close(handle)
    scratch = Path(name)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        error.filename = error.filename or (str(path) if error.errno else None)  # a full disk names no file
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def new_folder(path: Path) -> None:
    """Private, and empty: what an earlier export left in it would be passed on with this one."""
    if path.exists() and any(path.iterdir()):
        raise UsageError(f"{path}: is not empty; name a new folder")
    path.mkdir(parents=True, exist_ok=True)
    path.chmod(0o700)


def change_mark(path: Path) -> tuple[int, ...]:
    """It changes with the file, even when a copy that keeps sizes and modification times puts another in its place."""
    stat = path.stat()
    if not _CTIME_IS_BIRTH:
        return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    with path.open("rb") as file:
        samples = [file.seek(stat.st_size * part // 3) + zlib.crc32(file.read(4096)) for part in range(3)]
    return stat.st_size, stat.st_mtime_ns, *samples


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
