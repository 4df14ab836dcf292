"""Asking for second opinions on chosen sparse samples. Each answer is cached by its frame and face."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from vidaudit.errors import InputError
from vidaudit.measure.footage import Footage, VideoStage
from vidaudit.measure.inputs import digest
from vidaudit.rules.plan import opinions_wanted
from vidaudit.rules.seat import SeatSignals
from vidaudit.signals import OPINIONS
from vidaudit.video.index import FrameIndex
from vidaudit.video.reader import read_frames
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import open_networks
from vidaudit.vision.objects import users_objects
from vidaudit.vision.opinion import second_opinions
from vidaudit.weights import ModelSet

_SCHEMA = {"t_s": pl.Float64, "seat": pl.String, **dict.fromkeys(OPINIONS.values(), pl.Float32)}


@dataclass(frozen=True)
class _Question:
    frame: int
    face: tuple[float, float, float]  # x, y and size, as shares of the picture
    names: tuple[str, ...]


def opinions_on(stage: VideoStage, footage: Footage, seats: Iterable[SeatSignals]) -> pl.DataFrame:
    """A row for each sample that was asked about. What a user's own model scores is left to that model."""
    models, device, rows, by_piece = stage.dispatcher.models, stage.dispatcher.device, [], defaultdict(list)
    for seat in seats:
        for at, names in opinions_wanted(seat, leave=users_objects(models)).items():
            piece, frame = footage.sparse_sample_at(seat.t_s[at])
            x, y, size = (float(seat[name][at]) for name in ("face_x", "face_y", "face_size"))
            rows.append({"t_s": seat.t_s[at], "seat": seat.name})
            by_piece[piece].append((rows[-1], _Question(frame, (x, y, size), tuple(names))))
    started, on_gpu = [], device == "cuda"
    for piece, own in by_piece.items():
        questions = [question for _, question in own]
        key = digest(stage.key, piece.index.track, questions, footage.side)
        args = piece.segment.path, piece.index, questions, footage.side < 0, models, device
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


def _answers(
    path: Path, index: FrameIndex, questions: list[_Question], mirrored: bool, models: ModelSet, device: str
) -> pl.DataFrame:
    networks, answers = open_networks(models, device), {}
    for frame, picture in read_frames(path, index, {each.frame for each in questions}, on_gpu=device == "cuda"):
        for question in (each for each in questions if each.frame == frame):
            x, y, size = question.face
            face = Box((1 - x if mirrored else x) * picture.width, y * picture.height, size * picture.width)
            said = second_opinions(networks, picture.mirrored() if mirrored else picture, face, question.names)
            answers[question] = {OPINIONS[name]: logit for name, logit in said.items()}
    schema = dict.fromkeys(OPINIONS.values(), pl.Float32)
    return pl.DataFrame([answers.get(question, {}) for question in questions], schema=schema)
