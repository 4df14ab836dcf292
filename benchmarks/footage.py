"""Footage composed from the real clips: each clip set inside a loop of its own calm moments."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from models.recipes.photos import DATA, read_rows
from vidaudit import spans
from vidaudit.video.index import index_video
from vidaudit.video.reader import read_frames

VIDEO = DATA / "video"


@dataclass(frozen=True)
class Encoding:
    size: tuple[int, int] | None = (1920, 1080)  # None keeps the clip's own
    fps: int = 30
    keyframe_s: int = 1
    codec: str = "libx264"
    mbit_s: float | None = 12  # None is a high constant quality, with no noise added


def labels() -> list[dict[str, str]]:
    return read_rows(VIDEO / "labels.csv")


def clip_frames(name: str, fps: int) -> list[np.ndarray]:
    path = next(DATA.glob(f"*/clips/{name}"))
    index = index_video(path)
    numbers = index.nearest(np.arange(0, index.duration_s, 1 / fps)).tolist()
    frames = {
        number: picture.crop(picture.whole, int(picture.width) // 2 * 2, int(picture.height) // 2 * 2)
        for number, picture in read_frames(path, index, numbers)
    }
    return [frames[number] for number in numbers if number in frames]


def calm_loop(name: str, frames: list[np.ndarray], fps: int, seconds: float) -> list[np.ndarray]:
    """The clip's longest unlabelled stretch, played to and fro. Empty if it has none."""
    own = [row for row in labels() if row["file"] == name and row["behaviour"] != "none"]
    labelled = spans.merge([(float(row["start_s"]) - 0.3, float(row["end_s"]) + 0.5) for row in own])
    calm = spans.lasting(spans.subtract(np.array([[0, len(frames) / fps]]), labelled), 0.4)
    if not len(calm):
        return []
    start, stop = (calm[np.argmax(calm[:, 1] - calm[:, 0])] * fps).astype(int)
    swing = [*frames[start:stop], *frames[start:stop][::-1]]
    return [swing[number % len(swing)] for number in range(round(seconds * fps))]


def encode(path: Path, frames: Iterable[np.ndarray], encoding: Encoding) -> Path:
    rng, interval = np.random.default_rng(0), encoding.fps * encoding.keyframe_s
    fixed = f"keyint={interval}:min-keyint={interval}:scenecut=0:bframes=0:open-gop=0"
    options = {"preset": "veryfast", "x264-params": fixed}
    if encoding.codec == "libx265":
        options = {"preset": "ultrafast", "x265-params": fixed + ":log-level=none"}
    if encoding.mbit_s:
        options |= dict.fromkeys(("b", "maxrate", "bufsize"), f"{encoding.mbit_s}M")
    else:
        options["crf"] = "18"
    with av.open(path, "w") as container:
        stream = container.add_stream(encoding.codec, encoding.fps, options)
        for number, rgb in enumerate(frames):
            if not number:
                width, height = stream.codec_context.width, stream.codec_context.height = (
                    encoding.size or rgb.shape[1::-1]
                )
                noise = rng.normal(0, 3, (height + 64, width + 64)).astype(np.int8)
            scale = min(width / rgb.shape[1], height / rgb.shape[0])
            fit = np.array(
                [
                    [scale, 0, (width - scale * rgb.shape[1]) / 2],
                    [0, scale, (height - scale * rgb.shape[0]) / 2],
                ]
            )
            yuv = cv2.cvtColor(cv2.warpAffine(rgb, fit, (width, height)), cv2.COLOR_RGB2YUV_I420)
            if encoding.mbit_s:
                y, x = rng.integers(64, size=2)
                yuv[:height] = cv2.add(yuv[:height], noise[y : y + height, x : x + width], dtype=cv2.CV_8U)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(yuv, format="yuv420p")))
        container.mux(stream.encode())
    return path


def join(path: Path, pieces: Sequence[Path]) -> Path:
    """The pieces end to end, without encoding them again. The file's name goes in, so that no two are alike."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", format="matroska" if path.suffix == ".mkv" else "mp4") as joined:
        joined.metadata["title"] = str(path)
        stream, at = None, 0
        for piece in pieces:
            with av.open(piece) as container:
                stream = stream or joined.add_stream_from_template(container.streams.video[0])
                for packet in filter(lambda packet: packet.size, container.demux(video=0)):
                    packet.pts = packet.dts = at
                    at += packet.duration
                    packet.stream = stream
                    joined.mux(packet)
    return path


def minute(path: Path, name: str, encoding: Encoding) -> Path:
    """A minute of one driver, with the clip itself once in the middle."""
    fps, piece_s = encoding.fps, 16 if encoding.keyframe_s > 1 else 10
    frames = clip_frames(name, fps)
    calm = calm_loop(name, frames, fps, 60)
    own_s = 60 - piece_s * ((60 - len(frames) // fps - 1) // piece_s)
    with tempfile.TemporaryDirectory() as scratch:
        loop = encode(Path(scratch, "calm.mp4"), calm[: piece_s * fps], encoding)
        middle = encode(Path(scratch, "clip.mp4"), [*frames, *calm][: own_s * fps], encoding)
        return join(path, [loop, middle, *[loop] * ((60 - own_s) // piece_s - 1)])


def shift(path: Path, calm: Sequence[str], events: Sequence[str], encoding: Encoding, seconds: int = 300) -> Path:
    """A real cab's clips without an event, each to and fro, again and again. The events are set evenly among them."""
    with tempfile.TemporaryDirectory() as scratch:
        pieces, lengths_s = {}, {}
        for name in (*calm, *events):
            frames = clip_frames(name, encoding.fps)
            frames += frames[::-1] * (name in calm)
            if encoding.keyframe_s > 1:  # slowed to a whole number of keyframe intervals, so that those stay even
                interval = encoding.fps * encoding.keyframe_s
                count = -(-len(frames) // interval) * interval
                frames = [frames[number * len(frames) // count] for number in range(count)]
            pieces[name] = encode(Path(scratch, name), frames, encoding)
            lengths_s[name] = len(frames) / encoding.fps
        rounds = round(seconds / sum(map(lengths_s.__getitem__, calm)) / (len(events) + 1))
        order = [name for event in (*events, None) for name in (*calm * rounds, event) if name]
        return join(path, [pieces[name] for name in order])
