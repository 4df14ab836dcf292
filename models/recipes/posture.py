"""Rebuilds the shipped posture classifier: python -m models.recipes.posture"""

import numpy as np

from models.recipes.photos import TRAIN, read_rows
from vidaudit.learn.examples import read_examples
from vidaudit.learn.posture_training import train_posture
from vidaudit.learn.skeletons import pose_drivers
from vidaudit.vision.networks import open_networks
from vidaudit.vision.pose import fit_body
from vidaudit.vision.posture import SHIPPED
from vidaudit.vision.posture_model import CLASSES, Skeletons
from vidaudit.vision.store import ensure_networks
from vidaudit.weights import SUFFIX, shipped_dir

SETS = ("car_eat_phone", "car_phone_seatbelt_ccby", "drowsy_one_driver_ccby", "smoker_mendeley")
# The sets' own words. Smoking, coughing and inhalers are left out: they are no class, and not normal driving.
CLASS_OF = {
    **dict.fromkeys(["no_phone", "awake", "drowsy", "other"], "normal"),
    **dict.fromkeys(["eating", "drinking"], "eating_drinking"),
    **dict.fromkeys(["phone_call", "phone"], "phone_call"),
    "texting": "phone_use",
}
SYNTHETIC_DRIVERS = 100_000
PHOTO_WEIGHT = 15
STEPS = 8000
# Real turns are milder than the synthetic ones, so the classifier is too shy of them by about this logit.
TURNING_BACK_OFFSET = 0.7


def photographed() -> tuple[Skeletons, np.ndarray]:
    """Real skeletons, which bring the pose network's real mistakes."""
    ensure_networks()
    networks, skeletons, labels = open_networks(), [], []
    for name in SETS:
        for row in read_rows(TRAIN / name / "labels.csv"):
            label = CLASS_OF.get(row.get("activity_hint", row["label"]))
            for example in read_examples(networks, TRAIN / name / row["file"], row["group"], []) if label else []:
                if body := fit_body(networks, example.picture, example.face):
                    skeletons.append(Skeletons.of(body, example.face))
                    labels.append(CLASSES.index(label))
    return Skeletons.join(skeletons), np.array(labels)


if __name__ == "__main__":
    photos, photo_labels = photographed()
    synthetic, synthetic_labels = pose_drivers(SYNTHETIC_DRIVERS, seed=0)
    model = train_posture(
        Skeletons.join([synthetic, *[photos] * PHOTO_WEIGHT]),
        np.concatenate([synthetic_labels, *[photo_labels] * PHOTO_WEIGHT]),
        STEPS,
    )
    model.arrays["bias2"][CLASSES.index("turning_back")] += TURNING_BACK_OFFSET
    model.save(shipped_dir() / "posture" / f"{SHIPPED}{SUFFIX}")
    print("Photos:", dict(zip(CLASSES, np.bincount(photo_labels, minlength=len(CLASSES)).tolist(), strict=True)))
