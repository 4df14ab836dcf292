"""Rebuild the belt, mask and gape classifiers from the open photos: python -m models.recipes.worn"""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np

from models.recipes import props
from models.recipes.photos import MODELS, TRAIN, labelled
from vidaudit.learn.classifier_fit import fit_classifier, fit_classifiers
from vidaudit.learn.classifier_views import ABSENT, MAYBE, UNKNOWN, View
from vidaudit.learn.examples import faces_by_size, read_photo
from vidaudit.learn.scenes import Scene, trimmed, varied
from vidaudit.vision.classifiers import save_classifier
from vidaudit.vision.networks import Networks, open_networks
from vidaudit.vision.patches import Patches, wide_crop
from vidaudit.vision.store import ensure_networks
from vidaudit.vision.worn import PLACES, place_of
from vidaudit.weights import SUFFIX
from vidaudit.workers import core_count

BELT, MASK, GAPE = PLACES
# Each set, and every how many of its photos are used. Mendeley's people are in no vehicle.
SETS = {
    "belt_on_web_ccby": 1,
    "car_phone_seatbelt_ccby": 1,
    "car_posture_unbelted_ccby": 2,
    "fleet_ir_dms": 2,
    "smoker_mendeley": 2,
    "truck_day_belt": 1,
}
WITH_SCARVES = "truck_day_belt"  # which its labels do not mark
MIN_ROOM = 1.1  # face sizes of picture below the middle of the face, for a belt's label to count
MAX_SHUT, YAWN_COPIES = 0.3, 4  # the mouth ratio of a counter-example; real yawns are few
STEPS = 900


def scenes(networks: Networks) -> Iterator[tuple[str, Scene, dict[str, int]]]:
    """Each photo's group, scene and truth, and the same with props.

    In the photos a belt goes with certain cabs and with no phone, so the unbelted are also given a painted one.
    """
    rng = np.random.default_rng(0)
    rows = [
        (name, row)
        for name, every in SETS.items()
        for number, row in enumerate(labelled(TRAIN / name))
        if number % every == 0 or _yawning(row)
    ]
    for name, row in rows:
        picture = read_photo(row["path"])
        if len(faces := faces_by_size(networks, picture)) != 1:
            continue
        scene, room = trimmed(Scene(picture, faces[0], [], {})), (picture.height - faces[0].y) / faces[0].size
        belt = {"on": MAYBE, "off": ABSENT}.get(row.get("seatbelt", "off"), UNKNOWN) if room >= MIN_ROOM else UNKNOWN
        mesh, yawning = props.mesh_of(networks, scene), _yawning(row)
        truth = {
            GAPE: MAYBE if yawning else ABSENT if mesh and mesh.mouth_ratio < MAX_SHUT else UNKNOWN,
            BELT: belt,
            MASK: MAYBE if "mask" in row.get("tags", "") else UNKNOWN if name == WITH_SCARVES else ABSENT,
        }
        yield row["group"], scene, truth
        for _ in range(YAWN_COPIES * yawning):
            yield row["group"], scene, truth
        if truth[GAPE] == truth[MASK] == ABSENT and mesh.mouth_ratio < 0.1 and (draw := rng.random()) < 0.5:
            # Mouths are painted open for talk too, or the paint itself would come to mean a yawn.
            drop, gape = (rng.uniform(0.17, 0.36), MAYBE) if draw < 0.35 else (rng.uniform(0.04, 0.1), ABSENT)
            gaping = props.wearing(networks, scene, rng, [partial(props.open_mouth, drop=drop)])
            yield row["group"], gaping, truth | {GAPE: gape}
        painted: list = []
        if belt == ABSENT and rng.random() < 0.6:
            painted, truth = [props.belt], truth | {BELT: MAYBE}
        if truth[MASK] == ABSENT and (draw := rng.random()) < 0.45:
            edges = props.OVER_MOUTH if draw < 0.3 else props.ON_CHIN
            painted.append(partial(props.mask, edges=edges))
            truth = truth | {MASK: MAYBE if draw < 0.3 else ABSENT}
        if (painted or MAYBE in truth.values()) and (dressed := props.wearing(networks, scene, rng, painted)):
            yield row["group"], dressed, truth


def _yawning(row: dict) -> bool:
    return "yawn" in (row["label"], *row.get("tags", "").split())


@cache
def training_views() -> list[tuple[str, View]]:
    networks = open_networks()

    def view(number: int, scene: Scene, truth: dict[str, int]) -> View:
        scene = varied(scene, np.random.default_rng(number))
        wide = wide_crop(networks, scene.picture, scene.face)
        known = {n: np.where(place_of(n, wide, scene.face), own, UNKNOWN).astype(np.int8) for n, own in truth.items()}
        return View(Patches(wide.features.astype(np.float16), wide.places), known)

    plain, rng = list(scenes(networks)), np.random.default_rng(1)
    unbelted = [(group, scene) for group, scene, truth in plain if truth[BELT] == ABSENT][::2]
    barred = [(group, props.behind_a_bar(scene, rng), {BELT: ABSENT}) for group, scene in unbelted]
    groups, photos, truths = zip(*plain, *barred, strict=True)
    with ThreadPoolExecutor(core_count()) as threads:
        return list(zip(groups, threads.map(view, range(len(photos)), photos, truths), strict=True))


def build(folder: Path, without: Collection[str] = ()) -> None:
    """Fit to all but these groups, and write a models folder."""
    views = [view for group, view in training_views() if group not in without]
    # The belt is learnt along with the mouth, and then goes on alone, with the views that are only about it.
    fitted = fit_classifiers([view for view in views if MASK in view.truth], list(PLACES), STEPS)
    of_belts = [view for view in views if (view.truth[BELT] != UNKNOWN).any()]
    fitted[BELT] = fit_classifier(of_belts, BELT, STEPS, fitted[BELT])
    for name, classifier in fitted.items():
        save_classifier(folder / "worn" / f"{name}{SUFFIX}", classifier, {})


if __name__ == "__main__":
    ensure_networks()
    build(MODELS)
