"""The evidence for one event: its stills and its signal, and for the worst a clip."""

from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from vidaudit.errors import InputError
from vidaudit.evidence.gather import Evidence, Still
from vidaudit.report import words
from vidaudit.report.drawings import rule_plot
from vidaudit.report.tally import Row, Trip
from vidaudit.results.folder import Results
from vidaudit.results.judging import curves


@dataclass(frozen=True)
class Card:
    trip: Trip
    event: Row
    plot: Markup | None
    stills: dict[str, tuple[str, bytes]]  # caption and JPEG, by the moment
    missing: str | None  # why there is no picture of the event


def make(results: Results, chosen: list[tuple[Trip, Row]], evidence: dict[str, Evidence]) -> dict[int, Card]:
    """Cards by rank, in the order given."""
    plots = {}
    for name, trip in {trip.stored.trip: trip for trip, _ in chosen}.items():
        signals = curves(results, trip.stored)
        for event in (event for own, event in chosen if own.stored.trip == name):
            if curve := signals.get((event["seat"], event["judged_behaviour"], event["origin"])):
                start_s = event["trip_start_s"]
                plots[event["rank"]] = rule_plot(curve, (start_s, start_s + event["duration_s"]), results.in_miles)
    cards = {}
    for trip, event in chosen:
        found = evidence.get(event["event_id"]) or Evidence()
        stills = {still.moment: (_caption(still, event), still.path.read_bytes()) for still in found.stills}
        cards[event["rank"]] = Card(trip, event, plots.get(event["rank"]), stills, found.note)
    return cards


def finished_clips(chosen: list[tuple[Trip, Row]], cutting: dict[str, Future[Path]]) -> dict[int, bytes | str]:
    """By rank, each MP4 or the reason that there is none."""
    clips: dict[int, bytes | str] = {}
    for _, event in chosen:
        if task := cutting.get(event["event_id"]):
            try:
                clips[event["rank"]] = task.result().read_bytes()
            except InputError as error:
                clips[event["rank"]] = str(error)
    return clips


def _caption(still: Still, event: Row) -> str:
    after_s = still.trip_s - event["trip_start_s"]
    return f"{still.moment.capitalize()}, {'−' if after_s < -0.05 else '+'}{words.span(abs(after_s))}"
