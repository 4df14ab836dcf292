"""Teaching the posture classifier one camera's view, from a folder with a sub-folder for each class."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vidaudit.errors import InputError, Problem, UsageError
from vidaudit.learn.examples import example_files, faces_by_size, held_out, read_pictures
from vidaudit.learn.posture_training import train_posture
from vidaudit.learn.skeletons import pose_drivers
from vidaudit.video.picture import Picture
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks
from vidaudit.vision.pose import Body, fit_body
from vidaudit.vision.posture import REPORTED, posture_files
from vidaudit.vision.posture_model import CLASSES, PostureModel, Skeletons
from vidaudit.weights import SHIPPED_MODELS

MIN_EXAMPLES = 10
MIN_RECALL = 0.5
MAX_FALSE_SHARE = 0.05  # for a class that is a finding by itself; the others only support a head
_STEPS = 400


@dataclass(frozen=True)
class Posed:
    label: str
    group: str
    skeleton: Skeletons


@dataclass(frozen=True)
class Validation:
    """One class, on examples from groups that training did not see."""

    label: str
    found: int
    examples: int
    false: int  # examples of other classes that were taken for this one
    others: int

    @property
    def passed(self) -> bool:
        accuses_wrongly = self.label in REPORTED and self.false > MAX_FALSE_SHARE * self.others
        return self.found >= MIN_RECALL * self.examples and not accuses_wrongly


def class_files(folder: Path) -> dict[Path, tuple[str, str]]:
    """Each example file's class and group."""
    files: dict[Path, tuple[str, str]] = {}
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.name.startswith((".", "__")):
            label = re.sub(r"[ -]+", "_", path.name.strip().lower())
            if label not in CLASSES:
                raise UsageError(f"{path}: not a posture class; name each folder one of {', '.join(CLASSES)}")
            files |= {file: (label, group) for file, group in example_files(path).items()}
    labels = {label for label, _ in files.values()}
    if "normal" not in labels or len(labels) < 2:
        raise UsageError(f"{folder}: needs a folder `normal`, and one or more of {', '.join(CLASSES[1:])}")
    return files


def read_postures(networks: Networks, files: dict[Path, tuple[str, str]], problems: list[Problem]) -> list[Posed]:
    """A skeleton for each photo, and for frames from all along each clip."""
    posed, seats = [], Seats()
    # Normal driving first: it shows where to look for a driver whose face is turned away.
    order = sorted(files, key=lambda path: files[path][0] != "normal")
    for path in tqdm(order, desc="Reading examples", unit="file", leave=False, disable=None):
        label, group = files[path]
        try:
            drivers = [found for each in read_pictures(path) if (found := seats.find(networks, each, group))]
            if not drivers:
                raise InputError("no driver was found")
            posed += [Posed(label, group, Skeletons.of(*driver)) for driver in drivers]
        except InputError as error:
            problems.append(Problem(str(path), str(error)))
    return posed


def teach_posture(examples: Sequence[Posed]) -> tuple[PostureModel, list[Validation]]:
    """A model trained on all the examples, and trusted on the classes that pass validation."""
    labels = np.array([example.label for example in examples])
    held = held_out([example.group for example in examples], labels.tolist())
    taught = [label for label in CLASSES if label in labels or label == "normal"]
    for label in taught:
        if (count := (labels == label).sum()) < MIN_EXAMPLES:
            raise UsageError(f"`{label}` has {count} usable photos or frames, and needs {MIN_EXAMPLES} or more")
        if not held[labels == label].any():
            raise UsageError(
                f"`{label}` cannot be validated on anyone unseen: add as many examples of another person, "
                "or from another drive, in a sub-folder or a clip of their own"
            )
    skeletons = Skeletons.join([example.skeleton for example in examples])
    trial = _fit(skeletons[~held], labels[~held]).probabilities(skeletons[held])
    results = []
    for label in taught:
        said, true = trial[:, CLASSES.index(label)] >= 0.5, labels[held] == label
        results.append(Validation(label, *(int(m.sum()) for m in (said & true, true, said & ~true, ~true))))
    trusted = tuple(result.label for result in results if result.passed)
    return replace(_fit(skeletons, labels), trusted=trusted), results


def _fit(skeletons: Skeletons, labels: np.ndarray) -> PostureModel:
    numbers = np.array([CLASSES.index(label) for label in labels])
    # Synthetic drivers stand in for untaught classes, which would otherwise be forced into the taught ones.
    synthetic, their_numbers = pose_drivers(len(numbers), seed=0)
    untaught = ~np.isin(their_numbers, numbers)
    skeletons, numbers = (
        Skeletons.join([skeletons, synthetic[untaught]]),
        np.r_[numbers, their_numbers[untaught]],
    )
    return train_posture(skeletons, numbers, _STEPS, start=PostureModel.load(posture_files(SHIPPED_MODELS)[0]))


class Seats:
    """Finds the driver in one camera's pictures: by the face, or else where faces have been so far."""

    def __init__(self) -> None:
        self.faces: dict[str | None, list[np.ndarray]] = defaultdict(list)  # in picture widths

    def find(self, networks: Networks, picture: Picture, group: str) -> tuple[Body, Box] | None:
        for face in self._places(networks, picture, group):
            if body := fit_body(networks, picture, face):
                for key in (group, None):
                    self.faces[key].append(np.array([face.x, face.y, face.size]) / picture.width)
                return body, face
        return None

    def _places(self, networks: Networks, picture: Picture, group: str) -> Iterator[Box]:
        yield from faces_by_size(networks, picture)[:1]
        if known := self.faces[group] or self.faces[None]:
            yield Box(*np.median(known[:200], axis=0) * picture.width)
