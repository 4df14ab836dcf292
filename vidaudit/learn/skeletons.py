"""Synthetic drivers: skeletons posed in a cab, and seen as the pose network would see them from many cameras.

Lengths are metres from the hips: x towards the middle of the cab, y up, z forwards. Each pair of joints is
the outer one, by the door, and then the inner one. Every function works on many drivers at once.
"""

import numpy as np

from vidaudit.vision.posture_model import CLASSES, Skeletons

_UPPER_ARM_M, _FOREARM_M, _FACE_M = 0.28, 0.25, 0.18
_HEAD = np.array([[0, 0, 0.11], [-0.033, 0.04, 0.08], [0.033, 0.04, 0.08], [-0.075, 0.02, 0], [0.075, 0.02, 0]])
_OUTER, _INNER = -1, 1
_ARMS = {_OUTER: np.array([8, 10]), _INNER: np.array([9, 11])}  # elbow and wrist among the keypoints


def pose_drivers(count: int, seed: int) -> tuple[Skeletons, np.ndarray]:
    """Skeletons in face sizes, and each one's index in `CLASSES`."""
    cab = _Cab(count, seed)
    return cab.photograph(cab.joints()), cab.labels


class _Cab:
    def __init__(self, count: int, seed: int) -> None:
        self.count, self.rng = count, np.random.default_rng(seed)
        self.labels = self.rng.choice(len(CLASSES), count, p=[0.3, 0.12, 0.15, 0.17, 0.13, 0.13])
        self.doing = {name: self.labels == index for index, name in enumerate(CLASSES)}

    def between(self, low: float, high: float) -> np.ndarray:
        return self.rng.uniform(low, high, self.count)

    def about(self, mean: float, spread: float) -> np.ndarray:
        return self.rng.normal(mean, spread, self.count)

    def chance(self, share: float | np.ndarray) -> np.ndarray:
        return self.rng.random(self.count) < share

    def near(self, centre: tuple[float, ...], spread: tuple[float, ...]) -> np.ndarray:
        return self.rng.normal(centre, spread, (self.count, 3))

    def joints(self) -> np.ndarray:
        turning, reaching = self.doing["turning_back"], self.doing["infotainment"]
        twist_deg = np.where(turning, self.between(25, 70), self.about(0, 7) - 6 * reaching)
        sideways_deg = self.about(0, 4) + self.between(5, 30) * turning + self.between(0, 10) * reaching
        recline_deg = self.between(8, 28) - self.between(0, 12) * reaching
        torso = _turn(0, -recline_deg) @ _turn(2, -sideways_deg) @ _turn(1, twist_deg)
        neck = torso[..., 1] * self.about(0.48, 0.025)[:, None]
        across = torso[..., 0] * self.about(0.165, 0.015)[:, None]
        looks_aside = self.chance(0.25) | turning | reaching
        yaw_deg = self.about(0, 12) + looks_aside * np.where(
            turning, self.between(-10, 120), np.where(reaching, self.between(0, 35), self.between(-60, 80))
        )
        pitch_deg = self.about(0, 10) + self.between(0, 20) * self.doing["phone_use"]
        head = _turn(1, yaw_deg) @ _turn(0, pitch_deg) @ _turn(2, self.about(0, 7))
        skull = neck + _apply(torso, self.near((0, 0.16, 0.025), (0.012, 0.025, 0.025)))
        face = skull[:, None] + _HEAD @ head.transpose(0, 2, 1)
        shoulders, elbows, wrists = [], [], []
        busy_side = np.where(self.chance(0.55) | turning | reaching, _INNER, _OUTER)
        wheel = self.near((0, 0.38, 0.38), (0.01, 0.04, 0.045))
        for side in (_OUTER, _INNER):
            shoulder, busy = neck + side * across, busy_side == side
            hand = self._idle_hand(side, wheel, resting=self.chance(np.where(busy, 0.4, 0.1)))
            for name, place in self._busy_hands(side, shoulder, skull, head).items():
                hand = np.where((busy & self.doing[name])[:, None], place, hand)
            elbow, wrist = self._arm(side, shoulder, hand)
            shoulders.append(shoulder)
            elbows.append(elbow)
            wrists.append(wrist)
        return np.concatenate([face, np.stack([neck, *shoulders, *elbows, *wrists], axis=1)], axis=1)

    def _idle_hand(self, side: int, wheel: np.ndarray, resting: np.ndarray) -> np.ndarray:
        clock = np.radians(self.about(75, 35))
        rim = wheel + 0.18 * np.stack([side * np.sin(clock), 0.9 * np.cos(clock), 0.35 * np.cos(clock)], axis=1)
        lap = self.near((side * 0.12, 0.12, 0.24), (0.05, 0.03, 0.06))
        # The gear lever or the armrest on one side, the window sill on the other.
        rest = self.near((0.3, 0.12, 0.24) if side == _INNER else (-0.33, 0.33, 0.2), (0.04, 0.04, 0.07))
        return np.where(resting[:, None], np.where(self.chance(0.5)[:, None], lap, rest), rim)

    def _busy_hands(
        self, side: int, shoulder: np.ndarray, skull: np.ndarray, head: np.ndarray
    ) -> dict[str, np.ndarray]:
        at_mouth = skull + _apply(head, self.near((side * 0.06, -0.1, 0.21), (0.03, 0.04, 0.035)))
        cup_in_hand = shoulder + self.near((-side * 0.05, -0.02, 0.26), (0.04, 0.04, 0.04))
        return {
            "eating_drinking": np.where(self.chance(0.8)[:, None], at_mouth, cup_in_hand),
            "phone_call": skull + _apply(head, self.near((side * 0.1, -0.11, 0.1), (0.02, 0.03, 0.035))),
            "phone_use": shoulder + self.near((-side * 0.03, -0.11, 0.31), (0.06, 0.07, 0.05)),
            "infotainment": self.near((0.37, 0.33, 0.52), (0.05, 0.07, 0.05)),
            "turning_back": shoulder + self.near((0.25, -0.22, -0.3), (0.08, 0.13, 0.1)),
        }

    def _arm(self, side: int, shoulder: np.ndarray, hand: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The elbow and wrist of an arm that reaches for `hand`, with the elbow hanging down and out."""
        size = self.about(1, 0.06)[:, None]
        upper, fore = _UPPER_ARM_M * size, _FOREARM_M * size
        along = _unit(hand - shoulder)
        reach = np.clip(np.linalg.norm(hand - shoulder, axis=1, keepdims=True), 0.08, 0.99 * (upper + fore))
        hang = self.near((side * 0.35, -1, 0), (0.25, 0.01, 0.1))
        hang[:, 2] += 1.2 * np.clip(along[:, 1], 0, 1)  # under a raised hand the elbow comes forward
        hang = _unit(hang - along * (hang * along).sum(axis=1, keepdims=True))
        to_elbow = (upper**2 - fore**2 + reach**2) / (2 * reach)
        bend = np.sqrt(np.clip(upper**2 - to_elbow**2, 0, None))
        return shoulder + along * to_elbow + hang * bend, shoulder + along * reach

    def photograph(self, joints: np.ndarray) -> Skeletons:
        """From the door pillar round to behind the passenger, with the pose network's errors."""
        azimuth_deg = np.where(self.chance(0.5), self.between(-40, 55), self.between(55, 115))
        side_on = np.clip(np.sin(np.radians(azimuth_deg)), 0, 1)
        camera = _turn(1, azimuth_deg) @ _turn(0, -self.between(-12, 30) - self.between(0, 25) * side_on)
        camera = camera @ _turn(2, self.about(0, 8) + self.between(-10, 30) * side_on)
        seen = (joints - self.near((0, 0.45, 0.05), (0.08, 0.08, 0.08))[:, None]) @ camera
        depth = np.clip(self.between(0.7, 1.3)[:, None] - seen[..., 2], 0.2, None)
        face_size = _FACE_M * self.about(1, 0.1) / depth[:, 0]
        points = -seen[..., :2] / depth[..., None] / face_size[:, None, None]
        error = np.array([0.06] * 5 + [0.0, 0.12, 0.12, 0.2, 0.2, 0.2, 0.2])
        points += self.rng.normal(0, 1, points.shape) * error[:, None]
        visible = self._in_frame(points, side_on)
        for side, arm in _ARMS.items():
            visible[:, arm] &= ~self.chance(0.25 * side_on**2 if side == _OUTER else 0.04)[:, None]
            visible[:, arm] &= self.rng.random((self.count, 2)) > 0.06
            # For an arm that it cannot see, the network sometimes makes one up.
            lost = ~visible[:, arm[1]] | (self.doing["turning_back"] & (side == _INNER))
            phantom = self.chance(np.where(lost, 0.3, 0.03))
            elbow = points[:, arm[0] - 2] + self.rng.normal((0, 0.9), (0.7, 0.5), (self.count, 2))
            wrist = elbow + self.rng.normal((0, -0.4), 0.9, (self.count, 2))
            points[np.ix_(phantom, arm)] = np.stack([elbow, wrist], axis=1)[phantom]
            visible[np.ix_(phantom, arm)] = self.rng.random((phantom.sum(), 2)) < 0.8
        return Skeletons(points, visible)

    def _in_frame(self, points: np.ndarray, side_on: np.ndarray) -> np.ndarray:
        x, y = (points - points[:, :1]).transpose(2, 0, 1)
        left, right = self.between(0.8, 7) + 2 * side_on, self.between(0.8, 7) + 2 * side_on
        below = self.between(0.7, 4.5) + 2 * side_on
        return (x > -left[:, None]) & (x < right[:, None]) & (y < below[:, None])


def _turn(axis: int, angle_deg: np.ndarray) -> np.ndarray:
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.tile(np.eye(3), (len(angle_deg), 1, 1))
    matrices[:, first, first] = matrices[:, second, second] = np.cos(np.radians(angle_deg))
    matrices[:, second, first] = np.sin(np.radians(angle_deg))
    matrices[:, first, second] = -matrices[:, second, first]
    return matrices


def _apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
