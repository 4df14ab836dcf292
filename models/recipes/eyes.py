"""Rebuild models/eyes/state.safetensors, and test it on photos of other people: python -m models.recipes.eyes"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from models.recipes.photos import DATA, MODELS, labelled
from vidaudit.learn.examples import faces_by_size, read_photo
from vidaudit.learn.training import Trainer, cross_entropy_gradient, dropout, random_layers
from vidaudit.vision.eyes import STATES, eye_features, eye_region
from vidaudit.vision.mesh import fit_mesh, region_of
from vidaudit.vision.networks import open_networks
from vidaudit.vision.store import ensure_networks
from vidaudit.weights import save_weights

LABELLED = "train/eyes_web_pd"
UNLABELLED = ["smoker_mendeley", "car_phone_seatbelt_ccby", "car_eat_phone", "smoking_person_ccby"]
COPIES = {"open": 5, "shut": 12, "hidden": 1}
INFRARED, INFRARED_COPIES = "train/fleet_ir_dms", {"open": 8, "shut": 14, "hidden": 4}

rng = np.random.default_rng(0)
between = rng.uniform


@dataclass
class EyeCrop:
    rgb: np.ndarray  # 96 px, half as wide again as the network's crop
    label: str
    group: str
    width_px: float
    ratio: float


def eye_crops(name: str) -> list[EyeCrop]:
    networks, crops = open_networks(), []
    for row in labelled(DATA / "images" / name):
        label = _infrared_state(row) if name == INFRARED else row["label"]
        if not label:
            continue
        picture = read_photo(row["path"])
        faces = faces_by_size(networks, picture)
        if not faces or faces[0].size < 55:
            continue
        mesh = fit_mesh(networks, picture, region_of(faces[0]))
        if mesh.score < 0.5:
            continue
        mesh = fit_mesh(networks, picture, mesh.next_region)
        for side, away in (("left", -1), ("right", 1)):
            if mesh.pose_deg[0] * away <= 30:
                region = eye_region(mesh, side)
                rgb = picture.crop(replace(region, width=region.width * 1.5, height=region.width * 1.5), 96)
                lids = networks.run("iris", middle(rgb))[0].reshape(-1, 3)[:, 1]
                ratio = (lids[3:6] - lids[11:14]).mean() * 2.3 / 64
                crops.append(EyeCrop(rgb, label, row["group"], region.width / 2.3, ratio))
    return crops


def _infrared_state(row: dict) -> str | None:
    return "hidden" if "sunglasses" in row["tags"] else {"open": "open", "closed": "shut"}.get(row["eyes"])


def middle(rgb: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rgb[16:80, 16:80])


def by_state(known: list[EyeCrop], unlabelled: list[EyeCrop]) -> dict[str, list[EyeCrop]]:
    """The iris network labels the clear cases among the unlabelled; the classifier must then hold in bad pictures."""

    def lit(eye: EyeCrop) -> bool:
        grey = eye.rgb.mean(axis=2)
        return np.percentile(grey[40:56, 32:64], 75) > 0.55 * (np.percentile(grey[76:, 24:72], 60) + 1)

    opened = [eye for eye in known if eye.label == "eyes_open"]
    opened += [eye for eye in unlabelled if eye.ratio > 0.19 and eye.width_px > 16 and lit(eye)]
    shut = [eye for eye in known if eye.label == "eyes_closed" and eye.ratio < 0.22]
    shut += [eye for eye in unlabelled if eye.ratio < 0.06 and eye.width_px > 14]
    return {"open": opened, "shut": shut, "hidden": opened}


def with_dark_lens(rgb: np.ndarray) -> np.ndarray:
    lens = np.zeros((96, 96, 1), np.float32)
    centre, axes = rng.integers((42, 48), (54, 56)).tolist(), rng.integers((24, 15), (36, 26)).tolist()
    cv2.ellipse(lens, centre, axes, between(-10, 10), 0, 360, between(0.9, 1), -1)
    cells = int(rng.integers(2, 7))
    sheen = between(0, 110 * between() ** 2, (cells, cells, 1)) * between(0.6, 1, 3)
    tint = between(0, 45) + cv2.resize(sheen, (96, 96), interpolation=cv2.INTER_CUBIC)
    return (rgb * (1 - lens) + tint * lens).clip(0, 255).astype(np.uint8)


def with_spectacles(rgb: np.ndarray) -> np.ndarray:
    drawn, height = rgb.copy(), between(12, 26)
    shade = between(0, 70) if between() < 0.75 else between(150, 255)
    centre = int(between(40, 56)), int(48 + between(-0.3, 1.05) * height)
    axes, thickness = (int(between(24, 36)), int(height)), int(between(1, 4.5))
    cv2.ellipse(drawn, centre, axes, between(-12, 12), 0, 360, [shade] * 3, thickness, cv2.LINE_AA)
    if between() < 0.4:  # a glint
        centre, axes = rng.integers((25, 30), (71, 66)).tolist(), rng.integers(1, (6, 3)).tolist()
        cv2.ellipse(drawn, centre, axes, between(0, 180), 0, 360, [255] * 3, -1, cv2.LINE_AA)
    weight = between(0.5, 1)
    return cv2.addWeighted(drawn, weight, rgb, 1 - weight, 0)


def shifted(rgb: np.ndarray) -> np.ndarray:
    """The network's crop, as another fit of the mesh might place it."""
    matrix = cv2.getRotationMatrix2D((48, 48), between(-10, 10), between(0.85, 1.15))
    matrix[:, 2] += between(-4, 4, 2) - 16
    return cv2.warpAffine(rgb, matrix, (64, 64), borderMode=cv2.BORDER_REPLICATE)


def as_in_a_cab(eye: EyeCrop, state: str) -> np.ndarray:
    """The eye narrowed, behind spectacles, in infrared, small, noisy and compressed, each by chance."""
    rgb = eye.rgb
    if between() < 0.5:  # narrow eyes are open eyes
        height = int(96 * between(0.55, 1))
        squashed, top = cv2.resize(rgb, (96, height), interpolation=cv2.INTER_AREA), (96 - height) // 2
        rgb = cv2.copyMakeBorder(squashed, top, 96 - height - top, 0, 0, cv2.BORDER_REFLECT)
    rgb = with_dark_lens(rgb) if state == "hidden" != eye.label else rgb
    rgb = with_spectacles(rgb) if between() < 0.6 else rgb
    light = shifted(rgb) / 255
    if between() < 0.6:
        colour = between(0, 0.4)
        light = colour * light + (1 - colour) * (light @ rng.dirichlet([4, 2, 1]))[..., None]
    contrast, side = between(0.35, 1), int(between(26, 64))
    light = light ** between(0.4, 1.5) * contrast + between(0, 1 - contrast) * 0.8
    small = cv2.resize(light, (side, side), interpolation=cv2.INTER_AREA) * 255
    noisy = (small + rng.normal(0, between(0, 4), (side, side, 1))).clip(0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, int(between(35, 95))])[1]
    return cv2.resize(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), (64, 64))


def features(rgb: np.ndarray) -> np.ndarray:
    return eye_features(open_networks().run("iris", rgb)[2:])


def fit(inputs: np.ndarray, states: np.ndarray) -> dict[str, np.ndarray]:
    draws, steps = np.random.default_rng(0), 1500
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    trainer = Trainer(random_layers((len(mean), 64, len(STATES)), draws), steps, rate=0.002, decay=0.1)
    for batch in draws.integers(len(inputs), size=(steps, 128)):
        scaled = (inputs[batch] - mean) / spread
        logits = trainer.forward(scaled * dropout(scaled.shape, 0.2, draws), 0.2, draws)
        trainer.step(cross_entropy_gradient(logits, states[batch]))
    (w0, b0), (w1, b1) = trainer.layers
    return {"w0": w0 / spread[:, None], "b0": b0 - mean / spread @ w0, "w1": w1, "b1": b1}


@cache
def examples() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, states and groups."""
    eyes = by_state(eye_crops(LABELLED), [eye for name in UNLABELLED for eye in eye_crops(f"train/{name}")])
    infrared = eye_crops(INFRARED)
    print({state: (len(eyes[state]), sum(eye.label == state for eye in infrared)) for state in STATES})
    pairs = [(eye, state) for state in STATES for eye in eyes[state] * COPIES[state]]
    pairs += [(eye, eye.label) for eye in infrared for _ in range(INFRARED_COPIES[eye.label])]
    # Infrared eyes are poor enough as they are, so half of their copies are only moved.
    pictures = (
        shifted(eye.rgb) if eye.label in STATES and between() < 0.5 else as_in_a_cab(eye, state) for eye, state in pairs
    )
    states, groups = [STATES.index(state) for _, state in pairs], [eye.group for eye, _ in pairs]
    return np.array([features(rgb) for rgb in pictures]), np.array(states), np.array(groups)


def build(folder: Path, without: Collection[str] = ()) -> dict[str, np.ndarray]:
    """Fit to all but these groups, and write a models folder."""
    inputs, states, groups = examples()
    kept = ~np.isin(groups, list(without))
    weights = fit(inputs[kept], states[kept])
    save_weights(folder / "eyes" / "state.safetensors", weights, {"states": STATES})
    return weights


def main() -> None:
    ensure_networks()
    weights = build(MODELS)
    unseen = eye_crops("eval_only/eyes_cew_utk")
    inputs = np.array([features(middle(eye.rgb)) for eye in unseen])
    guesses = (np.maximum(inputs @ weights["w0"] + weights["b0"], 0) @ weights["w1"] + weights["b1"]).argmax(axis=1)
    for label in ("eyes_open", "eyes_closed"):
        chosen = np.array([eye.label == label for eye in unseen])
        narrow = sum(eye.ratio < 0.2 for eye in unseen if eye.label == label)
        counts = np.bincount(guesses[chosen], minlength=len(STATES)).tolist()
        print(label, dict(zip(STATES, counts, strict=True)), f"ratio under 0.2: {narrow}")


if __name__ == "__main__":
    main()
