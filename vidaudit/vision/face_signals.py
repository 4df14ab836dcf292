"""A face, and a picture as a whole, as numbers."""

import cv2
import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box
from vidaudit.vision.eyes import read_eye
from vidaudit.vision.mesh import Mesh
from vidaudit.vision.networks import Networks

_FAR_EYE_HIDDEN_DEG = 32.0
_DARK = 30.0  # mean luma, where black is 16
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


def lit(picture: Picture) -> Picture:
    """The picture in which to look for faces. CLAHE finds more of them in the dark, and misreads eyes otherwise."""
    return picture.equalised() if picture_signals(picture)["brightness"] < _DARK else picture


def picture_signals(picture: Picture) -> dict[str, float]:
    """`detail` is the strength of the edges at a coarse scale, where sensor noise has averaged away."""
    # The margins are left out: they hold the camera's clock and logo, which show through any cover.
    inner = Region(picture.width / 2, picture.height / 2, picture.width * 0.9, picture.height * 0.7)
    small = picture.grey(inner, 48, 24)
    edges = np.abs(cv2.Laplacian(small, cv2.CV_16S)).ravel()
    strong = len(edges) * 98 // 100
    return {"brightness": float(small.mean()), "detail": float(np.partition(edges, strong)[strong])}
