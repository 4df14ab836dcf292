"""Scenes composed from the synthetic portrait, and from the real clips."""

import shutil

import cv2
import numpy as np
import polars as pl
import pytest

from benchmarks.footage import calm_loop, clip_frames
from samples.portrait import acting, cab, write_video
from tests.scan.scenes import about


def two_people(path, driver_from_s=0):
    """The person on the picture's right sleeps from 6 to 9 s, and the one on its left from 0.6 to 3.6 s."""
    frames = [
        cab((acting(t_s, [(0.6, 3.6)]), 170), *[(acting(t_s, [(6, 9)]), 470)] * int(t_s >= driver_from_s))
        for t_s in np.arange(0, 10, 0.1)
    ]
    return write_video(path, frames)


@pytest.mark.parametrize(
    ("settings", "closure"),
    [("", (6, 9)), ('drive_side = "right"', (0.6, 3.6)), ("seats.driver = [0, 0, 0.5, 1]", (0.6, 3.6))],
)
def test_the_driver_is_on_the_side_of_drive_or_where_trip_toml_says(scan, tmp_path, settings, closure):
    two_people(tmp_path / "van" / "cab.mp4")
    (tmp_path / "van" / "trip.toml").write_text(settings)
    assert scan(tmp_path / "van").found() == about(("eyes_closed", *closure))


def test_a_passenger_alone_in_the_picture_is_not_taken_for_the_driver(scan, tmp_path):
    found = scan(two_people(tmp_path / "cab.mp4", driver_from_s=5))
    assert found.found() == about(("eyes_closed", 6, 9))
    assert found.records[0].coverage["eyes"] == pytest.approx(0.5, abs=0.07)


def calm(path, *columns, closures=(), start_s=0):
    """People at these columns of the picture. Only the first can sleep."""
    times = np.arange(start_s, start_s + 8, 0.1)
    return write_video(path, [cab(*((acting(t_s, closures * (x == columns[0])), x) for x in columns)) for t_s in times])


def test_a_passenger_is_not_judged_when_the_driver_is_never_in_view(scan, tmp_path):
    calm(tmp_path / "van" / "cab.mp4", 170, closures=[(2, 6)])
    (tmp_path / "van" / "trip.toml").write_text('drive_side = "left"')
    found = scan(tmp_path / "van")
    assert (found.found(), found.records[0].outcome) == ([], "unobserved")
    (tmp_path / "van" / "trip.toml").write_text('drive_side = "right"')
    assert scan(tmp_path / "van").found() == about(("eyes_closed", 2, 6))


def test_a_guessed_side_is_never_clear_and_the_country_ends_the_guess(scan, tmp_path):
    calm(tmp_path / "van" / "cab.mp4", 170, 470, closures=[(2, 6)])
    assert scan(tmp_path / "van", out="r.html").records[0].outcome == "partial"
    assert "Set drive_side in trip.toml" in (tmp_path / "r.html").read_text(encoding="utf-8").split('id="drivers"')[0]

    (tmp_path / "van" / "trip.toml").write_text('time_zone = "Europe/Paris"')
    assert scan(tmp_path / "van").records[0].outcome == "clear"
    fixes = "".join(f"{t_s},{51.15 + t_s * 2e-4},1.3\n" for t_s in range(9))  # at Dover, on a French clock
    (tmp_path / "van" / "cab.csv").write_text(f"time_s,lat,lon\n{fixes}")
    assert scan(tmp_path / "van").found() == about(("eyes_closed", 2, 6))


def test_the_seat_that_is_taken_when_someone_drives_alone_is_the_drivers_in_later_scans_too(scan, tmp_path):
    van = tmp_path / "cards" / "van-3"
    calm(van / "together.mp4", 170, 470, closures=[(2, 6)])
    alone = [calm(van / f"alone-{name}.mp4", 170, start_s=number) for number, name in enumerate("abc")]
    assert scan(tmp_path / "cards").found() == about(("eyes_closed", 2, 6))

    for path in van.iterdir():
        path.unlink()
    calm(van / "passenger.mp4", 470, closures=[(2, 6)])
    later = scan(tmp_path / "cards")
    assert (later.found(), later.records[0].outcome, len(later.summary["trips"])) == ([], "unobserved", len(alone) + 2)


def test_a_passenger_who_waits_alone_for_a_moment_does_not_outweigh_the_country(scan, tmp_path):
    calm(tmp_path / "cards" / "van-3" / "together.mp4", 470, 170, closures=[(2, 6)])
    calm(tmp_path / "cards" / "van-3" / "waiting.mp4", 170)
    (tmp_path / "cards" / "trip.toml").write_text('time_zone = "America/New_York"')
    found = scan(tmp_path / "cards")
    assert (found.found(), found.record("van-3/waiting.mp4").outcome) == (about(("eyes_closed", 2, 6)), "unobserved")


def test_a_second_face_in_a_picture_of_four_tiles_is_no_disturbance_and_no_clean_bill(scan, tmp_path):
    def tiles(t_s):
        own, other, road = cab((acting(t_s), 470))[:240], cab((acting(t_s + 2), 470))[:240], cab()[:240]
        return np.vstack([np.hstack([own, road]), np.hstack([other, road])])

    write_video(tmp_path / "van" / "quad.mp4", map(tiles, np.arange(0, 8, 0.1)))
    (tmp_path / "van" / "trip.toml").write_text('drive_side = "left"')
    found = scan(tmp_path / "van")
    assert (found.found(), found.records[0].outcome) == ([], "partial")
    assert "Set seats" in found.records[0].seat_doubt


def test_a_passenger_who_leans_over_is_a_disturbance(scan, tmp_path):
    lean = np.interp(np.arange(0, 12, 0.1), [3, 4, 8, 9], [170, 310, 310, 170])
    frames = [cab((acting(n / 10), 470), (acting(n / 10), round(x))) for n, x in enumerate(lean)]
    found = scan(write_video(tmp_path / "cab.mp4", frames)).found()
    assert found == about(("disturbance", 3.6, 8.4), within_s=0.8)


def test_an_empty_road_is_unobserved(scan, data):
    found = scan(data / "video" / "clips" / "road_day_highway.mp4")
    assert (found.found(), found.records[0].outcome) == ([], "unobserved")


def test_the_demo_flight_has_one_pilot_at_rest_and_then_nobody_awake(scan, samples):
    found = scan(samples / "flights").events.filter(pl.col("behaviour") != "yawn")
    assert found.select("seat", "behaviour", "status", "phase").sort("seat", "behaviour").rows() == [
        ("left", "crew_asleep", "finding", "cruise"),
        ("right", "eyes_closed", "exempt", "cruise"),
    ]


def seat(name, x_range, from_s, to_s, seconds=12):
    """One real person: calm, but for their own seconds from `from_s` to `to_s` placed at 3 s."""
    frames = clip_frames(name, 10)
    calm = calm_loop(name, frames, 10, seconds)
    own = [*calm[:30], *frames[round(from_s * 10) : round(to_s * 10)], *calm][: seconds * 10]
    height, width = own[0].shape[:2]
    part = [frame[:, int(x_range[0] * width) : int(x_range[1] * width)] for frame in own]
    scale = min(480 / part[0].shape[1], 480 / height)
    fit = np.array([[scale, 0, 240 - scale * part[0].shape[1] / 2], [0, scale, 0]])
    return [cv2.warpAffine(frame, fit, (480, 480), borderValue=(60, 60, 60)) for frame in part]


@pytest.fixture(scope="module")
def crew(data):
    return {
        "eating": seat("car_day_eating_sandwich.mp4", (0.3, 0.9), 0, 6.8),
        "asleep": seat("car_night_eyes_closed_overlay.mp4", (0, 1), 2, 7),
        "also asleep": seat("desk_blinks_then_eyes_closed.mp4", (0, 1), 4.2, 9),
        "awake": seat("car_night_eyes_closed_overlay.mp4", (0, 1), 0, 0),
    }


# The real track reaches 3,000 ft about 350 s after its first fix, and cruises at 40,000 ft.
CLIMB_S, CRUISE_S = 345, 2400
REST = '[[rest]]\nseat = "right"\nstart = 0\nend = 12\n'


@pytest.mark.parametrize(
    ("left", "right", "at_s", "rest", "findings"),
    [
        ("eating", "awake", CLIMB_S, "", [("left", "eating_drinking")]),
        ("eating", "awake", CRUISE_S, "", []),
        ("eating", "asleep", CRUISE_S, "", [("right", "eyes_closed")]),
        ("eating", "asleep", CRUISE_S, REST, []),
        ("also asleep", "asleep", CRUISE_S, REST, [("left", "crew_asleep")]),
    ],
)
def test_composed_flight_decks_on_a_real_track(scan, tmp_path, data, crew, left, right, at_s, rest, findings):
    folder = tmp_path / "flight"
    write_video(folder / "deck.mp4", map(np.hstack, zip(crew[right], crew[left], strict=True)), crf=20)
    shutil.copy(next((data / "sensors" / "formats" / "flightradar24").glob("*.csv")), folder / "track.csv")
    (folder / "trip.toml").write_text(f"log_offset_s = {-at_s}\n{rest}")
    found = scan(folder).events.filter(status="finding")
    assert sorted(found.select("seat", "behaviour").rows()) == findings


def test_a_headset_is_no_call(scan, data):
    assert scan(data / "video" / "clips" / "cockpit_neg_headset_on.mp4", policy="cockpit").found() == []
