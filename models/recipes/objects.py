"""Rebuild the shipped object classifiers from the open photos: python -m models.recipes.objects

`object_labels.csv` holds model-made corrections to the sets' own labels, which each name one activity and ignore the
rest, and model-made boxes round food, drinks and phones at the ear.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from models.recipes import props
from models.recipes.photos import MODELS, TRAIN, labelled, read_rows
from vidaudit.learn.classifier_fit import fit_classifiers
from vidaudit.learn.classifier_views import View
from vidaudit.learn.classifiers import embed
from vidaudit.learn.examples import faces_by_size, read_photo
from vidaudit.learn.scenes import UNBOXED, Scene, printed, trimmed
from vidaudit.signals import OBJECTS
from vidaudit.vision.classifiers import save_classifier
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks, open_networks
from vidaudit.vision.patches import from_face
from vidaudit.vision.store import ensure_networks
from vidaudit.weights import SUFFIX

# The sets' words for photos and for boxes.
BEHAVIOUR_OF = {
    **{name: name for name in OBJECTS},
    **dict.fromkeys(["texting", "phone_in_hand", "phone_texting", "phone"], "phone_use"),
    **dict.fromkeys(["eating", "drinking", "drink", "food"], "eating_drinking"),
    "cigarette": "smoking",
}
LEFT_OUT = ("skip", "unclear", "holding_food_or_drink", "belt_on")
# Varied copies of each photo: more of what is scarce.
COPIES = {"phone_call": 3, "phone_use": 3, "eating_drinking": 4, "smoking": 1, None: 1}
EVERY = {"drowsy_one_driver_ccby": 5, "eyes_web_pd": 2}  # these are near-copies already
WEARING_SHARE, PRINTED_SHARE, CUPS = 0.6, 0.5, 4
# Added to the logit, so that bare fingers at the lips score under 0.5. Set on the labelled clips.
OFFSETS = {"smoking": -1.625}
EMBED_STEPS, STEPS = 1500, 3000
MISS_COST = 2.0  # so many hard counter-examples would make the classifiers timid


def scenes(networks: Networks) -> Iterator[tuple[str, Scene, int]]:
    """Each usable photo's group and scene, and the number of copies to make; then the same with props."""
    rng = np.random.default_rng(0)
    corrections = {row["file"]: row for row in read_rows(Path(__file__).with_name("object_labels.csv"))}
    for folder in sorted(TRAIN.iterdir()):
        for row in labelled(folder)[:: EVERY.get(folder.name, 1)]:
            correction = corrections.get(f"{folder.name}/{row['file']}")
            if (label := (correction or row)["label"]) in LEFT_OUT:
                continue
            behaviour = BEHAVIOUR_OF.get(label)
            shows = _objects([correction] if correction else row["boxes"], behaviour)
            picture = read_photo(row["path"])
            if not (people := _holder_first(faces_by_size(networks, picture), shows.get(behaviour, UNBOXED))):
                continue
            if label == "phone_in_hand" and _at_the_ear(shows["phone_use"], people[0]):  # that set does not say
                shows = {"phone_call": shows["phone_use"]}
            scene = trimmed(Scene(picture, people[0], people[1:], shows))
            yield row["group"], scene, COPIES[behaviour]
            more = []
            if not shows and picture.height - people[0].y > 1.7 * people[0].size and rng.random() < PRINTED_SHARE:
                more.append(printed(scene, rng))
            # Callers wear them too, or a mask would come to mean that there is no phone.
            if (not shows or len(shows.get("phone_call", ()))) and rng.random() < WEARING_SHARE:
                more.append(props.wearing(networks, scene, rng))
            if "drinking" in (row["label"], row.get("activity_hint")) and len(shows.get("eating_drinking", ())):
                more += [props.with_opaque_cup(scene, rng) for _ in range(CUPS)]
            yield from ((row["group"], each, 1) for each in more if each)


def _at_the_ear(boxes: np.ndarray, face: Box) -> bool:
    return any(0.3 < abs(across) < 0.9 and abs(down) < 0.55 for across, down in from_face(boxes.mean(axis=1), face))


def _objects(rows: list[dict[str, str]], behaviour: str | None) -> dict[str, np.ndarray]:
    boxes = defaultdict(list)
    for row in (row for row in rows if row["x0"] and row["label"] in BEHAVIOUR_OF):
        name = behaviour if row["label"] == "phone" and behaviour == "phone_call" else BEHAVIOUR_OF[row["label"]]
        boxes[name].append([[float(row[axis + end]) for axis in "xy"] for end in "01"])
    return ({behaviour: UNBOXED} if behaviour else {}) | {name: np.array(corners) for name, corners in boxes.items()}


def _holder_first(faces: list[Box], boxes: np.ndarray) -> list[Box]:
    """The faces, starting with whoever holds the boxed object. A hand alone gets a face made up above it."""
    if not len(boxes):
        return faces
    x, y = boxes[0].mean(axis=0)
    if not faces:
        size = 1.2 * np.ptp(boxes[0], axis=0).max()
        return [Box(x + size / 2, y - size, size)]
    return sorted(faces, key=lambda face: np.hypot(face.x - x, face.y - y) / face.size)


@cache
def training_views() -> list[tuple[str, View]]:
    """Each with its photo's group."""
    networks = open_networks()
    groups, photos, copies = zip(*scenes(networks), strict=True)
    embedded = embed(networks, photos, copies, dict.fromkeys(OBJECTS), EMBED_STEPS)
    return [(group, view) for group, views in zip(groups, embedded, strict=True) for view in views]


def build(folder: Path, without: Collection[str] = ()) -> None:
    """Fit to all but these groups, and write a models folder."""
    views = [view for group, view in training_views() if group not in without]
    for name, classifier in fit_classifiers(views, OBJECTS, STEPS, MISS_COST).items():
        shifted = replace(classifier, output_bias=classifier.output_bias + OFFSETS.get(name, 0))
        save_classifier(folder / "heads" / f"{name}{SUFFIX}", shifted, {})


if __name__ == "__main__":
    ensure_networks()
    build(MODELS)
