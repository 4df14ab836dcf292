"""Fitting classifiers, on one shared hidden layer, to cached views."""

from collections.abc import Sequence

import numpy as np

from vidaudit.learn.classifier_views import ABSENT, BOXED, MAYBE, View
from vidaudit.learn.training import Layer, Trainer, dropout, random_layers
from vidaudit.odds import sigmoid
from vidaudit.vision.classifiers import TOP_PATCHES, Classifier

_UNITS, _FIRST_LOGIT = 128, -3.0
_POSITIVES, _NEGATIVES, _HARD = 8, 12, 12  # views in a step; positives of each behaviour
_RATE, _RATE_FROM_START, _DECAY, _DROPOUT = 0.005, 0.001, 0.05, 0.1
_CONTEXT_SHIFT = 1.2


def fit_classifiers(
    views: Sequence[View], names: Sequence[str], steps: int, miss_cost: float = 1.0
) -> dict[str, Classifier]:
    sizes = (views[0].patches.features.shape[1], _UNITS, len(names))
    hidden, (output, bias) = random_layers(sizes, np.random.default_rng(0))
    return _fit([hidden, (output, bias + _FIRST_LOGIT)], views, names, steps, _RATE, miss_cost)


def fit_classifier(views: Sequence[View], name: str, steps: int, start: Classifier | None) -> Classifier:
    """One classifier, afresh or by small changes to `start`."""
    if start is None:
        return fit_classifiers(views, [name], steps)[name]
    layers = [(start.hidden, start.hidden_bias), (start.output[:, None], start.output_bias)]
    return _fit(layers, views, [name], steps, _RATE_FROM_START, 1.0)[name]


def loss_gradient(logits: np.ndarray, truth: np.ndarray, miss_cost: float) -> tuple[np.ndarray, np.ndarray]:
    """The gradient by `logits`, which are views by patches by behaviours, and each view's best logit off the object.

    A view's best patches must score high where the object may be and low where it is not, by the logistic loss.
    Each patch that is known to be on or off the object adds a focal loss.
    """
    boxed, absent = truth == BOXED, truth == ABSENT
    (on, on_shares), (off, off_shares) = _best(logits, truth >= MAYBE), _best(logits, absent)
    gradient = sigmoid(off) * off_shares - miss_cost * sigmoid(-on) * on_shares
    wrong = np.where(boxed, -logits, logits)
    chance = sigmoid(wrong)
    focal = chance**2 * (2 * (1 - chance) * np.logaddexp(0, wrong) + chance)
    gradient += focal * (absent / 10 - boxed / boxed.sum(axis=1, keepdims=True).clip(min=1))
    return gradient / off.size, off.max(axis=(1, 2))


def _fit(
    layers: list[Layer], views: Sequence[View], names: Sequence[str], steps: int, rate: float, miss_cost: float
) -> dict[str, Classifier]:
    rng, trainer = np.random.default_rng(1), Trainer(layers, steps, rate, _DECAY, warm_up=0.1)
    truths = np.stack([np.column_stack([view.truth[name] for name in names]) for view in views])
    shows = truths.max(axis=1) >= MAYBE
    hardness = np.full(len(views), 0.2)  # how far each view was last mistaken for an object
    for _ in range(steps):
        draws = [(~shows.any(axis=1), _NEGATIVES), (hardness + 0.01, _HARD), *((own, _POSITIVES) for own in shows.T)]
        batch = np.concatenate([rng.choice(len(views), n, p=(odds + 1e-9) / (odds + 1e-9).sum()) for odds, n in draws])
        features = np.stack([views[number].patches.features for number in batch], dtype=np.float32)
        gradient, invented = loss_gradient(trainer.forward(_varied(features, rng)), truths[batch], miss_cost)
        hardness[batch] = np.logaddexp(0, invented).clip(max=1)
        trainer.step(gradient)
    hidden, (output, bias) = trainer.layers
    return {name: Classifier(*hidden, output[:, n].copy(), bias[n : n + 1]) for n, name in enumerate(names)}


def _varied(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Views moved by the difference between two other views' mean tokens.

    Every token carries some of its whole picture. Most photos of eating are in cars and most of smoking
    are not, and without this a classifier learns the car.
    """
    means = features.mean(axis=1, keepdims=True)
    shift = (rng.permutation(means) - rng.permutation(means)) * rng.random((len(means), 1, 1), np.float32)
    kept = dropout(means.shape, _DROPOUT, rng)
    shift[..., -2:], kept[..., -2:] = 0, 1  # the patch's place
    features += _CONTEXT_SHIFT * shift
    features *= kept
    return features


def _best(logits: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the best logits, of fewer if there are few and very low if none, and each patch's share in it."""
    rivals = np.where(among, logits, -np.inf)
    best = among & (rivals >= np.partition(rivals, -TOP_PATCHES, axis=1)[:, [-TOP_PATCHES]])
    shares = best / best.sum(axis=1, keepdims=True).clip(min=1)
    return np.where(best.any(axis=1, keepdims=True), (logits * shares).sum(axis=1, keepdims=True), -30), shares
