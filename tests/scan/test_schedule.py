import numpy as np
import pytest

from vidaudit.measure.schedule import schedule
from vidaudit.signals import MAX_SPARSE_STEP_S
from vidaudit.video.index import FRAME, FrameIndex


def scheduled(keyframe_s, fps=30, seconds=24):
    frames = np.zeros(fps * seconds, FRAME)
    frames["t_s"], frames["whole"] = np.arange(len(frames)) / fps, True
    frames["key"][:: round(keyframe_s * fps)] = True
    (chunk,) = schedule(FrameIndex(0, frames, seconds, 0, False))
    return np.array(chunk.sparse) / fps, np.array(chunk.free) / fps


@pytest.mark.parametrize("fps", [8, 25, 30, 60])
@pytest.mark.parametrize("keyframe_s", [0.5, 1, 1.3, 2, 2.4, 3, 8])
def test_sparse_samples_are_never_further_apart_than_the_rules_allow(keyframe_s, fps):
    assert np.diff(scheduled(keyframe_s, fps, seconds=12)[0]).max() <= MAX_SPARSE_STEP_S


def test_with_a_keyframe_each_two_seconds_most_frames_need_no_decoding():
    sparse, free = scheduled(2)
    assert sparse[:5] == pytest.approx([0, 0.8, 2, 2.8, 4])
    assert not len(free[free < 22])


def test_a_long_way_between_keyframes_is_sampled_densely_at_once():
    assert scheduled(8)[1][:8] == pytest.approx([0, 1, 2, 3, 4, 5, 6, 7])
    assert scheduled(3)[1][:4] == pytest.approx([0, 1, 3, 4])
