"""MediaPipe's own landmarks for the frames in an .npz file. It runs in MediaPipe's environment."""

import sys

import mediapipe
import numpy as np

found = {}
for name, rgb in np.load(sys.argv[1]).items():
    with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
        for _ in range(3):  # it settles as it tracks
            (face,) = mesh.process(rgb).multi_face_landmarks
    found[name] = np.array([(point.x, point.y) for point in face.landmark]) * rgb.shape[1::-1]
np.savez(sys.argv[2], **found)
