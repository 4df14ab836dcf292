import numpy as np
import polars as pl
import pytest

from benchmarks.vehicle_accuracy import VEHICLE, events_of, ferreira, judge_vehicle, read
from tests.rules.stories import FLEET, changed
from vidaudit import spans
from vidaudit.rules.context import Context
from vidaudit.sensors.log import Log
from vidaudit.sensors.vehicle import vehicle_signals
from vidaudit.signals import Signals

T_S = np.arange(0, 180, 0.04)
NOTHING = pl.DataFrame(schema={"t_s": pl.Float64})
ACCELERATION, ROTATION = ["ax", "ay", "az"], ["gx", "gy", "gz"]


def pulse(start_s, end_s, size):
    return size * ((start_s <= T_S) & (end_s > T_S))


def drive(mount=0):
    """Synthetic: harsh braking at 40 s, acceleration at 80 s and a corner at 120 s, on a rough road."""
    random = np.random.default_rng(mount)
    forward = pulse(40, 43, -4) + pulse(80, 83, 4) + 0.5 * np.cos(T_S / 3)
    speed = 20 + np.cumsum(forward) * 0.04
    yaw = pulse(120, 124, 0.3)
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    felt = np.column_stack([forward, pulse(120, 124, 4.5), 9.8 + 0 * T_S]) + random.normal(0, 1, (len(T_S), 3))
    rotation = np.outer(yaw, [0, 0, 1]) + random.normal(0, 0.01, felt.shape)
    imu = pl.DataFrame(np.column_stack([T_S, felt @ turn, rotation @ turn]), ["t_s", *ACCELERATION, *ROTATION])
    return imu, pl.DataFrame({"t_s": T_S[::25] + 1, "speed_ms": speed[::25]})  # GPS is a second late


def story(events):
    return [(event.behaviour, round(event.start_s, -1)) for event in sorted(events, key=lambda e: e.start_s)]


NAMED = [("harsh_braking", 40), ("harsh_acceleration", 80), ("harsh_cornering", 120)]


@pytest.mark.parametrize("mount", range(4))
def test_manoeuvres_are_named_at_any_mounting_angle(mount):
    imu, gps = drive(mount)
    assert story(events_of(Log(imu.drop(ROTATION), gps))) == NAMED


def test_a_log_with_gravity_removed_gives_the_same():
    imu, gps = drive()
    linear = imu.with_columns(pl.col(ACCELERATION) - pl.col(ACCELERATION).median())
    assert story(events_of(Log(linear, gps, has_gravity=False))) == NAMED


def test_a_track_from_another_device_names_them_too():
    imu, gps = drive()
    outcomes = judge_vehicle(vehicle_signals(Log(imu, NOTHING)), gps)
    assert story(event for outcome in outcomes for event in outcome.events) == NAMED


def test_with_nothing_to_show_the_direction_they_are_manoeuvres():
    imu, _ = drive()
    assert story(events_of(Log(imu.drop(ROTATION), NOTHING))) == [("harsh_manoeuvre", at) for _, at in NAMED]


def test_gps_alone_shows_braking_and_acceleration_but_cannot_assess_cornering():
    outcomes = judge_vehicle(NOTHING, drive()[1])
    assert [outcome.behaviour for outcome in outcomes] == ["harsh_braking", "harsh_acceleration"]
    assert story(event for outcome in outcomes for event in outcome.events) == NAMED[:2]


def test_a_receiver_that_drops_out_is_not_braking():
    speed = np.full(60, 25.0)
    speed[10], speed[30:36] = 17, 0
    assert events_of(Log(NOTHING, pl.DataFrame({"t_s": np.arange(60.0), "speed_ms": speed}))) == []


def test_sparse_fixes_cannot_assess_braking():
    assert judge_vehicle(NOTHING, drive()[1].gather_every(10)) == []


@pytest.mark.parametrize("put_back_s", [95, 1000])
def test_a_phone_that_is_picked_up_is_unobserved_and_not_harsh(put_back_s):
    tilt = 1.2 * np.convolve(pulse(90, put_back_s, 1), np.ones(25) / 25)[: len(T_S)]
    imu = pl.DataFrame({"t_s": T_S, "ax": 9.8 * np.sin(tilt), "ay": 0.0, "az": 9.8 * np.cos(tilt)})
    [outcome] = judge_vehicle(vehicle_signals(Log(imu, NOTHING)), NOTHING)
    assert outcome.events == []
    assert spans.contains(outcome.observed, [60, 91, 150]).tolist() == [True, False, True]


def test_a_jolt_while_standing_is_not_driving():
    imu, gps = drive()
    assert events_of(Log(imu, gps.with_columns(speed_ms=0.0))) == []


@pytest.mark.parametrize("rows", [0, 1, 100])
def test_a_very_short_log_assesses_nothing(rows):
    assert judge_vehicle(vehicle_signals(Log(drive()[0].head(rows), NOTHING)), NOTHING) == []


def test_speeding_needs_a_limit_and_must_last():
    track = pl.DataFrame({"t_s": T_S, "speed_ms": 25 + pulse(20, 24, 5) + pulse(60, 90, 5)}).gather_every(25)
    assert "speeding" not in [each.behaviour for each in judge_vehicle(NOTHING, track)]
    [event] = judge_vehicle(NOTHING, track, changed(FLEET, "vehicle", speed_limit_kmh=100))[-1].events
    assert (event.start_s, event.end_s) == pytest.approx((60, 90), abs=1)
    assert "108 km/h against a limit of 100" in event.reason


def stops(*standing, creep_ms=0.0):
    t_s = np.arange(2000.0)
    speed = np.where(spans.contains(spans.merge(standing), t_s), creep_ms, 15.0)
    return pl.DataFrame({"t_s": t_s, "speed_ms": speed, "lat_deg": np.cumsum(speed) / 111_195, "lon_deg": 0.0})


def parked(track):
    return Context(Signals(track=track), FLEET, 2000).parked


def test_a_red_light_and_a_creeping_queue_are_not_parking_but_a_long_standstill_is():
    assert parked(stops((100, 200), (1000, 1600))).tolist() == [[1000, 1599]]
    assert len(parked(stops((1000, 1600), creep_ms=0.5))) == 0
    assert len(parked(NOTHING)) == 0


def test_a_gap_between_two_stops_is_never_parking():
    outside = ~pl.col("t_s").is_between(1010, 1590)
    assert len(parked(stops((1000, 1600)).filter(outside))) == 0
    assert len(parked(stops((1000, 1020), (1580, 1600)).filter(outside))) == 0


def test_real_harsh_manoeuvres_are_found_and_ordinary_driving_is_left_alone(data):
    marks, flagged, _ = ferreira()
    assert sum(flagged[label] for label in marks if label != "harsh_acceleration") >= 18
    assert flagged["non_aggressive"] == 0
    assert events_of(read(VEHICLE / "comma2k19_highway/segment.csv.gz")) == []
