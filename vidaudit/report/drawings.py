"""A trip's timeline and route, from its record and its stored track."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl
from markupsafe import Markup

from vidaudit import spans
from vidaudit.report import charts, words
from vidaudit.report.tally import CREW, PARTS, Row, Trip, in_usual_order
from vidaudit.results.judging import stored_context
from vidaudit.rules.phases import rounded_ft
from vidaudit.rules.registry import describe
from vidaudit.rules.result import Curve
from vidaudit.sensors.vehicle import KMH_PER_MS
from vidaudit.signals import Signals, known_rows

_TRACK_GAP_S = 120  # a longer silence is drawn as a gap
_LABEL_LETTERS = 25


@dataclass(frozen=True)
class Drawings:
    timeline: Markup
    route: Markup | None


def draw(trip: Trip, track: pl.DataFrame, with_route: bool, miles: bool) -> Drawings:
    record = trip.record
    events = [event for event in trip.events if event["status"] != "dismissed"]
    route = _route(track, events, miles) if with_route else None
    if record.is_flight:
        t_s, feet = stored_context(trip.stored, Signals(track=track)).heights
        trace = _trace(pl.DataFrame({"t_s": t_s, "feet": rounded_ft(feet)}), "feet", 1, "Height, ft", 96)
    else:
        trace = _trace(track, "speed_ms", *_speed_scale(miles), 34)
    rests = defaultdict(list)
    for rest in record.rests:
        rests[rest.seat].append((rest.start_s, rest.end_s, "unscored"))
    timeline = charts.timeline(
        record.duration_s,
        _lanes(events) + [charts.Lane(_label("declared rest", seat), marks) for seat, marks in rests.items()],
        _seen(trip),
        trace=trace,
        phases=record.phases,
        clock=record.start_local,
        width=580 if route else 690,
    )
    return Drawings(timeline, route)


def speed_plot(track: pl.DataFrame, span: tuple[float, float], miles: bool) -> Markup | None:
    """Around one event."""
    (t_s, speed_ms), (factor, label) = known_rows(track, "speed_ms").T, _speed_scale(miles)
    if ((t_s > span[0] - 8) & (t_s < span[1] + 4)).sum() < 2:
        return None
    return charts.signal_plot(Curve(label, t_s, speed_ms * factor, np.nan), *span)


def rule_plot(curve: Curve, span: tuple[float, float], miles: bool) -> Markup:
    if miles and curve.label.endswith("km/h"):
        mile = words.KM_PER_MILE
        curve = Curve(_speed_scale(miles)[1], curve.t_s, curve.values / mile, curve.threshold / mile)
    return charts.signal_plot(curve, *span)


def _speed_scale(miles: bool) -> tuple[float, str]:
    return (KMH_PER_MS / words.KM_PER_MILE, "Speed, mph") if miles else (KMH_PER_MS, "Speed, km/h")


def _colour(event: Row) -> str:
    return event["severity"] if event["status"] == "finding" else "unscored"


def _label(text: str, seat: str) -> str:
    label = (text if seat in ("driver", CREW) else f"{seat}: {text}").capitalize()
    return label if len(label) <= _LABEL_LETTERS else f"{label[: _LABEL_LETTERS - 1]}…"


def _lanes(events: list[Row]) -> list[charts.Lane]:
    marks = defaultdict(list)
    for event in events:
        start_s = event["trip_start_s"]
        marks[event["whose"], event["behaviour"]].append((start_s, start_s + event["duration_s"], _colour(event)))
    order = in_usual_order(name for _, name in marks)
    return [
        charts.Lane(_label(describe(name).title, seat), marks[seat, name])
        for seat, name in sorted(marks, key=lambda key: (key[0], order.index(key[1])))
    ]


def _seen(trip: Trip) -> dict[str, spans.Spans]:
    """A row for the eyes and the hands of each seat that was filmed, and one for each kind of log."""
    rows = {}
    for seat in trip.record.seats:
        observed = trip.record.observed.get(seat, {})
        for part in PARTS if trip.tally.filmed_s else ():
            rows[_label(f"{part} seen", seat)] = spans.merge(observed.get(part, []))
        driving = spans.union(*(pairs for name, pairs in observed.items() if describe(name).group == "vehicle"))
        logs = {"Vehicle log": driving, "Wrist log": spans.merge(observed.get("wrist", []))}
        rows |= {label: logged for label, logged in logs.items() if len(logged)}
    return rows


def _trace(track: pl.DataFrame, column: str, factor: float, label: str, height: int) -> charts.Trace | None:
    rows = known_rows(track, column)
    if len(rows) < 2:
        return None
    gaps = np.flatnonzero(np.diff(rows[:, 0]) > _TRACK_GAP_S) + 1
    t_s, values = np.insert(rows[:, 0], gaps, rows[gaps, 0]), np.insert(rows[:, 1], gaps, np.nan)
    return charts.Trace(label, t_s, values * factor, height)


def _route(track: pl.DataFrame, events: list[Row], miles: bool) -> Markup | None:
    t_s, lat_deg, lon_deg = known_rows(track, "lat_deg", "lon_deg").T
    if len(t_s) < 2:
        return None
    on_track = (event for event in events if t_s[0] <= event["trip_start_s"] <= t_s[-1])
    marks = [(int(t_s.searchsorted(event["trip_start_s"])), _colour(event)) for event in on_track]
    return charts.route(lat_deg, lon_deg, marks, miles)
