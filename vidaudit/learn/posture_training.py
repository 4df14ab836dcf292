"""Training the posture classifier."""

import numpy as np
from tqdm import trange

from vidaudit.learn.training import Layer, Trainer, cross_entropy_gradient, random_layers
from vidaudit.vision.posture_model import LAYERS, PostureModel, Skeletons

_BATCH = 256
_RATE, _DECAY, _DROPOUT = 0.005, 0.02, 0.1


def train_posture(
    skeletons: Skeletons, labels: np.ndarray, steps: int, start: PostureModel | None = None
) -> PostureModel:
    """A classifier from scratch or carrying on from `start`."""
    rng = np.random.default_rng(0)
    arrays = start.arrays if start else _untrained(skeletons, rng)
    layers = [(arrays[f"weight{number}"].T, arrays[f"bias{number}"]) for number in range(len(LAYERS) - 1)]
    trainer = Trainer(layers, steps, _RATE, _DECAY)
    for _ in trange(steps, desc="Training", unit="step", leave=False, disable=None):
        rows = rng.integers(len(labels), size=_BATCH)
        features = _varied(skeletons[rows], rng).with_mirror_images().features()
        logits = trainer.forward((features - arrays["mean"]) / arrays["spread"], _DROPOUT, rng)
        trainer.step(cross_entropy_gradient(logits, np.tile(labels[rows], 2)))
    return PostureModel(arrays | _named(trainer.layers))


def _untrained(skeletons: Skeletons, rng: np.random.Generator) -> dict[str, np.ndarray]:
    features = skeletons.with_mirror_images().features()
    scales = {"mean": features.mean(axis=0), "spread": np.maximum(features.std(axis=0), 0.1)}
    return scales | _named(random_layers(LAYERS, rng, gain=6**0.5))


def _named(layers: list[Layer]) -> dict[str, np.ndarray]:
    return {
        f"{kind}{number}": array.T.copy()
        for number, layer in enumerate(layers)
        for kind, array in zip(("weight", "bias"), layer, strict=True)
    }


def _varied(skeletons: Skeletons, rng: np.random.Generator) -> Skeletons:
    """As people of another build, on a camera that has slipped a little."""
    joints = skeletons.points[..., 0] + 1j * skeletons.points[..., 1]
    joints = joints * np.exp(rng.normal(0, 0.08, (len(joints), 1)) + 1j * rng.normal(0, 0.06, (len(joints), 1)))
    points = np.stack([joints.real, joints.imag], axis=-1) + rng.normal(0, 0.06, skeletons.points.shape)
    return Skeletons(points, skeletons.visible & (rng.random(joints.shape) > 0.01))
