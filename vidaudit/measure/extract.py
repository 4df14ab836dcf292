"""The work of a worker: sparse samples of a file, and dense ones for some of the time between them.

A sparse sample searches the whole picture. The frames from it up to the next are its cell. The dense samples of a
cell start from the sparse one's rows alone, so they are the same whenever, and with whatever else, they are taken.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from vidaudit.video.index import FrameIndex
from vidaudit.video.picture import Picture
from vidaudit.video.reader import read_frames
from vidaudit.vision.body_gate import BodyGate
from vidaudit.vision.detector import Box
from vidaudit.vision.face_signals import FacePatch, face_quality, face_signals
from vidaudit.vision.mesh import region_around
from vidaudit.vision.networks import Networks
from vidaudit.vision.objects import object_names
from vidaudit.vision.scene import lit, picture_change, picture_signals, thumbnail
from vidaudit.vision.tracking import Person, Tracker

Row = dict[str, float]  # one person in one frame, or a frame with nobody; what is unknown is left out
BODY = "body_"  # the prefix of a row's pose and object signals
_MISSED_S = 1.5  # pose loses a turning body for a moment, so dense samples still try for this long
_WATCHED = ("turning_back", "twisted", "infotainment", "mouth_gape")  # beside the objects


@dataclass(frozen=True)
class SampleTask:
    path: Path
    index: FrameIndex
    sparse: list[int]  # frame numbers, in order
    cells: dict[int, list[int]]  # by sparse sample, the further frames to sample
    known: dict[int, list[Row]] = field(default_factory=dict)  # by sparse sample, where it has been taken already
    seeds: list[Row] = field(default_factory=list)  # people whose faces may be hidden at the first sample
    side: int = 0  # where the driver is, 1 for the picture's right and -1 for its left; 0 if anyone may matter


def extract(task: SampleTask, networks: Networks) -> list[Row]:
    """Rows for each sparse sample not yet known and for each frame of the cells. `cell` is the sparse one's number."""
    cell_of = {number: first for first, numbers in task.cells.items() for number in (first, *numbers)}
    cell_of |= {first: first for first in task.sparse if first not in task.known}
    following = dict(zip(task.sparse, task.sparse[1:], strict=False))
    known, rows = dict(task.known), []
    reader: _FrameReader | None = None
    waiting: dict[int, Picture] = {}

    def finish_cell() -> None:
        if waiting:
            first = cell_of[next(iter(waiting))]
            after = known.get(following.get(first, -1))
            rows.extend(_dense_rows(networks, waiting, known[first], after, task.side))
            waiting.clear()

    frames = frames_for(networks, task.path, task.index, cell_of, task.side)
    for first, cell in groupby(frames, lambda frame: cell_of[frame[0]]):
        rest = iter(cell)
        number, picture = next(rest)
        if number == first and first not in known:
            reader = reader or _FrameReader(networks, picture, task.seeds, task.side, carry_on=False)
            known[first] = [row | {"frame": first} for row in reader.search(picture)]
            rows.extend(known[first])
        finish_cell()
        if number == first and first in task.cells:
            waiting.update([(number, picture), *rest])
    finish_cell()

    unread = set(cell_of) - set(task.known) - {row["frame"] for row in rows}
    rows.extend({"frame": number, "undecoded": 1} for number in unread)
    return [row | {"cell": cell_of[int(row["frame"])]} for row in rows]


def frames_for(
    networks: Networks, path: Path, index: FrameIndex, numbers: Iterable[int], side: int
) -> Iterator[tuple[int, Picture]]:
    """Networks are not quite symmetric, and the side of drive must not change a finding, so one side is mirrored."""
    for number, picture in read_frames(path, index, numbers, on_gpu=networks.device == "cuda"):
        yield number, picture.mirrored() if side < 0 else picture


class _FrameReader:
    def __init__(self, networks: Networks, picture: Picture, rows: list[Row], side: int, carry_on: bool) -> None:
        """With `carry_on`, `rows` are of this very picture, and what they say still holds."""
        self.networks, self.side, self.carry_on = networks, side, carry_on
        self.tracker = Tracker(networks)
        self.gates: dict[int, BodyGate] = {}
        self._patches: dict[int, FacePatch] = {}
        self._thumbnail = thumbnail(picture) if carry_on else None
        for row in (row for row in rows if "person" in row):
            x, y = row["box_x"] * picture.width, row["box_y"] * picture.height
            person = Person(int(row["person"]), Box(x, y, row["face_size"] * picture.width))
            self.tracker.people.append(person)
            if carry_on:
                person.face_found = bool(row["face_found"])
                if "yaw_deg" in row:
                    person.region = region_around(person.box, row.get("roll_deg", 0))
                gate = self.gates[person.number] = BodyGate(_body(row))
                gate.remember(picture, person.box)

    def search(self, picture: Picture) -> list[Row]:
        scene = self.read_scene(picture)
        faces = self.read_faces(picture, scene, self.tracker.search)
        earlier, self._patches = self._patches, {}
        for person in (person for person in self.tracker.people if "eye_ratio" in faces[person.number]):
            self._patches[person.number] = FacePatch(picture, person.box)
            if person.number in earlier:
                faces[person.number]["face_change"] = earlier[person.number].change(picture)
        bodies = {person.number: self.read_body(picture, person) for person in self.tracker.front_row()}
        return _rows(picture, scene, faces, bodies)

    def read_scene(self, picture: Picture) -> Row:
        before, self._thumbnail = self._thumbnail, thumbnail(picture)
        change = math.nan if before is None else picture_change(before, self._thumbnail)
        return picture_signals(picture) | {"picture_change": change}

    def read_faces(self, picture: Picture, scene: Row, track: Callable[[Picture], None]) -> dict[int, Row]:
        rows, best = {}, lit(picture, scene["brightness"])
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
        gate = self.gates.setdefault(person.number, BodyGate())
        others = [other for other in self.tracker.people if other.number != person.number]
        gate.update(self.networks, picture, person, others, not self._is_passenger(person), self.carry_on)
        return dict(gate.signals)

    def _is_passenger(self, person: Person) -> bool:
        """Someone as large sits further to the driver's side. A passenger's eyes and hands are not read."""
        size = person.box.size
        others = [other.box for other in self.tracker.people if other.face_found]
        return any(box.size >= 0.85 * size and (box.x - person.box.x) * abs(self.side) > 2 * size for box in others)


def _dense_rows(
    networks: Networks, pictures: dict[int, Picture], first: list[Row], after: list[Row] | None, side: int
) -> list[Row]:
    """Faces in every frame. Bodies and objects halfway, and then wherever that narrows down a change."""
    (_, start), *frames = pictures.items()
    reader = _FrameReader(networks, start, first, side, carry_on=True)
    scenes, faces, sightings = [], [], []
    for _, picture in frames:
        scenes.append(reader.read_scene(picture))
        faces.append(reader.read_faces(picture, scenes[-1], reader.tracker.follow))
        sightings.append({person.number: replace(person) for person in reader.tracker.people})

    watched = [*object_names(networks.models), *_WATCHED]
    bodies: list[dict[int, Row]] = [{} for _ in frames]
    for number in [row["person"] for row in first if _body(row)] if frames else []:
        read = {-1: dict(reader.gates[int(number)].signals)}
        read |= {len(frames): _body(row) for row in after or [] if row.get("person") == number and _body(row)}
        middle = (len(frames) - 1) // 2
        wanted = [middle] if len(read) == 2 else [middle, len(frames) - 1]
        while wanted:
            for place in sorted(set(wanted)):
                read[place] = reader.read_body(frames[place][1], sightings[place][int(number)])
            places = sorted(read)
            wanted = [
                (a + b) // 2
                for a, b in pairwise(places)
                if b - a > 2 and any((read[a].get(n, 0) >= 0.5) != (read[b].get(n, 0) >= 0.5) for n in watched)
            ]
        for place, signals in enumerate(bodies):
            signals[int(number)] = read[min(read, key=lambda other: abs(other - place))]
    return [
        row | {"frame": number}
        for (number, picture), scene, face, body in zip(frames, scenes, faces, bodies, strict=True)
        for row in _rows(picture, scene, face, body)
    ]


def _rows(picture: Picture, scene: Row, faces: dict[int, Row], bodies: dict[int, Row]) -> list[Row]:
    """A row for each person whose face or body is, or just was, there, as precise as the cache will keep it."""
    people = [
        face | {BODY + name: value for name, value in bodies.get(number, {}).items()}
        for number, face in faces.items()
        if face["face_found"]
        or "head_x" in bodies.get(number, {})
        or picture.t_s - bodies.get(number, {}).get("missed_at_s", -math.inf) < _MISSED_S
    ]
    return [
        {name: float(np.float32(value)) for name, value in (row | scene).items() if not math.isnan(value)}
        for row in people or [{}]
    ]


def _body(row: Row) -> Row:
    return {name.removeprefix(BODY): value for name, value in row.items() if name.startswith(BODY)}
