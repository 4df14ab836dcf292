"""Composed footage: a driver and a smaller passenger, cut from a public-domain portrait."""

import av
import cv2
import numpy as np
import polars as pl
from skimage import data

from tests.scoring.trips import trip
from vidaudit.files import sha256_of
from vidaudit.signals import Signals

FPS, FILE_S = 6, 8
DRIVER, PASSENGER = np.s_[130:210, 410:490], np.s_[105:145, 105:145]  # their faces
CLOCK = np.s_[330:360, 0:60]  # brighter by the second


def frame(t_s):
    rgb = np.full((360, 640, 3), 90, np.uint8)
    head = data.astronaut()[10:250, 105:345]
    rgb[60:300, 330:570] = head
    rgb[70:190, 65:185] = cv2.resize(head, (120, 120), interpolation=cv2.INTER_AREA)
    rgb[CLOCK] = round(20 + 12 * t_s)
    return rgb


def clock_s(rgb):
    return (rgb[CLOCK][8:-8, 8:-8].mean() - 20) / 12


def write_film(path, start_s):
    with av.open(str(path), "w") as mp4:
        stream = mp4.add_stream("libx264", FPS, options={"preset": "ultrafast", "g": str(FPS), "crf": "18"})
        stream.codec_context.width, stream.codec_context.height = 640, 360
        for number in range(FPS * FILE_S):
            mp4.mux(stream.encode(av.VideoFrame.from_ndarray(frame(start_s + number / FPS), format="rgb24")))
        mp4.mux(stream.encode())


def filmed_trip(folder, name="van", **fields):
    """The record and signals of the two files in `folder`, with a phone at the ear from 6 s to 10 s."""
    record = trip(name, "1.mp4", "2.mp4", length_s=FILE_S, **fields)
    for file in record.files:
        file.path, file.sha256 = str(folder / file.source), sha256_of(folder / file.source)
    video = pl.DataFrame({"t_s": np.arange(0, 2 * FILE_S, 0.5)}).with_columns(
        until_s=pl.col("t_s") + 0.5,
        seat=pl.lit("driver"),
        glance=True,
        closely=True,
        decoded=True,
        face_x=450 / 640,
        face_y=170 / 360,
        face_size=100 / 640,
        phone_call=pl.when(pl.col("t_s").is_between(6, 10)).then(0.9).otherwise(0.05),
        phone_call_x=380 / 640,
        phone_call_y=0.6,
    )
    return record, Signals(video=video)


def detail(rgb, face):
    """The share of a face's fine detail that is left."""

    def fine(picture):
        return cv2.Laplacian(cv2.cvtColor(np.ascontiguousarray(picture[face]), cv2.COLOR_RGB2GRAY), cv2.CV_32F).std()

    return fine(rgb) / fine(frame(0))


def is_marked(rgb):
    return bool((np.abs(rgb[160:270, 325:335].astype(int) - (255, 196, 0)).max(axis=2) < 70).any())
