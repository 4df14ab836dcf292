"""Between log-odds and chances."""

import numpy as np
from numpy.typing import ArrayLike


def sigmoid(logits: ArrayLike) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30)))


def logit(chances: ArrayLike) -> np.ndarray:
    clipped = np.clip(np.asarray(chances, float), 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
