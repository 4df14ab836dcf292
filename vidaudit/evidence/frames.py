"""The workers' side of evidence: decoding footage into blurred stills and clips."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from vidaudit import spans
from vidaudit.errors import InputError
from vidaudit.evidence.blur import MIN_SCORE, ROAD_SCORE, Faces, blur_others, find_faces
from vidaudit.files import change_mark, sha256_of, write_whole
from vidaudit.results.excerpts import EXCERPT
from vidaudit.results.records import StoredFile
from vidaudit.video.clips import write_clip
from vidaudit.video.excerpt import index_excerpt
from vidaudit.video.index import FrameIndex, index_video
from vidaudit.video.picture import Picture
from vidaudit.video.reader import read_frames
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import open_networks
from vidaudit.weights import ModelSet

SIDE_PX = 640
STILL_PX = 960
CLIP_FPS = 12
_THREADS = 3  # that decode a clip, for which a reviewer may be waiting
_SEARCH_EVERY = 4  # frames of a clip between searches for faces
_HOLD_FRAMES = CLIP_FPS  # a face found once stays blurred this long before and after
_STALE_S = 1.0  # a frame further off than this does not show the moment
_MARK_S = 0.6  # nor does an object's position
_IN_HAND_S = 4.0
_MARK_RGB = (255, 196, 0)


@dataclass(frozen=True)
class FaceTrack:
    """Where the person and the object are. Rows start with a time on the trip's clock."""

    faces: tuple[np.ndarray, ...]  # x, y, size; of each person who is to be shown
    objects: np.ndarray  # x, y
    min_score: float = MIN_SCORE  # of another face, to be blurred

    def faces_at(self, t_s: float) -> np.ndarray:
        """The nearest sightings, however old: a seat does not move."""
        return np.array([own[np.abs(own[:, 0] - t_s).argmin(), 1:] for own in self.faces if len(own)]).reshape(-1, 3)

    def object_at(self, t_s: float, within_s: float = _MARK_S) -> tuple[float, float] | None:
        if not len(self.objects) or np.abs(self.objects[:, 0] - t_s).min() > within_s:
            return None
        x, y = (float(np.interp(t_s, self.objects[:, 0], self.objects[:, i])) for i in (1, 2))
        return x, y


ROAD = FaceTrack((), np.empty((0, 3)), ROAD_SCORE)


@dataclass(frozen=True)
class Shot:
    """A still to take, at `target_s` or at any keyframe in `good`, which costs a fraction as much."""

    stem: Path
    target_s: float
    good: spans.Spans
    subject: FaceTrack
    scene: str  # stills of one scene share their blurs
    side_px: int = STILL_PX

    def taken(self) -> tuple[Path, float] | None:
        """The still and its frame's time, if it exists."""
        path = next(self.stem.parent.glob(f"{self.stem.name}_*.jpg"), None)
        return (path, self.target_s + int(path.stem.rpartition("_")[2]) / 1000) if path else None


def warm_up(models: ModelSet) -> None:
    """So that a worker's first clip does not wait for its imports and its network."""
    find_faces(open_networks(models), Picture.from_rgb(np.zeros((64, 64, 3), np.uint8)), ROAD.faces_at(0))


def take_stills(file: StoredFile, shots: list[Shot], models: ModelSet) -> None:
    """Write each shot whose moment can be decoded, in one pass over the file."""
    index = _checked_index(file)
    shown = index.shown()
    times = index.times(shown) + file.trip_start_s
    wanted: dict[int, list[Shot]] = {}
    for shot in shots:
        good, off_s = spans.contains(shot.good, times), np.abs(times - shot.target_s)
        for usable in (good & index.is_key(shown), good, off_s <= _STALE_S / 4):
            if usable.any():
                wanted.setdefault(int(shown[usable][off_s[usable].argmin()]), []).append(shot)
                break

    taken = []
    for number, picture in read_frames(Path(file.path), index, wanted) if wanted else ():
        t_s = file.trip_start_s + picture.t_s
        for shot in wanted[number]:
            faces = find_faces(open_networks(models), picture, shot.subject.faces_at(t_s))
            taken.append((shot, t_s, picture.crop(picture.whole, *_size(picture, shot.side_px)), faces))
    for shot, t_s, rgb, faces in taken:
        scene = [seen for other, *_, seen in taken if other.scene == shot.scene]
        rgb = _finished(rgb, shot.subject, t_s, faces, scene)
        _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 85))
        name = f"{shot.stem.name}_{round((t_s - shot.target_s) * 1000)}.jpg"
        write_whole(shot.stem.with_name(name), jpeg.tobytes())


def cut_clip(
    path: Path,
    files: list[StoredFile],
    span: tuple[float, float],
    subject: FaceTrack,
    models: ModelSet,
) -> Path:
    """The first of `files` is the one that matters. Time that none of them shows is a black card."""
    ticks = span[0] + np.arange(max(round((span[1] - span[0]) * CLIP_FPS), 1)) / CLIP_FPS
    frames: dict[int, np.ndarray] = {}
    searches: dict[int, Faces] = {}
    size = None
    for file in files:
        try:
            for places, picture in _pictures_at(file, ticks):
                size = size or _size(picture, SIDE_PX)
                frames |= dict.fromkeys(places, picture.crop(picture.whole, *size))
                if not any(place in searches for place in range(places[0] - _SEARCH_EVERY + 1, places[0])):
                    expected = subject.faces_at(ticks[places[0]])
                    faces = find_faces(open_networks(models), picture, expected, subject.min_score)
                    searches |= dict.fromkeys(places, faces)
        except InputError:
            if file is files[0]:
                raise
    if size is None:
        raise InputError(f"{files[0].source} has no whole frame at this time")

    def frame_at(place: int) -> np.ndarray:
        if place not in frames:
            card = np.zeros((size[1], size[0], 3), np.uint8)
            return cv2.putText(card, "No footage", (16, size[1] // 2), 0, 0.7, (170, 170, 170), 1, cv2.LINE_AA)
        nearest = searches[min(searches, key=lambda searched: abs(searched - place))]
        held = [faces for searched, faces in searches.items() if abs(searched - place) <= _HOLD_FRAMES]
        return _finished(frames[place], subject, ticks[place], nearest, [nearest, *held])

    write_clip(path, map(frame_at, range(len(ticks))), size, CLIP_FPS)
    return path


def _pictures_at(file: StoredFile, ticks: np.ndarray) -> Iterator[tuple[list[int], Picture]]:
    """Each frame that the clip needs from this file, with the ticks that show it."""
    index = _checked_index(file)
    t_s = ticks - file.trip_start_s
    numbers = index.nearest(t_s)
    usable = (t_s >= file.skip_s - 1e-6) & (t_s < file.duration_s) & (abs(index.times(numbers) - t_s) <= _STALE_S)
    if usable.any():
        for number, picture in read_frames(Path(file.path), index, numbers[usable], threads=_THREADS):
            yield np.flatnonzero(usable & (numbers == number)).tolist(), picture


def _checked_index(file: StoredFile) -> FrameIndex:
    if EXCERPT.fullmatch(Path(file.path).name):
        return index_excerpt(Path(file.path))
    try:
        index = _index_if_same(file.path, file.sha256, file.track, file.fps, change_mark(Path(file.path)))
    except OSError as error:
        raise InputError(f"{file.source} cannot be read: {error.strerror}") from error
    if index is None:
        raise InputError(f"{file.source} has changed since it was scanned")
    return index


@lru_cache(maxsize=8)
def _index_if_same(path: str, sha256: str, track: int, fps: float | None, _mark: tuple[int, ...]) -> FrameIndex | None:
    """Dashcams reuse file names, so only the hash can say that this is the footage that was judged."""
    return index_video(Path(path), track, fps) if sha256_of(Path(path)) == sha256 else None


def _size(picture: Picture, side_px: int) -> tuple[int, int]:
    scale = min(side_px / max(picture.width, picture.height), 1)
    width, height = (max(round(side * scale / 2) * 2, 16) for side in (picture.width, picture.height))
    return width, height


def _finished(rgb: np.ndarray, subject: FaceTrack, t_s: float, own: Faces, seen: list[Faces]) -> np.ndarray:
    """Blurred, and with corner brackets around the object, which leave the object itself in view."""
    if not (own.subjects and (at := subject.object_at(t_s, _IN_HAND_S))):
        return blur_others(rgb, own.subjects, seen)
    height, width = rgb.shape[:2]
    size = own.subjects[0].size
    # A hand that holds something passes for a face. It is as large as one, and only a sure face is blurred there.
    rgb = blur_others(rgb, [*own.subjects, Box(at[0], at[1] * height / width, size)], seen)
    if not subject.object_at(t_s):
        return rgb
    bracket = np.array([(1, 0.5), (1, 1), (0.5, 1)]) * size * width / 2
    signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    lines = [(np.multiply(at, (width, height)) + bracket * sign).astype(np.int32) for sign in signs]
    rgb = cv2.polylines(rgb.copy(), lines, False, (0, 0, 0), 5, cv2.LINE_AA)
    return cv2.polylines(rgb, lines, False, _MARK_RGB, 2, cv2.LINE_AA)
