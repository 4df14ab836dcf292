"""Finding every file under the given paths, once each, with the settings that apply to it."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vidaudit.dates import DateOrder
from vidaudit.errors import InputError, Problem, UsageError
from vidaudit.files import RESULTS_MARKER
from vidaudit.trips.config import FILE_NAME, FileConfig, FolderConfig
from vidaudit.trips.names import card_of

# Hidden files, but for 70mai's folder of logs; Excel's lock files; and what systems leave on a card.
_PASSED_OVER = re.compile(
    r"(?is)\.(?!gps$).*|~\$.*|system volume information|\$recycle\.bin|lost\+found|__macosx|@eadir"
)


@dataclass(frozen=True, eq=False)
class Found:
    path: Path
    source: str
    config: FileConfig
    named: bool = False  # given by itself, not met in a folder

    @cached_property
    def card(self) -> Path:
        return card_of(self.path.parent)


@dataclass
class Leftovers:
    """What became of the files that are in no trip."""

    base: Path
    skipped: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def source(self, path: Path) -> str:
        inside = path.is_relative_to(self.base)
        name = (
            path.relative_to(self.base).as_posix() if inside else os.path.relpath(path, self.base).replace(os.sep, "/")
        )
        # A name in another system's encoding must still be text that can be stored.
        return re.sub("[\ud800-\udfff]", lambda odd: f"%{ord(odd[0]) & 0xFF:02X}", name)

    def skip(self, found: Found, reason: str) -> None:
        self.skipped[found.source] = reason

    def fault(self, found: Found, cause: object) -> None:
        self.problems.append(Problem(found.source, str(cause)))


def discover(paths: Sequence[Path]) -> tuple[list[Found], Leftovers]:
    given = sorted({path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in paths})
    try:
        base = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in given]))
    except ValueError as error:
        raise UsageError("the paths are on different drives; scan each drive by itself") from error
    walk = _Walk(Leftovers(base))
    return sorted(walk.files(given), key=lambda found: found.source), walk.leftovers


def date_order_for(paths: Sequence[Path]) -> DateOrder | None:
    """What `trip.toml` says for the first of these files or folders for which it says anything."""
    for path in map(Path.resolve, paths):
        folder = path if path.is_dir() else path.parent
        if (config := _Walk(Leftovers(folder)).config(folder)) and (order := config.of(path).date_order):
            return order
    return None


class _Walk:
    def __init__(self, leftovers: Leftovers) -> None:
        self.leftovers = leftovers
        self._configs: dict[Path, FolderConfig | None] = {}
        self._seen: set[str] = set()

    def files(self, given: list[Path]) -> Iterator[Found]:
        # Links wait until last, so that what they point at keeps its own name.
        waiting = deque((path, os.path.realpath(path), path.is_dir()) for path in given)
        named = set(given)
        while waiting:
            path, real, is_folder = waiting.popleft()
            if real in self._seen:
                if not is_folder and path not in named:
                    self.leftovers.skipped[self.leftovers.source(path)] = "a link to a file that is read already"
                continue
            self._seen.add(real)
            if not is_folder:
                yield from self._file(path, path in named)
                continue
            for entry in self._entries(path):
                if entry.is_symlink():
                    waiting.append((Path(entry), os.path.realpath(entry), Path(entry).is_dir()))
                elif entry.is_dir():
                    waiting.appendleft((Path(entry), os.path.realpath(entry), True))
                else:
                    waiting.appendleft((Path(entry), f"{real.rstrip(os.sep)}{os.sep}{entry.name}", False))

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            self.leftovers.problems.append(
                Problem(self.leftovers.source(folder), f"cannot be listed: {error.strerror}")
            )
            return []
        if any(entry.name == RESULTS_MARKER for entry in entries):
            self.leftovers.skipped[self.leftovers.source(folder)] = "a results folder"
            return []
        return [entry for entry in entries if not _PASSED_OVER.fullmatch(entry.name)]

    def _file(self, path: Path, named: bool) -> Iterator[Found]:
        source, config = self.leftovers.source(path), self.config(path.parent)
        if path.name.lower() == FILE_NAME:
            return
        if path.name.lower() == f"{FILE_NAME}.txt":
            self.leftovers.problems.append(
                Problem(source, f"these settings are not used; rename the file to {FILE_NAME}")
            )
        elif path.name.startswith("._"):
            self.leftovers.skipped[source] = "not footage"
        elif config is None:
            self.leftovers.skipped[source] = f"not audited until its {FILE_NAME} is mended"
        elif os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises where a folder may not be entered
            yield Found(path, source, config.of(path), named)
        else:
            self.leftovers.problems.append(Problem(source, "cannot be read: a broken link, or no ordinary file"))

    def config(self, folder: Path) -> FolderConfig | None:
        """None below a bad `trip.toml`: a guess could blame the wrong person, or put a flight in a fleet."""
        if folder in self._configs:
            return self._configs[folder]
        config: FolderConfig | None = FolderConfig()
        for each in reversed((folder, *folder.parents)):
            if each not in self._configs:
                spellings = (each / name for name in (FILE_NAME, FILE_NAME.capitalize(), FILE_NAME.upper()))
                if config and (path := next(filter(os.path.isfile, spellings), None)):
                    try:
                        config = config.with_file(path)
                    except InputError as error:
                        message = f"{error}; the files in its folder were not audited"
                        self.leftovers.problems.append(Problem(self.leftovers.source(path), message))
                        config = None
                self._configs[each] = config
            config = self._configs[each]
        return config
