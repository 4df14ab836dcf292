"""The usual alternative: OpenCV with MediaPipe's face mesh and pose, a process a core. Run by speed.py."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import cv2
import mediapipe


def read(path: str, rate: float) -> int:
    """`rate` is in frames a second; 0 is every frame."""
    capture, faces, number = cv2.VideoCapture(path), 0, 0
    step = round(capture.get(cv2.CAP_PROP_FPS) / rate) if rate else 1
    with (
        mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh,
        mediapipe.solutions.pose.Pose() as pose,
    ):
        while capture.grab():
            if number % step == 0:
                rgb = cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
                faces += bool(mesh.process(rgb).multi_face_landmarks)
                pose.process(rgb)
            number += 1
    return faces


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        print(sum(pool.map(partial(read, rate=float(sys.argv[1])), sys.argv[2:])), "frames with a face")
