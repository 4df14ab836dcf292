"""`vidaudit inspect`."""

import json
from collections import Counter
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vidaudit.cli import options

if TYPE_CHECKING:
    from vidaudit.trips.trip import Trip

FORMAT_VERSION = 1
_INNER = ("on_card", "declared_people", "clock_doubt_s", "vehicle_declared", "is_no_flight", "clock_is_set")


@click.command("inspect")
@options.paths
@options.roster
@options.jobs
@options.as_json
def command(paths: tuple[Path, ...], roster: Path | None, jobs: int | None, as_json: bool) -> None:
    """Show what a scan would read, and how. Runs no model."""
    from vidaudit.measure.probing import probe_all
    from vidaudit.trips.survey import survey
    from vidaudit.workers import Workers

    with Workers(jobs) as workers:
        found = survey(paths, partial(probe_all, workers), roster)
    options.some(found.roster.unmatched(trip.vehicle for trip in found.trips) + found.unmatched, err=True)
    if as_json:
        document = {
            "format_version": FORMAT_VERSION,
            "trips": [_as_json(trip) for trip in found.trips],
            "skipped": [{"file": source, "reason": reason} for source, reason in found.skipped.items()],
            "problems": [asdict(problem) for problem in found.problems],
        }
        click.echo(json.dumps(document, indent=1))
    else:
        lines = [line for trip in found.trips for line in _describe(trip)]
        examples = {reason: source for source, reason in reversed(found.skipped.items())}
        for reason, count in Counter(found.skipped.values()).most_common():
            lines.append(f"Skipped, {reason}: {_some(examples[reason], count)}")
        lines += [f"Problem, {problem.file}: {problem.message}" for problem in found.problems]
        lines.append(f"Trips: {len(found.trips)}. Skipped: {len(found.skipped)}. Problems: {len(found.problems)}.")
        # Names come from other people's cards, and must not steer the terminal.
        click.echo("\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines))
    raise SystemExit(1 if not found.trips else 3 if found.problems else 0)


def _as_json(trip: "Trip") -> dict[str, Any]:
    def plain(record: object, *without: str) -> dict[str, Any]:
        return {key: value for key, value in vars(record).items() if key not in without}

    return {"trip": trip.name, **plain(trip, "name", "road", "problems", *_INNER)} | {
        "start_local": trip.start_local and trip.start_local.isoformat(),
        "start_utc": trip.start_utc and trip.start_utc.isoformat(),
        "cameras": [plain(c) | {"segments": [plain(s, "path") for s in c.segments]} for c in trip.cameras],
        "logs": [{"kind": log.log.kind, "wrist": log.log.wrist, **plain(log, "log", "settings")} for log in trip.logs],
    }


def _describe(trip: "Trip") -> list[str]:
    facts = [
        "flight" if trip.is_flight else None,
        trip.flight_number,
        str(timedelta(seconds=round(trip.duration_s))),
        f"from {trip.start_local:%Y-%m-%d %H:%M:%S} local" if trip.start_local else None,
        f"{trip.start_utc:%Y-%m-%d %H:%M:%S} UTC" if trip.start_utc else None,
        trip.vehicle and f"vehicle {trip.vehicle}",
        *(f"{seat}: {person}" for seat, person in trip.people.items()),
    ]
    lines = [f"{trip.name}: {', '.join(filter(None, facts))}"]
    for camera in trip.cameras:
        role = f"{camera.seat} seat" if camera.seat else "cabin" if camera.role == "cabin" else "may be the cabin"
        lines.append(f"  video ({role}): {_some(camera.segments[0].source, len(camera.segments))}")
    own = [log for log in trip.logs if log.log.clip_start or log.format == "embedded GPS"]  # one for each clip
    if own:
        files = _some(own[0].sources[0], sum(len(log.sources) for log in own))
        lines.append(f"  vehicle log ({own[0].format}): {files}")
    for log in (log for log in trip.logs if log not in own):
        files = ", ".join(log.sources)
        lines.append(f"  {log.log.kind} log ({log.format}) from {log.trip_start_s:.1f} s: {files}")
        lines += [f"    {role}: {words}" for role, words in log.choices.items()]
    return [*lines, *(f"  note: {note}" for note in trip.notes), ""]


def _some(first: str, count: int) -> str:
    return first if count == 1 else f"{first} and {count - 1:,} more"
