"""Teaching a head: from labelled scenes to weights, and from a user's two folders to a validated head."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vidaudit.errors import Problem, UsageError
from vidaudit.learn.examples import example_files, held_out, read_examples
from vidaudit.learn.head_fit import fit_head
from vidaudit.learn.head_views import View, close_views, wide_view
from vidaudit.learn.scenes import UNBOXED, Scene, trimmed, varied
from vidaudit.vision.heads import Head, load_head, run_heads
from vidaudit.vision.networks import Networks
from vidaudit.weights import weight_files

MIN_EXAMPLES, MAX_EXAMPLES = 8, 2000  # of each kind
_COPIES_IN_ALL, _MAX_COPIES = 360, 6
_STEPS = 300


@dataclass(frozen=True)
class Lesson:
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
    starts: Mapping[str, Head | None],
    steps: int,
) -> list[list[View]]:
    """For each scene, a glance and close looks at each of its varied copies.

    The heads named in `starts` are first fitted to the glances, to say where a scan would look closely.
    """

    def variations(doing: str) -> Iterator[tuple[int, Scene]]:
        order = [(number, copy) for number, count in enumerate(copies) for copy in range(count)]
        for number, copy in tqdm(order, desc=doing, unit="view", leave=False, disable=None):
            yield number, varied(scenes[number], np.random.default_rng([number, copy]))

    glances = [wide_view(networks, scene, list(starts)) for _, scene in variations("Glancing")]
    rough = {name: fit_head(glances, name, steps // 3, start) for name, start in starts.items()}
    views: list[list[View]] = [[] for _ in scenes]
    for (number, scene), wide in zip(variations("Looking closely"), glances, strict=True):
        views[number] += [wide, *close_views(networks, scene, wide, rough)]
    return views


def read_lesson(networks: Networks, name: str, yes: Path, no: Path, problems: list[Problem]) -> Lesson:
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
    return Lesson(name, scenes, groups)


def teach(networks: Networks, lesson: Lesson) -> tuple[Head, Validation]:
    """A head fitted to all of the lesson, and how one fitted without some groups did on those."""
    name, labels = lesson.name, lesson.labels
    held = held_out(lesson.groups, labels.tolist())
    if len(set(labels[held])) < 2:
        raise UsageError(
            "no group can be held out for validation: give examples, and counter-examples, in at least two "
            "clips or sub-folders of like size, best of different people"
        )
    shipped = weight_files("heads", None).get(name)
    start = load_head(shipped) if shipped else None
    copies = int(np.clip(_COPIES_IN_ALL // len(labels), 1, _MAX_COPIES))
    views = embed(networks, lesson.scenes, [copies] * len(labels), {name: start}, _STEPS)

    def fitted(chosen: np.ndarray) -> Head:
        return fit_head([view for i in np.flatnonzero(chosen) for view in views[i]], name, _STEPS, start)

    trial, unseen = {name: fitted(~held)}, [lesson.scenes[i] for i in np.flatnonzero(held).tolist()]
    said = np.array([run_heads(networks, trial, s.picture, s.face, s.others)[name].score >= 0.5 for s in unseen])
    yes, no = said[labels[held]], said[~labels[held]]
    return fitted(np.ones_like(held)), Validation(int(yes.sum()), len(yes), int(no.sum()), len(no))


def _check_at_most(folder: Path, count: int) -> None:
    if count > MAX_EXAMPLES:
        raise UsageError(f"{folder}: more than {MAX_EXAMPLES:,} pictures; keep the most varied")
