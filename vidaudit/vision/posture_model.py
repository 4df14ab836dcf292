"""The posture classifier: 12 keypoints, 29 features, z-scores and a 29-64-32-6 network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from vidaudit.errors import UsageError
from vidaudit.odds import softmax
from vidaudit.vision import pose
from vidaudit.vision.detector import Box
from vidaudit.weights import load_weights, save_weights

CLASSES = ("normal", "eating_drinking", "phone_call", "phone_use", "infotainment", "turning_back")
LAYERS = (29, 64, 32, len(CLASSES))

# The keypoints: the nose, eyes, ears, neck, shoulders, elbows and wrists.
_LANDMARKS = [pose.NOSE, *pose.EYES, *pose.EARS, pose.NOSE, *pose.SHOULDERS, *pose.ELBOWS, *pose.WRISTS]
_NECK, _SHOULDERS, _ELBOWS, _WRISTS = 5, slice(6, 8), slice(8, 10), slice(10, 12)
_OTHER_SIDE = [0, 2, 1, 4, 3, 5, 7, 6, 9, 8, 11, 10]
_MIN_VISIBILITY = 0.2  # the network's guess at a half-hidden far arm is still worth having
_UNKNOWN = -1.0


@dataclass(frozen=True)
class Skeletons:
    points: np.ndarray  # people by 12 keypoints by x and y, in face sizes
    visible: np.ndarray  # people by 12 keypoints

    @classmethod
    def of(cls, body: pose.Body, face: Box) -> "Skeletons":
        return cls(body.points[None, _LANDMARKS] / face.size, body.visibility[None, _LANDMARKS] >= _MIN_VISIBILITY)

    @classmethod
    def join(cls, parts: Sequence["Skeletons"]) -> "Skeletons":
        return cls(np.concatenate([p.points for p in parts]), np.concatenate([p.visible for p in parts]))

    def __getitem__(self, rows: np.ndarray) -> "Skeletons":
        return Skeletons(self.points[rows], self.visible[rows])

    def with_mirror_images(self) -> "Skeletons":
        """These people, then the same again driving on the other side."""
        return self.join([self, Skeletons(self.points[:, _OTHER_SIDE] * (-1, 1), self.visible[:, _OTHER_SIDE])])

    def features(self) -> np.ndarray:
        """24 coordinates from the neck, two elbow angles, neck to wrist, wrist to wrist, the valid count."""
        points = self.points - self.points[:, _SHOULDERS].mean(axis=1, keepdims=True)
        visible = self.visible.copy()
        visible[:, _NECK] = visible[:, _SHOULDERS].all(axis=1)
        points[:, _NECK] = 0
        joints = points[..., 0] + 1j * points[..., 1]
        elbows, wrists, seen = joints[:, _ELBOWS], joints[:, _WRISTS], visible[:, _WRISTS]
        # The interior angle, so a straight arm is 180. It is void with two of its three joints unseen.
        angles_deg = np.abs(np.angle((joints[:, _SHOULDERS] - elbows) * (wrists - elbows).conj(), deg=True))
        joints_seen = visible[:, _SHOULDERS].astype(int) + visible[:, _ELBOWS] + seen
        columns = [
            (points * visible[..., None]).reshape(len(points), -1),
            np.where(joints_seen >= 2, angles_deg, _UNKNOWN),
            np.where(seen.any(axis=1), np.abs(wrists).min(axis=1, where=seen, initial=np.inf), _UNKNOWN),
            np.where(seen.all(axis=1), np.abs(wrists[:, 0] - wrists[:, 1]), _UNKNOWN),
            visible.sum(axis=1),
        ]
        return np.column_stack(columns).astype(np.float32)


@dataclass(frozen=True)
class PostureModel:
    arrays: dict[str, np.ndarray]  # the features' `mean` and `spread`, and each layer's `weight` and `bias`
    trusted: tuple[str, ...] = ()  # the classes that it was taught for one camera, and passed validation on

    @classmethod
    def load(cls, path: Path) -> "PostureModel":
        arrays, note = load_weights(path)
        shapes: dict[str, tuple[int, ...]] = {"mean": LAYERS[:1], "spread": LAYERS[:1]}
        for layer, (inputs, outputs) in enumerate(pairwise(LAYERS)):
            shapes |= {f"weight{layer}": (outputs, inputs), f"bias{layer}": (outputs,)}
        if {name: array.shape for name, array in arrays.items()} != shapes:
            raise UsageError(f"{path}: not a model written by `vidaudit learn posture`")
        return cls(arrays, tuple(note.get("trusted", ())))

    def save(self, path: Path) -> None:
        save_weights(path, self.arrays, {"trusted": self.trusted})

    def probabilities(self, skeletons: Skeletons) -> np.ndarray:
        """People by `CLASSES`, the same for either side of drive."""
        values = (skeletons.with_mirror_images().features() - self.arrays["mean"]) / self.arrays["spread"]
        for layer in range(len(LAYERS) - 1):
            values = values if layer == 0 else np.maximum(values, 0)
            values = values @ self.arrays[f"weight{layer}"].T + self.arrays[f"bias{layer}"]
        return softmax(values.reshape(2, -1, len(CLASSES)).mean(axis=0))
