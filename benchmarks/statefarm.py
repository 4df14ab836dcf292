"""Macro F1 on State Farm's six classes, shipped and taught: python -m benchmarks.statefarm [PART...]

The parts are `shipped`, `drivers` (taught, and tested on other drivers) and `random` (taught, on the paper's
random 7:3 split). Nothing that is taught here is kept: the photos' terms do not allow it.
"""

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from models.recipes.photos import DATA, read_rows
from vidaudit.learn import classifiers as teaching
from vidaudit.learn.classifier_fit import fit_classifier
from vidaudit.learn.examples import held_out, read_photo
from vidaudit.learn.posture import Posed, Seats, teach_posture
from vidaudit.learn.scenes import UNBOXED, Scene, trimmed
from vidaudit.rules.policy import load_policy
from vidaudit.rules.scores import evidence_of
from vidaudit.video.picture import Picture
from vidaudit.vision.classifiers import Classifier, load_classifier, run_classifiers
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks, open_networks
from vidaudit.vision.opinion import second_opinions
from vidaudit.vision.pose import Body
from vidaudit.vision.posture import REPORTED, SUPPORTING, posture_files, postures, supported
from vidaudit.vision.posture_model import CLASSES, PostureModel, Skeletons
from vidaudit.vision.store import ensure_networks
from vidaudit.weights import SHIPPED_MODELS, by_name
from vidaudit.workers import core_count

FOLDER = DATA / "images" / "eval_only" / "statefarm"
CLASS_OF = {
    "safe": "normal",
    "drinking": "eating_drinking",
    **dict.fromkeys(["phone_call_left", "phone_call_right"], "phone_call"),
    **dict.fromkeys(["texting_left", "texting_right"], "phone_use"),
    "radio": "infotainment",
    "reaching_behind": "turning_back",
}
NOBODY = len(CLASSES)  # the answer where no driver is found, which is wrong for every class


@dataclass(frozen=True)
class Photo:
    label: str
    driver: str
    picture: Picture
    found: tuple[Body, Box] | None


def read_photos(networks: Networks) -> list[Photo]:
    rows = [row for row in read_rows(FOLDER / "labels.csv") if row["label"] in CLASS_OF]
    photos, seats = [], Seats()
    # As in a scan, a driver whose face is not found is sought where it has been before.
    for row in tqdm(sorted(rows, key=lambda row: row["label"] != "safe"), "Bodies", leave=False, disable=None):
        picture = read_photo(FOLDER / row["file"])
        found = seats.find(networks, picture, row["group"])
        photos.append(Photo(CLASS_OF[row["label"]], row["group"], picture, found))
    return photos


def teach_heads(
    networks: Networks, photos: Sequence[Photo], shipped: Mapping[str, Classifier]
) -> dict[str, Classifier]:
    """The steps of `vidaudit learn head`, with one embedding shared by the three heads."""
    scenes = [trimmed(Scene(p.picture, p.found[1], [], {p.label: UNBOXED})) for p in photos if p.found]
    steps = teaching._STEPS
    views = [v for each in teaching.embed(networks, scenes, [1] * len(scenes), shipped, steps) for v in each]
    return {name: fit_classifier(views, name, steps, start) for name, start in shipped.items()}


def answers(
    networks: Networks,
    photo: Photo,
    heads: Mapping[str, Classifier],
    models: Sequence[PostureModel],
    usual_deg: float,
    ask: bool,
) -> tuple[int, int]:
    """The posture's best class; and that with the most evidence if it reaches 1, as the rules weigh one sample.

    `usual_deg` is this driver's usual torso angle. A scan asks for no second opinion on what a user taught.
    """
    if not photo.found:
        return NOBODY, NOBODY
    scores = postures(*photo.found, models)
    sightings = run_classifiers(networks, heads, photo.picture, photo.found[1], [])
    scores |= {name: supported(sightings[name].score, scores[name]) for name in SUPPORTING}
    rule = load_policy("fleet").rule
    levels = {name: evidence_of(scores[name], rule(name)) for name in SUPPORTING + REPORTED}
    levels["turning_back"] += rule("turning_back").twist(usual_deg - photo.found[0].torso_yaw_deg)
    asked = [n for n in SUPPORTING if ask and rule(n).ask_from <= levels[n] < 1 - rule(n).opinion_against.adds]
    places = {name: (sightings[name].x, sightings[name].y) for name in asked}
    for name, opinion in second_opinions(networks, photo.picture, photo.found[1], places).items():
        levels[name] += rule(name).opinion_for(opinion) + rule(name).opinion_against(opinion)
    together = np.nanargmax([levels.get(name, 1) for name in CLASSES])
    return models[-1].probabilities(Skeletons.of(*photo.found)).argmax(), together


def report(title: str, photos: Sequence[Photo], said: np.ndarray) -> None:
    counts = np.zeros((len(CLASSES), NOBODY + 1), int)
    np.add.at(counts, ([CLASSES.index(photo.label) for photo in photos], said), 1)
    f1 = 2 * counts.diagonal() / (counts.sum(axis=1) + counts.sum(axis=0)[:NOBODY])
    print(f"\n{title}: macro F1 {f1.mean():.1%}, {counts.trace()} of {len(photos)} right", flush=True)
    for name, score, row in zip(CLASSES, f1, counts, strict=True):
        print(f"  {name:<16}{score:>6.1%}  taken for each class, or nobody:", *(f"{n:>3}" for n in row))


def main(parts: Sequence[str]) -> None:
    ensure_networks()
    networks = open_networks()
    photos = read_photos(networks)
    shipped_heads = {name: load_classifier(by_name(SHIPPED_MODELS.classifiers)[name]) for name in SUPPORTING}
    shipped = [PostureModel.load(path) for path in posture_files(SHIPPED_MODELS)]
    drivers, labels = [photo.driver for photo in photos], [photo.label for photo in photos]
    groupings = {"drivers": drivers, "random": [str(number) for number in range(len(photos))]}
    usual = {
        d: np.median([p.found[0].torso_yaw_deg for p in photos if p.found and p.driver == d]) for d in set(drivers)
    }
    for part in parts:
        heads, models, test = shipped_heads, shipped, photos
        if part != "shipped":
            held = held_out(groupings[part], labels, share=0.3)
            train, test = ([photos[n] for n in np.flatnonzero(rows)] for rows in (~held, held))
            taught, _ = teach_posture([Posed(p.label, p.driver, Skeletons.of(*p.found)) for p in train if p.found])
            heads, models = teach_heads(networks, train, shipped_heads), [*shipped, taught]
        with ThreadPoolExecutor(core_count()) as threads:
            asked = [
                threads.submit(answers, networks, p, heads, models, usual[p.driver], part == "shipped") for p in test
            ]
        said = np.array([each.result() for each in asked])
        title = f"{part}, {len({photo.driver for photo in test})} drivers"
        report(f"{title}, posture alone", test, said[:, 0])
        report(f"{title}, heads and posture", test, said[:, 1])


if __name__ == "__main__":
    main(sys.argv[1:] or ["shipped", "drivers", "random"])
