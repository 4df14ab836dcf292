"""Fetching packets by their places in a frame index. A seek is never believed: each packet is checked."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.packet import Packet

from vidaudit.video.index import NO_PTS, FrameIndex, checksum
from vidaudit.video.probe import RAW_STREAMS, open_video, packets_of, video_tracks

_READ_ON_FRAMES = 8  # a seek costs about as much as passing over this many packets
_BY_BYTES = ("mpegts", "mpeg", "m4v", *RAW_STREAMS)  # these have no index, and clocks that restart or are absent
_RUN_UP_BYTES = (0, 1 << 18)  # a parser that starts inside a packet may need some more to find its step


class Packets:
    def __init__(self, path: Path, index: FrameIndex, held: ExitStack, probed: bool) -> None:
        """`held` closes what is opened."""
        self._path, self._index, self._held, self._probed = path, index, held, probed
        self._open()
        self._distrusted = False  # once a seek has failed

    def between(self, start: int, stop: int) -> Iterator[tuple[int, Packet]]:
        """With their places. They end early if the file is no longer the one that was indexed."""
        if not 0 <= start - self._place <= _READ_ON_FRAMES and not self._seek(start):
            self._start_again()
        for place in range(start, stop):
            packet = self._take(place)
            if packet is None and not self._distrusted:
                self._start_again()
                packet = self._take(place)
            if packet is None:
                return
            yield place, packet

    def _start_again(self) -> None:
        """Reading through from the start gives the packets as they were indexed."""
        self._distrusted = True
        self._open()

    def _open(self) -> None:
        self._container = self._held.enter_context(open_video(self._path, self._probed))
        self.stream = video_tracks(self._container)[self._index.track]
        self._coming = packets_of(self._container, self.stream)
        self._place = -self._index.first

    def _take(self, place: int) -> Packet | None:
        packet = next(islice(self._coming, place - self._place, None), None)
        self._place = place + 1
        return packet if packet is not None and checksum(packet) == self._index.frames["checksum"][place] else None

    def _seek(self, start: int) -> bool:
        """To `start` or the nearest packet before it that its position and content tell from the rest."""
        if self._distrusted:
            return start >= self._place
        frames = self._index.frames
        for place in np.flatnonzero(frames["pos"][: start + 1] >= 0)[-1:].tolist():
            pts, pos, own = frames[["pts", "pos", "checksum"]][place].tolist()
            place = int(np.argmax((frames["pos"] == pos) & (frames["checksum"] == own)))
            by_bytes = self._container.format.name in _BY_BYTES or pts == NO_PTS
            # Containers seek by decoding time or by display time, so land before the packet and read up to it.
            earlier = frames["pts"][:place][frames["key"][:place]][-2:][::-1].tolist()
            for target in [max(pos - back, 0) for back in _RUN_UP_BYTES] if by_bytes else [pts, *earlier]:
                with suppress(av.FFmpegError):
                    self._container.seek(target, stream=self.stream, unsupported_byte_offset=by_bytes)
                    coming = packets_of(self._container, self.stream)
                    for packet in coming:
                        if packet.pos == pos and checksum(packet) == own:
                            self._coming, self._place = chain([packet], coming), place
                            return True
                        if (packet.pos or 0) > pos:
                            break
        return False
