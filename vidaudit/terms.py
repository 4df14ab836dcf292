"""The closed sets of words that every stage uses."""

from typing import Literal, get_args

Group = Literal["fatigue", "distraction", "interference", "vehicle"]
Severity = Literal["low", "medium", "high", "critical"]
Status = Literal["finding", "observation", "exempt", "dismissed"]
Origin = Literal["video", "wrist", "vehicle"]
Seat = Literal["driver", "left", "right"]
Phase = Literal["parked", "taxi", "take-off", "climb", "cruise", "descent", "approach", "landing", "unknown"]

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
PILOTS = ("left", "right")
OF_THE_CREW = ("crew_asleep", "deck_unattended")  # these are filed under one seat, but are not that pilot's alone

SPOT_CHECKS = 30  # from each day's scans
