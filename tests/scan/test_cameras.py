"""Cards with no cabin channel, raw streams, and logs that cost too much."""

import os
import signal

import numpy as np
import pytest

from samples.portrait import write_video
from tests.ledger.depot import MONDAY, track
from tests.scan.scenes import about, driving, film
from tests.scan.test_awkward_files import write

CLOSURE = about(("eyes_closed", 3, 6), within_s=0.2)


def road(path):
    scene = np.random.default_rng(0).integers(255, size=(90, 160, 3), dtype=np.uint8)
    return write_video(path, [np.roll(scene, 3 * n, axis=1) for n in range(80)])


@pytest.mark.parametrize(("inward", "outward"), ["RF", "FR"])
def test_a_card_with_no_cabin_channel_is_searched_for_a_face(scan, tmp_path, inward, outward):
    film(tmp_path / "van" / f"20260601_080000_N{inward}.mp4")
    road(tmp_path / "van" / f"20260601_080000_N{outward}.mp4")
    done = scan(tmp_path / "van")
    assert (done.found(), done.problems(), done.records[0].findings) == (CLOSURE, {}, 1)


@pytest.mark.parametrize("out", ["out.csv", "out.html"])
def test_a_card_with_no_face_is_a_problem_and_its_log_is_still_judged(scan, tmp_path, out):
    road(tmp_path / "van" / "20260601_080000_NF.mp4")
    for found in ([], ["harsh_braking"]):
        done = scan(tmp_path / "van", out=out)
        assert ["none shows a face" in message for message in done.problems().values()] == [True]
        assert ([event[0] for event in done.found()], len(done.records)) == (found, len(found))
        track(tmp_path / "van" / "track.gpx", MONDAY, 60, [30])
    (tmp_path / "van" / "trip.toml").write_text('camera = "none"')
    done = scan(tmp_path / "van", out=out)
    assert (done.problems(), done.events.height) == ({}, 1)


def test_a_raw_stream_is_judged_and_pictured_at_the_rate_that_is_set(scan, tmp_path):
    (card := tmp_path / "card").mkdir()
    options = {"preset": "ultrafast", "x265-params": "log-level=none:vui-timing-info=0"}
    write(card / "a.hevc", driving(8, [(3, 6)]), "libx265", options=options)
    assert "set fps" in scan(card).problems()["a.hevc"]
    (card / "trip.toml").write_text("fps = 10")
    done = scan(card, out="out.html")
    assert (done.found(), done.problems()) == (CLOSURE, {})
    assert "data:image/jpeg" in (tmp_path / "out.html").read_text(encoding="utf-8")


def exhaust():
    return bytearray(1 << 60)


def be_killed():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("failure", [exhaust, be_killed])
def test_a_log_that_fails_for_memory_costs_only_itself(scan, tmp_path, monkeypatch, failure):
    film(tmp_path / "van" / "a.mp4")
    track(tmp_path / "van" / "a.gpx", MONDAY, 8)
    submit = scan.workers.submit
    monkeypatch.setattr(
        scan.workers,
        "submit",
        lambda run, *args, **more: submit(failure) if run.__name__ == "log_signals" else submit(run, *args, **more),
    )
    done = scan(tmp_path / "van")
    assert (done.found(), ["memory" in message for message in done.problems().values()]) == (CLOSURE, [True])
