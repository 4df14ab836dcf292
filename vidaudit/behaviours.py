"""The behaviours that vidaudit reports, and the words that every stage uses for them."""

from typing import Literal, NamedTuple

Group = Literal["natural", "unnatural", "passive", "vehicle"]
Severity = Literal["low", "medium", "high", "critical"]
Status = Literal["finding", "observation", "exempt", "dismissed"]
Seat = Literal["driver", "left", "right"]
Phase = Literal["parked", "taxi", "take-off", "climb", "cruise", "descent", "approach", "landing", "unknown"]

SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high", "critical")


class Behaviour(NamedTuple):
    title: str
    group: Group


BEHAVIOURS = {
    "eyes_closed": Behaviour("Eyes closed", "natural"),
    "unresponsive": Behaviour("Unresponsive", "natural"),
    "drowsiness": Behaviour("Drowsiness", "natural"),
    "yawn": Behaviour("Yawn", "natural"),
    "frequent_yawning": Behaviour("Frequent yawning", "natural"),
    "nod": Behaviour("Nod", "natural"),
    "frequent_nodding": Behaviour("Frequent nodding", "natural"),
    "crew_asleep": Behaviour("Crew asleep", "natural"),
    "rest_overrun": Behaviour("Rest overrun", "natural"),
    "looking_away": Behaviour("Looking away", "unnatural"),
    "phone_call": Behaviour("Phone call", "unnatural"),
    "phone_use": Behaviour("Phone use", "unnatural"),
    "eating_drinking": Behaviour("Eating or drinking", "unnatural"),
    "smoking": Behaviour("Smoking", "unnatural"),
    "turning_back": Behaviour("Turning back", "unnatural"),
    "infotainment": Behaviour("Infotainment", "unnatural"),
    "fetching_item": Behaviour("Fetching an item", "unnatural"),
    "deck_unattended": Behaviour("Flight deck unattended", "unnatural"),
    "disturbance": Behaviour("Disturbance", "passive"),
    "camera_blocked": Behaviour("Camera blocked", "passive"),
    "harsh_braking": Behaviour("Harsh braking", "vehicle"),
    "harsh_acceleration": Behaviour("Harsh acceleration", "vehicle"),
    "harsh_cornering": Behaviour("Harsh cornering", "vehicle"),
    "harsh_manoeuvre": Behaviour("Harsh manoeuvre", "vehicle"),
    "speeding": Behaviour("Speeding", "vehicle"),
}


def describe(name: str) -> Behaviour:
    """A behaviour's title and group. One that a user taught is a distraction."""
    return BEHAVIOURS.get(name) or Behaviour(name.replace("_", " ").capitalize(), "unnatural")
