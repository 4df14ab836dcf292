"""Training a small fully connected network with ReLUs: back-propagation, and AdamW on a one-cycle schedule."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vidaudit.odds import softmax

Layer = tuple[np.ndarray, np.ndarray]  # a weight of inputs by outputs, and a bias

_SQUARES_KEPT = 0.999  # Adam's second beta


def random_layers(sizes: Sequence[int], rng: np.random.Generator, gain: float = 1.0) -> list[Layer]:
    return [
        (rng.uniform(-gain, gain, (inputs, outputs)) / inputs**0.5, np.zeros(outputs))
        for inputs, outputs in pairwise(sizes)
    ]


def dropout(shape: Sequence[int], share: float, rng: np.random.Generator) -> np.ndarray:
    """Factors that silence `share` of the values and keep their mean."""
    return (rng.random(shape, np.float32) >= share) / np.float32(1 - share)


def cross_entropy_gradient(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Of the mean over the rows."""
    return (softmax(logits) - np.eye(logits.shape[1])[labels]) / len(labels)


class Trainer:
    """Call `forward` and then `step`, `steps` times. The rate rises to `rate` over the share `warm_up` of them."""

    def __init__(self, layers: Sequence[Layer], steps: int, rate: float, decay: float, warm_up: float = 0.3) -> None:
        self.layers = [(weight.astype(np.float32), bias.astype(np.float32)) for weight, bias in layers]
        self._rate, self._decay, self._steps_done = rate, decay, 0
        self._turns = (0, max(warm_up * steps - 1, 1), steps - 1)
        self._moments = [(np.zeros_like(each), np.zeros_like(each)) for layer in self.layers for each in layer]
        self._inputs: list[tuple[np.ndarray, np.ndarray | None]] = []  # of each layer, with their slopes

    def forward(
        self, inputs: np.ndarray, hidden_dropout: float = 0, rng: np.random.Generator | None = None
    ) -> np.ndarray:
        """The logits. The last axis holds the features."""
        values, self._inputs = inputs.reshape(-1, inputs.shape[-1]).astype(np.float32, copy=False), []
        for number, (weight, bias) in enumerate(self.layers):
            slope = None
            if number:
                slope = (values > 0) * dropout(values.shape, hidden_dropout, rng) if rng else values > 0
                values *= slope
            self._inputs.append((values, slope))
            values = values @ weight + bias
        return values.reshape(*inputs.shape[:-1], -1)

    def step(self, gradient: np.ndarray) -> None:
        """`gradient` is the loss's, by the logits that `forward` just gave."""
        gradient, gradients = gradient.reshape(-1, gradient.shape[-1]).astype(np.float32), list[np.ndarray]()
        for (weight, _), (inputs, slope) in zip(self.layers[::-1], self._inputs[::-1], strict=True):
            gradients[:0] = inputs.T @ gradient, gradient.sum(axis=0)
            if slope is not None:
                gradient = gradient @ weight.T * slope
        rate, momentum = self._schedule()
        self._steps_done += 1
        parameters = [each for layer in self.layers for each in layer]
        for parameter, own, (mean, square) in zip(parameters, gradients, self._moments, strict=True):
            mean += (1 - momentum) * (own - mean)
            square += (1 - _SQUARES_KEPT) * (own**2 - square)
            spread = np.sqrt(square / (1 - _SQUARES_KEPT**self._steps_done)) + 1e-8
            parameter -= rate * (self._decay * parameter + mean / (1 - momentum**self._steps_done) / spread)

    def _schedule(self) -> tuple[float, float]:
        """The rate, and the momentum, which falls while the rate rises."""
        phase = np.interp(self._steps_done, self._turns, (0, 1, 2))
        height = float(1 - np.cos(np.pi * phase)) / 2
        lowest = self._rate / (25 if phase < 1 else 25e4)
        return lowest + height * (self._rate - lowest), 0.95 - 0.1 * height
