"""A policy: every threshold of every rule. The values, and their reasons, are in policies/."""

import hashlib
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from vidaudit.behaviours import BEHAVIOURS, Severity
from vidaudit.errors import InputError, UsageError
from vidaudit.rules.vehicle import VehicleSettings
from vidaudit.rules.wrist import WristSettings
from vidaudit.settings import Settings, overlay, read_toml, validate

SHIPPED = ("fleet", "classic", "cockpit")

Share = Annotated[float, Field(gt=0, le=1)]


class Rule(Settings):
    enabled: bool = True
    severity: Severity = "medium"
    status: Literal["finding", "observation"] = "finding"
    basis: str = ""


class Timed(Rule):
    min_duration_s: PositiveFloat = 2.0
    bridge_s: NonNegativeFloat = 0.6  # a break this short does not end it
    graver_from_s: list[PositiveFloat] = Field(default=[])  # each raises the severity by one


class Scored(Timed):
    min_score: Share = 0.5
    same_within_s: NonNegativeFloat = 0.0  # events this close are one call, drink or cigarette
    sure_after_s: PositiveFloat | None = None  # a score of 0.85 or more needs only this long


class Counted(Rule):
    min_count: PositiveInt


class EyesClosed(Timed):
    max_ratio: Share
    by_appearance: bool
    looking_down_deg: PositiveFloat


class Drowsiness(Timed):
    window_s: PositiveFloat
    min_share: Share


class Unresponsive(Timed):
    slump_deg: PositiveFloat
    max_movement: PositiveFloat


class Yawn(Timed):
    min_ratio: PositiveFloat
    through_hand: bool


class Nod(Timed):
    drop_deg: PositiveFloat
    drowsy_only: bool


class LookingAway(Timed):
    yaw_deg: PositiveFloat
    down_deg: PositiveFloat
    window_s: PositiveFloat
    total_s: PositiveFloat


class Disturbance(Timed):
    face_distance: PositiveFloat
    hand_distance: PositiveFloat
    face_share: Share | None = None  # of the picture's width; replaces both distances


class CameraBlocked(Timed):
    max_detail: PositiveFloat


class RestOverrun(Rule):
    rest_allowed: bool
    max_rest_s: PositiveFloat


class Calibration(Settings):
    enabled: bool
    new_person_after_s: PositiveFloat


class Policy(Settings):
    name: str
    cockpit: bool
    retention_days: Annotated[int, Field(gt=0, le=36500)]
    sterile_below_ft: PositiveFloat = 10000.0
    calibration: Calibration
    eyes_closed: EyesClosed
    drowsiness: Drowsiness
    unresponsive: Unresponsive
    yawn: Yawn
    frequent_yawning: Counted
    nod: Nod
    frequent_nodding: Counted
    looking_away: LookingAway
    phone_call: Scored
    phone_use: Scored
    eating_drinking: Scored
    smoking: Scored
    turning_back: Scored
    infotainment: Scored
    disturbance: Disturbance
    camera_blocked: CameraBlocked
    crew_asleep: Timed
    deck_unattended: Timed
    rest_overrun: RestOverrun
    wrist: WristSettings = WristSettings()
    vehicle: VehicleSettings = VehicleSettings()
    taught: dict[str, Scored] = Field(default={})

    @field_validator("taught")
    @classmethod
    def _new_names(cls, taught: dict[str, Scored]) -> dict[str, Scored]:
        for name in taught.keys() & BEHAVIOURS.keys():
            raise ValueError(f"{name} is built in; set it under [{name}]")
        return taught

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def rule(self, behaviour: str) -> Any:
        return self.taught.get(behaviour) or getattr(self, behaviour)

    def is_on(self, behaviour: str) -> bool:
        rule = self.taught.get(behaviour) or getattr(self, behaviour, None)
        return not isinstance(rule, Rule) or rule.enabled


def load_policy(name_or_path: str) -> Policy:
    try:
        return validate(Policy, {"name": Path(name_or_path).stem} | _values(name_or_path))
    except InputError as error:
        raise UsageError(f"{name_or_path}: {error}") from error


def _values(name_or_path: str) -> dict[str, Any]:
    shipped = Path(str(files("vidaudit.rules") / "policies" / f"{name_or_path}.toml"))
    path = shipped if name_or_path in SHIPPED else Path(name_or_path)
    if not path.is_file():
        raise InputError(f"a policy is {', '.join(SHIPPED)} or a TOML file, and there is no such file")
    values = read_toml(path)
    if name_or_path == "fleet":
        return values
    base = values.pop("extends", "fleet")
    if base not in SHIPPED:
        raise InputError(f"'extends' must be one of {', '.join(SHIPPED)}")
    for name, table in values.items():
        # A threshold of the user's own must not be printed as a regulation's.
        own_threshold = isinstance(table, dict) and table.keys() - {"enabled", "severity", "status"}
        if own_threshold and name_or_path not in SHIPPED and name in (*BEHAVIOURS, "wrist", "vehicle"):
            table.setdefault("basis", f"Set by the policy '{path.stem}'")
    return overlay(_values(base), values)
