"""Folders of example photos and clips as pictures with a face, and their split by group."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from vidaudit.errors import InputError, Problem, UsageError
from vidaudit.video.index import index_video
from vidaudit.video.picture import Picture, Region
from vidaudit.video.reader import read_frames
from vidaudit.vision.detector import Detection, detect_faces
from vidaudit.vision.networks import Networks

PHOTO_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
CLIP_STEP_S = 0.5
MAX_FRAMES_A_CLIP = 30
_NOT_EXAMPLES = (".csv", ".db", ".ini", ".json", ".md", ".txt", ".xml")


@dataclass(frozen=True)
class Example:
    path: Path
    group: str  # the sub-folder, which stands for one person; a loose file is a group of its own
    picture: Picture
    face: Detection
    others: Sequence[Detection]


def example_files(folder: Path) -> dict[Path, str]:
    """Each file under `folder` that may be a photo or a clip, and its group."""
    files = {}
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        hidden = any(part.startswith(".") for part in parts)
        if path.is_file() and not hidden and path.suffix.lower() not in _NOT_EXAMPLES:
            files[path] = parts[0]
    if not files:
        raise UsageError(f"{folder}: holds no photos or clips")
    return files


def read_examples(networks: Networks, path: Path, group: str, problems: list[Problem]) -> Iterator[Example]:
    """A photo, or frames from all along a clip. A file that gives nothing is added to `problems`."""
    found = False
    try:
        for picture in read_pictures(path):
            if faces := faces_by_size(networks, picture):
                found = True
                yield Example(path, group, picture, faces[0], faces[1:])
        if not found:
            raise InputError("no face was found")
    except InputError as error:
        problems.append(Problem(str(path), str(error)))


def read_pictures(path: Path) -> Iterable[Picture]:
    return [read_photo(path)] if path.suffix.lower() in PHOTO_SUFFIXES else _read_clip(path)


def read_photo(path: Path) -> Picture:
    try:
        return Picture.from_rgb(_decode(np.fromfile(path, np.uint8)))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error


def faces_by_size(networks: Networks, picture: Picture) -> list[Detection]:
    """The faces of a picture, the main one first."""
    side = 2 * max(picture.width, picture.height)
    from_afar = Region(picture.width / 2, picture.height / 2, side, side)  # for a face that fills a photo
    faces = detect_faces(networks, picture) or detect_faces(networks, picture, from_afar)
    return sorted(faces, key=lambda face: -face.size * face.score)


def held_out(groups: Sequence[str], labels: Sequence[object], share: float = 0.25) -> np.ndarray:
    """Which examples to validate on: whole groups, about `share` of each label and never all of one."""
    totals, by_group = Counter(labels), {group: Counter[object]() for group in sorted(set(groups))}
    for group, label in zip(groups, labels, strict=True):
        by_group[group][label] += 1
    held, chosen = Counter[object](), []
    for group in np.random.default_rng(0).permutation(list(by_group)):
        counts = by_group[group]
        wanted = any(held[label] < share * totals[label] for label in counts)
        if wanted and all(held[label] + n <= 0.6 * totals[label] for label, n in counts.items()):
            held += counts
            chosen.append(group)
    return np.isin(groups, chosen)


def _decode(data: np.ndarray) -> np.ndarray:
    try:
        bgr = cv2.imdecode(data, cv2.IMREAD_COLOR)
    except cv2.error:  # an empty file, or more pixels than OpenCV accepts
        bgr = None
    if bgr is None:
        raise InputError("not a photo that can be read")
    return bgr[..., ::-1]


def _read_clip(path: Path) -> Iterator[Picture]:
    index = index_video(path)
    duration_s = float(index.frames["t_s"].max())
    count = int(np.clip(duration_s / CLIP_STEP_S, 1, MAX_FRAMES_A_CLIP))
    numbers = index.nearest((np.arange(count) + 0.5) * duration_s / count)
    return (picture for _, picture in read_frames(path, index, numbers))
