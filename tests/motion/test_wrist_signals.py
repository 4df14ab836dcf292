import numpy as np
import polars as pl
import pytest

from models.recipes.gestures import read_parts
from vidaudit.errors import InputError
from vidaudit.rules.policy import load_policy
from vidaudit.rules.wrist import judge_wrist
from vidaudit.sensors import wrist_paper
from vidaudit.sensors.gesture_match import BAND_FRAMES, dtw_distances
from vidaudit.sensors.log import Log
from vidaudit.sensors.wrist import wrist_signals
from vidaudit.weights import SHIPPED_MODELS


def signals_of(imu, wrist=None, **more):
    return wrist_signals(Log(imu, pl.DataFrame(), **more), wrist, SHIPPED_MODELS)


def gestures_in(imu, wrist=None):
    outcomes = judge_wrist(signals_of(imu, wrist), load_policy("fleet").wrist)
    return {event.behaviour for outcome in outcomes for event in outcome.events}


def resting(duration_s=30, rate_hz=50):
    t_s = np.arange(duration_s * rate_hz) / rate_hz
    noise = np.random.default_rng(0).normal(0, [0.02] * 3 + [0.005] * 3, (len(t_s), 6))
    values = noise + np.array([-1, -3.7, 9, 0, 0, 0])
    return pl.DataFrame(np.column_stack([t_s, values]), ["t_s", "ax", "ay", "az", "gx", "gy", "gz"])


@pytest.fixture(scope="module")
def ha24(data):
    parts = read_parts("ha24_watch/ha24.parquet", "label", "subject", "recording")
    return {label: imu for (label, subject, _), imu in parts.items() if subject == 2}


def test_batched_dtw_agrees_with_the_library():
    dtw_ndim = pytest.importorskip("dtaidistance.dtw_ndim")
    windows, templates = np.split(np.random.default_rng(0).normal(size=(135, 20, 4)), [131])
    expected = [[dtw_ndim.distance_fast(a, b, window=BAND_FRAMES + 1) for b in templates] for a in windows]
    found = dtw_distances(windows.astype(np.float32), templates.astype(np.float32))
    assert found == pytest.approx(np.array(expected) / np.sqrt(20), rel=1e-4)


def test_the_matching_degree_is_the_templates_length_over_the_paths():
    dtw = pytest.importorskip("dtaidistance.dtw")
    for values, template in np.random.default_rng(1).uniform(0, 100, (10, 2, wrist_paper.LENGTH)):
        path = dtw.warping_path(template, values, inner_dist="euclidean")
        assert wrist_paper.matching_degree(values, template) == len(template) / len(path)
    assert wrist_paper.matching_degree(template, template) == 1


def test_lcs_takes_values_within_the_tolerance_as_equal():
    assert wrist_paper.lcs_length(np.array([52.0, 900, 253, 400]), np.array([0.0, 200, 400, 600])) == 2


def test_a_window_with_missing_samples_is_matched_by_lcs():
    turning = resting(12).with_columns(gx=pl.when(pl.col("t_s") >= 2).then(2.0).otherwise(0))
    [(start_s, values)] = wrist_paper.triggered_windows(
        turning.filter(~pl.col("t_s").is_between(4, 5), pl.col("t_s") < 10)
    )
    assert start_s == pytest.approx(2, abs=0.06)
    assert wrist_paper.matching_degree(values, np.full(wrist_paper.LENGTH, 115)) == pytest.approx(0.8, abs=0.02)


def test_a_resting_hand_is_no_gesture_and_never_triggers_the_papers_method():
    assert gestures_in(resting()) == set()
    assert signals_of(resting())["degree_smoking"].max() == 0


def test_no_window_spans_a_hole_however_long():
    imu = pl.concat([resting(10), resting(10).with_columns(pl.col("t_s") + 500_000)])
    assert signals_of(imu)["t_s"].to_list() == [start + 2.5 + n for start in (0, 500_000) for n in range(5)]


@pytest.mark.parametrize("rows", [0, 1, 200])
def test_a_log_shorter_than_a_window_assesses_nothing(rows):
    assert judge_wrist(signals_of(resting().head(rows)), load_policy("fleet").wrist) == []


def test_a_gyroscope_of_zeros_counts_as_none_and_the_papers_method_is_then_not_assessed():
    signals = signals_of(resting().with_columns(gx=0.0, gy=0.0, gz=0.0))
    assert signals.equals(signals_of(resting().drop("gx", "gy", "gz")))
    assert judge_wrist(signals, load_policy("classic").wrist) == []


def test_logs_that_cannot_show_gestures_are_refused():
    with pytest.raises(InputError, match="gravity"):
        signals_of(resting(), has_gravity=False)
    with pytest.raises(InputError, match="this log has 5"):
        signals_of(resting(rate_hz=5))


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("drinking", {"eating_drinking"}),
        ("making_a_phone_call", {"phone_call"}),
        ("typing_on_a_smartphone", {"phone_use"}),
        ("writing_with_a_pen", set()),
    ],
)
def test_real_gestures_read_alike_however_they_were_logged(ha24, label, expected):
    imu = ha24[label]
    mirrored = imu.with_columns(-pl.col("ax", "gy", "gz"))
    assert gestures_in(imu) == expected
    assert gestures_in(imu.gather_every(5)) == expected
    assert gestures_in(imu.drop("gx", "gy", "gz")) == expected
    assert gestures_in(mirrored) == gestures_in(mirrored, "left") == expected
    assert gestures_in(imu.with_columns(-pl.col("ax", "ay", "gx", "gy")), "right") == expected


def test_real_driving_is_no_gesture(data):
    for imu in read_parts("driving_applewatch/driving.parquet", "recording").values():
        assert gestures_in(imu.with_columns(-pl.col("ax", "ay", "az"))) == set()
