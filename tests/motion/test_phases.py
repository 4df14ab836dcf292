from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from tests.rules.stories import COCKPIT
from vidaudit import spans
from vidaudit.rules.phases import METRES_PER_FOOT, airborne, flight_phases, sterile
from vidaudit.sensors.log import LogSource
from vidaudit.sensors.read import read_log

WHOLE = ["parked", "taxi", "take-off", "climb", "cruise", "descent", "approach", "landing", "taxi", "parked"]


def track_through(*points):
    """Synthetic, from (seconds, knots, feet)."""
    at_s, knots, feet = np.array(points, float).T
    t_s = np.arange(0, at_s[-1] + 1, 2)
    feet = np.interp(t_s, at_s, feet) + np.random.default_rng(0).normal(0, 10, len(t_s))
    return pl.DataFrame(
        {"t_s": t_s, "speed_ms": np.interp(t_s, at_s, knots) * 0.5144, "altitude_m": feet * METRES_PER_FOOT}
    )


def flight(field_ft=100, cruise_ft=35_000):
    step_ft = field_ft + 0.4 * (cruise_ft - field_ft)
    return track_through(
        *[
            (0, 0, field_ft),
            (100, 0, field_ft),
            (110, 15, field_ft),
            (400, 15, field_ft),
            (440, 140, field_ft),
        ],
        *[(700, 250, step_ft), (900, 250, step_ft), (1300, 400, cruise_ft), (3000, 400, cruise_ft)],
        *[
            (3700, 130, field_ft),
            (3740, 15, field_ft),
            (3900, 15, field_ft),
            (3910, 0, field_ft),
            (4000, 0, field_ft),
        ],
    )


def names(track, duration_s=4000):
    phases = flight_phases(track, duration_s, COCKPIT.phases)
    assert (phases[0][0], phases[-1][1]) == (0, duration_s)
    assert all(before[1] == after[0] for before, after in pairwise(phases))
    return [name for _, _, name in phases]


def is_sterile(track, *t_s):
    return spans.contains(sterile(track, flight_phases(track, 4000, COCKPIT.phases), COCKPIT), t_s).tolist()


@pytest.mark.parametrize(("field_ft", "cruise_ft"), [(100, 35_000), (13_300, 38_000), (500, 6500)])
def test_a_whole_flight_from_any_airfield_at_any_level(field_ft, cruise_ft):
    assert names(flight(field_ft, cruise_ft)) == WHOLE


def test_a_tracker_that_writes_zero_on_a_high_airfield():
    rolling = (pl.col("t_s") <= 440) | (pl.col("t_s") >= 3700)
    track = flight(5400).with_columns(altitude_m=pl.when(rolling).then(0).otherwise("altitude_m"))
    ends_s, true_ends_s = (
        [end for _, end, _ in flight_phases(each, 4000, COCKPIT.phases)] for each in (track, flight(5400))
    )
    assert ends_s == pytest.approx(true_ends_s, abs=10)


def test_taxiing_needs_no_altitude_but_flying_does():
    track = flight().with_columns(altitude_m=pl.when(pl.col("t_s").is_between(430, 2000)).then("altitude_m"))
    assert names(track) == [*WHOLE[:5], "unknown", "taxi", "parked"]


def test_sterile_is_taxi_and_low_flight_but_never_cruise():
    assert is_sterile(flight(), 50, 200, 500, 1000, 2000, 3600, 3800) == [0, 1, 1, 0, 0, 1, 1]
    assert is_sterile(flight(500, 6500), 1000, 2000) == [1, 0]
    assert is_sterile(flight(13_300, 38_000), 445, 800, 3690) == [1, 0, 1]


def test_airborne_runs_from_roll_to_roll():
    assert airborne(flight_phases(flight(), 4000, COCKPIT.phases)) == pytest.approx(np.array([[406, 3733]]), abs=2)


def test_a_long_gap_is_bridged_high_up_and_unknown_low_down():
    outside = ~pl.col("t_s").is_between(1600, 2600)
    assert names(flight().filter(outside)) == WHOLE
    assert names(flight(500, 6500).filter(outside)) == [*WHOLE[:5], "unknown", *WHOLE[4:]]


def test_logs_that_start_or_end_in_the_air():
    assert names(flight().filter(pl.col("t_s") > 2000)) == ["unknown", *WHOLE[4:]]
    assert names(flight().filter(pl.col("t_s") < 1200)) == [*WHOLE[:4], "unknown"]


def test_a_trip_that_shows_part_of_a_longer_track():
    assert names(flight().with_columns(pl.col("t_s") - 750), 100) == ["climb"]


def test_slow_flight_into_a_headwind_is_not_taxiing():
    slow = pl.when(pl.col("t_s").is_between(2000, 2100)).then(12).otherwise("speed_ms")
    assert names(flight(500, 6500).with_columns(speed_ms=slow)) == WHOLE


def test_a_rejected_take_off_never_climbs():
    track = track_through((0, 15, 300), (100, 15, 300), (130, 100, 300), (160, 15, 300), (300, 15, 300))
    assert names(track, 300) == ["taxi", "take-off", "taxi"]


def test_without_a_track_the_phase_is_unknown():
    nothing = pl.DataFrame(schema={"t_s": pl.Float64})
    assert names(nothing) == ["unknown"]
    assert is_sterile(nothing, 10) == [0]


@pytest.mark.parametrize(
    ("file", "expected"),
    [("garmin_g1000/garmin_g1000.csv", WHOLE[1:4]), ("flightradar24/JL516_3376ab31.csv", WHOLE[:8])],
)
def test_real_tracks(data, file, expected):
    track = read_log(LogSource((data / "sensors/formats" / file,), "vehicle")).gps
    assert names(track, track["t_s"][-1]) == expected
