"""A face as numbers."""

import cv2
import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box
from vidaudit.vision.eyes import read_eye
from vidaudit.vision.mesh import Mesh
from vidaudit.vision.networks import Networks
from vidaudit.vision.scene import picture_change

_FAR_EYE_HIDDEN_DEG = 32.0
_PLAINLY_OPEN = -4.0  # log-odds of being shut


def face_signals(networks: Networks, picture: Picture, mesh: Mesh) -> dict[str, float]:
    yaw, pitch, roll = mesh.pose_deg
    near, far = ("left", "right") if yaw > 0 else ("right", "left")
    eyes = [read_eye(networks, picture, mesh, near)]
    # Eyes count as shut only if both are, so one that is plainly open settles it.
    if abs(yaw) < _FAR_EYE_HIDDEN_DEG and (eyes[0].shut > _PLAINLY_OPEN or eyes[0].hidden > 0.2):
        eyes.append(read_eye(networks, picture, mesh, far))
    shut = [eye.shut for eye in eyes]
    return {
        "yaw_deg": yaw,
        "pitch_deg": pitch,
        "roll_deg": roll,
        "mouth_ratio": mesh.mouth_ratio,
        "eye_ratio": sum(eye.ratio for eye in eyes) / len(eyes),
        "eyes_shut": min(shut) if min(shut) <= _PLAINLY_OPEN else sum(shut) / len(eyes),
        "eyes_hidden": sum(eye.hidden for eye in eyes) / len(eyes),
        "gaze_x": eyes[0].gaze_x,
        "gaze_y": eyes[0].gaze_y,
    }


def face_quality(picture: Picture, face: Box) -> dict[str, float]:
    grey = picture.grey(Region(face.x, face.y, face.size, face.size), 48)
    return {"face_px": face.size, "face_brightness": float(grey.mean()), "face_contrast": float(grey.std())}


class FacePatch:
    """A face and its surroundings at one moment, to tell later whether it is alive."""

    def __init__(self, picture: Picture, face: Box) -> None:
        self._region = Region(face.x, face.y, 2 * face.size, 2 * face.size)
        self._grey = self._cut(picture)[8:-8, 8:-8]

    def change(self, picture: Picture) -> float:
        """What has changed since, beyond what shifting and turning a flat picture can explain."""
        now, start = self._cut(picture), np.array([[1, 0, 8], [0, 1, 8]], np.float32)
        criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-4)
        whole = np.ones(now.shape, np.uint8)
        try:
            _, warp = cv2.findTransformECC(self._grey, now, start, cv2.MOTION_AFFINE, criteria, whole, 1)
        except cv2.error:  # too unlike to be aligned
            return 1.0
        aligned = cv2.warpAffine(now, warp, self._grey.shape, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        before, after = (cv2.resize(each, (16, 16), interpolation=cv2.INTER_AREA) for each in (self._grey, aligned))
        return picture_change(before - before.mean(), after - after.mean())

    def _cut(self, picture: Picture) -> np.ndarray:
        return cv2.GaussianBlur(picture.grey(self._region, 64).astype(np.float32), (0, 0), 1)
