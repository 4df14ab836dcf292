"""Teaching a classifier: from labelled scenes to weights, and from a user's two folders to a validated classifier."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from vidaudit.errors import Problem, UsageError
from vidaudit.learn.classifier_fit import fit_classifier
from vidaudit.learn.classifier_views import View, wide_view, zoom_views
from vidaudit.learn.examples import example_files, held_out, read_examples
from vidaudit.learn.scenes import UNBOXED, Scene, trimmed, varied
from vidaudit.vision.classifiers import Classifier, load_classifier, run_classifiers
from vidaudit.vision.networks import Networks
from vidaudit.weights import SHIPPED_MODELS, by_name
from vidaudit.workers import core_count

T = TypeVar("T")

MIN_EXAMPLES, MAX_EXAMPLES = 8, 2000  # of each kind
_COPIES_IN_ALL, _MAX_COPIES = 360, 6
_STEPS = 300


@dataclass(frozen=True)
class Dataset:
    """Examples and counter-examples of one behaviour, with the group of each."""

    name: str
    scenes: Sequence[Scene]
    groups: Sequence[str]

    @property
    def labels(self) -> np.ndarray:
        return np.array([self.name in scene.shows for scene in self.scenes])


@dataclass(frozen=True)
class Validation:
    """Counts on the groups that were held out."""

    found: int
    examples: int
    false: int
    counter_examples: int

    @property
    def usable(self) -> bool:
        return self.found >= 0.5 * self.examples and self.false <= 0.25 * self.counter_examples


def embed(
    networks: Networks,
    scenes: Sequence[Scene],
    copies: Sequence[int],
    starts: Mapping[str, Classifier | None],
    steps: int,
) -> list[list[View]]:
    """For each scene, a wide crop and zoom crops at each of its varied copies.

    The classifiers named in `starts` are first fitted to the wide crops, to say where a scan would look closely.
    """

    order = [(number, copy) for number, count in enumerate(copies) for copy in range(count)]

    def for_each(doing: str, work: Callable[[int, Scene], T]) -> list[T]:
        def one(place: int) -> T:
            return work(place, varied(scenes[order[place][0]], np.random.default_rng(order[place])))

        with ThreadPoolExecutor(core_count()) as threads:
            done = threads.map(one, range(len(order)))
            return list(tqdm(done, desc=doing, total=len(order), unit="view", leave=False, disable=None))

    wides = for_each("Cropping", lambda _, scene: wide_view(networks, scene, list(starts)))
    rough = {name: fit_classifier(wides, name, steps // 3, start) for name, start in starts.items()}
    zoomed = for_each("Zooming in", lambda place, scene: zoom_views(networks, scene, wides[place], rough))
    views: list[list[View]] = [[] for _ in scenes]
    for (number, _), wide, zooms in zip(order, wides, zoomed, strict=True):
        views[number] += [wide, *zooms]
    return views


def read_dataset(networks: Networks, name: str, yes: Path, no: Path, problems: list[Problem]) -> Dataset:
    folders = {yes: example_files(yes), no: example_files(no)}
    if yes.resolve().is_relative_to(no.resolve()) or no.resolve().is_relative_to(yes.resolve()):
        raise UsageError(f"{yes} and {no} overlap; keep examples and counter-examples apart")
    for folder, files in folders.items():
        _check_at_most(folder, len(files))
    scenes: list[Scene] = []
    groups = []
    for folder, files in folders.items():
        shows, before = {name: UNBOXED} if folder is yes else {}, len(scenes)
        for path, group in tqdm(files.items(), desc=f"Reading {folder}", leave=False, disable=None):
            for example in read_examples(networks, path, group, problems):
                scenes.append(trimmed(Scene(example.picture, example.face, example.others, shows)))
                groups.append(group)
            _check_at_most(folder, len(scenes) - before)
        if (count := len(scenes) - before) < MIN_EXAMPLES:
            raise UsageError(f"{folder}: {count} pictures with a face; at least {MIN_EXAMPLES} are needed")
    return Dataset(name, scenes, groups)


def teach(networks: Networks, dataset: Dataset) -> tuple[Classifier, Validation]:
    """A classifier fitted to all of the dataset, and how one fitted without some groups did on those."""
    name, labels = dataset.name, dataset.labels
    held = held_out(dataset.groups, labels.tolist())
    if len(set(labels[held])) < 2:
        raise UsageError(
            "no group can be held out for validation: give examples, and counter-examples, in at least two "
            "clips or sub-folders of like size, best of different people"
        )
    shipped = by_name(SHIPPED_MODELS.classifiers).get(name)
    start = load_classifier(shipped) if shipped else None
    copies = int(np.clip(_COPIES_IN_ALL // len(labels), 1, _MAX_COPIES))
    views = embed(networks, dataset.scenes, [copies] * len(labels), {name: start}, _STEPS)

    def fitted(chosen: np.ndarray) -> Classifier:
        return fit_classifier([view for i in np.flatnonzero(chosen) for view in views[i]], name, _STEPS, start)

    trial, unseen = {name: fitted(~held)}, [dataset.scenes[i] for i in np.flatnonzero(held).tolist()]
    said = np.array([run_classifiers(networks, trial, s.picture, s.face, s.others)[name].score >= 0.5 for s in unseen])
    yes, no = said[labels[held]], said[~labels[held]]
    return fitted(np.ones_like(held)), Validation(int(yes.sum()), len(yes), int(no.sum()), len(no))


def _check_at_most(folder: Path, count: int) -> None:
    if count > MAX_EXAMPLES:
        raise UsageError(f"{folder}: more than {MAX_EXAMPLES:,} pictures; keep the most varied")
