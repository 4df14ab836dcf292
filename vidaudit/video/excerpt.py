"""Copying some seconds of a track into a file of their own, without re-encoding and without sound."""

from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from vidaudit.errors import InputError
from vidaudit.files import replacing
from vidaudit.video.index import LEAD_KEYS, FrameIndex, index_video
from vidaudit.video.packets import Packets
from vidaudit.video.probe import open_video
from vidaudit.video.reader import read_frames

_TAG = "VIDAUDIT"
_NOT_IN_MATROSKA = ("wmv", "flv", "h263", "vc1", "vp6")
_MS = Fraction(1, 1000)


def write_excerpt(path: Path, source: Path, index: FrameIndex, span: tuple[float, float], shift_s: float = 0) -> None:
    """`span` is on the excerpt's clock, on which the source starts at `shift_s`. It is tried before it is kept."""
    times, shown = index.frames["t_s"] + shift_s, index.shown() - index.first
    if not len(places := shown[(times[shown] >= span[0]) & (times[shown] <= span[1])]):
        return
    keys = np.flatnonzero(index.frames["key"][: places.min() + 1])
    with replacing(path) as scratch:
        for start in keys[::-1][: LEAD_KEYS + 2].tolist():
            _copy(scratch, source, index, range(start, places.max() + 1), shift_s)
            own = index_excerpt(scratch)
            first = own.nearest(times[places[:1]])
            # With intra refresh the keyframe is no whole picture, and only the wanted frame can tell.
            decodes = any(any(read_frames(scratch, own, tried)) for tried in (own.shown()[:1], first))
            if decodes and abs(own.times(first)[0] - times[places[0]]) < 0.005:
                return
        raise InputError("its pictures cannot be decoded")


def index_excerpt(path: Path) -> FrameIndex:
    """On the clock that it was written with. Frames from before that clock's zero are hidden."""
    with open_video(path, probed=False) as container:
        zero_s, rotation_deg, mirrored = map(float, container.metadata.get(_TAG, "0 0 0").split())
    index = index_video(path, orientation=(int(rotation_deg), bool(mirrored)))
    frames = index.frames.copy()
    frames["t_s"] = np.where(frames["t_s"] < 0, -1, (frames["t_s"] + zero_s).round(3))
    return replace(index, frames=frames)


def _copy(path: Path, source: Path, index: FrameIndex, places: range, shift_s: float) -> None:
    times = index.frames["t_s"][places]
    # Frames that an edit list hides are needed to decode the rest.
    times = np.where(times < 0, -0.001 * np.arange(len(times), 0, -1), times)
    times_ms = np.round((times - times.min()) * 1000).astype(int).tolist()
    earliest_ms = np.minimum.accumulate(times_ms[::-1])[::-1].tolist()
    try:
        with ExitStack() as held:
            packets = Packets(source, index, held, probed=True)
            form = "nut" if packets.stream.codec_context.name.startswith(_NOT_IN_MATROSKA) else "matroska"
            copy = held.enter_context(av.open(f"file:{path}", "w", form))
            copy.metadata[_TAG] = f"{times.min() + shift_s} {index.rotation_deg} {int(index.mirrored)}"
            stream, copied = copy.add_stream_from_template(packets.stream, opaque=True), 0
            for copied, (_, packet) in enumerate(packets.between(places.start, places.stop), 1):
                packet.stream, packet.time_base, packet.duration = stream, _MS, 0
                packet.pts, packet.dts = times_ms[copied - 1], earliest_ms[copied - 1]
                copy.mux(packet)
    except (av.FFmpegError, ValueError) as error:
        if isinstance(error, OSError):
            raise
        raise InputError(f"its pictures cannot be copied ({error})") from error
    if copied < len(places):
        raise InputError("it has changed since it was read")
