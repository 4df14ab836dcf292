"""Fitting classifiers to cached views. The only part of teaching a classifier that needs PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vidaudit.learn.classifier_views import ABSENT, BOXED, MAYBE, View
from vidaudit.vision.classifiers import TOP_PATCHES, Classifier

_UNITS = 128
_POSITIVES, _NEGATIVES, _HARD = 8, 12, 12  # views in a step; positives of each behaviour
_RATE, _RATE_FROM_START, _DECAY, _DROPOUT = 0.005, 0.001, 0.05, 0.1


class PatchNet(nn.Module):
    """Classifiers that can learn, on one shared hidden layer."""

    def __init__(self, features: int, behaviours: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(features, _UNITS)
        self.output = nn.Linear(_UNITS, behaviours)
        nn.init.constant_(self.output.bias, -3)

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.hidden(features).relu())

    def augmented(self, features: Tensor, context_shift: float = 1.2) -> Tensor:
        """Views moved by the difference between two other views' mean tokens.

        Every token carries some of its whole picture. Most photos of eating are in cars and most of smoking
        are not, and without this a classifier learns the car.
        """
        means = features.mean(dim=1, keepdim=True)
        shift = means[torch.randperm(len(means))] - means[torch.randperm(len(means))]
        shift *= context_shift * torch.rand(len(means), 1, 1)
        kept = functional.dropout(torch.ones_like(means), _DROPOUT)
        shift[..., -2:], kept[..., -2:] = 0, 1  # the patch's place
        return features.add_(shift).mul_(kept)

    def patch_loss(self, logits: Tensor, truth: Tensor, gamma: int = 2) -> Tensor:
        """Focal loss on each patch that is known to be on or off the object."""
        boxed, absent = truth == BOXED, truth == ABSENT
        wrong = torch.where(boxed, -logits, logits)
        focal = wrong.sigmoid() ** gamma * functional.softplus(wrong)
        return (focal * boxed).sum(dim=1) / boxed.sum(dim=1).clamp(min=1) + (focal * absent).sum(dim=1) / 10

    def classifier(self, number: int) -> Classifier:
        hidden, hidden_bias, output, output_bias = (p.detach().numpy().copy() for p in self.parameters())
        return Classifier(hidden.T, hidden_bias, output[number], output_bias[number : number + 1])


def fit_classifiers(
    views: Sequence[View], names: Sequence[str], steps: int, miss_cost: float = 1.0
) -> dict[str, Classifier]:
    torch.manual_seed(0)
    net = PatchNet(views[0].patches.features.shape[1], len(names))
    fit(net, views, names, steps, miss_cost=miss_cost)
    return {name: net.classifier(number) for number, name in enumerate(names)}


def fit_classifier(views: Sequence[View], name: str, steps: int, start: Classifier | None) -> Classifier:
    """One classifier, afresh or by small changes to `start`."""
    if start is None:
        return fit_classifiers(views, [name], steps)[name]
    torch.manual_seed(0)
    net = PatchNet(len(start.hidden), 1)
    arrays = (start.hidden.T, start.hidden_bias, start.output[None], start.output_bias)
    for parameter, array in zip(net.parameters(), arrays, strict=True):
        parameter.data = torch.tensor(array).contiguous()
    fit(net, views, [name], steps, _RATE_FROM_START)
    return net.classifier(0)


def fit(
    net: PatchNet, views: Sequence[View], names: Sequence[str], steps: int, rate: float = _RATE, miss_cost: float = 1.0
) -> None:
    """A view's best patches must score high where the object may be, and low where it is not."""
    truths = torch.from_numpy(np.stack([np.column_stack([view.truth[n] for n in names]) for view in views]))
    shows = (truths >= MAYBE).any(dim=1)
    hardness = torch.full([len(views)], 0.2)  # how far each view was last mistaken for an object
    optimiser = torch.optim.AdamW(net.parameters(), rate, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        draws = [
            (~shows.any(dim=1), _NEGATIVES),
            (hardness + 0.01, _HARD),
            *((s, _POSITIVES) for s in shows.T),
        ]
        batch = torch.cat([torch.multinomial(odds + 1e-9, count, replacement=True) for odds, count in draws])
        features = torch.from_numpy(np.stack([views[i].patches.features for i in batch.tolist()])).float()
        logits, truth = net(net.augmented(features)), truths[batch]
        missed = functional.softplus(-_best(logits, truth >= MAYBE)) * shows[batch]
        invented = functional.softplus(_best(logits, truth == ABSENT))
        hardness[batch] = invented.detach().amax(dim=1).clamp(max=1)
        optimiser.zero_grad()
        (miss_cost * missed + invented + net.patch_loss(logits, truth)).mean().backward()
        optimiser.step()
        schedule.step()


def _best(logits: Tensor, among: Tensor) -> Tensor:
    """The mean of the best logits, of fewer if there are few. Very low if there are none."""
    top = logits.masked_fill(~among, -1e4).topk(TOP_PATCHES, dim=1).values
    real = top > -1e4
    return torch.where(real[:, 0], (top * real).sum(dim=1) / real.sum(dim=1).clamp(min=1), -30)
