"""Where every frame of a track is, when it is shown, and whether it is whole."""

import math
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.video.stream import VideoStream
from numpy.lib.stride_tricks import sliding_window_view

from vidaudit import spans
from vidaudit.errors import InputError
from vidaudit.video.probe import (
    MAX_DURATION_S,
    MAX_SIDE_PX,
    NO_RATE,
    RAW_STREAMS,
    open_video,
    packets_of,
    size_of,
    stated_fps,
    video_tracks,
)

FRAME = np.dtype(
    [
        ("t_s", "f8"),  # negative for frames that an edit list hides
        ("pts", "i8"),
        ("pos", "i8"),
        ("checksum", "u4"),
        ("key", "?"),
        ("whole", "?"),
    ]
)
NO_PTS = np.iinfo(np.int64).min
LEAD_KEYS = 2  # how many keyframes early decoding may have to start, where they only begin to refresh the picture
REORDER_FRAMES = 8  # how far from its place in the file a frame may be shown

_MAX_FRAMES = 6_000_000
_RESTART_BACK_S = 1.0  # reordering moves time back by less
_RESTART_FORWARD_S = 600.0  # recorders start a new file rather than pause this long
_GAP_S = 1.0
_ASTRAY_FRAMES = 5.5
_DECODING_TIMES = ("avi", "asf")  # they hold no display times, and FFmpeg guesses wrongly
# H.264 and HEVC escape runs of zeros, so a long one is a lost sector. Short ones can be padding.
_LOST_SECTOR = bytes(2048)

Orientation = tuple[int, bool]  # the turn against the clock that sets a picture upright, and whether to mirror it then


@dataclass(frozen=True)
class FrameIndex:
    """`frames` holds one `FRAME` a packet, in the file's order. A frame's number is its place there."""

    track: int
    frames: np.ndarray
    duration_s: float  # as promised: a truncated file's missing end is part of it
    rotation_deg: int
    mirrored: bool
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
        start = int(keys[max(np.searchsorted(keys, numbers.min() - self.first, side="right") - 2 - LEAD_KEYS, 0)])
        frames = self.frames[start : numbers.max() - self.first + 1]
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


def index_video(
    path: Path, track: int = 0, fps: float | None = None, orientation: Orientation | None = None
) -> FrameIndex:
    """`fps` is the rate of a raw stream, whatever it states itself. Given the `orientation`, nothing is decoded."""
    with open_video(path, probed=orientation is None) as container:
        tracks = video_tracks(container)
        if track >= len(tracks):
            raise InputError(f"there is no video track {track}; the file has {len(tracks)}")
        stream, form = tracks[track], container.format.name
        if stream.codec_context is None:
            raise InputError("its video codec is unknown")
        if max(size := size_of(stream)) > MAX_SIDE_PX:
            raise InputError(f"the picture is {size[0]}×{size[1]}; the limit is {MAX_SIDE_PX} a side")
        if not (fps := (fps if form in RAW_STREAMS else None) or stated_fps(container, stream)):
            raise InputError(NO_RATE)
        period_s, time_base = 1 / fps, float(stream.time_base or 0)
        promised_s = _promised_s(container, stream)
        _check_duration(promised_s)
        frames, hidden, orientation = _read_packets(container, stream, orientation)
        reorders = stream.codec_context.has_b_frames
    if not (frames["key"] & frames["whole"]).any() or hidden.all():
        raise InputError("no frame of it can be decoded")
    times = np.where((frames["pts"] == NO_PTS) | (form in RAW_STREAMS), np.nan, frames["pts"] * time_base)
    if form in (*_DECODING_TIMES, "mpeg") or np.isnan(times).any():
        order = _display_order(path, track, len(frames)) if reorders else np.arange(len(frames))
        times[order] = _counted_on(times if form in _DECODING_TIMES else times[order], period_s)
    if form in ("mpegts", "mpeg"):
        steps = np.diff(times)
        # Around a pause, reordered frames step far back too, but not to before those that came just ahead of them.
        recent = sliding_window_view(np.pad(times, (REORDER_FRAMES - 1, 0), "edge"), REORDER_FRAMES).min(axis=1)
        back = (steps < -_RESTART_BACK_S) & (times[1:] < recent[:-1])
        joins = np.flatnonzero(back | (steps > _RESTART_FORWARD_S)) + 1
        times = _end_to_end(np.split(times, joins), period_s)
        # Two recordings laid end to end break the count of transport packets, and nothing is lost.
        frames["whole"][np.maximum(joins[:, None] - [1, 2], 0)] = True
    # Until the next keyframe a decoder would conceal a loss by repeating old pictures.
    places = np.arange(len(frames))
    last_key, last_loss = (np.maximum.accumulate(np.where(m, places, -1)) for m in (frames["key"], ~frames["whole"]))
    frames["whole"] = last_loss < last_key
    frames["t_s"] = np.where(hidden, -1, (times - times[~hidden].min()).round(6))
    # Before the first keyframe nothing can be decoded, and that is how cut streams begin.
    frames["t_s"][(last_key < 0) | (times < times[np.argmax(frames["key"])])] = -1
    if frames["t_s"].max() < 0:
        raise InputError("no frame of it can be decoded")
    duration_s = float(frames["t_s"].max()) + period_s
    _check_duration(duration_s)
    return FrameIndex(track, frames, promised_s if promised_s > duration_s + _GAP_S else duration_s, *orientation)


def _display_order(path: Path, track: int, count: int) -> np.ndarray:
    """The packets in the order in which they are shown, which only decoding them all can tell."""
    shown: list[int] = []
    with open_video(path) as container:
        stream = video_tracks(container)[track]
        decoder = stream.codec_context
        decoder.thread_count, decoder.options = 1, {"skip_loop_filter": "all", "skip_idct": "all"}
        for place, packet in enumerate(chain(packets_of(container, stream), [None])):
            if packet is not None:
                packet.pts = packet.dts = place
            with suppress(av.FFmpegError):
                shown += [frame.pts for frame in decoder.decode(packet) if frame.pts is not None]
    order, shown = np.arange(count), list(dict.fromkeys(shown))
    order[sorted(shown)] = shown  # one that gave no picture keeps its place
    return order


def _counted_on(times: np.ndarray, period_s: float) -> np.ndarray:
    """Frames are counted where some lack a time of their own. Any may then be a neighbour's, and shows only a gap."""
    if (np.diff(times) > 0).all():
        return np.nan_to_num(times)
    known = np.isfinite(times)
    if len(far := np.flatnonzero(known)[:: max(known.sum() // 20, 4)]) > 2:
        stamped_s = float(np.median(np.diff(times[far]) / np.diff(far)))
        period_s = stamped_s if stamped_s > 0 and abs(stamped_s / period_s - 1) > 0.1 else period_s
    counted = np.arange(len(times)) * period_s
    late_s = times - counted
    held_s = late_s[np.argmax(known)] if known.any() else 0.0
    for place, own_s in enumerate(late_s.tolist()):
        late_s[place] = held_s = own_s if abs(own_s - held_s) > _ASTRAY_FRAMES * period_s else held_s
    return counted + late_s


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


def _read_packets(
    container: InputContainer, stream: VideoStream, orientation: Orientation | None
) -> tuple[np.ndarray, np.ndarray, Orientation]:
    clock = "dts" if container.format.name in _DECODING_TIMES else "pts"
    escapes_zeros = stream.codec_context.name in ("h264", "hevc")
    frames, hidden = np.zeros(4096, FRAME), []
    ends_in_zeros = False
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
        pts, pos = getattr(packet, clock), -1 if packet.pos is None else packet.pos
        frames[number] = (0, NO_PTS if pts is None else pts, pos, checksum(packet), packet.is_keyframe, whole)
        hidden.append(packet.is_discard)
        if orientation is None and packet.is_keyframe and whole and not packet.is_discard:
            orientation = _orientation(stream, packet)
    return frames[: len(hidden)].copy(), np.array(hidden, bool), orientation or (0, False)


def checksum(packet: Packet) -> int:
    return zlib.crc32(memoryview(packet))


def _orientation(stream: VideoStream, keyframe: Packet) -> Orientation | None:
    """PyAV shows a track's matrix only on frames from the track's own decoder, which a GPU's is not."""
    decoder = stream.codec_context
    try:
        frame, *_ = *decoder.decode(keyframe), *decoder.decode(None)
    except (av.FFmpegError, ValueError):
        return None
    finally:
        decoder.flush_buffers()
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 0, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    mirrored = a * d < b * c
    return round(-math.degrees(math.atan2(b, -a if mirrored else a))), mirrored


def _end_to_end(stretches: list[np.ndarray], period_s: float) -> np.ndarray:
    starts = np.cumsum([0, *(np.ptp(stretch) + period_s for stretch in stretches[:-1])])
    return np.concatenate([s - s.min() + start for s, start in zip(stretches, starts, strict=True)])
