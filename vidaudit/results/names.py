"""Who was in which seat at each moment of a trip: as stored, by the roster, and by trip.toml."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import PurePath
from types import MappingProxyType
from typing import NamedTuple

from vidaudit import dates, spans
from vidaudit.results.records import TripRecord
from vidaudit.spans import Spans
from vidaudit.trips.roster import Roster

_RUN_ON_S = 900.0  # whoever is named has set off this much early, or driven on this much longer
_MIN_SHIFT_S = 2.0


class Shift(NamedTuple):
    from_s: float
    to_s: float
    people: dict[str, str]


class Declared(NamedTuple):
    """The people that trip.toml names."""

    people: Mapping[str, str] = MappingProxyType({})
    corrects: bool = True  # or only fills in


def rostered_vehicle(record: TripRecord, roster: Roster) -> str | None:
    folders = [] if record.vehicle_declared else reversed(PurePath(record.files[0].path).parent.parts)
    return roster.vehicle(filter(None, [record.vehicle, *folders]))


def shifts_of(record: TripRecord, stored: Sequence[Shift], roster: Roster, declared: Declared) -> list[Shift]:
    """Each source corrects the one before, seat by seat and only where it names someone. A flight is never cut."""
    rostered, duties = _rostered(record, roster)
    run_on = [Shift(each.from_s - _RUN_ON_S, each.to_s + _RUN_ON_S, each.people) for each in stored]
    edges = {edge for shift in (*run_on, *stored, *rostered) for edge in shift[:2] if not record.is_flight}
    inside = (edge for edge in edges if _MIN_SHIFT_S <= edge <= record.duration_s - _MIN_SHIFT_S)
    shifts: list[Shift] = []
    for from_s, to_s in pairwise(sorted({0, record.duration_s or 1, *inside})):
        was, near, given = (
            [s.people for s in each if record.is_flight or s.from_s <= (from_s + to_s) / 2 < s.to_s]
            for each in (stored, run_on, rostered)
        )
        layers: list[Mapping[str, str]] = [*(was or near), *given]
        layers = [*layers, declared.people] if declared.corrects or not any(was) else [declared.people, *layers]
        people = {seat: person for layer in layers for seat, person in layer.items()}
        if shifts and (shifts[-1].people == people or to_s - from_s < _MIN_SHIFT_S):
            shifts[-1] = shifts[-1]._replace(to_s=to_s)
        else:
            shifts.append(Shift(from_s, to_s, people))
    for end, inner in ((0, 1), (-1, -2)):
        nobodys = len(shifts) > 1 and not shifts[end].people and not spans.covered(duties, *shifts[end][:2])
        if rostered and nobodys and _length_s(shifts[end]) <= min(_length_s(shifts[inner]), _RUN_ON_S):
            both = (*shifts[end][:2], *shifts[inner][:2])
            shifts[inner] = Shift(min(both), max(both), shifts[inner].people)
            del shifts[end]
    return shifts


def _length_s(shift: Shift) -> float:
    return shift.to_s - shift.from_s


def _rostered(record: TripRecord, roster: Roster) -> tuple[list[Shift], Spans]:
    """With the time for which it names anyone, even if it names two."""
    if not (vehicle := rostered_vehicle(record, roster)):
        return [], spans.EMPTY
    local_s = dates.reading(record.start_local) if record.start_local else None
    utc_s = record.start_utc.timestamp() if record.start_utc else None
    duties = [] if record.is_flight or record.clock_doubt_s else roster.duties_s(vehicle, local_s, utc_s)
    duties = [
        (max(from_s, 0), min(to_s, record.duration_s))
        for from_s, to_s in duties
        if from_s < record.duration_s and to_s > 0
    ]
    shifts = [
        Shift(a, b, roster.people(vehicle, local_s and local_s + a, utc_s and utc_s + a, b - a, record.clock_doubt_s))
        for a, b in pairwise(sorted({0, record.duration_s or 1, *(edge for duty in duties for edge in duty)}))
    ]
    return shifts if any(shift.people for shift in shifts) else [], spans.merge(duties)
