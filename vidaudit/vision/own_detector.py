"""The user's own YOLO object detector, as `manifest.toml` in the models folder describes it."""

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from vidaudit.errors import AuditError, InputError, UsageError
from vidaudit.settings import Settings, read_toml, validate
from vidaudit.video.picture import Picture
from vidaudit.vision.classifiers import Sighting
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import open_session
from vidaudit.vision.patches import belongs, from_face

_ANY_PHONE = "phone"  # a call if at the head, else phone use
_LETTERBOX_GREY = 114
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
# From the face's centre to the nearest edge of the object, in face sizes. A bottle in its holder is no drink.
_WITHIN = {"phone_call": 0.7, "eating_drinking": 1.0, "smoking": 2.0}
_ARMS_REACH = 3.5
_MOST_FINAL_BOXES = 1000  # end-to-end models give 300, and the others thousands


class _Entry(Settings):
    file: Path
    layout: Literal["yolov5", "yolov8", "end-to-end"]
    behaviours: dict[str, str] = Field(min_length=1)  # by class
    classes: list[str] | None = None  # in the model's order; exports carry them too
    threshold: float = Field(0.5, gt=0, lt=1)
    size_px: int = Field(640, ge=32, le=4096)  # for a model whose input has no fixed size
    replaces_heads: bool = False


class _Manifest(Settings):
    format_version: Literal[1] = 1
    detector: _Entry


class OwnDetector:
    def __init__(self, manifest: Path) -> None:
        """Load the model and try it, so that any fault is a `UsageError` before a scan starts."""
        try:
            self._entry = entry = validate(_Manifest, read_toml(manifest)).detector
            self.path = manifest.parent / entry.file
            self.replaces_heads = entry.replaces_heads
            self._session = open_session(self.path, "cpu")
            self._read_input()
            self._read_classes()
            self._predict(np.full((*self._size[::-1], 3), _LETTERBOX_GREY, np.uint8))
        except AuditError as error:
            raise UsageError(f"{manifest}: {error}") from error

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def find(self, picture: Picture, face: Box, others: Sequence[Box]) -> dict[str, Sighting]:
        """The subject's best object for each behaviour. Only the best counts, so none need suppressing."""
        shape = np.array([picture.width, picture.height])
        fitted = np.maximum(np.round(shape * (self._size / shape).min()), 1).astype(int)
        (left, top), (right, bottom) = (self._size - fitted) // 2, (self._size - fitted + 1) // 2
        rgb = picture.crop(picture.whole, *fitted)
        rgb = cv2.copyMakeBorder(rgb, top, bottom, left, right, cv2.BORDER_CONSTANT, value=[_LETTERBOX_GREY] * 3)
        boxes, confidences = self._predict(rgb)
        places, sizes = (boxes[:, :2] - (left, top)) * shape / fitted, boxes[:, 2:] * shape / fitted
        distance = np.hypot(*(np.abs(from_face(places, face)) - sizes / 2 / face.size).clip(0).T)
        own = belongs(places, face, others)
        at_head = (distance <= _WITHIN["phone_call"]) & (from_face(places, face)[:, 1] < 0.8)
        sightings = {}
        for name, (plain, phones) in self._columns.items():
            as_phone = confidences[:, phones] * (at_head == (name == "phone_call"))[:, None]
            best = np.hstack([confidences[:, plain], as_phone]).max(axis=1)
            best *= own & (distance <= _WITHIN.get(name, _ARMS_REACH))
            score = np.interp(best.max(), [0, self._entry.threshold, 1], [0, 0.5, 1])
            x, y = places[best.argmax()] if score else (face.x, face.y)
            sightings[name] = Sighting(float(score), float(x), float(y))
        return sightings

    def _read_input(self) -> None:
        inputs = self._session.get_inputs()
        shape = [side if isinstance(side, int) else None for side in inputs[0].shape] if inputs else []
        if len(inputs) != 1 or len(shape) != 4 or shape[1] not in (3, None) or inputs[0].type not in _TYPES:
            found = ", ".join(f"{each.type} {each.shape}" for each in inputs)
            raise InputError(f"{self.path.name} takes {found}; expected floats of [1, 3, height, width]")
        self._input = inputs[0]
        self._size = np.array([side or self._entry.size_px for side in shape[:1:-1]])

    def _read_classes(self) -> None:
        self._classes = self._entry.classes or self._exported_classes()
        # For each behaviour: the classes that mean it, and those that mean it or not by where they are.
        self._columns: dict[str, tuple[list[int], list[int]]] = {}
        for label, meaning in self._entry.behaviours.items():
            if label not in self._classes:
                raise InputError(f"'{label}' is not among the classes: {', '.join(self._classes)}")
            for name in ["phone_call", "phone_use"] if meaning == _ANY_PHONE else [meaning]:
                plain, phones = self._columns.setdefault(name, ([], []))
                (phones if meaning == _ANY_PHONE else plain).append(self._classes.index(label))

    def _exported_classes(self) -> list[str]:
        try:
            names = ast.literal_eval(self._session.get_modelmeta().custom_metadata_map["names"])
            return [str(names[number]) for number in range(len(names))]
        except (KeyError, SyntaxError, TypeError, ValueError) as error:
            raise InputError(f"{self.path.name} does not name its classes; list them as `classes`") from error

    def _predict(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's centre and size in the input's pixels, and its confidence for each class."""
        batch = (rgb.transpose(2, 0, 1)[None] / np.float32(255)).astype(_TYPES[self._input.type], order="C")
        try:
            output = np.asarray(self._session.run(None, {self._input.name: batch})[0], np.float32)
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise UsageError(f"{self.path.name} fails on an input of {list(batch.shape)}: {error}") from error
        boxes, confidences = self._decoded(output)
        if not (np.abs(confidences - 0.5) <= 0.501).all():
            raise UsageError(f"{self.path.name} gives confidences outside 0 to 1; is its layout {self._entry.layout}?")
        if 0 < boxes.max() < 2:
            raise UsageError(f"{self.path.name} gives boxes as fractions of the picture; expected pixels")
        return boxes, confidences

    def _decoded(self, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count, layout = len(self._classes), self._entry.layout
        rows = output[0] if output.ndim == 3 and len(output) == 1 else np.empty((0, 0))
        # Corners, a confidence and a class's number. Any YOLO can be exported so, whatever its own layout.
        if rows.shape[1] == 6 and len(rows) <= _MOST_FINAL_BOXES and np.isin(rows[:, 5], range(count)).all():
            start, end, score, number = np.split(np.vstack([rows, np.zeros(6)]), [2, 4, 5], axis=1)
            return np.hstack([(start + end) / 2, end - start]), score * (number == range(count))
        if layout == "yolov5" and rows.size and rows.shape[1] == 5 + count:
            return rows[:, :4], rows[:, 5:] * rows[:, 4:5]
        if layout == "yolov8" and rows.size and len(rows) == 4 + count:
            return rows[:4].T, rows[4:].T
        shapes = {"yolov5": f"[1, boxes, {5 + count}]", "yolov8": f"[1, {4 + count}, boxes]"}
        expected = shapes.get(layout, "[1, boxes, 6], each box ending in its class's number,")
        raise UsageError(
            f"{self.path.name} gives {list(output.shape)}; expected {expected} for {layout} with {count} classes"
        )
