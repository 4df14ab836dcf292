"""For each driver, a page or two to go through with them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from vidaudit.errors import UsageError
from vidaudit.evidence.gather import gather_stills
from vidaudit.report import fleet, limits, render, safety, words
from vidaudit.report.selection import as_marked
from vidaudit.report.view import View
from vidaudit.report.weeks import Week
from vidaudit.report.write import check_ours
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord
from vidaudit.terms import Group
from vidaudit.weights import ModelSet
from vidaudit.workers import Workers

_PRAISE: dict[Group, str] = {
    "fatigue": "No sign of tiredness in the {} that the camera could see your eyes.",
    "distraction": "Nothing distracted you in the {} that the camera could see you.",
    "vehicle": "Smooth driving for the {} that were logged.",
}
_PHONES = ("phone_call", "phone_use")


def write_driver_pages(
    results: Results,
    records: list[TripRecord],
    earlier: Sequence[TripRecord],
    folder: Path,
    workers: Workers,
    models: ModelSet,
) -> list[Path]:
    """Pilots get none, and neither do trips that name nobody."""
    named = [record for record in as_marked(results, records) if record.people.get("driver") and not record.is_flight]
    if not named:
        raise UsageError("--each-driver: no drive names its driver; name them in a roster or trip.toml")
    render.weasyprint()
    view = View.of(results, named, False, personal=True, earlier=View.of(results, list(earlier), False).trips)
    drivers = sorted(view.drivers, key=lambda driver: driver.name)
    paths = list(_paths(folder, [driver.name for driver in drivers]))
    for path in paths:
        check_ours(path)
    folder.mkdir(0o700, parents=True, exist_ok=True)

    findings = [
        sorted(((t, e) for t in driver.trips for e in t.events if e["status"] == "finding"), key=lambda p: p[1]["rank"])
        for driver in drivers
    ]
    shown = view.events[[event["rank"] - 1 for own in findings for _, event in own[: limits.ON_A_DRIVERS_PAGE]]]
    evidence = gather_stills(results, named, shown, workers, models, ["during"])
    pictures = {event_id: found.stills[0].path.read_bytes() for event_id, found in evidence.items() if found.stills}
    tasks = []
    for driver, own, path in zip(drivers, findings, paths, strict=True):
        weeks = view.weeks.get(driver.name, [])
        page = render.to_html(
            view,
            "driver.html",
            paper=True,
            driver=driver,
            period=fleet.period(driver.trips),
            went_well=list(_went_well(driver, weeks)),
            findings=own[: limits.ON_A_DRIVERS_PAGE],
            others=Counter(event["behaviour"] for _, event in own[limits.ON_A_DRIVERS_PAGE :]),
            pictures=pictures,
            weeks=weeks,
        )
        tasks.append(workers.submit(render.write_pdf, path, page))
    for task in tasks:
        task.result()
    return paths


def _paths(folder: Path, names: list[str]) -> Iterator[Path]:
    taken = Counter[str]()
    for name in names:
        stem = re.sub(r"\W+", "-", name)[:60].strip("-") or "driver"
        taken[stem.casefold()] += 1
        yield folder / (f"{stem}.{taken[stem.casefold()]}.pdf" if taken[stem.casefold()] > 1 else f"{stem}.pdf")


def _went_well(driver: fleet.Driver, weeks: list[Week]) -> Iterator[str]:
    """Only what could be seen for most of the time."""
    tally = driver.tally
    if clear := sum(trip.record.outcome == "clear" for trip in driver.trips):
        which = "Every trip" if clear == len(driver.trips) else f"{clear:,} of your {len(driver.trips):,} trips"
        yield f"{which} had nothing to talk about."
    for group, sentence in _PRAISE.items():
        line = tally.group(group)
        if not line.findings and tally.share(line.observed_s, group == "vehicle") >= safety.MIN_SHARE:
            yield sentence.format(words.span(line.observed_s))
    phones = [tally.behaviour(name) for name in _PHONES]
    if tally.group("distraction").findings and all(
        not each.findings and tally.share(each.observed_s) >= safety.MIN_SHARE for each in phones
    ):
        yield "You left the phone alone."
    if weeks and (weeks[-1].change or 0) < 0 and weeks[-1].tally.findings <= weeks[-2].tally.findings:
        yield "Your last week was better than the one before."
