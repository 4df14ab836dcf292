"""Opening a video safely, and what its header says."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from math import inf
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.packet import Packet
from av.video.stream import VideoStream

from vidaudit.errors import InputError

MAX_SIDE_PX = 8192
MAX_DURATION_S = 48 * 3600

# Cameras write tags that are not UTF-8. PyAV 18, the last for Python 3.11, must be told to bear them.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# Containers that hold their own pictures. Playlists and concat lists, which name other files, are not here.
RAW_STREAMS = ("h264", "hevc", "mjpeg", "jpeg_pipe")  # pictures and no times
_FORMATS = ",".join([*RAW_STREAMS, "mov,mpegts,mpeg,avi,matroska,nut,asf,flv,m4v,dhav,mxf,ogg,mp3,wav,aac"])
NO_RATE = "it is a raw stream that states no frame rate; set fps in trip.toml"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", "max_pixels": str(MAX_SIDE_PX**2)}


@dataclass(frozen=True)
class VideoInfo:
    sizes: tuple[tuple[int, int], ...]  # width and height of each video track, cover art left out
    duration_s: float
    created: datetime | None  # as the header has it; many cameras write local time and call it UTC
    raw_frames: int = 0  # of a raw stream, whose duration is zero unless it states a rate


@contextmanager
def open_video(path: Path, probed: bool = True) -> Iterator[InputContainer]:
    """The container of a local file. What FFmpeg refuses, now or in the block, is an `InputError`.

    FFmpeg decodes up to seven frames to describe a track. Unless `probed`, it tells only what the header says.
    """
    options = _OPTIONS if probed else _OPTIONS | {"skip_frame": "all"}
    try:
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        # The prefix keeps a name such as `concat:a|b` from being read as a protocol.
        with av.open(f"file:{path}", options=options, **_LENIENT) as container:
            yield container
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        raise InputError(_cause(path, error)) from error


def video_tracks(container: InputContainer) -> list[VideoStream]:
    return [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]


def packets_of(container: InputContainer, stream: VideoStream) -> Iterator[Packet]:
    """The track's packets, up to the end of the file or the point past which it cannot be read."""
    try:
        for packet in container.demux(stream):
            if not packet.size and packet.dts is None:
                return  # PyAV's closing packet; reading on fails where a stream appeared mid-file
            if packet.size > 1:  # AVI marks a skipped frame with one byte
                yield packet
    except (av.InvalidDataError, av.EOFError):
        return


def size_of(stream: VideoStream) -> tuple[int, int]:
    return (codec.width, codec.height) if (codec := stream.codec_context) else (0, 0)


def stated_fps(container: InputContainer, stream: VideoStream) -> float | None:
    """FFmpeg's own answer for a raw stream that says nothing is 25."""
    own, form = stream.codec_context.framerate, container.format.name
    if form in RAW_STREAMS:
        return float(own) if own and stream.codec_context.name != "mjpeg" else None
    # Elsewhere it only sizes the steps between times that are given. A program stream's are too sparse to show it.
    return float((own if form == "mpeg" else None) or stream.guessed_rate or stream.average_rate or 25)


def probe(path: Path) -> VideoInfo:
    with open_video(path) as container:
        tracks = video_tracks(container)
        if not tracks:
            raise InputError("the file holds no video track")
        sizes = tuple(map(size_of, tracks))
        duration_s = (container.duration or 0) / av.time_base
        stamp, raw_frames = container.metadata.get("creation_time"), 0
        if container.format.name in RAW_STREAMS:
            raw_frames = sum(1 for _ in packets_of(container, tracks[0]))
            duration_s = raw_frames / (stated_fps(container, tracks[0]) or inf)
    try:
        created = datetime.fromisoformat(stamp) if stamp else None
    except ValueError:
        created = None
    return VideoInfo(sizes, duration_s, created, raw_frames)


def _cause(path: Path, error: av.FFmpegError) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return (
                "the MP4 has no readable index, as after a power cut; put the card back in the camera, "
                "which may repair it, or rebuild the file with a tool such as untrunc"
            )
    return f"not a video that can be read ({error.strerror}); if a recorder wrote it, export it as MP4"
