"""Where every frame of a track is, when it is shown, and whether it is whole, found by decoding just one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.video.stream import VideoStream

from vidaudit import spans
from vidaudit.errors import InputError
from vidaudit.video.probe import MAX_DURATION_S, MAX_SIDE_PX, open_video, video_tracks

FRAME = np.dtype(
    [
        ("t_s", "f8"),  # negative for frames that an edit list hides
        ("pts", "i8"),
        ("pos", "i8"),
        ("key", "?"),
        ("whole", "?"),
    ]
)
NO_PTS = np.iinfo(np.int64).min

_MAX_FRAMES = 6_000_000
_RESTART_BACK_S = 1.0  # reordering moves time back by less
_RESTART_FORWARD_S = 600.0  # recorders start a new file rather than pause this long
_GAP_S = 1.0
_LEADING_FRAMES = 4
# H.264 and HEVC escape runs of zeros, so a long one is a lost sector. Short ones can be padding.
_LOST_SECTOR = bytes(2048)


@dataclass(frozen=True)
class FrameIndex:
    """`frames` holds one `FRAME` a packet, in the file's order. A frame's number is its place there."""

    track: int
    frames: np.ndarray
    duration_s: float  # as promised: a truncated file's missing end is part of it
    timed: bool  # false where times are counted from the frame rate
    rotation_deg: int
    first: int = 0  # the number of `frames[0]`

    def shown(self) -> np.ndarray:
        """The numbers of the frames that can be decoded and are meant to be seen, in order of time."""
        usable = np.flatnonzero(self.frames["whole"] & (self.frames["t_s"] >= 0))
        return self.first + usable[np.argsort(self.frames["t_s"][usable], kind="stable")]

    def times(self, numbers: np.ndarray) -> np.ndarray:
        return self.frames["t_s"][numbers - self.first]

    def is_key(self, numbers: np.ndarray) -> np.ndarray:
        return self.frames["key"][numbers - self.first]

    def nearest(self, t_s: np.ndarray, keyframes: bool = False) -> np.ndarray:
        """The number of the shown frame, or keyframe, nearest to each time."""
        numbers = self.shown()
        if keyframes and self.is_key(numbers).any():
            numbers = numbers[self.is_key(numbers)]
        times = self.times(numbers)
        return numbers[np.searchsorted((times[1:] + times[:-1]) / 2, t_s)]

    def part(self, numbers: np.ndarray) -> "FrameIndex":
        """Just enough of the index to read these frames: what is sent to a worker stays small."""
        keys = np.flatnonzero(self.frames["key"])
        start = int(keys[max(np.searchsorted(keys, numbers.min() - self.first, side="right") - 2, 0)])
        frames = self.frames[start : numbers.max() - self.first + 32]
        return replace(self, frames=frames, first=self.first + start)

    def damaged(self) -> spans.Spans:
        """Time whose frames are broken, or are promised and absent."""
        times = np.sort(self.frames["t_s"][self.frames["t_s"] >= 0])
        period_s = float(np.median(np.diff(times))) if len(times) > 1 else self.duration_s
        gap_s = max(_GAP_S, 3 * period_s)
        broken = self.frames["t_s"][~self.frames["whole"] & (self.frames["t_s"] >= 0)]
        steps = np.column_stack([times + period_s, np.append(times[1:], self.duration_s)])
        holes = np.column_stack([broken, broken + period_s])
        return spans.merge(np.vstack([spans.lasting(spans.merge(steps), gap_s), holes]), bridge_s=0.5)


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


def index_video(path: Path, track: int = 0) -> FrameIndex:
    with open_video(path) as container:
        tracks = video_tracks(container)
        if track >= len(tracks):
            raise InputError(f"there is no video track {track}; the file has {len(tracks)}")
        stream = tracks[track]
        if stream.codec_context is None:
            raise InputError("its video codec is unknown")
        if max(stream.width, stream.height) > MAX_SIDE_PX:
            raise InputError(f"the picture is {stream.width}×{stream.height}; the limit is {MAX_SIDE_PX} a side")
        time_base = float(stream.time_base or 0)
        period_s = 1 / float(stream.guessed_rate or stream.average_rate or 25)
        promised_s = _promised_s(container, stream)
        _check_duration(promised_s)
        frames, hidden, rotation_deg = _read_packets(container, stream)
        # AVI and raw streams hold no display times; what FFmpeg guesses there is not in display order.
        untimed = container.format.name in ("h264", "hevc") or (
            container.format.name == "avi" and stream.codec_context.has_b_frames
        )
        open_groups = container.format.name == "hevc" and stream.codec_context.has_b_frames
        restarts = container.format.name in ("mpegts", "mpeg")
    timed = not untimed and bool(np.all(frames["pts"] != NO_PTS))
    if not (frames["key"] & frames["whole"]).any() or hidden.all():
        raise InputError("no frame of it can be decoded")
    times = frames["pts"] * time_base if timed else np.arange(len(frames)) * period_s
    if restarts:
        steps = np.diff(times)
        joins = np.flatnonzero((steps < -_RESTART_BACK_S) | (steps > _RESTART_FORWARD_S)) + 1
        times = _end_to_end(np.split(times, joins), period_s)
        # Two recordings laid end to end break the count of transport packets, and nothing is lost.
        frames["whole"][np.maximum(joins[:, None] - [1, 2], 0)] = True
    # Until the next keyframe a decoder would conceal a loss by repeating old pictures.
    places = np.arange(len(frames))
    last_key, last_loss = (np.maximum.accumulate(np.where(m, places, -1)) for m in (frames["key"], ~frames["whole"]))
    frames["whole"] = last_loss < last_key
    frames["t_s"] = np.where(hidden, -1, (times - times[~hidden].min()).round(6))
    # Before the first keyframe nothing can be decoded, and that is how cut streams begin.
    frames["t_s"][: np.argmax(frames["key"])] = -1
    if frames["t_s"].max() < 0:
        raise InputError("no frame of it can be decoded")
    duration_s = float(frames["t_s"].max()) + period_s
    _check_duration(duration_s)
    if open_groups and len(frames) > 4 * _LEADING_FRAMES:
        # Counting from such a keyframe misses the frames that lead it, and so never reaches the last few.
        frames["t_s"][-_LEADING_FRAMES:] = -1
    return FrameIndex(
        track, frames, promised_s if promised_s > duration_s + _GAP_S else duration_s, timed, rotation_deg
    )


def _check_duration(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise InputError(f"it lasts {duration_s / 3600:.0f} h; the limit is {MAX_DURATION_S // 3600} h a file")


def _promised_s(container: InputContainer, stream: VideoStream) -> float:
    """The length in the header, for containers that state one rather than estimate it."""
    if container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if "mp4" in container.format.name:
        return float((stream.duration or 0) * (stream.time_base or 0))
    if "matroska" in container.format.name and len(container.streams) == 1:
        return (container.duration or 0) / av.time_base
    return 0.0


def _read_packets(container: InputContainer, stream: VideoStream) -> tuple[np.ndarray, np.ndarray, int]:
    escapes_zeros = stream.codec_context.name in ("h264", "hevc")
    frames, hidden = np.zeros(4096, FRAME), []
    ends_in_zeros, rotation_deg = False, None
    for number, packet in enumerate(packets_of(container, stream)):
        if number == len(frames):
            if number >= _MAX_FRAMES:
                raise InputError(f"it holds over {_MAX_FRAMES:,} frames, the limit for one file")
            frames = np.resize(frames, min(2 * number, _MAX_FRAMES))
        data = bytes(packet) if escapes_zeros else b"?"
        if ends_in_zeros and not any(data[:16]):
            frames["whole"][number - 1] = False
        ends_in_zeros = not any(data[-16:])
        lost = not any(data[:16]) or (_LOST_SECTOR in data and _LOST_SECTOR in data.rstrip(b"\0"))
        whole = not (lost or packet.is_corrupt)
        pts = NO_PTS if packet.pts is None else packet.pts
        frames[number] = (0, pts, -1 if packet.pos is None else packet.pos, packet.is_keyframe, whole)
        hidden.append(packet.is_discard)
        if rotation_deg is None and packet.is_keyframe and whole and not packet.is_discard:
            rotation_deg = _rotation_deg(stream, packet)
    return frames[: len(hidden)].copy(), np.array(hidden, bool), rotation_deg or 0


def _rotation_deg(stream: VideoStream, keyframe: Packet) -> int | None:
    """PyAV shows a track's rotation only on frames from the track's own decoder, which a GPU's is not."""
    decoder = stream.codec_context
    try:
        return next((frame.rotation for frame in [*decoder.decode(keyframe), *decoder.decode(None)]), None)
    except av.FFmpegError:
        return None
    finally:
        decoder.flush_buffers()


def _end_to_end(stretches: list[np.ndarray], period_s: float) -> np.ndarray:
    starts = np.cumsum([0, *(np.ptp(stretch) + period_s for stretch in stretches[:-1])])
    return np.concatenate([s - s.min() + start for s, start in zip(stretches, starts, strict=True)])
