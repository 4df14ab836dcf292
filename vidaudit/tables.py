"""Tables as people and devices save them: any separator, decimal commas, title rows, gzip or Parquet."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, NoReturn, cast

import polars as pl

from vidaudit.errors import InputError

MAX_BYTES = 2_000_000_000  # unpacked
MAX_ROWS = 30_000_000
MAX_SMALL_BYTES = 50_000_000  # labels and rosters
LINE = "line"

_SEPARATORS = ",;\t| "
_HEAD_BYTES = 1 << 16
_HEAD_ROWS = 60
_BLOCK_BYTES = 1 << 23
_SAMPLES, _SAMPLE_BYTES = 12, 1 << 15
_MISSING = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "—"]
_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.I)


@dataclass(frozen=True)
class Header:
    """The row that names a table's columns, and what stands around it."""

    path: Path
    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # the first few below it, each as wide as `names`
    separator: str = ","
    line: int = 1
    offset: int = 0  # the byte at which the rows start

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if row[column]]

    @cached_property
    def decimal_mark(self) -> str | None:
        """Comma or point, where the first rows show it. A cell such as 1,234 shows nothing."""
        numbers = [cell for row in self.rows for cell in row if is_number(cell)]
        telling = [n for n in numbers if not re.fullmatch(_grouped("[.,]"), n)]
        marks = [m[1] for n in telling if (m := re.search(r"([.,])[^.,]*$", n)) and n.count(m[1]) == 1]
        return max(".,", key=marks.count) if marks else None


def squash(name: str) -> str:
    """A name without case, spaces or punctuation, for comparing."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def tidy_name(name: str) -> str:
    """One spelling for names that look the same, so that one person is not counted as two."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> tuple[pl.DataFrame, Header]:
    """The named columns of a small table as trimmed text, null where empty, with each row's `line`."""
    known = {squash(name): name for name in (*required, *optional)}

    def wanted(names: Sequence[str]) -> list[str | None]:
        found = [known.get(squash(name)) for name in names]
        others = [(aliases or {}).get(squash(name)) for name in names]
        return [name or (other if other not in found else None) for name, other in zip(found, others, strict=True)]

    header = find_header(path, lambda names: len(set(wanted(names)) - {None}))
    found = wanted(header.names) if header else []
    if header is None or not set(required) <= set(found):
        absent = ", ".join(f"'{name}'" for name in required if name not in found)
        raise InputError(f"no column {absent}; the header must name {', '.join(required)}")
    if twice := [name for name in known.values() if found.count(name) > 1]:
        raise InputError(f"line {header.line} names the column '{twice[0]}' twice")
    columns = {name: found.index(name) for name in known.values() if name in found}
    table = pl.concat(read_blocks(header, columns, max_bytes=MAX_SMALL_BYTES))
    trimmed = pl.col(list(columns)).cast(pl.String).str.strip_chars()
    table = table.with_columns(pl.when(trimmed != "").then(trimmed))
    filled = pl.sum_horizontal(pl.col(list(columns)).is_not_null())
    first = pl.col(min(columns, key=columns.__getitem__))
    comment = first.str.starts_with("#").fill_null(False) & (filled < len(required))
    repeated = pl.all_horizontal(pl.col(name).eq_missing(header.names[i]) for name, i in columns.items())
    table = table.filter(filled > 0, ~comment, ~repeated)
    if table.is_empty():
        raise InputError("the table has no rows below its header")
    refuse(table, pl.col("overflow"), "has more cells than the header; quote those that hold the separator")
    for name in columns:
        refuse(table, pl.col(name).str.contains("\ufffd"), "is not UTF-8 text; save the file as UTF-8")
    absent_columns = [pl.lit(None, pl.String).alias(name) for name in optional if name not in columns]
    return table.drop("overflow").with_columns(absent_columns), header


def refuse(table: pl.DataFrame, wrong: pl.Expr | pl.Series, message: str) -> None:
    """Raise for the first wrong row. `message` may name its cells, as in `{person}`."""
    if (rows := table.filter(wrong)).height:
        row = rows.row(0, named=True)
        raise InputError(f"line {row[LINE]} {message.format_map({k: str(v)[:80] for k, v in row.items()})}")


def find_header(path: Path, score: Callable[[Sequence[str]], int]) -> Header | None:
    """The row near the top, under any separator, that `score` rates highest and above zero."""
    if path.suffix.lower() == ".parquet":
        with _reading():
            head = pl.read_parquet(path, n_rows=_HEAD_ROWS, glob=False)
        cells = tuple(tuple("" if cell is None else str(cell) for cell in row) for row in head.rows())
        return Header(path, tuple(head.columns), cells) if score(head.columns) else None
    lines = read_head(path).splitlines(keepends=True)[: 2 * _HEAD_ROWS]
    texts = [line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in lines]
    if texts and "\0" in texts[0]:
        raise InputError("the file is not UTF-8 text; save it as CSV in UTF-8")
    best, found = 0, None
    for index, text in enumerate(texts[:_HEAD_ROWS]):
        if found and is_number(_split(text, found[1])[0]):
            break
        for separator in (each for each in _SEPARATORS if each in text):
            if (rating := score(_split(text, separator))) > best:
                best, found = rating, (index, separator)
    if not found:
        return None
    index, separator = found
    names = _split(texts[index], separator)
    rows = [_split(text, separator) for text in texts[index + 1 :] if text.strip(_SEPARATORS)]
    padded = tuple((*row, *[""] * len(names))[: len(names)] for row in rows)
    return Header(path, names, padded, separator, index + 1, sum(map(len, lines[: index + 1])))


def read_head(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read(_HEAD_BYTES)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if its name ends in `.gz`. Failing to read them is an `InputError`."""
    with _reading(), gzip.open(path) if _packed(path) else path.open("rb") as file:
        yield cast(IO[bytes], file)


def read_blocks(
    header: Header, columns: Mapping[str, int], sample_over: int = MAX_BYTES, max_bytes: int = MAX_BYTES
) -> Iterator[pl.DataFrame]:
    """The rows, a block at a time, with `line` and `overflow`, which marks a row that is too wide.

    Of a file larger than `sample_over` bytes, only both ends and some stretches between are read.
    """
    if header.path.suffix.lower() == ".parquet":
        yield from _parquet_blocks(header, columns, sample_over, max_bytes)
        return
    width, line = len(header.names), header.line + 1
    width -= next(i for i, name in enumerate(reversed(header.names)) if name)
    extra = pl.col(str(width)).str.strip_chars()
    # An unquoted comma in a note at the end of the row moves nothing that is wanted.
    overflow = extra != "" if width - 1 in columns.values() else extra.str.contains(r"^[-\d]")
    for block in _byte_blocks(header, sample_over, max_bytes):
        with _reading():
            frame = pl.scan_csv(
                io.BytesIO(b"\n" + _tidy(block, header.separator)),
                has_header=False,
                separator=header.separator,
                schema=dict.fromkeys(map(str, range(width + 1)), pl.String),
                encoding="utf8-lossy",
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
                row_index_name=LINE,
                row_index_offset=line - 1,
            )
            picked = {name: pl.col(str(i)) for name, i in columns.items()}
            rows = frame.select(LINE, overflow=overflow.fill_null(False), **picked).collect()[1:]
        line += rows.height
        if line > MAX_ROWS:
            _too_large(max_bytes)
        yield rows


def to_numbers(cells: pl.Series, header: Header) -> tuple[pl.Series, pl.Series]:
    """The cells as numbers, null where there is none, and which of them held something else."""
    if cells.dtype != pl.String and not cells.dtype.is_numeric():
        cells = cells.cast(pl.String)
    numbers = cells.cast(pl.Float64, strict=False)
    unread = pl.repeat(False, len(cells), eager=True)
    if cells.dtype == pl.String:
        mark = header.decimal_mark
        if mark is None:
            _refuse_grouping_points(cells)
        if numbers.null_count() > cells.null_count() or mark == ",":
            cells = cells.str.strip_chars(" \t\r\u00a0\"'")
            numbers = _respell(cells, mark, header.separator).cast(pl.Float64, strict=False)
            unread = numbers.is_null() & cells.is_not_null()
            if unread.any():
                unread &= ~cells.str.to_lowercase().is_in(_MISSING).fill_null(True)
    return numbers.set(~numbers.is_finite().fill_null(True), None), unread


def _respell(cells: pl.Series, mark: str | None, separator: str) -> pl.Series:
    """Numbers with a decimal point and no grouping."""
    if cells.str.contains(r"[ '’\u00a0\u202f−]").any():
        cells = cells.str.replace_all(r"\b[ '’\u00a0\u202f](\d{3})\b", "$1").str.replace("−", "-")
    if mark is None:
        commas = cells.filter(cells.str.contains(",", literal=True))
        mark = "." if commas.str.contains(r",.*\.").any() else ","
        if mark == "," and separator != ";" and len(commas) and commas.str.contains(_grouped(",")).all():
            _ambiguous(commas[0])
    group = "," if mark == "." else "."
    if cells.str.contains(group, literal=True).any():
        grouped = cells.str.contains(_grouped(f"[{group}]", f"([{mark}]\\d*)?"))
        cells = cells.str.replace_all(group, "", literal=True).zip_with(grouped, cells)
    return cells.str.replace(",", ".", literal=True)


def _refuse_grouping_points(cells: pl.Series) -> None:
    """550 beside 1.100: whoever writes a whole number bare would not pad a fraction with zeros."""
    pointed = cells.filter(cells.str.contains(".", literal=True))
    padded = pointed.filter(pointed.str.ends_with("0"))
    if len(padded) and pointed.str.contains(_grouped("[.]")).all() and cells.str.contains(r"^\d{3}$").any():
        _ambiguous(padded[0])


def _ambiguous(cell: str) -> NoReturn:
    raise InputError(
        f"'{cell}' may hold decimals or a thousands separator; write numbers without grouping, and with a decimal point"
    )


def _grouped(mark: str, decimals: str = "") -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+{decimals}$"


def _split(text: str, separator: str) -> tuple[str, ...]:
    try:
        cells = next(csv.reader([text.strip(" ")], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return ("",)
    return tuple(cell.strip() for cell in cells) or ("",)


def _tidy(block: bytes, separator: str) -> bytes:
    """Without what Polars would take as part of a cell: old line ends, and padding."""
    if b"\n" not in block:
        block = block.replace(b"\r", b"\n")
    if separator == " ":
        return re.sub(rb"(?m)^ +|(?<= ) +", b"", block)
    return block.replace(f'{separator} "'.encode(), f'{separator}"'.encode()) if b'"' in block else block


def _byte_blocks(header: Header, sample_over: int, max_bytes: int) -> Iterator[bytes]:
    with open_bytes(header.path) as file:
        size = unpacked_size(header.path)
        if size > max_bytes:
            _too_large(max_bytes)
        file.seek(header.offset)
        if size > max(sample_over, 4 * _SAMPLES * _SAMPLE_BYTES) and b"\n" in read_head(header.path):
            for sample in range(1, _SAMPLES + 1):
                yield file.read(_SAMPLE_BYTES) + file.readline(_HEAD_BYTES)
                file.seek(max(file.tell(), size * sample // _SAMPLES - _SAMPLE_BYTES))
                file.readline(_HEAD_BYTES)
        yield file.read(_BLOCK_BYTES) + file.readline(_HEAD_BYTES)
        while block := file.read(_BLOCK_BYTES):
            if file.tell() > max_bytes:
                _too_large(max_bytes)
            yield block + file.readline(_HEAD_BYTES)


def _parquet_blocks(
    header: Header, columns: Mapping[str, int], sample_over: int, max_bytes: int
) -> Iterator[pl.DataFrame]:
    with _reading():
        table = pl.scan_parquet(header.path, glob=False, row_index_name=LINE, row_index_offset=2)
        count = table.select(pl.len()).collect().item()
        if count > MAX_ROWS or header.path.stat().st_size > max_bytes:
            _too_large(max_bytes)
        table = table.select(LINE, overflow=False, **{name: pl.nth(i + 1) for name, i in columns.items()})
        stretch = _SAMPLE_BYTES // 8
        if header.path.stat().st_size > sample_over and count > 3 * stretch:
            starts = (0, (count - stretch) // 2, count - stretch)
            table = pl.concat(table.slice(start, stretch) for start in starts)
        rows = table.collect()
    yield rows


def unpacked_size(path: Path) -> int:
    size = path.stat().st_size
    if not _packed(path) or size < 4:
        return size
    with path.open("rb") as file:
        file.seek(-4, io.SEEK_END)
        stated = int.from_bytes(file.read(), "little")
    return stated if stated < 1100 * size else size  # beyond what gzip can pack: the file is cut short


def _packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _too_large(max_bytes: int) -> NoReturn:
    raise InputError(f"a table may hold at most {max_bytes // 10**6:,} MB and {MAX_ROWS:,} rows; split it")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"not a table that can be read: {str(error).splitlines()[0][:120]}") from error
