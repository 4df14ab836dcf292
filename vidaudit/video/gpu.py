"""Decoding on an NVIDIA GPU. It gives the same pixels as software, which takes over for what it cannot decode."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

import av
from av.codec.hwaccel import HWAccel
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

_HWACCEL = HWAccel("cuda", allow_software_fallback=True, options={"primary_ctx": "1"})
_MAX_IDLE = 12
_idle: list[tuple[object, VideoCodecContext]] = []
_lock = Lock()


@cache
def start_gpu_decoding() -> HWAccel | None:
    """None where the GPU cannot decode. Call it before anything else in the process uses CUDA.

    FFmpeg can share the process's CUDA context, and need not make one for each decoder, only if it starts it.
    """
    try:
        return _HWACCEL.create(av.Codec("h264"))
    except (av.FFmpegError, RuntimeError):
        return None


@contextmanager
def gpu_decoder(stream: VideoStream) -> Iterator[VideoCodecContext]:
    """A decoder for this stream. Starting one takes as long as decoding 300 frames, so they are kept and reused."""
    own = stream.codec_context
    if start_gpu_decoding() is None or own.name not in ("h264", "hevc"):
        yield own
        return
    kind = (own.name, own.extradata, own.width, own.height)
    with _lock:
        places = [place for place, (other, _) in enumerate(_idle) if other == kind]
        decoder = _idle.pop(places[-1])[1] if places else None
    if decoder is None:
        decoder = VideoCodecContext.create(own.codec, "r", _HWACCEL)  # type: ignore[assignment]
        assert decoder is not None
        decoder.extradata = own.extradata
    yield decoder
    with _lock:
        _idle[:] = [*_idle, (kind, decoder)][-_MAX_IDLE:]
