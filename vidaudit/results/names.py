"""Who was in which seat at each moment of a trip: as stored, by the roster, and by trip.toml."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from vidaudit import dates
from vidaudit.results.records import TripRecord
from vidaudit.trips.roster import Roster

_RUN_ON_S = 900.0  # whoever is named has set off this much early, or driven on this much longer
_MIN_SHIFT_S = 2.0


class Shift(NamedTuple):
    from_s: float
    to_s: float
    people: dict[str, str]


def rostered_vehicle(record: TripRecord, roster: Roster) -> str | None:
    folders = [] if record.vehicle_declared else reversed(PurePath(record.files[0].path).parent.parts)
    return roster.vehicle(filter(None, [record.vehicle, *folders]))


def shifts_of(record: TripRecord, stored: Sequence[Shift], roster: Roster, declared: dict[str, str]) -> list[Shift]:
    """Each source corrects the one before, seat by seat and only where it names someone. A flight is never cut."""
    rostered = _rostered(record, roster)
    layers = [*(Shift(s.from_s - _RUN_ON_S, s.to_s + _RUN_ON_S, s.people) for s in stored), *stored, *rostered]
    times = {edge for layer in layers for edge in layer[:2] if _MIN_SHIFT_S <= edge <= record.duration_s - _MIN_SHIFT_S}
    shifts: list[Shift] = []
    for from_s, to_s in pairwise(sorted({0, record.duration_s or 1, *(() if record.is_flight else times)})):
        named = (
            layer.people for layer in layers if record.is_flight or layer.from_s <= (from_s + to_s) / 2 < layer.to_s
        )
        people = {seat: person for each in (*named, declared) for seat, person in each.items()}
        if shifts and (shifts[-1].people == people or to_s - from_s < _MIN_SHIFT_S):
            shifts[-1] = shifts[-1]._replace(to_s=to_s)
        else:
            shifts.append(Shift(from_s, to_s, people))
    for end, inner in ((0, 1), (-1, -2)):
        if (
            len(shifts) > 1
            and not shifts[end].people
            and _length_s(shifts[end]) <= min(_length_s(shifts[inner]), _RUN_ON_S)
        ):
            edges = (*shifts[end][:2], *shifts[inner][:2])
            shifts[inner] = Shift(min(edges), max(edges), shifts[inner].people)
            del shifts[end]
    return shifts


def _length_s(shift: Shift) -> float:
    return shift.to_s - shift.from_s


def _rostered(record: TripRecord, roster: Roster) -> list[Shift]:
    if not (vehicle := rostered_vehicle(record, roster)):
        return []
    local_s = dates.reading(record.start_local) if record.start_local else None
    utc_s = record.start_utc.timestamp() if record.start_utc else None
    changes = [] if record.is_flight or record.clock_doubt_s else roster.changes(vehicle, local_s, utc_s)
    edges = sorted({0, record.duration_s or 1, *(at_s for at_s in changes if 0 < at_s < record.duration_s)})
    return [
        Shift(a, b, roster.people(vehicle, local_s and local_s + a, utc_s and utc_s + a, b - a, record.clock_doubt_s))
        for a, b in pairwise(edges)
    ]
