"""Asking for second opinions on chosen sparse samples. Each answer is cached by its frame and face."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path

import polars as pl

from vidaudit.errors import InputError
from vidaudit.measure.extract import frames_for
from vidaudit.measure.footage import Footage, VideoStage
from vidaudit.measure.inputs import digest
from vidaudit.rules.plan import opinions_wanted
from vidaudit.rules.seat import SeatSignals
from vidaudit.signals import OPINIONS
from vidaudit.video.index import FrameIndex
from vidaudit.video.picture import Picture
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import open_networks
from vidaudit.vision.objects import users_objects
from vidaudit.vision.opinion import AT_ARMS_LENGTH, second_opinions
from vidaudit.weights import ModelSet

_SCHEMA = {"t_s": pl.Float64, "seat": pl.String, **dict.fromkeys(OPINIONS.values(), pl.Float32)}


@dataclass(frozen=True)
class _Question:
    frame: int
    face: tuple[float, float, float]  # x, y and size, as shares of the picture
    places: tuple[tuple[str, float, float], ...]  # each behaviour, and its object's x and y, or NaN


def opinions_on(stage: VideoStage, footage: Footage, seats: Iterable[SeatSignals]) -> pl.DataFrame:
    """A row for each sample that was asked about. What a user's own model scores is left to that model."""
    models, device, rows, by_piece = stage.dispatcher.models, stage.dispatcher.device, [], defaultdict(list)
    for seat in seats:
        for at, names in opinions_wanted(seat, leave=users_objects(models)).items():
            piece, frame = footage.sparse_sample_at(seat.t_s[at])
            x, y, size = (float(seat[name][at]) for name in ("face_x", "face_y", "face_size"))
            rows.append({"t_s": seat.t_s[at], "seat": seat.name})
            by_piece[piece].append(
                (rows[-1], _Question(frame, (x, y, size), tuple(_place(seat, at, name) for name in names)))
            )
    started, on_gpu = [], device == "cuda"
    for piece, own in by_piece.items():
        questions = [question for _, question in own]
        key = digest(stage.key, piece.index.track, questions, footage.side)
        args = piece.segment.path, piece.index, questions, footage.side, models, device
        known = stage.cache.get_table(piece.sha256, key)
        started.append((piece, key, stage.workers.submit(_answers, *args, gpu=on_gpu) if known is None else known))
    for piece, key, answers in started:
        try:
            if isinstance(answers, Future):
                stage.cache.put_table(piece.sha256, key, answers := answers.result())
        except InputError as error:
            footage.fail(piece.segment, error)
            continue
        for (row, _), answer in zip(by_piece[piece], answers.iter_rows(named=True), strict=True):
            row |= answer
    return pl.DataFrame(rows, schema=_SCHEMA)


def _place(seat: SeatSignals, at: int, name: str) -> tuple[str, float, float]:
    x, y = (float(seat[f"{name}_{axis}"][at]) if name in AT_ARMS_LENGTH else nan for axis in "xy")
    return name, x, y


def _in_pixels(picture: Picture, side: int, x: float, y: float) -> tuple[float, float]:
    return (1 - x if side < 0 else x) * picture.width, y * picture.height


def _answers(
    path: Path, index: FrameIndex, questions: list[_Question], side: int, models: ModelSet, device: str
) -> pl.DataFrame:
    networks, answers = open_networks(models, device), {}
    for frame, picture in frames_for(networks, path, index, {each.frame for each in questions}, side):
        for question in (each for each in questions if each.frame == frame):
            x, y, size = question.face
            face = Box(*_in_pixels(picture, side, x, y), size * picture.width)
            places = {name: None if isnan(x) else _in_pixels(picture, side, x, y) for name, x, y in question.places}
            said = second_opinions(networks, picture, face, places)
            answers[question] = {OPINIONS[name]: logit for name, logit in said.items()}
    schema = dict.fromkeys(OPINIONS.values(), pl.Float32)
    return pl.DataFrame([answers.get(question, {}) for question in questions], schema=schema)
