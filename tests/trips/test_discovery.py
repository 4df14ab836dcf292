import json
import os
import sys

import av
import numpy as np
import pytest
from click.testing import CliRunner

from vidaudit.cli import main
from vidaudit.files import RESULTS_MARKER

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes or names that are not text")


def test_what_is_not_footage_is_no_fault(disk):
    disk.video("clip.mp4")
    for name in (
        "._clip.mp4",
        ".Trashes/old.mp4",
        "clip.THM",
        "clip.LRV",
        "report.pdf",
        "out/evidence/a.mp4",
    ):
        disk.write(name)
    disk.write(f"out/{RESULTS_MARKER}")
    disk.write("notes.txt", "Check the speed, time and date of each trip\n")
    disk.write("labels.csv", "file,behaviour,start_s,end_s\n" + "clip.mp4,yawn,1,2\n" * 30)
    disk.write("roster.csv", "vehicle,from,to,person\nvan7,2026-03-14,2026-03-14,Driver 17\n")
    disk.write("events.csv", "event_id,time,behaviour,speed_kmh\n" + "a,1,yawn,50\n" * 30)
    found = disk.survey()
    assert (disk.probed, found.problems, found.trips[0].logs) == (["clip.mp4"], [], ())
    assert len(found.skipped) == 8 and found.skipped["out"] == "a results folder"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "0.1,0,0,9.8\n" * 30, "no header"),
        ("a.csv", "ax,ay,az\n" + "0,0,9.8\n" * 30, "columns.time"),
        ("wrist.csv", "time_s,ax,ay,az\n", "no readings"),
        ("wrist.csv", "", "no readings"),
        ("Gyroscope.csv", "time_s,x,y,z\n0,0,0,0.1\n0.1,0,0,0.2\n", "gyroscope alone"),
        ("a.csv.gz", "not gzip", "gzip"),
        ("a.gpx", "<gpx><trk>", "not valid GPX"),
        ("trip.toml.txt", "", "rename"),
    ],
)
def test_a_log_that_cannot_be_read_is_a_problem(disk, name, text, cause):
    disk.write(name, text)
    (problem,) = disk.survey().problems
    assert problem.file == name and cause in problem.message


def test_sources_are_relative_to_what_was_given(disk):
    disk.video("a/x y.mp4", "b/c/é..mp4")

    def sources(*names):
        return [trip.cameras[0].segments[0].source for trip in disk.survey(*names).trips]

    assert sources("a", "b/c/../c", "a/x y.mp4") == ["a/x y.mp4", "b/c/é..mp4"]
    assert sources("b/c/é..mp4") == ["é..mp4"]


@linux_only
def test_links_are_followed_once_and_loops_end(disk):
    disk.video("z/clip.mp4")
    (disk.root / "z/loop").symlink_to(disk.root)
    (disk.root / "a").symlink_to(disk.root / "z")
    (disk.root / "again.mp4").symlink_to(disk.root / "z/clip.mp4")
    (disk.root / "self.mp4").symlink_to(disk.root / "self.mp4")
    os.mkfifo(disk.root / "pipe.csv")
    found = disk.survey()
    assert [trip.cameras[0].segments[0].source for trip in found.trips] == ["z/clip.mp4"]
    assert (list(found.skipped), [p.file for p in found.problems]) == (
        ["again.mp4"],
        ["pipe.csv", "self.mp4"],
    )


@linux_only
def test_a_name_in_another_encoding_still_gives_text(disk):
    disk.track(os.fsdecode(b"caf\xe9/tr\xe4ck.csv"))
    assert disk.trip().logs[0].sources == ("caf%E9/tr%E4ck.csv",)


def test_inspect_reads_a_read_only_card_and_says_what_it_chose(disk):
    with av.open(disk.root / "2026_0314_080000_I.MP4", "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=1, width=64, height=64)
        for _ in range(60):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
        container.mux(stream.encode())
    disk.write("2026_0314_080100_I.MP4")
    disk.imu("wrist.csv")
    before = sorted(disk.root.iterdir())
    disk.root.chmod(0o555)
    try:
        text, as_json = (CliRunner().invoke(main, ["inspect", str(disk.root), *more]) for more in ([], ["--json"]))
    finally:
        disk.root.chmod(0o755)
    assert (text.exit_code, sorted(disk.root.iterdir())) == (3, before)
    assert "accel: ax, ay, az in m/s2" in text.output and "the file is empty" in text.output
    (trip,) = json.loads(as_json.stdout)["trips"]
    assert (trip["cameras"][0]["segments"][0]["duration_s"], trip["logs"][0]["kind"]) == (60, "wrist")
