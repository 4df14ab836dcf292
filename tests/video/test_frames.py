"""The frame that is handed over is the frame that was asked for."""

import struct
from dataclasses import replace

import numpy as np
import pytest

from tests.video.numbered import CODECS, CONTAINERS, COUNT, FPS, number_on, picture, write
from vidaudit.errors import InputError
from vidaudit.video.excerpt import index_excerpt, write_excerpt
from vidaudit.video.index import index_video
from vidaudit.video.packets import Packets
from vidaudit.video.reader import read_frames

MATRIX = [(suffix, codec) for suffix, (_, codecs) in CONTAINERS.items() for codec in codecs.split()]
WANTED = [
    range(COUNT),
    range(0, COUNT, FPS),
    *([n] for n in (1, 24, 49, 50, 77, 99, 126, COUNT - 1)),
    [30, 31, 73, 124],
]


def seen(path, index, wanted):
    numbers = index.nearest(np.array(wanted) / FPS)
    return [(number_on(each), round(each.t_s * FPS, 1)) for _, each in read_frames(path, index.part(numbers), numbers)]


@pytest.mark.parametrize("high_rate", [True, False])
@pytest.mark.parametrize(("suffix", "codec"), MATRIX)
def test_each_container_and_codec_gives_the_right_frame_at_the_right_time(tmp_path, suffix, codec, high_rate):
    path = write(tmp_path / f"clip.{suffix}", codec, high_rate)
    index = index_video(path, fps=FPS if suffix == "mjpeg" else None)
    assert index.duration_s == pytest.approx(COUNT / FPS, abs=0.01)
    assert not len(index.damaged())
    for wanted in WANTED:
        assert seen(path, index, wanted) == [(n, n) for n in wanted]
    for first, last in ((0, 30), (73, 111)):
        write_excerpt(copy := tmp_path / "excerpt.mkv", path, index, (first / FPS, last / FPS))
        assert seen(copy, index_excerpt(copy), range(first, last)) == [(n, n) for n in range(first, last)]


@pytest.mark.parametrize("suffix", ["mp4", "ts", "mpg", "asf"])
def test_a_seek_that_lands_elsewhere_is_found_out(tmp_path, suffix, monkeypatch):
    path = write(tmp_path / f"clip.{suffix}", "h264")
    seek = Packets._seek

    def astray(self, start):
        landed = seek(self, start)
        if not self._distrusted:
            next(self._coming)
        return landed

    monkeypatch.setattr(Packets, "_seek", astray)
    assert seen(path, index_video(path), [60, 130]) == [(60, 60), (130, 130)]


def test_a_file_with_no_usable_positions_is_read_through(tmp_path):
    index = index_video(path := write(tmp_path / "clip.mpg", "mpeg2-b"))
    frames = index.frames.copy()
    frames["pos"] = -1
    assert seen(path, replace(index, frames=frames), [60, 130]) == [(60, 60), (130, 130)]


def test_a_file_that_has_changed_gives_no_frames(tmp_path):
    index = index_video(path := write(tmp_path / "clip.ts", "h264"))
    write(path, "h264", high_rate=True)
    assert seen(path, index, [0, 60]) == []


def test_a_raw_stream_with_no_rate_is_never_given_one_by_guess(tmp_path):
    options = {"x265-params": CODECS["hevc"][1]["x265-params"] + ":vui-timing-info=0"}
    for path in (write(tmp_path / "clip.hevc", "hevc", options=options), write(tmp_path / "clip.mjpeg", "mjpeg")):
        with pytest.raises(InputError, match="set fps in trip"):
            index_video(path)
        assert index_video(path, fps=10).duration_s == pytest.approx(COUNT / 10)


# The header's matrix, and what a player then shows.
MATRICES = {
    (-1, 0, 0, 1): np.fliplr,
    (1, 0, 0, -1): np.flipud,
    (0, 1, 1, 0): lambda stored: stored.T,
    (0, -1, -1, 0): lambda stored: np.rot90(stored, 2).T,
    (0, 1, -1, 0): lambda stored: np.rot90(stored, -1),
    (-1, 0, 0, -1): lambda stored: np.rot90(stored, 2),
}


@pytest.mark.parametrize("matrix", MATRICES)
def test_turn_and_mirror_flags_are_honoured(tmp_path, matrix):
    data = bytearray((path := write(tmp_path / "clip.mp4", "h264")).read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    write_excerpt(copy := tmp_path / "excerpt.mkv", path, index_video(path), (0, 1))
    ((_, shown),) = read_frames(copy, index_excerpt(copy), [7])
    expected = MATRICES[matrix](picture(7, False)[..., 0])
    assert np.abs(shown.crop(shown.whole, *expected.shape[::-1])[..., 0] - expected.astype(int)).mean() < 5
