"""`summary.json`: every stored trip in brief, and the problems of files that are in no trip."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel, Field

from vidaudit import __version__
from vidaudit.errors import Problem, StoreError
from vidaudit.results.folder import Results
from vidaudit.results.records import FORMAT_VERSION

_FILE = "summary.json"
_OF_A_TRIP = ("trip", "policy", "duration_s", "coverage", "outcome", "not_assessed", "people", "vehicle")


@dataclass(frozen=True)
class Unaudited:
    """The inputs that were not audited in full."""

    problems: Sequence[Problem] = ()
    skipped: Mapping[str, str] = field(default_factory=dict)
    of_flights: Collection[str] = ()  # the sources of those that show any sign of being a flight's


class CardProblem(BaseModel):
    """One that belongs to no trip, and stays until the file is mended or it is purged."""

    file: str
    message: str
    path: str = ""
    of_flight: bool = False
    since: date = Field(default_factory=date.today)

    @property
    def problem(self) -> Problem:
        return Problem(self.file, self.message)


class _Kept(BaseModel):
    """The part that cannot be worked out from the trips."""

    format_version: int = 1
    problems: list[Problem] = []
    card_problems: list[CardProblem] = []
    skipped: list[dict[str, str]] = []


class _Summary(_Kept):
    trips: list[dict[str, Any]]
    provenance: dict[str, Any]


class Summary:
    def __init__(self, results: Results) -> None:
        """One that is damaged is made anew from the trips."""
        self._results = results
        try:
            kept = results.read_json(_FILE, _Kept, "")
        except StoreError:
            kept = None
        self.is_current = kept is not None and kept.format_version == FORMAT_VERSION
        kept = kept or _Kept()
        self.card_problems, self.skipped = kept.card_problems, {each["file"]: each["reason"] for each in kept.skipped}
        if not self.is_current:  # format 1 listed them among those of trips
            of_trips = {problem for trip in results.outlines()[0] for problem in trip.problems}
            self.card_problems = [CardProblem(**vars(problem)) for problem in kept.problems if problem not in of_trips]

    def note_scan(self, given: Sequence[Path], base: Path, problems: Mapping[Problem, bool]) -> None:
        """`problems` are in no trip, with whether each is a flight's. An earlier one goes if this scan met it."""
        again = {(PurePath(problem.file).name, problem.message) for problem in problems}
        since = {(PurePath(each.file).name, each.message): each.since for each in self.card_problems}

        def met(old: CardProblem) -> bool:
            path = Path(old.path or base / old.file)
            scanned = any(path.is_relative_to(each) for each in given)
            return scanned if path.exists() else (path.name, old.message) in again and bool(old.path or scanned)

        self.card_problems = [old for old in self.card_problems if not met(old)] + [
            CardProblem(
                **vars(problem),
                path=str(base / problem.file),
                of_flight=of_flight,
                since=since.get((PurePath(problem.file).name, problem.message), date.today()),
            )
            for problem, of_flight in sorted(problems.items())
        ]

    def write(self) -> None:
        trips, _ = self._results.outlines()
        summary = _Summary.model_construct(
            format_version=FORMAT_VERSION,
            trips=[{name: getattr(trip, name) for name in _OF_A_TRIP} for trip in trips],
            problems=sorted({*(each.problem for each in self.card_problems), *(p for t in trips for p in t.problems)}),
            card_problems=self.card_problems,
            skipped=[{"file": file, "reason": reason} for file, reason in sorted(self.skipped.items())],
            provenance={
                "version": __version__,
                "devices": sorted({trip.provenance.device for trip in trips}),
                "models": {k: v for trip in trips for k, v in trip.provenance.models.items()},
                "policies": {trip.policy: trip.policy_sha256 for trip in trips},
                "inputs": {file.source: file.sha256 for trip in trips for file in trip.files},
            },
        )
        self._results.write_json(_FILE, summary, indent=1)
