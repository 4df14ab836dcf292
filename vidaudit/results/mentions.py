"""Taking people's names out of comments."""

import re
from collections.abc import Callable, Collection, Iterable

from vidaudit.results.decisions import MAX_COMMENT_CHARS
from vidaudit.results.records import TripOutline

SOMEONE = "[someone else]"
_JOBS = {"driver", "pilot", "captain", "the", "van"}


def people_of(records: Iterable[TripOutline]) -> set[str]:
    return {person for record in records for person in record.people.values()}


def without_names(people: Collection[str], spared: Collection[str], for_good: bool = False) -> Callable[[str], str]:
    """Each whole name goes, and each word of one that is not also in a spared name or a job's.

    Where that is `for_good`, a lone word needs its capital, since Ash and Will are words too.
    """
    common = {word.casefold() for name in spared for word in _words(name)} | _JOBS
    names = {name for name in people if name.casefold() not in map(str.casefold, spared)}
    lone = {word for name in names for word in _words(name) if word.casefold() not in common}
    spellings = [r"\s*".join(map(re.escape, name.split())) for name in sorted(names, key=len, reverse=True)]
    spellings += [f"(?-i:{word[0].upper()}){word[1:]}" if for_good else word for word in lone]
    pattern = re.compile(rf"(?i)(?<![a-z\d])({'|'.join(spellings)})(?![a-z\d])")
    return lambda comment: pattern.sub(SOMEONE, comment)[:MAX_COMMENT_CHARS] if names else comment


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]{3,}", name)
