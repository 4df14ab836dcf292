"""Posture signals on two frames a second of the labelled clips: python -m benchmarks.posture_frames"""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from models.recipes.photos import DATA, read_rows
from vidaudit.video.index import index_video
from vidaudit.video.reader import read_frames
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks, open_networks
from vidaudit.vision.pose import fit_body
from vidaudit.vision.posture import REPORTED, body_signals
from vidaudit.vision.store import ensure_networks
from vidaudit.vision.tracking import Tracker
from vidaudit.weights import SHIPPED_MODELS

FOLDER = DATA / "video"
STEP_S = 0.5


def checks(networks: Networks, path: Path, labels: list[dict[str, str]]) -> Iterator[tuple[str, bool]]:
    """Questions about each frame of a clip, and their answers."""
    index, tracker = index_video(path), Tracker(networks)
    for _, picture in read_frames(path, index, index.nearest(np.arange(0, index.frames["t_s"].max(), STEP_S))):
        tracker.search(picture)
        if not tracker.people:
            continue
        driver = tracker.front_row()[0]
        beside = Box(picture.width - driver.box.x, driver.box.y, driver.box.size)
        free = all(math.hypot(p.box.x - beside.x, p.box.y - beside.y) > 2 * beside.size for p in tracker.people)
        if free and path.name.startswith("car") and not path.name.startswith("car_side"):
            yield "a body in the empty seat beside the driver", bool(fit_body(networks, picture, beside))
        body = fit_body(networks, picture, driver.box)
        yield f"a body, with the face {'found' if driver.face_found else 'hidden'}", bool(body)
        if not body:
            continue
        signals = body_signals(body, driver.box, SHIPPED_MODELS)
        now = [row for row in labels if float(row["start_s"]) <= picture.t_s <= float(row["end_s"])]
        for name in REPORTED:
            label = min((row["certainty"] for row in now if row["behaviour"] == name), default="no")
            yield f"{name} assessed", not math.isnan(signals[name])
            yield f"{name} from 0.5, with {label} label", signals[name] >= 0.5


if __name__ == "__main__":
    ensure_networks()
    by_file, answers = defaultdict(list), defaultdict(list)
    for row in read_rows(FOLDER / "labels.csv"):
        by_file[row["file"]].append(row)
    for name, labels in by_file.items():
        for question, answer in checks(open_networks(), next(FOLDER.rglob(name)), labels):
            answers[question].append(answer)
    for question, said in sorted(answers.items()):
        print(f"{question}: {sum(said)} of {len(said)} frames")
