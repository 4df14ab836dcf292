"""Decoding chosen frames of a track, and as few others as they depend on."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidaudit.video.gpu import gpu_decoder
from vidaudit.video.index import FrameIndex, packets_of
from vidaudit.video.picture import Picture
from vidaudit.video.probe import open_video, video_tracks

_READ_ON_FRAMES = 8  # a seek costs about as much as passing over this many packets
_REORDER_FRAMES = 8


def read_frames(
    path: Path, index: FrameIndex, numbers: Iterable[int], on_gpu: bool = False
) -> Iterator[tuple[int, Picture]]:
    """Each frame's number and picture, in order of time. One that does not decode whole is left out."""
    wanted = {int(number) - index.first for number in numbers}
    with open_video(path) as container, ExitStack() as held:
        stream = video_tracks(container)[index.track]
        decoder = held.enter_context(gpu_decoder(stream)) if on_gpu else stream.codec_context
        if not decoder.is_open:
            decoder.thread_count = 1
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
        packets: Iterator[Packet] = packets_of(container, stream)
        position = -index.first
        for start, stop in _runs(index, wanted):
            if 0 <= start - position <= _READ_ON_FRAMES:
                packets = islice(packets, start - position, None)
            else:
                packets = _seek(container, stream, index, start)
            for place, frame in _decode(decoder, islice(packets, stop - start), start, index):
                if place in wanted:
                    wanted.remove(place)
                    t_s = float(index.frames["t_s"][place])
                    yield index.first + place, Picture(frame, t_s, pixel_aspect, index.rotation_deg)
            position = stop


def _runs(index: FrameIndex, wanted: set[int]) -> list[tuple[int, int]]:
    """The stretches of packets to decode, each from a keyframe."""
    times, keys = index.frames["t_s"], np.flatnonzero(index.frames["key"])
    places = np.array(sorted(wanted), int)
    before = np.searchsorted(keys, places, side="right") - 1
    # In an open group, frames shown before their keyframe also lean on the group before.
    before -= (times[keys[before]] > times[places]) & (before > 0)
    starts = keys[before]
    stops = places + 1 + (0 if index.timed else _REORDER_FRAMES * (starts != places))
    runs: list[tuple[int, int]] = []
    for start, stop in sorted(zip(starts.tolist(), np.minimum(stops, len(times)).tolist(), strict=True)):
        if runs and start <= runs[-1][1]:
            runs[-1] = (runs[-1][0], max(stop, runs[-1][1]))
        else:
            runs.append((start, stop))
    return runs


def _seek(container: InputContainer, stream: VideoStream, index: FrameIndex, place: int) -> Iterator[Packet]:
    pts, pos = int(index.frames["pts"][place]), int(index.frames["pos"][place])
    if container.format.name in ("mpegts", "mpeg", "h264", "hevc", "m4v", "mjpeg"):
        # These have no index, and clocks that restart or are absent.
        container.seek(max(pos, 0), unsupported_byte_offset=True, stream=stream)
        return packets_of(container, stream)
    # Containers seek by decoding time or by display time, so land at or before the packet and read up to it.
    for target in (pts if index.timed else index.first + place, 0):
        container.seek(target, stream=stream)
        packets = dropwhile(lambda packet: (packet.pos or 0) < pos, packets_of(container, stream))
        found = next(packets, None)
        if found is not None and found.pos == pos:
            return chain([found], packets)
    return iter(())


def _decode(
    decoder: VideoCodecContext, packets: Iterator[Packet], start: int, index: FrameIndex
) -> Iterator[tuple[int, VideoFrame]]:
    counted, concealing = start, False
    for place, packet in enumerate(chain(packets, [None]), start):
        if packet is not None:
            packet.pts = packet.dts = place  # so that each frame tells which packet it came from
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            concealing = True
            continue
        for frame in frames:
            concealing = frame.is_corrupt or (concealing and not frame.key_frame)
            if not concealing and frame.pts is not None:
                yield (frame.pts if index.timed else counted), frame
            counted += 1
    decoder.flush_buffers()
