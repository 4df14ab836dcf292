import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from samples.portrait import cab, portrait
from vidaudit.video.index import index_video
from vidaudit.video.picture import Picture, Region
from vidaudit.video.reader import read_frames
from vidaudit.vision.eyes import read_eye
from vidaudit.vision.face_signals import face_signals
from vidaudit.vision.scene import picture_signals
from vidaudit.vision.tracking import Tracker

FRAMES = {
    "desk_yawn_then_drink.mp4": 3.0,
    "desk_neg_outdoor_talking.mp4": 2.0,
    "desk_neg_smiles_glasses.mp4": 4.0,
    "desk_head_poses.mp4": 1.5,
    "car_day_eating_sandwich.mp4": 10.0,
    "car_day_neg_singing.mp4": 2.0,
}
LIPS, LIDS = [13, 14, 78, 308], {"left": [33, 145, 133, 159], "right": [263, 374, 362, 386]}


def main_face(networks, picture):
    tracker = Tracker(networks)
    tracker.search(picture)
    return tracker.front_row()[0].mesh


def signals(networks, rgb):
    picture = Picture.from_rgb(rgb)
    return face_signals(networks, picture, main_face(networks, picture))


def test_landmarks_agree_with_mediapipe_on_real_frames(networks, data, tmp_path):
    python = os.environ.get("VIDAUDIT_MEDIAPIPE_PYTHON")
    if not python:
        pytest.skip("set VIDAUDIT_MEDIAPIPE_PYTHON to a Python that has mediapipe 0.10.21")
    pictures = {}
    for name, t_s in FRAMES.items():
        index = index_video(data / "video" / "clips" / name)
        ((_, pictures[name]),) = read_frames(data / "video" / "clips" / name, index, index.nearest(np.array([t_s])))
    np.savez(tmp_path / "in.npz", **{n: p.crop(p.whole, int(p.width), int(p.height)) for n, p in pictures.items()})
    script = Path(__file__).with_name("mediapipe_landmarks.py")
    subprocess.run([python, script, tmp_path / "in.npz", tmp_path / "out.npz"], check=True)

    for name, theirs in np.load(tmp_path / "out.npz").items():
        mesh = main_face(networks, pictures[name])
        off = np.linalg.norm(mesh.points[:, :2] - theirs[:468], axis=1) / mesh.box.size
        # Our crop leaves more room for the jaw, which moves the outline of a yawning face.
        assert off.mean() < (0.04 if "yawn" in name else 0.015), name
        assert off[LIPS].max() < (0.04 if "yawn" in name else 0.025), name
        for side, lids in LIDS.items():
            outline = read_eye(networks, pictures[name], mesh, side).outline[[0, 4, 8, 12]]
            assert np.linalg.norm(outline - theirs[lids], axis=1).mean() < 0.025 * mesh.box.size, name


def test_shut_eyes_and_a_yawn_show_in_the_signals(networks):
    calm, shut, yawn = (signals(networks, cab((portrait(*state), 440))) for state in ((0, 0), (1, 0), (0, 1)))
    assert shut["eye_ratio"] < 0.4 * calm["eye_ratio"]
    assert calm["eyes_shut"] < -4 < 4 < shut["eyes_shut"]
    assert calm["mouth_ratio"] < 0.3 < 0.5 < yawn["mouth_ratio"]


def test_dark_glasses_hide_the_eyes(networks):
    rgb = cab((portrait(), 440))
    for x, y, _ in main_face(networks, Picture.from_rgb(rgb)).points[[159, 386]].astype(int).tolist():
        cv2.ellipse(rgb, (x, y + 4), (21, 15), 0, 0, 360, (18, 20, 24), -1)
    assert signals(networks, rgb)["eyes_hidden"] > 0.5


def test_a_covered_lens_has_no_detail_for_all_its_noise_and_its_clock():
    covered = np.random.default_rng(0).normal(25, 8, (1080, 1920, 3)).clip(0).astype(np.uint8)
    cv2.putText(covered, "2026/06/01 08:15:00", (40, 1040), 0, 2, (255, 255, 255), 4)
    assert picture_signals(Picture.from_rgb(covered))["detail"] < 8 < picture_signals(Picture.from_rgb(cab()))["detail"]


def test_a_crop_is_the_region_it_names():
    rgb = cv2.GaussianBlur(cab((portrait(), 440)), (0, 0), 2)
    picture = Picture.from_rgb(rgb)
    assert np.abs(picture.crop(Region(440, 120, 100, 100), 100).astype(int) - rgb[70:170, 390:490]).mean() < 2
    turned = picture.crop(Region(440, 120, 200, 200, 90, mirrored=True), 50).astype(int)
    expected = np.rot90(cv2.resize(rgb[20:220, 340:540], (50, 50), interpolation=cv2.INTER_AREA))[:, ::-1]
    assert np.abs(turned - expected).mean() < 3
