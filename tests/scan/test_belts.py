"""Real clips of people who are in no training set, played to and fro to last 45 s."""

import pytest

from benchmarks.footage import clip_frames
from samples.portrait import write_video


@pytest.mark.parametrize(
    ("name", "seconds", "rows", "findings", "observed"),
    [
        ("car_mono_neg_driving_seatbelt.mp4", 12, None, 0, True),
        ("long_neg_hand_gestures.avi", 4, None, 1, True),
        ("long_neg_hand_gestures.avi", 4, 200, 0, False),
    ],
)
def test_only_a_chest_in_view_with_no_belt_is_a_finding(scan, tmp_path, data, name, seconds, rows, findings, observed):
    frames = [frame[:rows] for frame in clip_frames(name, 10)[: 10 * seconds]]
    found = scan(write_video(tmp_path / "cab.mp4", ([*frames, *frames[::-1]] * 6)[:450]))
    assert found.events.filter(behaviour="seat_belt", status="finding").height == findings
    assert ("seat_belt" not in found.records[0].not_assessed) == observed
