"""Files that break other tools. Each holds the same closure, from 3 to 6 s."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from tests.scan.scenes import Scanner, about, driving

FPS = 15
CLOSURE = about(("eyes_closed", 3, 6), within_s=0.2)


def write(path, frames, codec="libx264", form=None, pts=None, options=(), shape=None, **attributes):
    with av.open(path, "w", format=form, options=dict(attributes.pop("muxer", {}))) as container:
        settings = {"g": str(FPS), "crf": "24", "x265-params": "log-level=none", "qmin": "2", "qmax": "30"}
        stream = container.add_stream(codec, FPS, settings | dict(options))
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for name, value in attributes.items():
            setattr(stream.codec_context, name, value)
        if shape:
            shape(stream)
        for number, rgb in zip(pts or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
            frame.pts, frame.time_base = number, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_tracks(path, *tracks):
    with av.open(path, "w") as container:
        streams = [container.add_stream("libx264", FPS, width=640, height=360) for _ in tracks]
        for frames in [*zip(*tracks, strict=True), [None] * len(tracks)]:
            for stream, rgb in zip(streams, frames, strict=True):
                container.mux(stream.encode(None if rgb is None else av.VideoFrame.from_ndarray(rgb, "rgb24")))


def zeroed(source, path, from_s, size):
    with av.open(source) as container:
        at = next(p.pos for p in container.demux(video=0) if p.pts * p.time_base >= from_s)
    data = bytearray(source.read_bytes())
    data[at + 20 : at + 20 + size] = bytes(size)
    path.write_bytes(data)


@pytest.fixture(scope="module")
def card(tmp_path_factory, workers):
    root = tmp_path_factory.mktemp("awkward")
    folder, frames = root / "card", driving(8, [(3, 6)], fps=FPS)
    folder.mkdir()
    kept = [n for n in range(len(frames)) if n < 2 * FPS or n % 3 == 0]
    write(folder / "vfr.mp4", [frames[n] for n in kept], pts=kept)
    for turns in (1, 2, 3):
        turned = [np.rot90(frame, -turns) for frame in frames]
        write(folder / f"rotated-{turns}.mp4", turned, shape=lambda s, n=turns: s.set_display_rotation(90 * n))
    write(folder / "edit-list.mp4", frames[:10] + frames, pts=range(-10, len(frames)))
    halves = [write(root / f"{n}.ts", half).read_bytes() for n, half in enumerate([frames[:60], frames[60:]])]
    (folder / "restart.ts").write_bytes(b"".join(halves))
    write(folder / "wrap.ts", frames, muxer={"output_ts_offset": "95439"})
    write(folder / "raw.h264", frames)
    write(folder / "raw.h265", frames, "libx265", "hevc", options={"preset": "ultrafast"})
    write(folder / "ten-bit.mp4", frames, "libx265", options={"preset": "ultrafast"}, pix_fmt="yuv420p10le")
    write(folder / "mjpeg.avi", frames, "mjpeg", pix_fmt="yuvj422p", bit_rate=3_000_000)
    write(folder / "b-frames.avi", frames)
    write(folder / "grey.mkv", frames, pix_fmt="gray")
    write(folder / "interlaced.ts", frames, options={"flags": "+ildct+ilme"})
    write(folder / "odd.mp4", [frame[:359, :637] for frame in frames], pix_fmt="yuv444p")
    squeezed = [cv2.resize(frame, (352, 360), interpolation=cv2.INTER_AREA) for frame in frames]
    write(folder / "non-square.mp4", squeezed, sample_aspect_ratio=Fraction(20, 11))
    larger = write(root / "larger.ts", [cv2.resize(frame, (960, 540)) for frame in frames[60:]])
    (folder / "size-change.ts").write_bytes(halves[0] + larger.read_bytes())
    road = np.random.default_rng(0).integers(255, size=(9, 16, 3), dtype=np.uint8)
    write_tracks(folder / "two-tracks.mp4", [cv2.resize(road, (640, 360))] * len(frames), frames)
    write(folder / "naïve ..name: 车.mp4".replace(":", ","), frames)

    longer = driving(14, [(3, 6)], fps=FPS)
    whole = write(root / "whole.mp4", longer, options={"bf": "0"}).read_bytes()
    (folder / "no-index.mp4").write_bytes(whole[: len(whole) * 6 // 10])
    fast = write(root / "fast.mp4", longer, muxer={"movflags": "+faststart"}).read_bytes()
    (folder / "truncated.mp4").write_bytes(fast[: len(fast) * 6 // 10])
    zeroed(root / "whole.mp4", folder / "hole-in-blink.mp4", 8.53, 30_000)  # the portrait blinks at 8.5 s
    calm = write(root / "calm.mp4", driving(30, fps=FPS), options={"bf": "0"})
    zeroed(calm, folder / "calm-with-hole.mp4", 12.0, 4096)
    (folder / "empty.mp4").touch()
    (folder / "text.mp4").write_text("not a video")
    with av.open(folder / "audio.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode()])
    for name in ("._vfr.mp4", "preview.LRV", "preview.THM"):
        (folder / name).write_bytes(whole)
    (folder / "concat.mp4").write_text("ffconcat version 1.0\nfile vfr.mp4\n")
    (folder / "playlist.ts").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\nwrap.ts\n#EXT-X-ENDLIST\n")
    write(folder / "huge.mp4", [np.zeros((16, 8400, 3), np.uint8)] * 3)
    write(
        folder / "endless.mp4",
        frames[:3],
        pts=[0, 60 * 3600 * FPS // 2, 60 * 3600 * FPS],
        options={"bf": "0"},
    )
    return Scanner(workers, root)(folder)


@pytest.mark.parametrize(
    "name",
    [
        *(
            "vfr.mp4",
            "rotated-1.mp4",
            "rotated-2.mp4",
            "rotated-3.mp4",
            "edit-list.mp4",
            "restart.ts",
            "wrap.ts",
        ),
        *("raw.h264", "raw.h265", "ten-bit.mp4", "mjpeg.avi", "b-frames.avi", "grey.mkv", "interlaced.ts"),
        *("odd.mp4", "non-square.mp4", "size-change.ts", "two-tracks.mp4", "naïve ..name, 车.mp4"),
    ],
)
def test_the_same_event_is_found_at_the_same_time(card, name):
    assert name not in card.problems()
    assert card.found(name) == CLOSURE
    assert card.record(name).coverage["eyes"] > 0.95


@pytest.mark.parametrize("name", ["truncated.mp4", "hole-in-blink.mp4"])
def test_damage_is_unobserved_time_and_no_event(card, name):
    assert "unobserved" in card.problems()[name]
    assert card.found(name) == CLOSURE
    assert card.record(name).duration_s == pytest.approx(14, abs=0.1)
    assert 0.5 < card.record(name).coverage["eyes"] < 0.9


def test_a_damaged_file_never_gets_a_clean_bill(card):
    assert card.record("calm-with-hole.mp4").outcome == "partial"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no-index.mp4", "power cut"),
        ("empty.mp4", "empty"),
        ("audio.mp4", "no video track"),
        ("text.mp4", "not a video"),
        ("concat.mp4", "not a video"),
        ("playlist.ts", "not a video"),
        ("huge.mp4", "limit"),
        ("endless.mp4", "limit"),
    ],
)
def test_what_cannot_be_read_is_listed_with_its_cause(card, name, cause):
    assert cause in card.problems()[name]
    assert card.found(name) == []


def test_previews_and_resource_forks_are_passed_over_quietly(card):
    named = {*card.problems(), *(file.source for record in card.records for file in record.files)}
    assert not named & {"._vfr.mp4", "preview.LRV", "preview.THM"}
