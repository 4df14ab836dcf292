"""Fitting one head to cached views. The only part of teaching a head that needs PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vidaudit.learn.head_views import ABSENT, BOXED, MAYBE, View
from vidaudit.vision.heads import TOP_PATCHES, Head

_UNITS = 64
_POSITIVES, _NEGATIVES = 16, 32  # views in a step
_RATE, _DECAY, _DROPOUT = 0.002, 0.05, 0.2


class PatchNet(nn.Module):
    """A `Head` that can learn."""

    def __init__(self, features: int, start: Head | None = None) -> None:
        super().__init__()
        self.hidden = nn.Linear(features, _UNITS)
        self.output = nn.Linear(_UNITS, 1)
        nn.init.constant_(self.output.bias, -2)
        if start:
            arrays = (start.hidden.T, start.hidden_bias, start.output[None], start.output_bias)
            for parameter, array in zip(self.parameters(), arrays, strict=True):
                parameter.data = torch.tensor(array)

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.hidden(features).relu())[..., 0]

    def loss(self, logits: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
        """For each view: the best patches must score high where the object may be, and low where it is not."""
        missed = functional.softplus(-_best(logits, truth >= MAYBE)) * (truth >= MAYBE).any(dim=1)
        invented = functional.softplus(_best(logits, truth == ABSENT))
        return missed + invented + self.patch_loss(logits, truth), invented

    def patch_loss(self, logits: Tensor, truth: Tensor) -> Tensor:
        """Focal loss on each patch that is known to be on or off the object."""
        boxed, absent = truth == BOXED, truth == ABSENT
        wrong = torch.where(boxed, -logits, logits)
        focal = wrong.sigmoid() ** 2 * functional.softplus(wrong)
        return (focal * boxed).sum(dim=1) / boxed.sum(dim=1).clamp(min=1) + (focal * absent).sum(dim=1) / 10

    def head(self) -> Head:
        hidden, hidden_bias, output, output_bias = (p.detach().numpy().copy() for p in self.parameters())
        return Head(hidden.T, hidden_bias, output[0], output_bias)


def fit_head(views: Sequence[View], name: str, steps: int, start: Head | None = None) -> Head:
    torch.manual_seed(0)
    net = PatchNet(views[0].patches.features.shape[1], start)
    fit(net, views, name, steps)
    return net.head()


def fit(net: PatchNet, views: Sequence[View], name: str, steps: int) -> None:
    truth = torch.from_numpy(np.stack([view.truth[name] for view in views]))
    positive = (truth >= MAYBE).any(dim=1)
    negative = ~positive & (truth == ABSENT).any(dim=1)
    hardness = torch.ones(
        len(views)
    )  # negatives that were last mistaken for the object come round more often
    optimiser = torch.optim.AdamW(net.parameters(), _RATE, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        draws = ((positive.float(), _POSITIVES), (negative * (hardness + 0.05), _NEGATIVES))
        batch = torch.cat([torch.multinomial(odds, count, replacement=True) for odds, count in draws])
        features = torch.from_numpy(np.stack([views[i].patches.features for i in batch.tolist()])).float()
        features *= functional.dropout(torch.ones_like(features[:, :1]), _DROPOUT)
        loss, invented = net.loss(net(features), truth[batch])
        hardness[batch] = invented.detach().clamp(max=1)
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
        schedule.step()


def _best(logits: Tensor, among: Tensor) -> Tensor:
    """The mean of the best logits, of fewer if there are few. Very low if there are none."""
    top = logits.masked_fill(~among, -1e4).topk(TOP_PATCHES, dim=1).values
    real = top > -1e4
    return torch.where(real[:, 0], (top * real).sum(dim=1) / real.sum(dim=1).clamp(min=1), -30)
