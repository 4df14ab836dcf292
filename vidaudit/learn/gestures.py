"""Teaching a wrist gesture from a user's labelled logs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np
import polars as pl

from vidaudit import spans
from vidaudit.errors import InputError, UsageError
from vidaudit.learn.gesture_bank import MIN_AVERAGED, Examples, build_bank, paper_template
from vidaudit.rules.policy import load_policy
from vidaudit.rules.registry import check_behaviour_name
from vidaudit.rules.wrist import judge_wrist
from vidaudit.scoring.labels import CLEAN, named_labels
from vidaudit.sensors import read
from vidaudit.sensors.gesture_match import Bank, load_banks
from vidaudit.sensors.gesture_windows import HOP_S, WINDOW_S, Windows, cut_windows
from vidaudit.sensors.wrist import SCORE, check_usable
from vidaudit.spans import Spans
from vidaudit.trips.discover import discover
from vidaudit.trips.recordings import read_recordings
from vidaudit.weights import SHIPPED_MODELS, SUFFIX

MIN_MARKS = 6
MIN_OTHER_S = 60
_FOLDS = 4
_OTHER_WEIGHT = 2  # of all other movement, against the gesture
_MAX_WINDOWS = 3000  # of the gesture, and of all else; more only slow the teaching
_GESTURE_TEMPLATES, _OTHER_TEMPLATES, _SHIPPED_TEMPLATES = 12, 40, 25


@dataclass(frozen=True)
class Dataset:
    """One log and its labels: `behaviour`, `start_s`, `end_s` and `certainty`."""

    imu: pl.DataFrame
    wrist: str | None
    labels: pl.DataFrame

    def marks(self, gesture: str, certainty: str) -> np.ndarray:
        """The labelled times. One too brief to hold a window's middle is widened."""
        rows = self.labels.filter(behaviour=gesture, certainty=certainty).sort("start_s")
        pairs = rows.select("start_s", "end_s").to_numpy()
        short_s = np.maximum(2 * HOP_S - np.diff(pairs), 0)
        return pairs + short_s * [-0.5, 0.5]


@dataclass(frozen=True)
class Taught:
    """A bank, and how the same teaching did on the parts of the logs that were held out from it in turn."""

    gesture: str
    bank: Bank
    held_out: str  # "logs" or "stretches"
    marks: int
    found: int
    false_events: int
    other_s: float

    def save(self, folder: Path) -> Path:
        path = folder / "gestures" / f"{self.gesture}{SUFFIX}"
        self.bank.save(path)
        return path


def read_datasets(paths: Sequence[Path], labels_file: Path) -> list[Dataset]:
    """The logs that the labels name, read as a scan reads them."""
    labels = named_labels(labels_file)
    assert labels is not None
    files, leftovers = discover(paths)
    logs = [
        replace(found, config=found.config.model_copy(update={"log_kind": "wrist"}))
        for found in files
        if read.may_be_log(found.path) and not found.path.samefile(labels_file)
    ]
    placed = [recording.log for recording in read_recordings(logs, leftovers)]

    names: dict[int, list[str]] = {}
    for name in labels["file"].unique(maintain_order=True):
        fits = [index for index, log in enumerate(placed) if name in log.sources] or [
            index for index, log in enumerate(placed) if any(_ends_with(path, name) for path in log.log.paths)
        ]
        if len(fits) > 1:
            raise UsageError(f"{labels_file}: several logs are named '{name}'; add its folder")
        if not fits:
            causes = [problem.message for problem in leftovers.problems if _ends_with(Path("/", problem.file), name)]
            raise UsageError(f"{name}: {causes[0] if causes else 'labelled, but not among the logs given'}")
        names.setdefault(fits[0], []).append(name)

    datasets = []
    for index, its_names in sorted(names.items()):
        source, its_labels = placed[index].log, labels.filter(pl.col("file").is_in(its_names))
        try:
            log = read.read_log(source)
            check_usable(log)
            if late := its_labels.filter(pl.col("start_s") > log.imu["t_s"][-1])["start_s"].to_list():
                raise InputError(f"a label starts at {late[0]:g} s, after the log's end")
        except InputError as error:
            raise UsageError(f"{placed[index].sources[0]}: {error}") from error
        datasets.append(Dataset(log.imu, source.wrist, its_labels))
    return datasets


def _ends_with(path: Path, name: str) -> bool:
    return normalize("NFC", path.as_posix()).endswith(normalize("NFC", f"/{name}"))


def labelled_gestures(datasets: Sequence[Dataset]) -> list[str]:
    return sorted({name for dataset in datasets for name in dataset.labels["behaviour"]} - {CLEAN})


def teach(gesture: str, datasets: Sequence[Dataset]) -> Taught:
    """All time in the logs that is not marked as the gesture teaches what it is not."""
    check_behaviour_name(gesture)
    [shipped] = load_banks(SHIPPED_MODELS)
    logs = [_Marked.of(dataset, gesture, shipped) for dataset in datasets]
    if (marks := sum(len(log.marks) for log in logs)) < MIN_MARKS:
        raise UsageError(
            f"'{gesture}' is marked {marks} times where there are samples; at least {MIN_MARKS} are needed"
        )
    if (other_s := sum(log.negative.sum() for log in logs) * HOP_S) < MIN_OTHER_S:
        raise UsageError(
            f"the logs hold {other_s:.0f} s without '{gesture}'; at least {MIN_OTHER_S} s are needed, "
            "so add ordinary driving with the label 'none'"
        )

    held_out, folds = _folds(logs)
    scores = [np.zeros(len(log.windows.t_s)) for log in logs]
    for fold in np.unique(np.concatenate(folds)):
        bank = _bank(gesture, logs, [each != fold for each in folds], shipped)
        for log, each, score in zip(logs, folds, scores, strict=True):
            score[each == fold] = bank.scores(log.windows.values[each == fold])[:, 0]
    found, false_events = np.sum([log.tally(gesture, s) for log, s in zip(logs, scores, strict=True)], axis=0)

    bank = _bank(gesture, logs, [each >= 0 for each in folds], shipped)
    template = paper_template([(dataset.imu, spans.merge(dataset.marks(gesture, "sure"))) for dataset in datasets])
    if template is not None:
        bank = replace(bank, paper_templates={gesture: template})
    return Taught(gesture, bank, held_out, marks, int(found), int(false_events), float(other_s))


@dataclass(frozen=True)
class _Marked:
    """A log's windows: those that show the gesture, and those well clear of it."""

    windows: Windows
    marks: np.ndarray
    near: Spans
    positive: np.ndarray
    negative: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, gesture: str, shipped: Bank) -> "_Marked":
        windows = shipped.orient(cut_windows(dataset.imu), dataset.wrist)
        marks = dataset.marks(gesture, "sure")
        near = spans.merge(np.vstack([marks, dataset.marks(gesture, "unsure")]) + np.array([-0.5, 0.5]) * WINDOW_S)
        sampled = np.diff(np.searchsorted(windows.t_s, marks))[:, 0] > 0
        positive = spans.contains(spans.merge(marks), windows.t_s)
        return cls(windows, marks[sampled], near, positive, ~spans.contains(near, windows.t_s))

    def tally(self, gesture: str, score: np.ndarray) -> tuple[int, int]:
        """The marks found and the false events, under the default settings."""
        [result] = judge_wrist(
            pl.DataFrame({"t_s": self.windows.t_s, SCORE + gesture: score}), load_policy("fleet").wrist
        )
        events = spans.merge([(event.start_s, event.end_s) for event in result.events])
        return (spans.covered(events, *self.marks.T) > 0).sum(), (spans.covered(self.near, *events.T) == 0).sum()


def _folds(logs: list[_Marked]) -> tuple[str, list[np.ndarray]]:
    """Each window's fold: by log if several are marked, or else by stretches that share out the marks."""
    marked = [log for log in logs if len(log.marks)]
    turns = np.cumsum([len(log.marks) > 0 for log in logs])
    folds = []
    for log, turn in zip(logs, turns, strict=True):
        t_s = log.windows.t_s
        if not len(log.marks):
            folds.append(np.arange(len(t_s)) * min(_FOLDS, max(2, len(marked))) // max(len(t_s), 1))
        elif len(marked) > 1:
            folds.append(np.full(len(t_s), (turn - 1) % _FOLDS))
        else:
            between_s = (log.marks[:-1, 1] + log.marks[1:, 0]) / 2
            folds.append(np.searchsorted(np.sort(between_s), t_s) * _FOLDS // len(log.marks))
    return "logs" if len(marked) > 1 else "stretches", folds


def _bank(gesture: str, logs: list[_Marked], usable: list[np.ndarray], shipped: Bank) -> Bank:
    random = np.random.default_rng(0)
    positives = [log.windows.values[log.positive & kept] for log, kept in zip(logs, usable, strict=True)]
    negatives = [log.windows.values[log.negative & kept] for log, kept in zip(logs, usable, strict=True)]
    # The gyroscope is used only if every log of the gesture has one.
    channels = min(part.shape[2] for part in positives if len(part))
    examples = []
    for name, parts, templates, weight in (
        (gesture, positives, _GESTURE_TEMPLATES, 1),
        (None, negatives, _OTHER_TEMPLATES, _OTHER_WEIGHT),
    ):
        for width in sorted({min(channels, part.shape[2]) for part in parts if len(part)}):
            alike = [part[:, :, :width] for part in parts if min(channels, part.shape[2]) == width]
            windows = random.permutation(np.concatenate(alike))[:_MAX_WINDOWS]
            examples.append(Examples(name, windows, templates, weight))
    if len(examples[0].windows) < MIN_AVERAGED:
        raise UsageError(f"too little of '{gesture}' is marked to average; record it more often")

    # A short dataset cannot show all that a hand does. The shipped templates, with driving, fill that in.
    for matcher in shipped.matchers.values():
        others = matcher.templates
        if gesture in shipped.gestures:
            others = others[shipped.scores(others)[:, shipped.gestures.index(gesture)] < 0.1]
        examples.append(Examples(None, others, _SHIPPED_TEMPLATES))
    return build_bank(examples, {})
