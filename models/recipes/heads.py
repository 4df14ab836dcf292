"""Rebuild the shipped heads from the open photos: python -m models.recipes.heads

The photos are read from `images/train` under VIDAUDIT_DATA. `heads_labels.csv` holds model-made corrections
to the sets' own labels, which each name one activity and ignore the rest, and model-made boxes round food,
drinks and phones at the ear.
"""

import csv
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidaudit.learn.classifier_fit import fit_classifiers
from vidaudit.learn.classifier_views import View
from vidaudit.learn.classifiers import embed
from vidaudit.learn.examples import faces_by_size, read_photo
from vidaudit.learn.scenes import UNBOXED, Scene, printed, trimmed
from vidaudit.signals import OBJECTS
from vidaudit.vision.classifiers import Classifier, save_classifier
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks, open_networks
from vidaudit.vision.patches import from_face
from vidaudit.vision.store import ensure_networks
from vidaudit.weights import SUFFIX

HERE = Path(__file__).parent
DATA = Path(os.environ.get("VIDAUDIT_DATA", HERE.parents[2] / "shared" / "data"))

# The sets' words for photos and for boxes.
BEHAVIOUR_OF = {
    **{name: name for name in OBJECTS},
    **dict.fromkeys(["texting", "phone_in_hand", "phone_texting", "phone"], "phone_use"),
    **dict.fromkeys(["eating", "drinking"], "eating_drinking"),
    "cigarette": "smoking",
}
# Varied copies of each photo: more of what is scarce. One driver's 174 frames are near-copies already.
COPIES = {"phone_call": 3, "phone_use": 4, "eating_drinking": 4, "smoking": 1, None: 2}
STEPS = 1200
# Added to each head's logits, so that 0.5 is its threshold. Set on the labelled video clips.
OFFSETS = {"phone_call": 0.5, "phone_use": 0.0, "eating_drinking": 0.2, "smoking": -0.3}
EVERY = {"drowsy_one_driver_ccby": 5, "eyes_web_pd": 2}


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def scenes(networks: Networks) -> Iterator[tuple[Scene, int]]:
    """Each usable photo's scene, and the number of copies to make."""
    rng = np.random.default_rng(0)
    corrections = {row["file"]: row for row in read_rows(HERE / "heads_labels.csv")}
    for folder in sorted((DATA / "images" / "train").iterdir()):
        boxes = defaultdict(list)
        for row in read_rows(folder / "boxes.csv") if (folder / "boxes.csv").exists() else []:
            boxes[row["file"]].append(row)
        for row in read_rows(folder / "labels.csv")[:: EVERY.get(folder.name, 1)]:
            name = f"{folder.name}/{row['file']}"
            label = corrections.get(name, row)["label"]
            if label == "skip":
                continue
            behaviour = BEHAVIOUR_OF.get(label)
            shows = _objects([corrections[name]] if name in corrections else boxes[row["file"]])
            if behaviour:
                shows.setdefault(behaviour, UNBOXED)
            picture = read_photo(folder / row["file"])
            if people := _holder_first(faces_by_size(networks, picture), shows.get(behaviour, UNBOXED)):
                scene = trimmed(Scene(picture, people[0], people[1:], _with_calls(shows, people[0])))
                yield scene, COPIES[behaviour]
                if not shows and picture.height - people[0].y > 1.7 * people[0].size:
                    yield printed(scene, rng), 1


def _with_calls(shows: dict[str, np.ndarray], face: Box) -> dict[str, np.ndarray]:
    """A phone held up to the head looks like a call, whatever the person is doing with it."""
    phones = shows.get("phone_use", UNBOXED)
    at_head = [abs(across) < 1 and down < 0.7 for across, down in from_face(phones.mean(axis=1), face)]
    return {"phone_call": phones[at_head], **shows} if any(at_head) else shows


def _objects(rows: list[dict[str, str]]) -> dict[str, np.ndarray]:
    boxes = defaultdict(list)
    for row in rows:
        if row["x0"] and row["label"] in BEHAVIOUR_OF:
            boxes[BEHAVIOUR_OF[row["label"]]].append([[float(row[axis + end]) for axis in "xy"] for end in "01"])
    return {name: np.array(corners) for name, corners in boxes.items()}


def _holder_first(faces: list[Box], boxes: np.ndarray) -> list[Box]:
    """The faces, starting with whoever holds the boxed object. A hand alone gets a face made up above it."""
    if not len(boxes):
        return faces
    x, y = boxes[0].mean(axis=0)
    if not faces:
        size = 1.2 * np.ptp(boxes[0], axis=0).max()
        return [Box(x + size / 2, y - size, size)]
    return sorted(faces, key=lambda face: np.hypot(face.x - x, face.y - y) / face.size)


def training_views() -> list[View]:
    networks = open_networks()
    photos, copies = zip(*scenes(networks), strict=True)
    return [view for each in embed(networks, photos, copies, dict.fromkeys(OBJECTS), STEPS) for view in each]


def save(heads: dict[str, Classifier]) -> None:
    for name, head in heads.items():
        calibrated = replace(head, output_bias=head.output_bias + OFFSETS[name])
        save_classifier(HERE.parent / "heads" / f"{name}{SUFFIX}", calibrated, {})


if __name__ == "__main__":
    ensure_networks()
    save(fit_classifiers(training_views(), OBJECTS, STEPS))
