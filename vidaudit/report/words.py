"""Numbers, times and names as the report prints them."""

import re
from datetime import date, datetime

from vidaudit.results.decisions import Verdict, Why
from vidaudit.rules.registry import describe
from vidaudit.terms import Group
from vidaudit.text import tidy_name

GROUP_TITLES: dict[Group, str] = {
    "fatigue": "Fatigue",
    "distraction": "Distraction",
    "interference": "Interference",
    "vehicle": "Vehicle",
}
NOTHING = "–"
KM_PER_MILE = 1.609344
_SPEED = re.compile(r"([\d.]+) km/h|(?<=km/h against a limit of )(\d+)(?=,)")
_WHY: dict[Why | None, str] = {
    "mistaken": " as not what happened",
    "allowed": " as allowed",
    "wrong_person": " as the wrong person",
}


def span(seconds: float) -> str:
    """A length of time, in the unit that suits it."""
    if seconds < 10:
        return f"{round(seconds, 1):g} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 3570:
        return f"{round(seconds / 60, 1 if seconds < 600 else 0):g} min"
    return f"{seconds / 3600:,.{1 if seconds < 360_000 else 0}f} h"


def offset(seconds: float, tenths: bool = False) -> str:
    """A position as a player shows it: 1:07, 1:07.5 or 2:01:07."""
    whole, tenth = divmod(round(max(seconds, 0) * 10), 10)
    hours, minutes, rest = whole // 3600, whole // 60 % 60, whole % 60
    text = f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"
    return f"{text}.{tenth}" if tenths else text


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(when: datetime) -> str:
    return f"{when:%a} {day(when)}, {when:%H:%M:%S}"


def percent(share: float | None) -> str:
    """Never 0% of something, nor 100% of less than all."""
    if share is None:
        return NOTHING
    return "<1%" if 0 < share < 0.005 else f"{min(share, 0.99) if share < 0.9995 else 1:.0%}"


def rate(value: float | None) -> str:
    if value is None:
        return NOTHING
    if 0 < value < 0.005:
        return "<0.01"
    return f"{value:,.{2 if value < 1 else 1 if value < 100 else 0}f}" if value else "0"


def speed(kmh: float | None, miles: bool) -> str:
    return "speed unknown" if kmh is None else f"{kmh / KM_PER_MILE:.0f} mph" if miles else f"{kmh:.0f} km/h"


def speed_and_place(event: dict, miles: bool) -> str:
    place = "position unknown" if event["lat_deg"] is None else f"at {event['lat_deg']:.5f}, {event['lon_deg']:.5f}"
    return f"{speed(event['speed_kmh'], miles)}, {place}"


def height(event: dict) -> str:
    feet = event["height_ft"]
    return "height unknown" if feet is None else f"about {feet:,.0f} ft" if feet else "at ground level"


def in_units(text: str, miles: bool) -> str:
    """A stored sentence, whose speeds are in km/h."""
    return _SPEED.sub(lambda found: speed(float(found[1] or found[2]), miles), text) if miles else text


def sureness(confidence: float) -> str:
    """The number would claim more than a few hundred checked events can show."""
    return "very likely right" if confidence >= 0.97 else "probably right" if confidence >= 0.9 else "borderline"


def decision(line: Verdict) -> str:
    seen = describe(line.seen).title.lower() if line.seen else ""
    return {
        "dismissed": f"dismissed{_WHY.get(line.why, '')}",
        "relabelled": f"relabelled as {seen}",
        "missed": f"marked as a missed {seen}",
        "added": f"added as {seen}",
        "unseen": "marked as impossible to see",
        "clean": "marked clean",
        "noted": "comment",
        "held": "put on hold",
    }.get(line.decision, line.decision) + (f" on {day(line.on)}" if line.on else "")


def size(number: float) -> str:
    return f"{number / 1e9:,.1f} GB" if number >= 1e9 else f"{max(number / 1e6, 0.1):,.{int(number < 1e7)}f} MB"


def folded(name: str) -> str:
    """The same for one name however its capitals, spaces and accents were typed."""
    return tidy_name(name).casefold()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
