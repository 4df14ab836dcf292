"""Files as bytes and as text, gzipped or not. Failing to read one is an `InputError`."""

import gzip
import io
import locale
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import chardet

from vidaudit.errors import InputError

HEAD_BYTES = 1 << 16

# Excel saves CSV in the code page of its Windows. Guessing among code pages misspells a third of short rosters.
_CODE_PAGE = locale.getencoding() if locale.getencoding().startswith(("cp125", "cp9", "cp874")) else "cp1252"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", _CODE_PAGE)


def encoding_of(data: bytes) -> str | None:
    """None if it is no text."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=_CODE_PAGE)
    return found["encoding"]


def decoded(data: bytes) -> str:
    return data.decode(encoding_of(data) or "utf-8", "replace")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if is_packed(path) else path.open("rb") as file:
            yield cast(IO[bytes], file)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from error


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """For a file that is too long to hold, and whose start therefore speaks for the rest."""
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, encoding_of(read_head(path)) or "utf-8", "replace")


def read_head(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read(HEAD_BYTES)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with open_bytes(path) as file:
        if unpacked_size(path) > max_bytes or len(data := file.read(max_bytes + 1)) > max_bytes:
            raise InputError(f"a file of this kind may hold at most {max_bytes // 10**6:,} MB; split it")
    return data


def unpacked_size(path: Path) -> int:
    size = path.stat().st_size
    if size < 4 or not is_packed(path):
        return size
    with path.open("rb") as file:
        file.seek(-4, io.SEEK_END)
        stated = int.from_bytes(file.read(), "little")
    return stated if stated < 1100 * size else size  # beyond what gzip can pack: the file is cut short


def squash(name: str) -> str:
    """A name without case, spaces or punctuation, for comparing."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def tidy_name(name: str) -> str:
    """One spelling for names that look the same, so that one person is not counted as two."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"
