"""Taking people's names out of comments."""

import re
from collections.abc import Callable, Collection, Iterable

from vidaudit.results.records import TripOutline

SOMEONE = "[someone else]"


def people_of(records: Iterable[TripOutline]) -> set[str]:
    return {person for record in records for person in record.people.values()}


def without_names(people: Collection[str], spared: Collection[str]) -> Callable[[str], str]:
    """Each whole name goes, and each word of one that is not also in a spared name or a job's."""
    common = {word.casefold() for name in spared for word in _words(name)} | {
        "driver",
        "pilot",
        "captain",
        "the",
        "van",
    }
    names = {name for name in people if name.casefold() not in map(str.casefold, spared)}
    parts = names | {word for name in names for word in _words(name) if word.casefold() not in common}
    spellings = (r"\s*".join(map(re.escape, part.split())) for part in sorted(parts, key=len, reverse=True))
    pattern = re.compile(rf"(?i)(?<![a-z\d])({'|'.join(spellings)})(?![a-z\d])")
    return lambda comment: pattern.sub(SOMEONE, comment) if parts else comment


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]{3,}", name)
