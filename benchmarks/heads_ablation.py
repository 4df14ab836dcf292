"""What each idea adds to the heads: python -m benchmarks.heads_ablation

Each variant is trained briefly on the recipe's views, and scored on the frames of `heads_accuracy`.
"""

from collections.abc import Sequence
from unittest.mock import patch

import numpy as np
import torch
from torch import nn

from benchmarks.heads_accuracy import ROWS, Frame, average_precision, frames, split
from models.recipes.heads import training_views
from vidaudit.learn.classifier_fit import PatchNet, fit
from vidaudit.learn.classifier_views import View
from vidaudit.signals import OBJECTS
from vidaudit.vision import heads
from vidaudit.vision.classifiers import FEATURES, Classifier, run_classifiers
from vidaudit.vision.networks import Networks
from vidaudit.vision.patches import GRID
from vidaudit.vision.store import ensure_networks

STEPS = 300


class CrossEntropy(PatchNet):
    def patch_loss(self, logits, truth):
        return super().patch_loss(logits, truth, gamma=0)


class NoContextShift(PatchNet):
    def augmented(self, features):
        return super().augmented(features, context_shift=0)


class EightBlocks(PatchNet):
    unused = slice(384, 768)

    def forward(self, features):
        mask = torch.ones(FEATURES)
        mask[self.unused] = 0
        return super().forward(features * mask)


class LastBlock(EightBlocks):
    unused = slice(0, 384)


class SqueezeExcitation(PatchNet):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        units = self.hidden.out_features
        self.channels = nn.Sequential(nn.Linear(units, units // 8), nn.ReLU(), nn.Linear(units // 8, units))

    def attend(self, hidden):
        return hidden * 2 * self.channels(hidden.mean(1, keepdim=True)).sigmoid()

    def forward(self, features):
        return self.output(self.attend(self.hidden(features).relu()))


class Cbam(SqueezeExcitation):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def attend(self, hidden):
        gates = self.channels(hidden.mean(1, keepdim=True)) + self.channels(hidden.amax(1, keepdim=True))
        hidden = hidden * 2 * gates.sigmoid()
        maps = torch.stack([hidden.mean(2), hidden.amax(2)], 1).unflatten(2, GRID[::-1].tolist())
        return hidden * 2 * self.spatial(maps).sigmoid().flatten(1)[..., None]


class NetHead:
    """One output of any variant, in the place of a `Classifier`."""

    peak = Classifier.peak

    def __init__(self, net: PatchNet, number: int):
        self.logits = lambda features: net(torch.from_numpy(features)[None])[0, :, number].detach().numpy()


class Remembering(Networks):
    """Runs the backbone once on each view, whichever variant asks for it."""

    def __init__(self):
        super().__init__(None, "cpu")
        self.seen = {}

    def run(self, name, rgb):
        if (key := (name, hash(rgb.tobytes()))) not in self.seen:
            self.seen[key] = super().run(name, rgb)
        return self.seen[key]


def trained(kind: type[PatchNet], views: Sequence[View]) -> dict[str, NetHead]:
    torch.manual_seed(0)
    net = kind(FEATURES, len(OBJECTS))
    fit(net, views, OBJECTS, STEPS)
    return {name: NetHead(net, number) for number, name in enumerate(OBJECTS)}


def print_row(title: str, networks: Networks, variant: dict, tests: Sequence[Frame]) -> None:
    scored = [(f, run_classifiers(networks, variant, f.scene.picture, f.scene.face, f.scene.others)) for f in tests]
    figures = [average_precision(*split(scored, *row)) for row in ROWS]
    print(f"| {title} |", *(f"{each:.2f} |" for each in [*figures, np.mean(figures)]), flush=True)


def compare(views: Sequence[View]) -> None:
    networks = Remembering()
    tests = list(frames(networks))
    shipped = trained(PatchNet, views)
    print_row("As shipped", networks, shipped, tests)
    with patch.object(heads, "SUSPICIOUS", np.inf):
        print_row("No close look", networks, shipped, tests)
    with patch.object(heads, "_ZOOMS", {}):
        print_row("No zoom for cigarettes", networks, shipped, tests)
    for title, kind in {
        "Cross-entropy for focal loss": CrossEntropy,
        "With SE": SqueezeExcitation,
        "With CBAM": Cbam,
        "No context shift": NoContextShift,
        "Block 8 only": EightBlocks,
        "Block 12 only": LastBlock,
    }.items():
        print_row(title, networks, trained(kind, views), tests)


if __name__ == "__main__":
    ensure_networks()
    compare(training_views())
