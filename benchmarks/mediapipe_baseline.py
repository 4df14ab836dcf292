"""The usual alternative: OpenCV with MediaPipe's face mesh and pose, a process a core. Run by speed.py."""

import sys
from concurrent.futures import ProcessPoolExecutor

import cv2
import mediapipe


def read(path: str) -> int:
    capture, faces = cv2.VideoCapture(path), 0
    with (
        mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh,
        mediapipe.solutions.pose.Pose() as pose,
    ):
        while capture.grab():
            rgb = cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
            faces += bool(mesh.process(rgb).multi_face_landmarks)
            pose.process(rgb)
    return faces


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        print(sum(pool.map(read, sys.argv[1:])), "frames with a face")
