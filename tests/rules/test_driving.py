"""What the vehicle was doing: speed, stops and parking."""

import numpy as np
import polars as pl
import pytest

from tests.rules.stories import ASIDE, BROKEN, CALL, COVERED, EMPTY, SHUT, driven, judged, verdicts, video

LOOK = video(20, (5, ASIDE), 15)


@pytest.mark.parametrize(("kmh", "status"), [(0, "exempt"), (9, "exempt"), (11, "finding"), (None, "finding")])
def test_a_look_aside_at_a_junction_is_exempt_and_an_unknown_speed_exempts_nothing(kmh, status):
    assert verdicts(judged(LOOK, track=driven((41, kmh)))) == [("looking_away", status, 20, 25)]


def test_looking_back_while_reversing_is_exempt():
    rows = video(20, (8, ASIDE | {"turning_back": 0.9}), 12)
    assert verdicts(judged(rows, track=driven((41, 4)))) == [("turning_back", "exempt", 20, 28)]


def test_a_look_that_outlasts_the_junction_is_a_finding_from_there_on_and_graded_by_that():
    exempt, finding = judged(video(20, (14, ASIDE), 16), track=driven((31, 8), (20, 12))).events
    assert (exempt.status, round(exempt.start_s), round(exempt.end_s)) == ("exempt", 20, 30)
    assert (finding.status, finding.severity, round(finding.end_s)) == ("finding", "medium", 34)


def test_short_looks_at_a_junction_do_not_add_up_with_those_after_it():
    rows = video(20, *[(2, ASIDE), 2.5] * 6, 20)
    assert [e.status for e in judged(rows, track=driven((35, 8), (40, 12))).events] == ["exempt"]


def test_shut_eyes_at_a_red_light_are_a_finding():
    assert verdicts(judged(video(20, (8, SHUT), 12), track=driven((41, 0)))) == [("eyes_closed", "finding", 20, 28)]


@pytest.mark.parametrize(
    ("legs", "status"),
    [
        ([(30, 8), (240, 0), (30, 8)], "exempt"),
        ([(100, 8), (60, 0), (140, 8)], "observation"),
        ([(100, 8), (25, 0), (175, 8)], "finding"),
    ],
)
def test_a_call_is_exempt_in_a_delivery_stop_shown_at_a_red_light_and_scored_once_it_moves(legs, status):
    assert verdicts(judged(video(120, (10, CALL), 170), track=driven(*legs))) == [("phone_call", status, 120, 130)]


def test_fixes_only_at_the_depot_leave_the_round_unknown():
    judgement = judged(video(200, (8, SHUT), 192), track=driven((20, 0), (360, None), (21, 0)))
    assert verdicts(judgement) == [("eyes_closed", "finding", 200, 208)]
    assert set(judgement.context.speed_and_place(200).values()) == {None}


def test_sparse_fixes_at_two_red_lights_are_no_standstill():
    track = driven((2, 0), (27, 30), (12, 0)).filter(pl.col("t_s").is_in([0.0, 1.0, 29.0, 30.0, 40.0]))
    assert [e.status for e in judged(LOOK, track=track).events if e.origin == "video"] == ["finding"]


def test_a_moment_has_its_speed_and_place():
    found = judged(LOOK, track=driven((41, 72))).context.speed_and_place(20.5)
    assert found.pop("height_ft") is None
    assert found == pytest.approx({"speed_kmh": 72, "lat_deg": 51 + 430 / 111_195, "lon_deg": -1.5}, abs=1e-6)


def road(seconds, **columns):
    t_s = np.arange(seconds) * 1.0
    usual = {"textured_share": 0.7, "still_share": 0.95, "picture_change": 0.1}
    return pl.DataFrame({"t_s": t_s, "until_s": t_s + 1} | usual | columns)


@pytest.mark.parametrize(
    ("columns", "kmh", "status"),
    [
        ({}, None, "exempt"),
        ({"still_share": 0.5}, None, "finding"),
        ({"textured_share": 0.1}, None, "finding"),
        ({}, 50, "finding"),
    ],
)
def test_a_road_picture_that_plainly_stands_still_is_a_standstill_unless_gps_knows(columns, kmh, status):
    assert [e.status for e in judged(LOOK, road=road(40, **columns), track=driven((41, kmh))).events] == [status]


@pytest.mark.parametrize(("change", "status"), [(0.1, "exempt"), (0.01, "finding")])
def test_a_frozen_road_camera_does_not_park_a_sleeping_driver(change, status):
    judgement = judged(video(100, (8, SHUT), 92), road=road(200, picture_change=change))
    assert [e.status for e in judgement.events] == [status]


@pytest.mark.parametrize("seconds", [6, 130])
def test_a_driver_who_is_out_of_view_while_moving_is_a_finding(seconds):
    judgement = judged(video(20, (seconds, EMPTY), 10), track=driven((200, 80)))
    assert verdicts(judgement) == [("looking_away", "finding", 20, 20 + seconds)]


def test_an_empty_seat_is_no_finding_at_a_stop_in_the_dark_or_for_a_driver_never_seen():
    moving = driven((100, 80))
    assert judged(video(20, (40, EMPTY), 10), track=driven((100, 0))).events == []
    assert judged(video(20, (8, EMPTY | {"brightness": 30}), 10), track=moving).events == []
    assert judged(video(20, (8, COVERED), 10), track=moving).events == []
    assert judged(video((60, EMPTY)), track=moving).events == []


def test_at_an_unknown_speed_bending_to_the_footwell_is_a_finding_and_getting_out_is_not():
    bending = (0.3, {"pitch_deg": 35, "face_y": 0.55})
    assert verdicts(judged(video(20, bending, (6, EMPTY), bending, 10))) == [("looking_away", "finding", 20, 27)]
    assert judged(video(20, bending, (90, EMPTY), bending, 10)).events == []


def test_a_road_camera_that_freezes_at_a_red_light_shows_no_standstill():
    frozen = road(260).with_columns(picture_change=pl.when(pl.col("t_s") < 2).then(0.1).otherwise(0))
    rows = video(100, (20, SHUT), 20, (5, ASIDE), 115)
    assert [e.status for e in judged(rows, road=frozen, track=driven((3, 0))).events] == ["finding"] * 2


def test_creeping_off_does_not_undo_the_parking_before_it():
    judgement = judged(video(100, (30, SHUT), 630), track=driven((600, 0), (70, 3), (91, 8)))
    assert [e.status for e in judgement.events] == ["exempt"]


def test_a_logged_speed_of_nought_is_not_believed_against_the_positions():
    assert [e.status for e in judged(LOOK, track=driven((41, 80)).with_columns(speed_ms=0.0)).events] == ["finding"]


def test_lids_that_drop_to_a_phone_at_a_red_light_make_no_finding_of_it():
    phone, lowered = {"phone_use": 0.9}, {"eye_ratio": 0.14, "eyes_shut": 6}
    rows = video(30, (3, phone), (2.5, phone | lowered), (3, phone), 30)
    assert verdicts(judged(rows, track=driven((20, 8), (30, 0), (20, 8)))) == [("phone_use", "observation", 30, 38)]


def test_a_driver_who_is_gone_after_a_hole_in_the_recording_is_still_a_finding():
    judgement = judged(video(20, (2, BROKEN), (30, EMPTY | {"brightness": 65}), 10), track=driven((70, 80)))
    assert verdicts(judgement) == [("looking_away", "finding", 22, 52)]
