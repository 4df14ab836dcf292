"""An audit as tidy tables: a row an event, a trip, or a driver's week. Flights' identities are null."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from vidaudit.report import safety, words
from vidaudit.report.tally import PARTS, Row, Trip
from vidaudit.report.view import View
from vidaudit.results.purge import delete_by
from vidaudit.results.records import EVENT_SCHEMA
from vidaudit.rules.registry import describe

_LOCAL = pl.Datetime("us")
_WHO: dict[str, Any] = {"person": pl.String, "vehicle": pl.String, "start_local": _LOCAL}
_EVENTS: dict[str, Any] = {"event_id": pl.String, "trip": pl.String, **_WHO, **EVENT_SCHEMA}
_EVENTS |= {"group": pl.String, "duration_s": pl.Float64, "speed_mph": pl.Float64}
_EVENTS |= {"reviewer": pl.String, "comment": pl.String}
_HOURS: dict[str, Any] = dict.fromkeys(("hours_recorded", "hours_seen"), pl.Float64) | {"findings": pl.Int64}
_TRIPS: dict[str, Any] = {"trip": pl.String, **_WHO, "start_utc": EVENT_SCHEMA["start_utc"], "is_flight": pl.Boolean}
_TRIPS |= _HOURS | {f"{part}_seen": pl.Float64 for part in PARTS}
_TRIPS |= {"outcome": pl.String, "policy": pl.String, "delete_by": pl.Date}
_WEEKS: dict[str, Any] = {"person": pl.String, "vehicle": pl.String, "week": pl.Date, "trips": pl.Int64, **_HOURS}
_WEEKS |= dict.fromkeys(("findings_per_hour", "change_per_hour"), pl.Float64)
_WEEKS |= dict.fromkeys(("repeats", "repeats_after_coaching", "score"), pl.Int64)


def events(views: Sequence[View]) -> pl.DataFrame:
    return pl.DataFrame([_event(view, *pair) for view in views for pair in view.ranked], _EVENTS)


def trips(views: Sequence[View]) -> pl.DataFrame:
    rows = [
        {
            **{name: getattr(trip.record, name) for name in _TRIPS if hasattr(trip.record, name)},
            "person": ", ".join(trip.record.people.values()) or None,
            "hours_recorded": trip.tally.recorded_s / 3600,
            "hours_seen": trip.tally.in_view_s / 3600,
            "findings": trip.tally.findings,
            **{f"{part}_seen": trip.tally.share(trip.tally.observed_s[part]) for part in PARTS},
            "delete_by": delete_by(trip.stored) if view.named else None,
        }
        for view in views
        for trip in view.trips
    ]
    return pl.DataFrame(rows, _TRIPS)


def driver_weeks(views: Sequence[View]) -> pl.DataFrame:
    """Without weeks that lie wholly before the chosen trips."""
    chosen = {trip.record.trip for view in views for trip in view.trips}
    rows = [
        {
            "person": week.trips[0].record.people.get("driver") and week.driver,
            "vehicle": ", ".join(sorted({trip.record.vehicle for trip in week.trips if trip.record.vehicle})) or None,
            "week": week.monday,
            "trips": len(week.trips),
            "hours_recorded": week.tally.recorded_s / 3600,
            "hours_seen": week.tally.in_view_s / 3600,
            "findings": week.tally.findings,
            "findings_per_hour": week.per_hour,
            "change_per_hour": week.change,
            "repeats": week.repeats.total(),
            "repeats_after_coaching": week.after_coaching.total(),
            "score": safety.score(week.tally).value,
        }
        for view in views
        if not view.of_flights
        for own in view.weeks.values()
        for week in own
        if any(trip.record.trip in chosen for trip in week.trips)
    ]
    return pl.DataFrame(rows, _WEEKS).sort("person", "vehicle", "week")


def _event(view: View, trip: Trip, event: Row) -> Row:
    verdict, speed_kmh = view.verdict(event), event["speed_kmh"]
    return event | {
        "trip": trip.record.trip,
        "seat": event["whose"],
        "person": trip.person(event),
        "vehicle": trip.record.vehicle,
        "start_local": trip.local_time(event),
        "group": describe(event["behaviour"]).group,
        "speed_mph": speed_kmh and round(speed_kmh / words.KM_PER_MILE, 1),
        "reviewer": verdict and verdict.reviewer,
        "comment": view.comment(event),
    }
