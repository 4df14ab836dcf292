"""What several detectors read, each with one meaning. All are arrays over a seat's samples, NaN where unknown."""

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.rules.seat import SeatSignals, feature
from vidaudit.signals import OBJECTS
from vidaudit.terms import PILOTS


@feature
def eyes_legible(seat: SeatSignals) -> np.ndarray:
    """Not through dark glasses, nor on a face too small, too dim or too far turned."""
    limits = seat.policy.visibility
    plain = (seat["face_px"] >= limits.min_face_px) & (seat["face_contrast"] >= limits.min_face_contrast)
    return plain & (seat["eyes_hidden"] < limits.max_eyes_hidden) & (np.abs(seat["yaw_deg"]) < limits.max_yaw_deg)


@feature
def eye_opening(seat: SeatSignals) -> np.ndarray:
    """As a share of this person's open eye."""
    return np.where(eyes_legible(seat), seat["eye_ratio"] / seat.baseline.eye_ratio, np.nan)


@feature
def shut_logit(seat: SeatSignals) -> np.ndarray:
    return np.where(eyes_legible(seat), seat["eyes_shut"], np.nan)


@feature
def lid_ratio(seat: SeatSignals) -> np.ndarray:
    """What `max_ratio` is held against: the opening or, without calibration, the aspect ratio itself."""
    return eye_opening(seat) * (1 if seat.policy.calibration.enabled else seat.baseline.eye_ratio)


@feature
def eye_closure(seat: SeatSignals) -> np.ndarray:
    """The evidence that the eyes are shut, 1 at the threshold."""
    rule, limits = seat.policy.rule("eyes_closed"), seat.policy.visibility
    level = rule.max_ratio / np.maximum(lid_ratio(seat), rule.max_ratio / rule.max_lid_evidence)
    if not rule.by_appearance:
        return level
    level += rule.looks_open(shut_logit(seat)) + rule.looks_shut(shut_logit(seat))
    # Some eyes, as behind glasses in infrared, never look plainly open. Unless plainly shut they are unknown.
    unclear = (seat.baseline.shut_logit > limits.unclear_person_logit) & (shut_logit(seat) > limits.unclear_logit)
    unclear &= level < limits.plainly_shut
    return np.where(unclear, np.nan, level + rule.head_down(down_deg(seat) - rule.looking_down_deg))


@feature
def turn_deg(seat: SeatSignals) -> np.ndarray:
    """How far the head is turned from the road, to either side."""
    return np.abs(seat["yaw_deg"] - seat.baseline.yaw_deg)


@feature
def down_deg(seat: SeatSignals) -> np.ndarray:
    return seat["pitch_deg"] - seat.baseline.pitch_deg


@feature
def face_hidden(seat: SeatSignals) -> np.ndarray:
    """The person is in the seat, and their face does not show."""
    hidden = seat.present & np.isnan(seat["yaw_deg"])
    # A face that shows for one frame between two without is the mesh imagining one.
    lone = np.append(False, hidden[:-1]) & np.append(hidden[1:], False) & seat.dense
    return hidden | (lone & seat.present)


@feature
def absent(seat: SeatSignals) -> np.ndarray:
    """Neither a face nor a body, in a picture good enough to show one."""
    limits, gone = seat.policy.visibility, seat.decoded & ~seat.present
    before = last_seen(seat, seat["brightness"])
    return gone & (seat["detail"] >= limits.min_detail) & ~(seat["brightness"] < limits.min_light_kept * before)


@feature
def sunk(seat: SeatSignals) -> np.ndarray:
    """How far the head is below its usual place, in face sizes. It holds while the face is hidden."""
    depth = (seat["face_y"] - seat.baseline.face_y) * seat["aspect"] / seat.baseline.face_size
    # The place of a hidden head jitters, so each few seconds of it take their median.
    hidden = face_hidden(seat)
    stretch = np.cumsum(~hidden) + seat.t_s // seat.policy.visibility.hidden_head_s
    table = pl.DataFrame({"depth": np.where(hidden, depth, np.nan), "stretch": stretch}, nan_to_null=True)
    return np.where(hidden, table.select(pl.col("depth").median().over("stretch")).to_series().to_numpy(), depth)


@feature
def slump(seat: SeatSignals) -> np.ndarray:
    """The evidence that the head hangs still, 1 at the threshold."""
    rule = seat.policy.rule("unresponsive")
    level = np.where(face_hidden(seat), rule.hidden_and_sunk(sunk(seat)), tilt_deg(seat) / rule.slump_deg)
    level += rule.looks_open(shut_logit(seat)) + rule.looks_shut(shut_logit(seat))
    level += rule.holding(holding_object(seat))
    return np.where(movement(seat) > rule.max_movement, level * 0, level)


@feature
def tilt_deg(seat: SeatSignals) -> np.ndarray:
    return np.hypot(down_deg(seat), seat["roll_deg"] - seat.baseline.roll_deg)


@feature
def movement(seat: SeatSignals) -> np.ndarray:
    """How far the head keeps moving between sparse samples, in face sizes: the less of the steps before and after."""
    place = np.column_stack([seat["face_x"], seat["face_y"] * seat["aspect"]]) / seat.baseline.face_size[:, None]
    steps = np.append(0, np.hypot(*np.diff(place[seat.sparse], axis=0).T))
    return np.append(0, np.minimum(steps, np.append(steps[1:], 0)))[np.cumsum(seat.sparse)]


def asleep(seat: SeatSignals, min_s: float) -> np.ndarray:
    """The evidence of shut eyes, or of a slump that lasts."""
    slumped = spans.lasting(seat.when(slump(seat) >= 1), max(min_s, seat.policy.rule("unresponsive").min_duration_s))
    return np.fmax(eye_closure(seat), np.where(seat.within(slumped), slump(seat), np.nan))


def crew_in_view(seats: dict[str, SeatSignals]) -> bool:
    """A seat out of view, or a camera that never found a pilot, says nothing of the crew."""
    return set(seats) == set(PILOTS) and any(seat.present.any() for seat in seats.values())


@feature
def objects_visible(seat: SeatSignals) -> np.ndarray:
    """There is light enough, and the view is not from behind, where a headset and a phone look alike."""
    limits = seat.policy.visibility
    behind = seat["torso_yaw_deg"] > limits.from_behind_deg
    camera_behind = (behind & seat.sparse).sum() > limits.from_behind_share * (seat.present & seat.sparse).sum()
    return lit(seat) & ~(face_hidden(seat) & behind) & ~camera_behind


@feature
def lit(seat: SeatSignals) -> np.ndarray:
    return seat.present & ~(seat["face_brightness"] < seat.policy.visibility.min_face_brightness)


@feature
def room_below(seat: SeatSignals) -> np.ndarray:
    """How much of the picture lies below the middle of the face, in face sizes."""
    return (1 - seat["face_y"]) * seat["aspect"] / seat["face_size"]


@feature
def hands_in_view(seat: SeatSignals) -> np.ndarray:
    """A hand shows, or enough of the body that a raised one would."""
    limits = seat.policy.visibility
    chest = np.isfinite(seat["torso_yaw_deg"]) & (room_below(seat) >= limits.min_room_for_hands)
    return objects_visible(seat) & (chest | (seat["hand_to_face"] < limits.hand_in_view))


@feature
def holding_object(seat: SeatSignals) -> np.ndarray:
    """The best score of anything that may be in the hand, whether or not the policy minds."""
    return np.fmax.reduce([seat[name] for name in OBJECTS if name != "smoking"])


@feature
def phone_from_ear(seat: SeatSignals) -> np.ndarray:
    """How far the likelier of the two phones is from an ear, in face sizes."""
    rule, calling = seat.policy.rule("phone_call"), seat["phone_call"] >= seat["phone_use"]
    across, below = np.where(calling, from_face(seat, "phone_call"), from_face(seat, "phone_use"))
    return np.hypot(across - rule.ear[0], below - rule.ear[1])


def from_face(seat: SeatSignals, name: str) -> np.ndarray:
    """How far an object is beside the middle of the face, and below it, in face sizes."""
    x, y = (seat[f"{name}_{axis}"] - seat[f"face_{axis}"] for axis in "xy")
    return np.array([np.abs(x), y * seat["aspect"]]) / seat["face_size"]


def last_seen(seat: SeatSignals, values: np.ndarray) -> np.ndarray:
    """`values` as they were when the person was last in the seat."""
    places = np.maximum.accumulate(np.where(seat.present, np.arange(len(values)), -1))
    return np.where(places < 0, np.nan, values[places])


def carried(seat: SeatSignals, hidden: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values`, and for a hidden stretch the mean of those at its edges."""
    before, after = seat.across(hidden, values)
    return np.where(hidden, (np.fmin(before, after) + np.fmax(before, after)) / 2, values)


def lasting_at_most(seat: SeatSignals, mask: np.ndarray, max_s: float) -> np.ndarray:
    return mask & ~seat.within(spans.lasting(seat.when(mask), max_s))
