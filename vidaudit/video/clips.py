"""Encoding short clips that any browser plays."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from vidaudit.files import replacing


def write_clip(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int], fps: int) -> None:
    """RGB frames of an even width and height, as H.264 in MP4. It carries no sound and no metadata."""
    with replacing(path) as scratch, av.open(f"file:{scratch}", "w", "mp4", {"movflags": "faststart"}) as mp4:
        stream = mp4.add_stream("libx264", rate=fps, options={"preset": "superfast", "crf": "27"})
        encoder = stream.codec_context
        encoder.width, encoder.height = size
        encoder.pix_fmt, encoder.thread_count, encoder.gop_size = "yuv420p", 1, 2 * fps
        for rgb in frames:
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            mp4.mux(stream.encode(frame.reformat(format="yuv420p", threads=1)))
        mp4.mux(stream.encode())
