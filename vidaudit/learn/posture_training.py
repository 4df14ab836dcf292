"""Training the posture classifier."""

from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from vidaudit.vision.posture_model import LAYERS, PostureModel, Skeletons

_BATCH = 256
_DROPOUT = 0.1


def train_posture(
    skeletons: Skeletons, labels: np.ndarray, steps: int, start: PostureModel | None = None
) -> PostureModel:
    """A classifier from scratch or carrying on from `start`."""
    rng, generator = np.random.default_rng(0), torch.Generator().manual_seed(0)
    arrays = start.arrays if start else _untrained(skeletons, rng)
    learnt = {n: torch.tensor(a, requires_grad=True) for n, a in arrays.items() if n[-1].isdigit()}
    optimiser = torch.optim.AdamW(learnt.values(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, total_steps=steps)
    for _ in trange(steps, desc="Training", unit="step", leave=False, disable=None):
        rows = rng.integers(len(labels), size=_BATCH)
        features = _varied(skeletons[rows], rng).with_mirror_images().features()
        values = torch.from_numpy((features - arrays["mean"]) / arrays["spread"])
        for layer in range(len(LAYERS) - 1):
            if layer:
                values = values.relu() * (torch.rand(values.shape, generator=generator) > _DROPOUT)
                values = values / (1 - _DROPOUT)
            values = functional.linear(values, learnt[f"weight{layer}"], learnt[f"bias{layer}"])
        loss = functional.cross_entropy(values, torch.tensor(np.tile(labels[rows], 2)))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return PostureModel(arrays | {name: tensor.detach().numpy() for name, tensor in learnt.items()})


def _untrained(skeletons: Skeletons, rng: np.random.Generator) -> dict[str, np.ndarray]:
    features = skeletons.with_mirror_images().features()
    arrays = {"mean": features.mean(axis=0), "spread": np.maximum(features.std(axis=0), 0.1)}
    for layer, (inputs, outputs) in enumerate(pairwise(LAYERS)):
        arrays[f"weight{layer}"] = rng.normal(0, (2 / inputs) ** 0.5, (outputs, inputs))
        arrays[f"bias{layer}"] = np.zeros(outputs)
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _varied(skeletons: Skeletons, rng: np.random.Generator) -> Skeletons:
    """As people of another build, on a camera that has slipped a little."""
    joints = skeletons.points[..., 0] + 1j * skeletons.points[..., 1]
    joints = joints * np.exp(rng.normal(0, 0.08, (len(joints), 1)) + 1j * rng.normal(0, 0.06, (len(joints), 1)))
    points = np.stack([joints.real, joints.imag], axis=-1) + rng.normal(0, 0.06, skeletons.points.shape)
    return Skeletons(points, skeletons.visible & (rng.random(joints.shape) > 0.01))
