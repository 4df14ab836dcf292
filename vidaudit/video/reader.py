"""Decoding chosen frames of a track, and as few others as they depend on."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.packet import Packet
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame

from vidaudit.video.gpu import gpu_decoder
from vidaudit.video.index import LEAD_KEYS, REORDER_FRAMES, FrameIndex
from vidaudit.video.packets import Packets
from vidaudit.video.picture import Picture


def read_frames(
    path: Path, index: FrameIndex, numbers: Iterable[int], on_gpu: bool = False, threads: int = 1
) -> Iterator[tuple[int, Picture]]:
    """Each frame's number and picture, in order of time. One that does not decode whole is left out."""
    times, keys = index.frames["t_s"], np.flatnonzero(index.frames["key"])
    with ExitStack() as held:
        packets = Packets(path, index, held, probed=on_gpu)
        stream = packets.stream
        decoder = held.enter_context(gpu_decoder(stream)) if on_gpu else stream.codec_context
        if not decoder.is_open:
            decoder.thread_count, decoder.thread_type = threads, "AUTO"
            decoder.reorder_depth = REORDER_FRAMES if (np.diff(times) < 0).any() else 0
        for key, wanted in _runs(times, keys, {int(number) - index.first for number in numbers}):
            # With intra refresh, the picture is whole only some time after a keyframe.
            for start in keys[max(key - LEAD_KEYS, 0) : key + 1][::-1].tolist():
                frames = _decode(decoder, packets.between(start, max(wanted) + 1), wanted)
                first = next(frames, None)
                if first and first.pts == min(wanted, key=times.__getitem__):
                    break
            for frame in chain([first] if first else [], frames):
                assert frame.pts is not None
                pixel_aspect = float(stream.sample_aspect_ratio or decoder.sample_aspect_ratio or 1)
                picture = Picture(frame, float(times[frame.pts]), pixel_aspect, index.rotation_deg)
                yield index.first + frame.pts, picture.mirrored() if index.mirrored else picture


def _runs(times: np.ndarray, keys: np.ndarray, wanted: set[int]) -> list[tuple[int, set[int]]]:
    """Each stretch of packets to decode: which of the keyframes it starts at, and the places that are wanted of it."""
    places = np.array(sorted(wanted), int)
    before = np.searchsorted(keys, places, side="right") - 1
    # In an open group, frames shown before their keyframe also lean on the group before.
    before -= (times[keys[before]] > times[places]) & (before > 0)
    runs: list[tuple[int, set[int]]] = []
    stop = -1
    for key, place in sorted(zip(before.tolist(), places.tolist(), strict=True)):
        if keys[key] > stop:
            runs.append((key, set()))
        runs[-1][1].add(place)
        stop = max(stop, place + 1)
    return runs


def _decode(
    decoder: VideoCodecContext, packets: Iterator[tuple[int, Packet]], wanted: set[int]
) -> Iterator[VideoFrame]:
    """The wanted frames, each with the place of its packet as its `pts`."""
    decoder.flush_buffers()
    concealing, left = False, set(wanted)
    for place, packet in chain(packets, [(0, None)]):
        if packet is not None:
            packet.pts = packet.dts = place
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            concealing = True
            continue
        for frame in frames:
            concealing = frame.is_corrupt or (concealing and not frame.key_frame)
            if not concealing and frame.pts in left:
                left.remove(frame.pts)
                yield frame
