"""The tables of a policy that several rules share. The values, and their reasons, are in policies/fleet.toml."""

import hashlib
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from vidaudit.settings import Settings
from vidaudit.terms import SEVERITIES, Severity

Share = Annotated[float, Field(gt=0, le=1)]


class Term(Settings):
    """One piece of evidence. It adds nothing at `none_at`, and all of `adds` from `full_at` on."""

    none_at: float
    full_at: float
    adds: float

    @model_validator(mode="after")
    def _has_a_slope(self) -> Self:
        if self.none_at == self.full_at:
            raise ValueError("none_at and full_at must differ")
        return self

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """What is unknown is no evidence."""
        return self.adds * np.nan_to_num((values - self.none_at) / (self.full_at - self.none_at)).clip(0, 1)


class Confidence(Settings):
    """The chance that an event is right, from how far its evidence is past the threshold."""

    at_threshold: Annotated[float, Field(gt=0, lt=1)]
    slope: PositiveFloat
    at_most: Share

    def __call__(self, margin: Any) -> Any:
        return np.minimum(1 / (1 + (1 / self.at_threshold - 1) * np.exp(-self.slope * margin)), self.at_most)


class Table(Settings):
    """What arbitration reads of every rule."""

    basis: str
    min_speed_kmh: NonNegativeFloat
    at_standstill: Literal["finding", "observation"]
    exempt_when_parked: bool


class Rule(Table):
    enabled: bool
    severity: Severity
    status: Literal["finding", "observation"]
    confidence: Confidence

    def severity_of(self, duration_s: float) -> Severity:
        return self.severity


class Timed(Rule):
    """What the temporal filter reads."""

    min_duration_s: PositiveFloat
    bridge_s: NonNegativeFloat
    hold: Share
    counts_from: Share
    min_evidence: Share
    graver_from_s: list[PositiveFloat]
    same_within_s: NonNegativeFloat
    total_s: NonNegativeFloat
    window_s: PositiveFloat
    second_opinion: bool
    ask_from: float
    opinion_reach_s: PositiveFloat
    opinion_for: Term
    opinion_against: Term

    def severity_of(self, duration_s: float) -> Severity:
        steps = sum(duration_s >= from_s for from_s in self.graver_from_s)
        return SEVERITIES[min(SEVERITIES.index(self.severity) + steps, len(SEVERITIES) - 1)]


class Scored(Timed):
    """A behaviour that a classifier scores."""

    min_score: Share
    sure_score: Share
    sure_after_s: PositiveFloat | None = None
    no_hand: Term


class Counted(Rule):
    min_count: PositiveInt


class Calibration(Settings):
    enabled: bool
    new_person_after_s: PositiveFloat
    open_ratio: PositiveFloat
    prior_samples: PositiveFloat
    open_percentile: Annotated[float, Field(ge=0, le=100)]
    shut_percentile: Annotated[float, Field(ge=0, le=100)]
    open_eyes: Term
    slow_weight: Share
    same_pose_deg: PositiveFloat
    yaw_spread_deg: PositiveFloat
    up_spread_deg: PositiveFloat
    down_spread_deg: PositiveFloat
    pitch_range_deg: tuple[float, float]
    off_centre: Share
    chest_error_deg: NonNegativeFloat
    chest_percentile: Annotated[float, Field(ge=0, le=100)]
    max_yaw_deg: PositiveFloat
    max_yaw_to_passengers_deg: PositiveFloat
    vehicle_yaw_deg: PositiveFloat


class Visibility(Settings):
    min_face_px: PositiveFloat
    min_face_contrast: PositiveFloat
    min_face_brightness: PositiveFloat
    max_yaw_deg: PositiveFloat
    max_eyes_hidden: Share
    unclear_person_logit: float
    unclear_logit: float
    plainly_shut: PositiveFloat
    from_behind_deg: PositiveFloat
    from_behind_share: Share
    hand_in_view: PositiveFloat
    min_room_for_hands: PositiveFloat
    hidden_head_s: PositiveFloat
    min_detail: PositiveFloat
    min_light_kept: Share
    clear_share: Share
    max_blind_s: PositiveFloat


class Camera(Settings):
    max_frozen_change: NonNegativeFloat
    check_s: Annotated[float, Field(ge=2)]
    photo_s: PositiveFloat
    max_photo_change: NonNegativeFloat
    min_lapse_deg: PositiveFloat
    min_lapse_ratio: PositiveFloat
    max_frame_step_s: PositiveFloat
    fault_s: PositiveFloat


class Seating(Settings):
    same_place: PositiveFloat
    strayed: PositiveFloat
    front_row_size: Share
    regular_share: Share
    min_seen_s: PositiveFloat
    min_face_share: Share
    middle: Share
    seats_apart: PositiveFloat
    same_row: PositiveFloat
    side_view_deg: PositiveFloat
    min_alone_s: PositiveFloat
    some_alone_s: PositiveFloat
    majority: Share


class Sampling(Settings):
    trigger: Share
    follow_s: PositiveFloat
    near_share: Share


class SecondOpinion(Settings):
    first_part_s: PositiveFloat
    longest_part_s: PositiveFloat


class Driving(Settings):
    standstill_kmh: PositiveFloat
    max_fix_gap_s: PositiveFloat
    max_drift_m: PositiveFloat
    min_textured_share: Share
    min_still_share: Share


class Arbitration(Settings):
    min_overlap: Share
    explains_up_to_s: PositiveFloat
    wrist_overruled_share: Share
    wrist_support: Share


class Phases(Settings):
    max_gap_s: PositiveFloat
    max_high_gap_s: PositiveFloat
    high_ft: PositiveFloat
    moving_kt: PositiveFloat
    slow_flight_kt: PositiveFloat
    rolling_kt: PositiveFloat
    turnaround_s: PositiveFloat
    left_ground_ft: PositiveFloat
    take_off_ft: PositiveFloat
    take_off_share_of_top: Share
    approach_ft: PositiveFloat
    landing_ft: PositiveFloat
    trend_s: PositiveInt
    level_fpm: PositiveFloat
    steep_fpm: PositiveFloat
    cruise_s: PositiveFloat
    cruise_share_of_top: Share
    long_cruise_s: PositiveFloat


class Vehicle(Table):
    braking_ms2: PositiveFloat
    acceleration_ms2: PositiveFloat
    cornering_ms2: PositiveFloat
    manoeuvre_ms2: PositiveFloat
    harsh_graver_from: tuple[PositiveFloat, PositiveFloat]
    one_manoeuvre_s: PositiveFloat
    gps_lag_s: NonNegativeFloat
    settled_s: NonNegativeFloat
    turning_rads: PositiveFloat
    speed_limit_kmh: PositiveFloat | None = None
    speeding_min_duration_s: PositiveFloat
    speeding_graver_from: tuple[PositiveFloat, PositiveFloat]
    parked_after_s: PositiveFloat


class Wrist(Table):
    method: Literal["templates", "paper"]
    min_score: Share
    min_matches: dict[str, PositiveInt]
    min_matches_taught: PositiveInt
    turn_matches: PositiveInt
    held_s: dict[str, PositiveFloat]
    bridge_s: NonNegativeFloat
    min_degree: dict[str, Share]


class Policy(Settings):
    """The shared tables. `policy.py` adds one for each declared behaviour."""

    name: str
    cockpit: bool
    retention_days: Annotated[int, Field(gt=0, le=36500)]
    sterile_below_ft: PositiveFloat
    defaults: Scored
    calibration: Calibration
    visibility: Visibility
    camera: Camera
    seating: Seating
    sampling: Sampling
    second_opinion: SecondOpinion
    driving: Driving
    arbitration: Arbitration
    phases: Phases
    wrist: Wrist
    vehicle: Vehicle
    taught: dict[str, Scored] = Field(default={})

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def rule(self, behaviour: str) -> Any:
        """A behaviour's own table or, for one that has none, the defaults."""
        own = self.taught.get(behaviour) or vars(self).get(behaviour)
        return own if isinstance(own, Rule) else self.defaults

    def is_on(self, behaviour: str) -> bool:
        return self.rule(behaviour).enabled
