"""What a command did to the stored trips, in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vidaudit.results.records import TripOutline, TripRecord


@dataclass(frozen=True)
class Changes:
    added: list[str]
    changed: dict[str, str]  # by trip, what is different

    @classmethod
    def between(cls, before: Mapping[str, TripOutline], after: Sequence[TripRecord]) -> "Changes":
        known = (record for record in after if record.trip in before)
        words = {record.trip: "; ".join(_differences(before, record)) for record in known}
        return cls(
            [record.trip for record in after if record.trip not in before], {k: v for k, v in words.items() if v}
        )


def _differences(before: Mapping[str, TripOutline], now: TripRecord) -> Iterator[str]:
    def facts(trip: TripOutline) -> dict[str, object]:
        return {
            "named": ", ".join(trip.people.values()) or "nobody",
            "vehicle": trip.vehicle or "unknown",
            "policy": trip.policy,
            "length": f"{trip.duration_s:,.0f} s",
            "files": len(trip.files),
            "findings": trip.findings,
            "outcome": trip.outcome,
        }

    was = facts(before[now.trip])
    yield from (
        f"{name} {was[name]} to {value}" for name, value in facts(now).items() if was[name] not in (value, None)
    )
    yield from (f"takes in {name}" for name in now.former_names if name in before)
