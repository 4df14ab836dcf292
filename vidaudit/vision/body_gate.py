"""The costly signals, pose and objects, behind a gate that skips them when they cannot have changed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from vidaudit.video.picture import Picture, Region
from vidaudit.vision import worn
from vidaudit.vision.detector import Box, detect_palms
from vidaudit.vision.networks import Networks
from vidaudit.vision.objects import find_objects, object_names
from vidaudit.vision.patches import wide_crop
from vidaudit.vision.pose import Body, fit_body
from vidaudit.vision.posture import body_signals
from vidaudit.vision.tracking import Person

# How often the classifiers run at least: in dense samples, with a hand in reach, with none, and on a still picture.
_DENSE_CLOCK_S, _HAND_CLOCK_S, _SLOW_CLOCK_S, _STILL_CLOCK_S = 0.9, 1.9, 2.9, 9.9
_CHANGE = 0.22  # of the crop's contrast, in the part of it that changed most
_HAND_AT_FACE, _HAND_IN_REACH = 1.3, 3.2  # face sizes from the face
_HAND_MOVED = 0.3
_KEPT = ("objects_at_s", "objects_hand", *worn.SIGNALS)  # until the classifiers run again
_SURE = 0.75
_DOUBT = 0.3  # a score from which the classifiers keep looking
_PLACED = 0.1  # and one from which the object's place is kept
_TOUCHING = 1.2  # face sizes from another's face


@dataclass
class BodyGate:
    """One person's latest body signals, and the picture that they were read from."""

    signals: dict[str, float] = field(default_factory=dict)
    region: Region | None = None
    thumbnail: np.ndarray | None = None

    def remember(self, picture: Picture, face: Box) -> None:
        self.region = Region(face.x, face.y + 0.8 * face.size, 3.6 * face.size, 3.6 * face.size)
        self.thumbnail = picture.grey(self.region, 32)

    def update(
        self,
        networks: Networks,
        picture: Picture,
        person: Person,
        others: Sequence[Person],
        objects: bool = True,
        dense: bool = False,
    ) -> None:
        names = object_names(networks.models) if objects else []
        # A score near the threshold is looked at again, so that one frame's luck does not decide.
        doubt = any(self.signals.get(name, 0) >= _DOUBT for name in (*names, "mouth_gape"))
        settled = not any(_DOUBT <= self.signals.get(name, 0) < _SURE for name in names)
        settled &= self.signals.get("mouth_gape", 0) < _DOUBT  # a mouth shuts with too little change to be noticed
        since_s = abs(picture.t_s - self.signals.get("objects_at_s", -math.inf))
        change = self._change(picture)
        same_sight = self.signals.get("with_face") == person.face_found
        if since_s < (_STILL_CLOCK_S if settled else _DENSE_CLOCK_S) and same_sight and change.max() <= _CHANGE:
            return
        self.remember(picture, person.box)
        before, self.signals = self.signals, {"with_face": float(person.face_found)}
        body = fit_body(networks, picture, person.box)
        faces = [other for other in others if other.face_found]
        if body:
            self.signals |= body_signals(body, person.box, networks.models)
            self.signals |= {"head_x": body.head.x / picture.width, "head_y": body.head.y / picture.height}
            self.signals |= _reach(networks, picture, body, faces)
        if not body and not person.face_found:
            self.signals |= {
                "objects_at_s": picture.t_s,
                "missed_at_s": before.get("missed_at_s", picture.t_s),
            }
            return
        if not objects:
            self.signals["objects_at_s"] = picture.t_s
            return
        hand = self.signals.get("hand_to_face", _HAND_IN_REACH)
        moved = abs(hand - before.get("objects_hand", -math.inf)) > _HAND_MOVED
        # Pose misses hands in close views, where a change at the mouth is the only sign of one.
        moved |= bool(change[1, 1:3].max() > 2 * _CHANGE)
        wait_s = _DENSE_CLOCK_S if dense else _HAND_CLOCK_S if hand <= _HAND_IN_REACH else _SLOW_CLOCK_S
        if doubt or moved or hand <= _HAND_AT_FACE or since_s >= wait_s:
            head = person.box if person.face_found or not body else body.head
            wide, boxes = wide_crop(networks, picture, head), [each.box for each in faces]
            self.signals |= worn.worn_signals(networks.models, picture, wide, head, boxes)
            for name, seen in find_objects(networks, picture, head, boxes, wide).items():
                self.signals[name] = seen.score
                if seen.score >= _PLACED:
                    self.signals |= {
                        f"{name}_x": seen.x / picture.width,
                        f"{name}_y": seen.y / picture.height,
                    }
            self.signals |= {"objects_at_s": picture.t_s, "objects_hand": hand}
        else:
            self.signals |= {name: before[name] for name in (*names, *_KEPT) if name in before}

    def _change(self, picture: Picture) -> np.ndarray:
        """How much each of 4 × 4 parts of the crop has changed, as a share of its contrast."""
        if self.region is None or self.thumbnail is None:
            return np.full((4, 4), np.inf)
        change = cv2.absdiff(picture.grey(self.region, 32), self.thumbnail)
        return cv2.resize(change, (4, 4), interpolation=cv2.INTER_AREA) / max(self.thumbnail.std(), 12)


def _reach(networks: Networks, picture: Picture, body: Body, others: Sequence[Person]) -> dict[str, float]:
    """Whose face this person's hand is at, and how near, in that face's sizes."""
    for other in others:
        face = other.box
        # A hand in front of someone in the row behind only seems to be at them.
        same_row = 0.7 < face.size / body.head.size < 1.4
        wrists = [w for w in body.wrists if math.hypot(w[0] - face.x, w[1] - face.y) < 1.5 * _TOUCHING * face.size]
        if same_row and wrists:
            # Pose guesses at wrists that it cannot see, and a hand held to the lens is too large.
            around = Region(face.x, face.y, 4 * face.size, 4 * face.size)
            near = [
                math.hypot(palm.x - face.x, palm.y - face.y) / face.size
                for palm in detect_palms(networks, picture, around)
                if palm.size < face.size and min(math.dist(palm.keypoints[0], w) for w in wrists) < face.size
            ]
            if near:
                return {"reach_person": other.number, "reach_distance": min(near)}
    return {}
