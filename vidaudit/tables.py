"""Tables as people and devices save them: any separator, decimal commas, title rows, gzip or Parquet."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NoReturn

import polars as pl

from vidaudit.errors import InputError
from vidaudit.text import HEAD_BYTES, decoded, open_text, read_head, unpacked_size

MAX_BYTES = 2_000_000_000  # unpacked
MAX_ROWS = 30_000_000
LINE = "line"

_SEPARATORS = ",;\t| "
_HEAD_ROWS = 60
_BLOCK_BYTES = 1 << 22
_SAMPLES, _SAMPLE_BYTES = 12, 1 << 15
_MISSING = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "—"]
_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.I)


@dataclass(frozen=True)
class Header:
    """The row that names a table's columns, and what stands around it."""

    path: Path
    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # the first few below it, each as wide as `names`
    separator: str  # none in Parquet
    above: tuple[tuple[str, ...], ...] = ()

    @property
    def line(self) -> int:
        return len(self.above) + 1

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if row[column]]

    @cached_property
    def decimal_mark(self) -> str | None:
        """Comma or point, where the first rows show it. A cell such as 1,234 shows nothing."""
        numbers = [cell for row in self.rows for cell in row if is_number(cell)]
        telling = [n for n in numbers if not re.fullmatch(_grouped("[.,]"), n)]
        marks = [m[1] for n in telling if (m := re.search(r"([.,])[^.,]*$", n)) and n.count(m[1]) == 1]
        return max(".,", key=marks.count) if marks else None


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def find_header(path: Path, score: Callable[[Sequence[str]], int]) -> Header | None:
    """The row near the top, under any separator, that `score` rates highest and above zero."""
    if not is_parquet(head := read_head(path)):
        return header_in(path, decoded(head), score)
    with _reading():
        top = pl.read_parquet(path, n_rows=_HEAD_ROWS, glob=False)
    cells = tuple(tuple("" if cell is None else str(cell) for cell in row) for row in top.rows())
    return Header(path, tuple(top.columns), cells, separator="") if score(top.columns) else None


def is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1")


def header_in(path: Path, text: str, score: Callable[[Sequence[str]], int]) -> Header | None:
    texts = [line.lstrip("\ufeff") for line in re.split("\r\n?|\n", text[:HEAD_BYTES])[: 2 * _HEAD_ROWS]]
    best, found = 0, None
    for index, line in enumerate(texts[:_HEAD_ROWS]):
        if found and is_number(_split(line, found[1])[0]):
            break
        for separator in [each for each in _SEPARATORS[:-1] if each in line] or " ":
            if (rating := score(_split(line, separator))) > best:
                best, found = rating, (index, separator)
    if not found:
        return None
    index, separator = found
    names = _split(texts[index], separator)
    rows = [_split(line, separator) for line in texts[index + 1 :] if line.strip(_SEPARATORS)]
    padded = tuple((*row, *[""] * len(names))[: len(names)] for row in rows)
    return Header(path, names, padded, separator, tuple(_split(line, separator) for line in texts[:index]))


def read_blocks(
    header: Header, columns: Mapping[str, int], sample_over: int = MAX_BYTES, text: str | None = None
) -> Iterator[pl.DataFrame]:
    """The rows, a block at a time, with `line` and `overflow`, which marks a row that is too wide.

    Of a file larger than `sample_over` bytes, only both ends and some stretches between are read. `text` is the
    whole table, where that is at hand.
    """
    if not header.separator:
        yield from _parquet_blocks(header, columns, sample_over)
        return
    width, line = len(header.names), header.line + 1
    width -= next(i for i, name in enumerate(reversed(header.names)) if name)
    extra = pl.col(str(width)).str.strip_chars()
    # An unquoted comma in a note at the end of the row moves nothing that is wanted.
    overflow = extra != "" if width - 1 in columns.values() else extra.str.contains(r"^[-\d]")
    whole = text and ["".join(islice(io.StringIO(text, None), header.line, None))]
    for block in whole or _text_blocks(header, sample_over):
        with _reading():
            frame = pl.scan_csv(
                io.BytesIO(b"\n" + _unpadded(block.encode(), header.separator)),
                has_header=False,
                separator=header.separator,
                schema=dict.fromkeys(map(str, range(width + 1)), pl.String),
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
            _too_large()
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


def _unpadded(block: bytes, separator: str) -> bytes:
    """Without the spaces that Polars would take as part of a cell."""
    if separator == " ":
        return re.sub(rb"(?m)^ +|(?<= ) +", b"", block)
    return block.replace(f'{separator} "'.encode(), f'{separator}"'.encode()) if b'"' in block else block


def _text_blocks(header: Header, sample_over: int) -> Iterator[str]:
    with open_text(header.path) as file:
        if (size := unpacked_size(header.path)) > MAX_BYTES:
            _too_large()
        for _ in range(header.line):
            file.readline()
        if size > max(sample_over, 4 * _SAMPLES * _SAMPLE_BYTES) and "16" not in file.encoding:
            for sample in range(1, _SAMPLES + 1):
                yield file.read(_SAMPLE_BYTES) + file.readline(HEAD_BYTES)
                file.seek(size * sample // _SAMPLES - _SAMPLE_BYTES)
                file.readline(HEAD_BYTES)
        yield file.read(_BLOCK_BYTES) + file.readline(HEAD_BYTES)
        for count, block in enumerate(iter(lambda: file.read(_BLOCK_BYTES), ""), 1):
            if count * _BLOCK_BYTES > MAX_BYTES:
                _too_large()
            yield block + file.readline(HEAD_BYTES)


def _parquet_blocks(header: Header, columns: Mapping[str, int], sample_over: int) -> Iterator[pl.DataFrame]:
    with _reading():
        table = pl.scan_parquet(header.path, glob=False, row_index_name=LINE, row_index_offset=2)
        count, size = table.select(pl.len()).collect().item(), header.path.stat().st_size
        if count > MAX_ROWS or size > MAX_BYTES:
            _too_large()
        table = table.select(LINE, overflow=False, **{name: pl.nth(i + 1) for name, i in columns.items()})
        length = _SAMPLE_BYTES // 8
        if size > sample_over and count > 3 * length:
            starts: Sequence[int] = (0, (count - length) // 2, count - length)
        else:
            starts = range(0, count + 1, length := _BLOCK_BYTES // 32)
        for start in starts:
            yield table.slice(start, length).collect()


def _too_large() -> NoReturn:
    raise InputError(f"a table may hold at most {MAX_BYTES // 10**6:,} MB and {MAX_ROWS:,} rows; split it")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"not a table that can be read: {str(error).splitlines()[0][:120]}") from error
