"""Small stored trips, for the tests of scoring and review."""

import hashlib
from datetime import date

import polars as pl

from vidaudit.results.decisions import Verdict
from vidaudit.results.records import EVENT_SCHEMA, Provenance, StoredFile, TripRecord
from vidaudit.results.verdicts import anchors_of, event_span


def trip(name, *sources, length_s=60.0, **fields):
    """A trip of equally long files, which are known by their names as real ones are by their content."""
    files = [
        StoredFile(
            source=source,
            path=f"/cards/{source}",
            sha256=hashlib.sha256(source.encode()).hexdigest(),
            kind="video",
            trip_start_s=i * length_s,
            duration_s=length_s,
        )
        for i, source in enumerate(sources or [f"{name}.mp4"])
    ]
    provenance = Provenance(version="0", models={}, device="cpu", sampling="adaptive")
    fields = {"scanned_on": date(2026, 3, 2), "files": files, "duration_s": length_s * len(files)} | fields
    return TripRecord(trip=name, fingerprint="", provenance=provenance, **fields)


def events_of(record, *found, seat="driver", status="finding", severity="medium"):
    """Event rows from (behaviour, start, end) on the trip's clock."""
    rows = []
    for behaviour, start_s, end_s in found:
        file = record.file_at(start_s)
        rows.append(
            {
                "event_id": hashlib.sha256(f"{record.trip}{seat}{behaviour}{start_s}".encode()).hexdigest()[:16],
                "trip": record.trip,
                "seat": seat,
                "source": file.source,
                "source_sha256": file.sha256,
                "start_s": start_s - file.trip_start_s,
                "end_s": end_s - file.trip_start_s,
                "trip_start_s": start_s,
                "confidence": 0.9,
                "severity": severity,
                "reason": "Seen for long enough.",
                "origin": "video",
                "behaviour": behaviour,
                "judged_behaviour": behaviour,
                "status": status,
                "judged_status": status,
            }
        )
    return pl.DataFrame(rows, schema=EVENT_SCHEMA)


def verdict_on(record, event, decision, **fields):
    anchors = anchors_of(record, "video", event["seat"], *event_span(event))
    about = {"anchors": anchors, "seat": event["seat"], "behaviour": event["judged_behaviour"]}
    return Verdict(reviewer="Auditor 1", decision=decision, **about, **fields)
