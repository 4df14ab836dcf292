"""Every event as CSV, worst first."""

import csv
import io
from datetime import datetime

from vidaudit.report.tally import Row, Trip
from vidaudit.report.view import View
from vidaudit.rules.registry import describe

_SHAREABLE = ("seat", "behaviour", "status", "severity", "phase", "trip_start_s", "duration_s", "confidence")
_NAMED = ("start_utc", "source", "start_s", "end_s", "source_sha256", "event_id")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # spreadsheets also act on the full-width forms

CSV_MARK = b"trip,seat,behaviour,status,severity,phase,"
NAMED_CSV_MARK = b",verdict,person,"


def to_csv(view: View) -> bytes:
    columns = ["trip", *_SHAREABLE, "group", "reason", "origin", "verdict"]
    if view.named:
        columns += ["person", "vehicle", "flight_number", "start_local", *_NAMED]
        columns += ["reviewer", "reviewed_at", "comment", "policy", "policy_sha256", "models", "version"]
        columns += ["speed_kmh", "lat_deg", "lon_deg", "dismissed_as", "coached_on", "disputed_on"]
    columns += ["height_ft"] * view.of_flights
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    for trip, event in view.ranked:
        row = event | {"trip": trip.record.trip, "seat": event["whose"], "group": describe(event["behaviour"]).group}
        row |= _details(view, trip, event) if view.named else {}
        writer.writerow(row[column] if column.endswith("_deg") else cell(row[column]) for column in columns)
    # Without the byte order mark, Excel garbles every name that is not ASCII.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _details(view: View, trip: Trip, event: Row) -> Row:
    record, verdict = trip.record, view.verdict(event)
    start_local = trip.local_time(event)
    return {
        "person": trip.person(event),
        "vehicle": record.vehicle,
        "flight_number": record.flight_number,
        "start_local": start_local and f"{start_local:%Y-%m-%d %H:%M:%S}",
        "reviewer": verdict and verdict.reviewer,
        "reviewed_at": verdict and verdict.at,
        "comment": view.comment(event),
        "policy": record.policy,
        "policy_sha256": record.policy_sha256,
        "models": " ".join(f"{name}:{digest}" for name, digest in record.provenance.models.items()),
        "version": record.provenance.version,
    }


def cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 3)
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))):
        return f"'{value}"
    return value
