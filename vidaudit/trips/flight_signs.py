"""Which files may be a flight's. Any sign will do, since a pilot must never be pictured or named by mistake."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from vidaudit.terms import PILOTS
from vidaudit.trips.config import FILE_NAME
from vidaudit.trips.discover import Found, Leftovers
from vidaudit.trips.draft import Draft
from vidaudit.trips.placing import home_of

_HEAD_BYTES = 1 << 13
_IN_A_LOG = re.compile(rb"#airframe_info|lcl ?date.*gndspd|callsign.*position|bank.{1,3}pitch|foreflight", re.I)
_LOG_NAME = re.compile(r"log_\d{6,8}_\d{6}_\w{0,4}\.csv", re.I)  # a G1000's
_IN_SETTINGS = re.compile(rb"flight(?!\s*=\s*false)|\b(left|right)\s*=|\[\[rest", re.I)


class FlightSigns:
    def __init__(
        self, logs: Sequence[Found], drafts: Sequence[Draft], leftovers: Leftovers, has_pilots: Callable[[Found], bool]
    ) -> None:
        self._leftovers, self._has_pilots = leftovers, has_pilots
        read = {source for draft in drafts for log in draft.logs for source in log.sources}
        unread = (log for log in logs if log.source not in read)
        # A flight log that cannot be read cannot be placed either, so it speaks for all its folder.
        self._folders = {
            home_of(log) for log in unread if _LOG_NAME.fullmatch(log.path.name) or _holds(log.path, _IN_A_LOG)
        }
        broken = (leftovers.base / problem.file for problem in leftovers.problems)
        self._folders |= {
            path.parent for path in broken if FILE_NAME in path.name.lower() and _holds(path, _IN_SETTINGS)
        }
        self._cards = {draft.card for draft in drafts if draft.is_flight}

    def show_a_flight(self, found: Found, logged: bool) -> bool:
        """`logged` says that it goes with a flight log."""
        config = found.config
        if config.flight is not None:
            return config.flight
        seats = {*config.people, *config.cameras, *config.seats}
        signs = (logged, config.flight_number, config.rest, seats & set(PILOTS), self._has_pilots(found))
        return any(signs) or not self._folders.isdisjoint(found.path.parents)

    def sources(self, files: Sequence[Found]) -> frozenset[str]:
        """Of the files that are skipped or have a problem, those that may be a flight's."""
        by_source, base = {found.source: found for found in files}, self._leftovers.base
        return frozenset(
            source
            for source in {*self._leftovers.skipped, *(problem.file for problem in self._leftovers.problems)}
            if ((found := by_source.get(source)) and self.show_a_flight(found, found.card in self._cards))
            or (not found and not (self._folders | self._cards).isdisjoint((base / source).parents))
        )


def _holds(path: Path, signs: re.Pattern[bytes]) -> bool:
    """In whatever encoding: without its zeros, UTF-16 spells the same."""
    try:
        with path.open("rb") as file:
            return bool(signs.search(file.read(_HEAD_BYTES).replace(b"\0", b"")))
    except OSError:
        return False
