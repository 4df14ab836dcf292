import numpy as np
import pytest

from vidaudit.learn.classifier_fit import loss_gradient
from vidaudit.learn.classifier_views import ABSENT, BOXED, MAYBE
from vidaudit.learn.training import Trainer, cross_entropy_gradient, random_layers


def quadrants(count, seed):
    points = np.random.default_rng(seed).normal(size=(count, 2)).astype(np.float32)
    return points, (points.prod(axis=1) > 0).astype(int)


def trained(layers, steps, dropout=0.0):
    trainer, rng = Trainer(layers, steps, rate=0.02, decay=0.1), np.random.default_rng(0)
    for seed in range(steps):
        points, labels = quadrants(64, seed)
        trainer.step(cross_entropy_gradient(trainer.forward(points, dropout, rng), labels))
    return trainer


def test_a_network_learns_what_no_straight_line_can_tell():
    trainer = trained(random_layers((2, 32, 16, 2), np.random.default_rng(0)), 300, dropout=0.1)
    points, labels = quadrants(1000, seed=1000)
    assert (trainer.forward(points).argmax(axis=1) == labels).mean() > 0.95


def test_training_ends_at_the_weights_that_pytorch_ends_at():
    torch = pytest.importorskip("torch")
    layers, steps = random_layers((2, 8, 8, 2), np.random.default_rng(0)), 40
    theirs = [[torch.tensor(each, dtype=torch.float32, requires_grad=True) for each in layer] for layer in layers]
    optimiser = torch.optim.AdamW([each for layer in theirs for each in layer], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=steps)
    for seed in range(steps):
        values, labels = map(torch.tensor, quadrants(64, seed))
        for number, (weight, bias) in enumerate(theirs):
            values = (values.relu() if number else values) @ weight + bias
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(values, labels).backward()
        optimiser.step()
        schedule.step()
    for own, reference in zip(trained(layers, steps).layers, theirs, strict=True):
        for array, tensor in zip(own, reference, strict=True):
            np.testing.assert_allclose(array, tensor.detach(), atol=1e-4)


def test_the_classifiers_gradient_is_the_slope_of_their_loss():
    rng = np.random.default_rng(0)
    logits, truth = rng.normal(0, 2, (6, 9, 2)), rng.integers(4, size=(6, 9, 2))
    truth[0], truth[1] = ABSENT, MAYBE

    def loss_of_view(own, known):
        on, off = np.sort(own[known >= MAYBE])[-3:], np.sort(own[known == ABSENT])[-3:]
        boxed, absent = (
            np.logaddexp(0, w) / (1 + np.exp(-w)) ** 2 for w in (-own[known == BOXED], own[known == ABSENT])
        )
        missed = 2 * np.logaddexp(0, -on.mean()) if len(on) else 0
        invented = np.logaddexp(0, off.mean()) if len(off) else 0
        return missed + invented + boxed.sum() / max(len(boxed), 1) + absent.sum() / 10

    def loss(values):
        return np.mean([loss_of_view(values[view, :, n], truth[view, :, n]) for view in range(6) for n in range(2)])

    nudges = 1e-6 * np.eye(logits.size).reshape(-1, *logits.shape)
    slopes = [(loss(logits + nudge) - loss(logits - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(loss_gradient(logits, truth, miss_cost=2)[0].ravel(), slopes, atol=1e-7)
