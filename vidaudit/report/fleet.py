"""What a fleet's report answers first: whom to talk to, which cameras to fix, and the trend."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import PurePosixPath

from markupsafe import Markup

from vidaudit.report import charts, safety, words
from vidaudit.report.tally import PARTS, Row, Tally, Trip, blocked
from vidaudit.results.judging import clear_share
from vidaudit.results.records import TripRecord

TREND_WEEKS = 26
_CAMERA_FAULTS = {
    "frozen": "The picture stood frozen for {}. Check the camera and its card.",
    "photo": "The face never moved or blinked for {}, as in a photograph. Check what is before the lens.",
    "time_lapse": "Recorded as a time-lapse for {}. Set it to record normally.",
}


@dataclass(frozen=True)
class Driver:
    name: str
    trips: list[Trip]  # the riskiest first
    tally: Tally
    score: safety.Score

    @property
    def is_named(self) -> bool:
        """Or at least known by a vehicle."""
        return bool(_driver_name(self.trips[0].record))

    @property
    def worst(self) -> Row:
        return min((trip.events[0] for trip in self.trips if trip.events), key=lambda event: event["rank"])

    @property
    def clear_s(self) -> float:
        return sum(trip.tally.filmed_s for trip in self.trips if trip.record.outcome == "clear")


@dataclass(frozen=True)
class Fault:
    """A camera, or a card, that needs attention."""

    where: str
    what: str
    lost: tuple[float, float] = (0, 0)  # the share of its poor trips, and the seconds


@dataclass(frozen=True)
class Trend:
    unit: str
    chart: Markup
    left_out: int  # trips without a date, or before the first bar


def drivers(trips: list[Trip]) -> list[Driver]:
    """The riskiest first. Trips that name neither a person nor a vehicle come last, together and unscored."""
    groups = _grouped(trips, _driver_name)
    unnamed = groups.pop("", None)
    ranked = _by_risk([_driver(name, own) for name, own in groups.items()])
    return ranked + ([_driver("No driver named", unnamed, safety.Score(None, "no one named"))] if unnamed else [])


def to_talk_to(trips: list[Trip]) -> list[Driver]:
    """Everyone with a finding, the riskiest first. A trip that names no one stands alone, without a name."""
    groups = _grouped(trips, _driver_name)
    everyone = [("", [trip]) for trip in groups.pop("", [])] + list(groups.items())
    return _by_risk([_driver(name, own) for name, own in everyone if any(trip.tally.found for trip in own)])


def faults(trips: list[Trip], damaged: set[str]) -> list[Fault]:
    """The worst first."""
    poor = [t for t in trips if t.tally.filmed_s and (t.tally.lost_s or t.record.seat_doubt or _blocked_s(t))]
    found = [_camera_fault(where, own) for where, own in _grouped(poor, _camera_name).items()]
    for folder, number in sorted(Counter(str(PurePosixPath(file).parent) for file in damaged).items()):
        what = f"{words.count(number, 'file')} unreadable or damaged. Check the card and the power lead."
        found.append(Fault("Scanned folder" if folder == "." else f"Folder {folder}", what))
    return sorted(found, key=lambda fault: fault.lost, reverse=True)


def trend(trips: list[Trip]) -> Trend | None:
    """Findings an observed hour by week, or by day when one week holds every trip."""
    dated = [(day, trip) for trip in trips if (day := start_date(trip.record))]
    if not dated:
        return None
    mondays = {monday_of(day) for day, _ in dated}
    last = max(mondays)
    first = min(monday for monday in mondays if (last - monday).days < 7 * TREND_WEEKS)
    step, number = (1, 7) if first == last else (7, (last - first).days // 7 + 1)
    bars = []
    for index in range(number):
        start = first + timedelta(days=index * step)
        tally = Tally.sum(trip for day, trip in dated if (day - first).days // step == index)
        rates = {str(g): rate for g in words.GROUP_TITLES if (rate := tally.group(g).per_hour) is not None}
        bars.append((f"{start:%a} {start.day}" if step == 1 else f"{start.day} {start:%b}", rates or None))
    unit = "day" if step == 1 else "week"
    chart = charts.stacked_bars(bars, f"Findings an observed hour, by {unit}")
    return Trend(unit, chart, len(trips) - sum(day >= first for day, _ in dated))


def period(trips: list[Trip]) -> str:
    days = [day for trip in trips if (day := start_date(trip.record))]
    return " to ".join(map(words.day, sorted({min(days), max(days)}))) if days else ""


def start_date(record: TripRecord) -> date | None:
    start = record.start_local or record.start_utc
    return start.date() if start else None


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _grouped(trips: list[Trip], key: Callable[[TripRecord], str]) -> dict[str, list[Trip]]:
    """Under the first spelling of each name."""
    groups = defaultdict(list)
    for trip in trips:
        groups[words.folded(key(trip.record))].append(trip)
    return {key(own[0].record): own for own in groups.values()}


def _driver_name(record: TripRecord) -> str:
    return record.people.get("driver") or (f"Driver of {record.vehicle}" if record.vehicle else "")


def _driver(name: str, trips: list[Trip], score: safety.Score | None = None) -> Driver:
    tally = Tally.sum(trips)
    ordered = sorted(trips, key=lambda trip: (safety.risk(trip.tally), trip.record.outcome == "clear"))
    return Driver(name, ordered, tally, score or safety.score(tally))


def _by_risk(everyone: list[Driver]) -> list[Driver]:
    return sorted(everyone, key=lambda driver: (safety.risk(driver.tally), driver.name))


def _camera_name(record: TripRecord) -> str:
    if not record.vehicle:
        return f"Trip {record.trip}"
    return f"{record.vehicle}, camera {record.camera}" if record.camera else record.vehicle


def _blocked_s(trip: Trip) -> float:
    return sum(end_s - start_s for start_s, end_s in blocked(trip.events))


def _camera_fault(where: str, trips: list[Trip]) -> Fault:
    tally, blocked_s = Tally.sum(trips), sum(map(_blocked_s, trips))
    eyes, hands = (tally.share(tally.observed_s.get(part, 0.0)) for part in PARTS)
    on = f"of {words.count(len(trips), 'trip')}"
    lost_s = max(blocked_s, tally.lost_s)
    faulty_s = sum((Counter(trip.record.camera_faults) for trip in trips), Counter[str]())
    if doubt := next(filter(None, (trip.record.seat_doubt for trip in trips)), None):
        what, lost_s = doubt, tally.filmed_s
    elif faulty_s:
        ((kind, seconds),) = faulty_s.most_common(1)
        what = _CAMERA_FAULTS[kind].format(f"{words.span(seconds)} {on}")
    elif blocked_s:
        what = f"Lens covered or dark for {words.span(blocked_s)} {on}. Clear it."
    elif not tally.in_view_s:
        what = f"No driver seen in {words.span(tally.filmed_s)} {on}. Check that it faces the seat."
    elif min(eyes, hands) >= clear_share(trips[0].record):
        longest = words.span(max(trip.record.long_blind_s for trip in trips))
        what = f"Eyes unseen for {longest} on end, in {words.count(len(trips), 'trip')}. Check aim, glare and light."
    elif max(eyes, hands) < clear_share(trips[0].record):
        what = f"Eyes seen for {words.percent(eyes)} and hands for {words.percent(hands)} {on}. Check aim and light."
    elif eyes < hands:
        what = f"Eyes seen for {words.percent(eyes)} {on}. Check for glare, dark or sunglasses."
    else:
        what = f"Hands seen for {words.percent(hands)} {on}. Aim it lower or wider."
    return Fault(where, what, (round(tally.share(lost_s), 2), lost_s))
