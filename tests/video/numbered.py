"""Clips whose frames show their own numbers, in every container and codec."""

from fractions import Fraction

import av
import numpy as np

FPS, COUNT, BITS = 25, 150, 8
_X265 = "log-level=none:pools=none:frame-threads=1:keyint=25:"
# The encoder and its options.
CODECS = {
    "h264": ("libx264", {"preset": "veryfast", "bf": "0"}),
    "h264-b": ("libx264", {"preset": "veryfast", "bf": "3", "b_strategy": "0"}),
    "h264-open": ("libx264", {"preset": "veryfast", "bf": "3", "b_strategy": "0", "x264-params": "open-gop=1"}),
    "h264-refresh": ("libx264", {"preset": "veryfast", "bf": "0", "x264-params": "intra-refresh=1"}),
    "hevc": ("libx265", {"preset": "ultrafast", "x265-params": _X265 + "bframes=0"}),
    "hevc-open": ("libx265", {"preset": "ultrafast", "x265-params": _X265 + "bframes=3:open-gop=1"}),
    "mpeg1": ("mpeg1video", {"bf": "2"}),
    "mpeg2": ("mpeg2video", {"bf": "0"}),
    "mpeg2-b": ("mpeg2video", {"bf": "2"}),
    "mpeg4": ("mpeg4", {"bf": "0"}),
    "mpeg4-b": ("mpeg4", {"bf": "2"}),
    "mjpeg": ("mjpeg", {}),
    "wmv2": ("wmv2", {}),
    "flv1": ("flv", {}),
    "vp8": ("libvpx", {"deadline": "realtime", "cpu-used": "8"}),
    "vp9": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8"}),
}
_H264, _HEVC = "h264 h264-b h264-open h264-refresh", "hevc hevc-open"
# By suffix, the muxer and the codecs that it takes.
CONTAINERS = {
    "mp4": ("mp4", f"{_H264} {_HEVC} mpeg4-b vp9"),
    "mov": ("mov", "h264-b hevc mjpeg mpeg2-b"),
    "3gp": ("3gp", "h264 mpeg4"),
    "mkv": ("matroska", f"{_H264} {_HEVC} mpeg2-b mpeg4-b mjpeg"),
    "webm": ("webm", "vp8 vp9"),
    "ts": ("mpegts", f"{_H264} {_HEVC} mpeg2 mpeg2-b mpeg4-b"),
    "m2ts": ("mpegts", "h264-b"),
    "mpg": ("mpeg", f"{_H264} {_HEVC} mpeg1 mpeg2 mpeg2-b"),
    "vob": ("vob", "h264 mpeg2-b"),
    "avi": ("avi", f"{_H264} mpeg2-b mpeg4 mpeg4-b mjpeg"),
    "asf": ("asf", f"{_H264} mpeg4 mpeg4-b wmv2"),
    "flv": ("flv", "h264 h264-b flv1"),
    "mxf": ("mxf", "mpeg2 mpeg2-b"),
    "ogv": ("ogv", "vp8"),
    "h264": ("h264", _H264),
    "hevc": ("hevc", _HEVC),
    "m4v": ("m4v", "mpeg4 mpeg4-b"),
    "mjpeg": ("mjpeg", "mjpeg"),
}


def picture(number, noisy):
    """A bar a bit. Noise below them makes the packets large."""
    rgb = np.full((96, 16 * BITS, 3), 128, np.uint8)
    rgb[:32] = np.repeat([230 if number >> bit & 1 else 20 for bit in range(BITS)], 16)[:, None]
    if noisy:
        rgb[32:] = np.random.default_rng(number).integers(256, size=rgb[32:].shape)
    return rgb


def number_on(shown):
    bars = shown.grey(shown.whole, BITS * 4, 12)[1, 2::4]
    return sum(int(level > 128) << bit for bit, level in enumerate(bars))


def write(path, codec, high_rate=False, options=()):
    encoder, own = CODECS[codec]
    with av.open(path, "w", CONTAINERS[path.suffix[1:]][0]) as container:
        stream = container.add_stream(encoder, FPS, {"g": str(FPS), "threads": "1"} | own | dict(options))
        coder = stream.codec_context
        coder.width, coder.height, coder.bit_rate = 16 * BITS, 96, 4_000_000 if high_rate else 30_000
        coder.pix_fmt = "yuvj420p" if encoder == "mjpeg" else "yuv420p"
        for number in range(COUNT):
            frame = av.VideoFrame.from_ndarray(picture(number, high_rate), format="rgb24")
            frame.pts, frame.time_base = number, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
