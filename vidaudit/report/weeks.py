"""Each driver week by week: what has changed, what comes back, and what comes back after coaching."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from vidaudit.report import fleet, words
from vidaudit.report.tally import Row, Tally, Trip

REPEAT_WEEKS = 4


@dataclass(frozen=True)
class Week:
    driver: str
    monday: date
    trips: list[Trip]
    tally: Tally
    change: float | None  # in findings an hour, since the last week in which the driver was seen
    repeats: Counter[str]  # findings of a behaviour that was found in the weeks before too
    after_coaching: Counter[str]  # findings on a later day than a coaching for that behaviour

    @property
    def per_hour(self) -> float | None:
        return self.tally.overall().per_hour


def by_driver(trips: list[Trip]) -> dict[str, list[Week]]:
    """By the folded name. Trips without a date are in no week."""
    return {words.folded(driver.name): list(_weeks(driver)) for driver in fleet.drivers(trips) if driver.is_named}


def _weeks(driver: fleet.Driver) -> Iterator[Week]:
    by_monday, coached = defaultdict(list), dict[str, date]()
    for trip in driver.trips:
        if day := fleet.start_date(trip.record):
            by_monday[fleet.monday_of(day)].append(trip)
        for event in (event for event in trip.events if event["coached_on"] and event["status"] != "dismissed"):
            on = max(event["coached_on"], _day(trip, event)) if day else event["coached_on"]  # no repeat of itself
            coached[event["behaviour"]] = min(on, coached.get(event["behaviour"], date.max))
    last_found, last_rate = dict[str, date](), None
    for monday, trips in sorted(by_monday.items()):
        tally, since = Tally.sum(trips), monday - timedelta(weeks=REPEAT_WEEKS)
        found = [(e["behaviour"], _day(trip, e)) for trip in trips for e in trip.events if e["status"] == "finding"]
        rate = tally.overall().per_hour
        yield Week(
            driver.name,
            monday,
            trips,
            tally,
            None if rate is None or last_rate is None else rate - last_rate,
            Counter(name for name, _ in found if last_found.get(name, date.min) >= since),
            Counter(name for name, day in found if day > coached.get(name, date.max)),
        )
        last_found |= {name: monday for name, _ in found}
        last_rate = last_rate if rate is None else rate


def _day(trip: Trip, event: Row) -> date:
    return (trip.local_time(event) or event["start_utc"]).date()
