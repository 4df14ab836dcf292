"""Opening a video safely, and what its header says."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from vidaudit.errors import InputError

MAX_SIDE_PX = 8192
MAX_DURATION_S = 48 * 3600

# Cameras write tags that are not UTF-8. PyAV 18, the last for Python 3.11, must be told to bear them.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# Containers that hold their own pictures. Playlists and concat lists, which name other files, are not here.
_FORMATS = "mov,mpegts,mpeg,avi,matroska,asf,flv,h264,hevc,m4v,mjpeg,dhav,mxf,ogg,mp3,wav,aac"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", "max_pixels": str(MAX_SIDE_PX**2)}


@dataclass(frozen=True)
class VideoInfo:
    sizes: tuple[tuple[int, int], ...]  # width and height of each video track, cover art left out
    duration_s: float
    created: datetime | None  # as the header has it; many cameras write local time and call it UTC


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    """The container of a local file. What FFmpeg refuses, now or in the block, is an `InputError`."""
    try:
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        # The prefix keeps a name such as `concat:a|b` from being read as a protocol.
        with av.open(f"file:{path}", options=_OPTIONS, **_LENIENT) as container:
            yield container
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        raise InputError(_cause(path, error)) from error


def video_tracks(container: InputContainer) -> list[VideoStream]:
    return [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]


def probe(path: Path) -> VideoInfo:
    with open_video(path) as container:
        tracks = video_tracks(container)
        if not tracks:
            raise InputError("the file holds no video track")
        sizes = tuple((track.width, track.height) for track in tracks)
        duration_s = (container.duration or 0) / av.time_base
        stamp = container.metadata.get("creation_time")
    try:
        created = datetime.fromisoformat(stamp) if stamp else None
    except ValueError:
        created = None
    return VideoInfo(sizes, duration_s, created)


def _cause(path: Path, error: av.FFmpegError) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return (
                "the MP4 has no readable index, as after a power cut; put the card back in the camera, "
                "which may repair it, or rebuild the file with a tool such as untrunc"
            )
    return f"not a video that can be read ({error.strerror}); if a recorder wrote it, export it as MP4"
