"""GoPro's telemetry, through the installed ExifTool and as its other versions print it."""

import shutil
import struct
import subprocess

import pytest

from vidaudit.sensors import embedded

SPEED_MS, SECONDS = 12, 2


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def klv(key, kind, size, data):
    return struct.pack(">4scBH", key, kind, size, len(data) // size) + data + bytes(-len(data) % 4)


def nest(key, *parts):
    return klv(key, b"\0", 1, b"".join(parts))


def fix(t_s):
    return 500_000_000 + round(t_s * SPEED_MS / 111_195 * 1e7), 80_000_000, 9000, SPEED_MS * 1000, SPEED_MS * 100


def old_stream(second):
    fixes = b"".join(struct.pack(">5i", *fix(second + n / 18)) for n in range(18))
    stamp = klv(b"GPSU", b"U", 16, b"2606010800%02d.000" % second)
    scales = klv(b"SCAL", b"l", 4, struct.pack(">5i", 10**7, 10**7, 1000, 1000, 100))
    return nest(b"STRM", klv(b"GPSF", b"L", 4, struct.pack(">I", 3)), stamp, scales, klv(b"GPS5", b"l", 20, fixes))


def new_stream(second):
    rows = [(*fix(second + n / 10), 9648, (28_800 + second) * 1000 + 100 * n, 150, 3) for n in range(10)]
    scales = klv(b"SCAL", b"l", 4, struct.pack(">9i", 10**7, 10**7, 1000, 1000, 100, 1, 1000, 100, 1))
    fixes = klv(b"GPS9", b"?", 32, b"".join(struct.pack(">7i2H", *row) for row in rows))
    return nest(b"STRM", klv(b"TYPE", b"c", 9, b"lllllllSS"), scales, fixes)


def gopro(path, *streams):
    packets = [nest(b"DEVC", *(stream(second) for stream in streams)) for second in range(SECONDS)]
    start = box(b"ftyp", b"mp41", bytes(4), b"mp41")
    table = [
        box(b"stsd", struct.pack(">2I", 0, 1), box(b"gpmd", bytes(12))),
        box(b"stts", struct.pack(">4I", 0, 1, SECONDS, 1000)),
        box(b"stsc", struct.pack(">5I", 0, 1, 1, SECONDS, 1)),
        box(b"stsz", struct.pack(">3I", 0, len(packets[0]), SECONDS)),
        box(b"stco", struct.pack(">3I", 0, 1, len(start) + 8)),
    ]
    clock = struct.pack(">6I", 0, 0, 0, 1000, 1000 * SECONDS, 0)
    media = box(b"mdhd", clock), box(b"hdlr", bytes(8), b"meta", bytes(13)), box(b"minf", box(b"stbl", *table))
    path.write_bytes(start + box(b"mdat", *packets) + box(b"moov", box(b"trak", box(b"mdia", *media))))
    return path


def assert_right(packets):
    t_s, lat_deg, _, speed_ms, _ = embedded.to_part(packets, None).streams["gps"].T
    assert len(t_s) >= 10 * SECONDS
    assert speed_ms == pytest.approx(SPEED_MS)
    assert (lat_deg - 50) * 111_195 == pytest.approx(t_s * SPEED_MS, abs=0.05)


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
@pytest.mark.parametrize("streams", [[old_stream], [old_stream, new_stream], [new_stream]])
def test_the_installed_exiftool_gives_the_right_fixes_or_says_why_not(tmp_path, streams):
    version = float(subprocess.run(["exiftool", "-ver"], capture_output=True, check=True).stdout)
    packets = embedded.extract([path := gopro(tmp_path / "GX010001.MP4", *streams)])[path]
    if version < 13.04 and streams == [new_stream]:
        assert "needs ExifTool 13.04" in embedded.why_no_fix(packets)
    else:
        assert embedded.why_no_fix(packets) is None
        assert_right(packets)


@pytest.mark.parametrize(("version", "scale", "apart"), [(12.57, 1, False), (13.04, 3.6, False), (13.33, 3.6, True)])
def test_a_short_clip_has_the_same_speed_under_every_exiftool(tmp_path, monkeypatch, version, scale, apart):
    printed = {"SourceFile": str(path := tmp_path / "GX010001.MP4"), "Main:ExifToolVersion": version}
    for second in range(SECONDS):
        doc = f"Doc{second + 1}"
        printed |= {f"{doc}:SampleTime": second, f"{doc}:SampleDuration": 1, f"{doc}:GPSMeasureMode": 3}
        for n in range(18):
            group = f"{doc}-{n}:Copy{n}" if apart and n else f"{doc}:Copy{n}"
            values = {"Latitude": fix(second + n / 18)[0] / 1e7, "Longitude": 8, "Speed": SPEED_MS * scale}
            printed |= {f"{group}:GPS{tag}": value for tag, value in values.items()}
    monkeypatch.setattr(embedded, "_exiftool", lambda _, paths: [printed] * len(paths))
    assert_right(embedded.extract([path])[path])
