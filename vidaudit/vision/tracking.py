"""Following the people in a picture from frame to frame, by place alone: no face is ever recognised."""

import math
from dataclasses import dataclass, field

import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box, Detection, detect_faces
from vidaudit.vision.mesh import Mesh, fit_mesh, region_of
from vidaudit.vision.networks import Networks
from vidaudit.vision.pose import fit_body

FRONT_ROW_SIZE = 0.6  # of the largest face; smaller ones sit behind, and are only placed
_MAX_PEOPLE, _MAX_FRONT_ROW = 6, 3
_SURE_MESH = 0.997  # the mesh is sure of real faces, and half believes in the back of a head
_FAINT, _SURE_DETECTION = 0.35, 0.7
_FROM_BEHIND_DEG = 90.0
_SAME_HEAD = 1.7  # in face sizes
_SEARCH_SIZES = (4.0, 9.0)


@dataclass
class Person:
    number: int
    box: Box  # where the face is, or was last seen
    mesh: Mesh | None = None  # in this frame
    face_found: bool = False  # in this frame
    region: Region | None = None  # where the mesh should look first


@dataclass
class Tracker:
    networks: Networks
    people: list[Person] = field(default_factory=list)
    _searched: bool = False

    def front_row(self) -> list[Person]:
        by_size = sorted(self.people, key=lambda person: -person.box.size)[:_MAX_FRONT_ROW]
        return [person for person in by_size if person.box.size >= FRONT_ROW_SIZE * by_size[0].box.size]

    def search(self, picture: Picture) -> None:
        """Look over the whole picture, for the people known so far and for new ones."""
        unclaimed = detect_faces(self.networks, picture, min_score=_FAINT)
        if not self._searched or not self.people:
            unclaimed += self._detect_at_other_scales(picture)
        self._searched = True
        claims = self._claims(unclaimed)
        front_row = self.front_row()
        for person in self.people:
            face = claims.get(person.number)
            if person in front_row:
                self._locate(picture, person, face)
            else:
                person.box, person.face_found, person.mesh = face or person.box, face is not None, None
        for face in sorted(unclaimed, key=lambda face: -face.score):
            if all(_apart(face, each.box) > 0.8 for each in self.people if each.face_found):
                self._meet(picture, face)
        self._drop_doubles()

    def follow(self, picture: Picture) -> None:
        """Find the front row again, a moment after the last frame."""
        for person in self.front_row():
            self._locate(picture, person, None)

    def _meet(self, picture: Picture, face: Detection) -> None:
        """The detector and the mesh both see faces in roads, phone mounts and the backs of heads.

        So a doubtful one must show again from closer, and have a body that faces this way.
        """
        person = Person(max((each.number for each in self.people), default=-1) + 1, face)
        sure = face.score >= _SURE_DETECTION
        behind = face.size < FRONT_ROW_SIZE * max((each.box.size for each in self.people), default=0)
        again = face if sure else None if behind else self._detect_near(picture, person, tries=2)
        if again:
            self._locate(picture, person, again, needs=0)
            body = None if sure or person.mesh else fit_body(self.networks, picture, person.box)
            if sure or person.mesh or (body and body.torso_yaw_deg < _FROM_BEHIND_DEG):
                self.people.append(person)

    def _claims(self, faces: list[Detection]) -> dict[int, Detection]:
        """Give each person the nearest face, taking it out of `faces`."""
        pairs = [(_apart(person.box, face), person.number, face) for person in self.people for face in faces]
        claims: dict[int, Detection] = {}
        for apart, number, face in sorted(pairs, key=lambda pair: pair[:2]):
            if apart <= _SAME_HEAD and number not in claims and any(face is each for each in faces):
                claims[number] = face
                faces[:] = [each for each in faces if each is not face]
        return claims

    def _locate(self, picture: Picture, person: Person, face: Detection | None, needs: float = 0.5) -> None:
        """A detection counts from a score of `needs`, or if the mesh half believes in it."""
        mesh = self._fit(picture, person.region) if person.region and not face else None
        if not mesh or mesh.score < _SURE_MESH:
            face = face or self._detect_near(picture, person)
            mesh = self._fit(picture, region_of(face)) if face else None
        person.mesh = mesh if mesh and mesh.score >= _SURE_MESH else None
        person.region = person.mesh.next_region if person.mesh else None
        person.face_found = bool(mesh and (mesh.score >= 0.5 or (face and face.score >= needs)))
        if person.mesh:
            person.box = person.mesh.box
        elif face and person.face_found:
            person.box = Box(face.x, face.y, face.size)

    def _fit(self, picture: Picture, region: Region) -> Mesh:
        """The mesh, fitted again if it is unsure or lies well off the middle of its crop."""
        mesh = fit_mesh(self.networks, picture, region)
        found = mesh.next_region
        shift = math.hypot(found.x - region.x, found.y - region.y) + abs(found.width - region.width) / 2
        again = mesh.score >= 0.5 and (shift > 0.08 * region.width or mesh.score < _SURE_MESH)
        return fit_mesh(self.networks, picture, found) if again else mesh

    def _detect_near(self, picture: Picture, person: Person, tries: int = 1) -> Detection | None:
        taken = [other.box for other in self.people if other is not person and other.face_found]
        for side in np.multiply(person.box.size, _SEARCH_SIZES[:tries]):
            for face in detect_faces(self.networks, picture, Region(person.box.x, person.box.y, side, side), _FAINT):
                if _apart(person.box, face) <= min([_SAME_HEAD, *(_apart(box, face) for box in taken)]):
                    return face
        return None

    def _detect_at_other_scales(self, picture: Picture) -> list[Detection]:
        """The detector is best on faces a tenth as wide as what it is shown."""
        side, width, height = min(picture.width, picture.height), picture.width, picture.height
        centres = {(side / 2, side / 2), (width - side / 2, height - side / 2)}
        regions = [Region(x, y, side, side) for x, y in sorted(centres) if len(centres) == 2]
        regions.append(Region(width / 2, height / 2, 3 * side, 3 * side))
        return [face for region in regions for face in detect_faces(self.networks, picture, region, _FAINT)]

    def _drop_doubles(self) -> None:
        kept: list[Person] = []
        for person in sorted(self.people, key=lambda p: (not p.mesh, not p.face_found, p.number)):
            reach = 0.5 if person.face_found else _SAME_HEAD
            if all(_apart(person.box, other.box) > reach for other in kept):
                kept.append(person)
        self.people = sorted(kept[:_MAX_PEOPLE], key=lambda person: person.number)


def _apart(a: Box, b: Box) -> float:
    """In face sizes, counting a difference in size as one of depth."""
    across = math.hypot(a.x - b.x, a.y - b.y) / max(a.size, b.size)
    return math.hypot(across, 2.5 * np.log(a.size / b.size))
