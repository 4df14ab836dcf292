"""What a scan could not see, and what the road camera adds. The footage is synthetic unless it says otherwise."""

import cv2
import numpy as np
import pytest

from benchmarks.footage import clip_frames
from samples.portrait import write_video
from tests.scan.scenes import about, driving, film


def page_one(path):
    return path.read_text(encoding="utf-8").split('id="drivers"')[0]


@pytest.mark.parametrize("broken", [0, 1, 2])
def test_a_clip_that_cannot_be_opened_counts_against_its_trip(scan, tmp_path, broken):
    paths = [film(tmp_path / "card" / f"2026_0601_0800{s:02}_I.MP4", 20, (), start_s=s) for s in (0, 20, 40)]
    paths[broken].write_bytes(b"lost")
    (record,) = scan(tmp_path / "card").records
    assert (record.outcome, [problem.file for problem in record.problems]) == ("partial", [paths[broken].name])


def test_so_does_one_whose_time_was_in_its_header_and_a_log_that_cannot_be_read(scan, tmp_path):
    film(tmp_path / "cards" / "a" / "GRMN0001.MP4", closures=())
    (tmp_path / "cards" / "a" / "GRMN0002.MP4").write_bytes(b"lost")
    film(tmp_path / "cards" / "b" / "cab.mp4", closures=(), start_s=1)
    (tmp_path / "cards" / "b" / "track.gpx").write_text("<gpx><trk")
    film(tmp_path / "cards" / "c" / "cab.mp4", closures=(), start_s=2)
    (tmp_path / "cards" / "c" / "another.mp4").write_bytes(b"lost")
    assert [record.outcome for record in scan(tmp_path / "cards").records] == ["partial", "partial", "clear"]


def test_a_picture_that_freezes_on_a_blink_is_no_closure_and_a_camera_to_fix(scan, tmp_path):
    frames = driving(70)
    write_video(tmp_path / "cab.mp4", [*frames[:42], *[frames[42]] * 120, *frames[43:]])  # it blinks at 4.2 s
    found = scan(tmp_path / "cab.mp4", out="r.html")
    assert (found.found(), found.records[0].outcome) == ([], "partial")
    assert "The picture stood frozen for 11 s" in page_one(tmp_path / "r.html")


@pytest.mark.parametrize(("shake_px", "fault"), [(0, "frozen"), (4, "photo")])
def test_a_photograph_is_unobserved_even_in_a_vehicle_that_shakes(scan, tmp_path, shake_px, fault):
    (still,) = driving(0.1)
    shifts = (np.array([[1, 0, np.cos(n / 4) * shake_px], [0, 1, np.sin(n / 4) * shake_px]]) for n in range(250))
    frames = (cv2.warpAffine(still, shift, (640, 360), borderMode=cv2.BORDER_REPLICATE) for shift in shifts)
    (record,) = scan(write_video(tmp_path / "cab.mp4", frames)).records
    assert (record.outcome, list(record.camera_faults)) == ("unobserved", [fault])


def test_a_time_lapse_of_a_real_driver_is_unobserved(scan, tmp_path, data):
    frames = clip_frames("car_mono_neg_driving_seatbelt.mp4", 10)
    every_two_seconds = (frames[n * 20 % len(frames)] for n in range(120))
    (record,) = scan(write_video(tmp_path / "cab.mp4", every_two_seconds)).records
    assert (record.outcome, list(record.camera_faults)) == ("unobserved", ["time_lapse"])


def test_a_face_that_fills_the_picture_leaves_the_hands_unseen(scan, tmp_path):
    write_video(tmp_path / "cab.mp4", [frame[:200, 280:600] for frame in driving(8)])
    (record,) = scan(tmp_path / "cab.mp4", out="r.html").records
    assert (record.outcome, record.coverage["hands"], record.coverage["eyes"]) == ("partial", 0, 1)
    assert "Aim it lower" in page_one(tmp_path / "r.html")


def test_a_log_that_runs_on_after_the_video_does_not_count_against_the_camera(scan, tmp_path):
    film(tmp_path / "van" / "cab.mp4", closures=())
    (tmp_path / "van" / "cab.csv").write_text("time_s,speed (km/h)\n" + "".join(f"{t_s},50\n" for t_s in range(600)))
    (record,) = scan(tmp_path / "van", out="r.html").records
    assert (record.outcome, record.coverage["eyes"], round(record.duration_s)) == ("clear", 1, 599)
    assert "every camera saw its driver" in page_one(tmp_path / "r.html")


def test_a_rest_that_lies_outside_the_flight_is_a_problem_that_names_it(scan, tmp_path):
    film(tmp_path / "flight" / "deck_20260601_150000.mp4", seconds=2)
    (tmp_path / "flight" / "trip.toml").write_text('[[rest]]\nseat = "right"\nstart = "13:00"\nend = "13:40"\n')
    (problem,) = scan(tmp_path / "flight").records[0].problems
    assert "right seat's rest from 13:00:00 to 13:40:00" in problem.message


@pytest.mark.parametrize(("pixels_a_frame", "speed_kmh", "status"), [(0, 0, "exempt"), (3, None, "finding")])
def test_a_road_camera_that_stands_still_shows_a_standstill(scan, tmp_path, pixels_a_frame, speed_kmh, status):
    scenery = cv2.resize(np.random.default_rng(0).integers(255, size=(20, 70, 3), dtype=np.uint8), (1400, 360))
    for start_s in (0, 6):
        road = (scenery[:, n * pixels_a_frame :][:, :640] for n in range(start_s * 10, start_s * 10 + 60))
        write_video(tmp_path / "card" / f"2026_0601_0800{start_s:02}_F.MP4", road)
        film(tmp_path / "card" / f"2026_0601_0800{start_s:02}_I.MP4", 6, [(4, 8)], start_s=start_s)
    (tmp_path / "slow.toml").write_text("[eyes_closed]\nmin_speed_kmh = 10\n")
    found = scan(tmp_path / "card", policy=tmp_path / "slow.toml")
    assert found.found() == about(("eyes_closed", 4, 8))
    assert found.events.select("speed_kmh", "status").rows() == [(speed_kmh, status)]
