"""A quick part of the accuracy benchmark: real clips of people who are in no training set."""

from benchmarks.clips import real_clips
from benchmarks.runs import as_scanned, scan_clips
from vidaudit.workers import Workers


def test_a_third_of_the_real_clips_keep_their_recall_and_precision(data, networks, tmp_path):
    clips = [clip for clip in real_clips() if clip.set != "trucks"][::3]
    with Workers(1) as workers:
        scores = as_scanned(clips, [scan_clips(clips, tmp_path, workers)]).scores()
    assert scores.overall.recall.total >= 20
    assert min(scores.overall.recall.value, scores.overall.precision.value) >= 0.85, scores.mistakes
