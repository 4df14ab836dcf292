import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vidaudit.rules
from tests.rules.stories import judged, video

RULES = Path(vidaudit.rules.__file__).parent
OF_LOGS = ("phases.py", "wrist.py", "harsh_driving.py", "speeding.py")

DETECTOR = """
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.settings import Timed
from vidaudit.rules.temporal import Cue


class Settings(Timed):
    roll_deg: float


def cue(seat, rule):
    roll = abs(seat["roll_deg"])
    return Cue("leaning", rule, roll / rule.roll_deg, "Leant for {s:.0f} s.", "Roll, degrees", roll, rule.roll_deg)


LEANING = Behaviour("leaning", "Leaning", "distraction", Settings, cue=cue)
"""
STORY = """
from tests.rules.stories import judged, sampled, video
print([event.reason for event in judged(sampled(video(20.4, (3, {"roll_deg": 25}), 10))).events])
"""


def test_a_new_behaviour_is_one_detector_file_one_policy_table_and_one_story(tmp_path):
    shutil.copytree(RULES.parent, tmp_path / "vidaudit")
    shutil.copytree(Path(__file__).parent, tmp_path / "tests" / "rules")
    (tmp_path / "vidaudit/rules/detectors/leaning.py").write_text(DETECTOR, encoding="utf-8")
    with (tmp_path / "vidaudit/rules/policies/fleet.toml").open("a", encoding="utf-8") as policy:
        policy.write("[leaning]\nroll_deg = 20\n")
    done = subprocess.run([sys.executable, "-c", STORY], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.strip() == "['Leant for 3 s.']", done.stderr


def test_a_misspelt_signal_is_an_error_and_not_unobserved():
    with pytest.raises(KeyError, match="yaw_degs"):
        judged(video(5)).seats["driver"]["yaw_degs"]


def test_the_video_rules_keep_their_numbers_in_the_policy():
    numbers = [
        (path.name, node.value)
        for path in RULES.rglob("*.py")
        if path.name not in OF_LOGS
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and type(node.value) in (int, float) and node.value not in (0, 1, 2)
    ]
    assert len(numbers) <= 10, numbers
