"""Results folders with invented trips, for tests of the report."""

import hashlib
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl

from vidaudit.results.records import EVENT_SCHEMA, Provenance, StoredFile, TripRecord
from vidaudit.rules.policy import load_policy
from vidaudit.rules.registry import BEHAVIOURS
from vidaudit.signals import Signals

MONDAY = datetime(2031, 3, 10, 8, 5)
ROAD = ("eyes", "hands", "eyes_closed", "yawn", "looking_away", "phone_call", "smoking", "camera_blocked")
PHASES = ["taxi", "take-off", "climb", "cruise", "descent", "approach", "landing"]


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def event(behaviour, at_s, severity="high", **columns):
    return {"behaviour": behaviour, "trip_start_s": float(at_s), "severity": severity, **columns}


def add_trip(results, name, events=(), *, hours=1.0, seen=1.0, source=None, signals=None, **fields):
    """Store a judged trip in which everything could be seen for the first `seen` of the time."""
    duration_s, source = hours * 3600, source or f"{name}/cabin.mp4"
    seats = fields.get("seats", ["driver"])
    policy = "cockpit" if fields.get("is_flight") else "fleet"
    file = StoredFile(
        source=source,
        path=str(results.path / "gone" / source),
        sha256=digest(source),
        kind="video",
        trip_start_s=0,
        duration_s=duration_s,
    )
    defaults = {
        "fingerprint": digest(name),
        "scanned_on": date(2031, 4, 1),
        "files": [file],
        "start_local": MONDAY,
        "provenance": Provenance(version="1", models={"mesh": digest("mesh")}, device="cpu", sampling="adaptive"),
        "policy": policy,
        "policy_settings": load_policy(policy).model_dump(mode="json"),
        "policy_sha256": digest(policy),
        "observed": {seat: dict.fromkeys(ROAD, [(0, seen * duration_s)] if seen else []) for seat in seats},
        "outcome": "findings" if events else "clear" if seen >= 0.8 else "partial" if seen else "unobserved",
    }
    record = TripRecord(trip=name, duration_s=duration_s, **defaults | fields)
    rows = [_row(record, file, index, given) for index, given in enumerate(events)]
    results.save(record, pl.DataFrame(rows, schema=EVENT_SCHEMA), signals or Signals(track=made_up_track(duration_s)))
    return record


def add_flight(results, name, events=(), **fields):
    """Two hours, of which the middle one is cruise."""
    edges = [0, 540, 600, 1800, 5400, 6600, 7140, 7200]
    phases = list(zip(edges, edges[1:], PHASES, strict=False))
    placed = [
        {"seat": "left", "phase": next(p for _, end_s, p in phases if e["trip_start_s"] < end_s)} | e for e in events
    ]
    flight = {"hours": 2, "is_flight": True, "seats": ["left", "right"], "phases": phases}
    return add_trip(results, name, placed, **flight | fields)


def _row(record, file, index, given):
    start_s, behaviour = given["trip_start_s"], given["behaviour"]
    row = {
        "event_id": digest(f"{record.trip} {index}")[:16],
        "trip": record.trip,
        "seat": "driver",
        "status": "finding",
        "source": file.source,
        "start_s": start_s,
        "end_s": start_s + 3.2,
        "start_utc": record.start_utc and record.start_utc.astimezone(UTC) + timedelta(seconds=start_s),
        "confidence": 0.9,
        "reason": f"{BEHAVIOURS[behaviour].title} for 3.2 s, against a limit of 2.0 s.",
        "source_sha256": file.sha256,
        "origin": "video",
        "judged_behaviour": behaviour,
        "judged_status": "finding",
    }
    return row | given


def made_up_track(duration_s):
    share = np.linspace(0, 1, 240)
    return pl.DataFrame(
        {
            "t_s": share * duration_s,
            "lat_deg": 47.1234 + 0.3 * share + 0.04 * np.sin(14 * share),
            "lon_deg": 8.5678 + 0.4 * np.sin(3 * share),
            "speed_ms": 24 * np.abs(np.sin(7 * share)) ** 0.4,
            "altitude_m": np.interp(share, [0, 0.08, 0.25, 0.75, 0.99], [400, 400, 10000, 10000, 100]),
        }
    )
