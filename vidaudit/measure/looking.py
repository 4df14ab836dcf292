"""The work of a worker: glance at some frames of a file, and look closely at some of the time between them.

A glance searches the whole picture. The frames from one glance up to the next are its cell. A close look at a
cell starts from that glance's rows alone, so it gives the same rows whenever, and with whatever else, it runs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from vidaudit.video.index import FrameIndex
from vidaudit.video.picture import Picture
from vidaudit.video.reader import read_frames
from vidaudit.vision.body_watch import BodyWatch
from vidaudit.vision.detector import Box
from vidaudit.vision.face_signals import face_quality, face_signals, lit, picture_signals
from vidaudit.vision.mesh import region_around
from vidaudit.vision.networks import Networks
from vidaudit.vision.objects import object_names
from vidaudit.vision.tracking import Person, Tracker

Row = dict[str, float]  # one person in one frame, or a frame with nobody; what is unknown is left out
SLOW = "slow_"  # the prefix of a row's pose and object signals
_MISSED_S = 1.5  # pose loses a turning body for a moment, so a close look still tries for this long
_POSTURES = ("turning_back", "twisted", "infotainment")


@dataclass(frozen=True)
class Look:
    path: Path
    index: FrameIndex
    glances: list[int]  # frame numbers, in order
    cells: dict[int, list[int]]  # by glance, the further frames to look at
    known: dict[int, list[Row]] = field(default_factory=dict)  # by glance, where it has been taken already
    seeds: list[Row] = field(default_factory=list)  # people whose faces may be hidden at the first glance
    side: int = 0  # where the driver is, 1 for the picture's right and -1 for its left; 0 if anyone may matter


def look(task: Look, networks: Networks) -> list[Row]:
    """Rows for each glance not yet known and for each frame of the cells. `cell` is the glance's number."""
    cell_of = {number: glance for glance, numbers in task.cells.items() for number in (glance, *numbers)}
    cell_of |= {glance: glance for glance in task.glances if glance not in task.known}
    following = dict(zip(task.glances, task.glances[1:], strict=False))
    known, rows = dict(task.known), []
    watcher: _Watcher | None = None
    waiting: dict[int, Picture] = {}

    def finish_cell() -> None:
        if waiting:
            glance = cell_of[next(iter(waiting))]
            after = known.get(following.get(glance, -1))
            rows.extend(_look_closely(networks, waiting, known[glance], after, task.side))
            waiting.clear()

    frames = read_frames(task.path, task.index, cell_of, on_gpu=networks.device == "cuda")
    if task.side < 0:  # networks are not quite symmetric, and the side of drive must not change a finding
        frames = ((number, picture.mirrored()) for number, picture in frames)
    for glance, cell in groupby(frames, lambda frame: cell_of[frame[0]]):
        rest = iter(cell)
        number, picture = next(rest)
        if number == glance and glance not in known:
            watcher = watcher or _Watcher(networks, picture, task.seeds, task.side, carry_on=False)
            known[glance] = [row | {"frame": glance} for row in watcher.glance(picture)]
            rows.extend(known[glance])
        finish_cell()
        if number == glance and glance in task.cells:
            waiting.update([(number, picture), *rest])
    finish_cell()

    unread = set(cell_of) - set(task.known) - {row["frame"] for row in rows}
    rows.extend({"frame": number, "undecoded": 1} for number in unread)
    return [row | {"cell": cell_of[int(row["frame"])]} for row in rows]


class _Watcher:
    def __init__(self, networks: Networks, picture: Picture, rows: list[Row], side: int, carry_on: bool) -> None:
        """With `carry_on`, `rows` are of this very picture, and what they say still holds."""
        self.networks, self.side, self.carry_on = networks, side, carry_on
        self.tracker = Tracker(networks)
        self.watches: dict[int, BodyWatch] = {}
        for row in (row for row in rows if "person" in row):
            x, y = row["box_x"] * picture.width, row["box_y"] * picture.height
            person = Person(int(row["person"]), Box(x, y, row["face_size"] * picture.width))
            self.tracker.people.append(person)
            if carry_on:
                person.face_found = bool(row["face_found"])
                if "yaw_deg" in row:
                    person.region = region_around(person.box, row.get("roll_deg", 0))
                watch = self.watches[person.number] = BodyWatch(_slow(row))
                watch.remember(picture, person.box)

    def glance(self, picture: Picture) -> list[Row]:
        faces = self.read_faces(picture, self.tracker.search)
        slow = {person.number: self.read_body(picture, person) for person in self.tracker.front_row()}
        return _rows(picture, faces, slow)

    def read_faces(self, picture: Picture, track: Callable[[Picture], None]) -> dict[int, Row]:
        rows, best = {}, lit(picture)
        track(best)
        for person in self.tracker.people:
            rows[person.number] = row = {
                "person": person.number,
                "face_found": float(person.face_found),
                "box_x": person.box.x / picture.width,
                "box_y": person.box.y / picture.height,
                "face_size": person.box.size / picture.width,
            }
            row |= face_quality(picture, person.box)
            if person.mesh and self._is_passenger(person):
                row["yaw_deg"] = person.mesh.pose_deg[0]
            elif person.mesh:
                row |= face_signals(self.networks, best, person.mesh)
        return rows

    def read_body(self, picture: Picture, person: Person) -> Row:
        watch = self.watches.setdefault(person.number, BodyWatch())
        others = [other for other in self.tracker.people if other.number != person.number]
        watch.update(self.networks, picture, person, others, not self._is_passenger(person), self.carry_on)
        return dict(watch.signals)

    def _is_passenger(self, person: Person) -> bool:
        """Someone as large sits further to the driver's side. A passenger's eyes and hands are not read."""
        size = person.box.size
        others = [other.box for other in self.tracker.people if other.face_found]
        return any(box.size >= 0.85 * size and (box.x - person.box.x) * abs(self.side) > 2 * size for box in others)


def _look_closely(
    networks: Networks, pictures: dict[int, Picture], first: list[Row], after: list[Row] | None, side: int
) -> list[Row]:
    """Faces in every frame. Bodies and objects halfway, and then wherever that narrows down a change."""
    (_, start), *frames = pictures.items()
    watcher = _Watcher(networks, start, first, side, carry_on=True)
    faces, sightings = [], []
    for _, picture in frames:
        faces.append(watcher.read_faces(picture, watcher.tracker.follow))
        sightings.append({person.number: replace(person) for person in watcher.tracker.people})

    watched = [*object_names(networks.models_dir), *_POSTURES]
    slow: list[dict[int, Row]] = [{} for _ in frames]
    for number in [row["person"] for row in first if _slow(row)] if frames else []:
        read = {-1: dict(watcher.watches[int(number)].signals)}
        read |= {len(frames): _slow(row) for row in after or [] if row.get("person") == number and _slow(row)}
        middle = (len(frames) - 1) // 2
        wanted = [middle] if len(read) == 2 else [middle, len(frames) - 1]
        while wanted:
            for place in sorted(set(wanted)):
                read[place] = watcher.read_body(frames[place][1], sightings[place][int(number)])
            places = sorted(read)
            wanted = [
                (a + b) // 2
                for a, b in pairwise(places)
                if b - a > 2 and any((read[a].get(n, 0) >= 0.5) != (read[b].get(n, 0) >= 0.5) for n in watched)
            ]
        for place, signals in enumerate(slow):
            signals[int(number)] = read[min(read, key=lambda other: abs(other - place))]
    return [
        row | {"frame": number}
        for (number, picture), face, body in zip(frames, faces, slow, strict=True)
        for row in _rows(picture, face, body)
    ]


def _rows(picture: Picture, faces: dict[int, Row], slow: dict[int, Row]) -> list[Row]:
    """A row for each person whose face or body is, or just was, there, as precise as the cache will keep it."""
    scene = picture_signals(picture) | {"aspect": picture.height / picture.width}
    people = [
        face | {SLOW + name: value for name, value in slow.get(number, {}).items()}
        for number, face in faces.items()
        if face["face_found"]
        or "head_x" in slow.get(number, {})
        or picture.t_s - slow.get(number, {}).get("missed_at_s", -math.inf) < _MISSED_S
    ]
    return [
        {name: float(np.float32(value)) for name, value in (row | scene).items() if not math.isnan(value)}
        for row in people or [{}]
    ]


def _slow(row: Row) -> Row:
    return {name.removeprefix(SLOW): value for name, value in row.items() if name.startswith(SLOW)}
