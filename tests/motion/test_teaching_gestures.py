import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from vidaudit.cli.learn_gesture import command
from vidaudit.rules.policy import load_policy
from vidaudit.rules.wrist import judge_wrist
from vidaudit.sensors.log import LogSource
from vidaudit.sensors.read import read_log
from vidaudit.sensors.wrist import wrist_signals
from vidaudit.weights import ModelSet

REACHES_S = range(20, 180, 20)


def write_log(path, reaches_s, seed=0):
    """Synthetic: a hand on the wheel that dips and rolls over for four seconds at each reach."""
    random = np.random.default_rng(seed)
    t_s = np.arange(0, 200, 0.04)
    dip = sum(np.sin(np.pi * np.clip((t_s - at) / random.uniform(3.5, 4.5), 0, 1)) ** 2 for at in reaches_s)
    pitch, roll = -0.3 + 1.2 * dip, 0.8 + 0.1 * np.sin(t_s / 3) + 1.3 * dip
    gravity = 9.8 * np.array([np.sin(pitch), -np.cos(pitch) * np.sin(roll), np.cos(pitch) * np.cos(roll)])
    rotation = np.array([-np.gradient(roll, t_s), -np.gradient(pitch, t_s), 0 * t_s])
    values = np.vstack(
        [
            t_s,
            gravity + random.normal(0, 0.2, gravity.shape),
            rotation + random.normal(0, 0.03, rotation.shape),
        ]
    )
    pl.DataFrame(values.T, ["time_s", "ax", "ay", "az", "gx", "gy", "gz"]).write_csv(path, float_precision=3)


def teach(folder, rows):
    write_log(folder / "lesson.csv", REACHES_S)
    (folder / "labels.csv").write_text("\n".join(["file,behaviour,start_s,end_s", *rows]), encoding="utf-8")
    arguments = [folder, "--labels", folder / "labels.csv", "--models", folder / "taught"]
    return CliRunner().invoke(command, list(map(str, arguments)))


def marks(name="fetching_item", file="lesson.csv", starts_s=REACHES_S):
    return [f"{file},{name},{at},{at + 4}" for at in starts_s]


def test_fetching_is_not_assessed_until_taught_and_then_found_in_a_new_log(tmp_path):
    result = teach(tmp_path, marks())
    assert "found 8 of 8 marks; false events: 0" in result.output

    write_log(tmp_path / "wrist.csv", [50, 130], seed=1)
    log = read_log(LogSource((tmp_path / "wrist.csv",), "wrist"))
    before, after = (
        {
            each.behaviour: each
            for each in judge_wrist(wrist_signals(log, None, ModelSet.resolve(models)), load_policy("fleet").wrist)
        }
        for models in (None, tmp_path / "taught")
    )
    assert set(after) - set(before) == {"fetching_item"}
    assert [event.start_s for event in after["fetching_item"].events] == pytest.approx([50, 130], abs=2)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (marks()[:3], "marked 3 times"),
        (marks(file="other.csv"), "other.csv: labelled, but not among the logs"),
        (marks(name="../escape"), "cannot name a behaviour"),
        (marks(starts_s=[20_000]), "after the log's end"),
        ([*marks(), "lesson.csv,fetching_item,0,190"], "at least 60 s"),
        (["lesson.csv,none,,"], "no gesture is marked"),
    ],
)
def test_a_lesson_that_cannot_teach_is_refused_with_its_cause(tmp_path, rows, cause):
    assert cause in str(teach(tmp_path, rows).exception)
    assert not (tmp_path / "taught").exists()
