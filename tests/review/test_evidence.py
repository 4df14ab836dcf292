import shutil
from unittest.mock import Mock

import av
import cv2
import polars as pl
import pytest

from tests.review.film import DRIVER, PASSENGER, clock_s, detail, filmed_trip, is_marked
from tests.scoring.trips import events_of
from vidaudit.errors import InputError
from vidaudit.evidence.gather import gather_stills, start_clips
from vidaudit.evidence.scenes import MAX_CLIP_S, clip_span, scene_of
from vidaudit.signals import Signals
from vidaudit.weights import SHIPPED_MODELS
from vidaudit.workers import InProcess


def store(results, card, *found, blind=False):
    record, signals = filmed_trip(card)
    events = events_of(record, *(found or [("phone_call", 6, 10)]))
    results.save(record, events, Signals(signals.video.select("t_s", "seat")) if blind else signals)
    return results, [record], events


def stills(stored, workers=None):
    (evidence,) = gather_stills(*stored, workers or InProcess(), SHIPPED_MODELS).values()
    return evidence


def clip(stored, workers=None):
    (task,) = start_clips(*stored, workers or InProcess(), SHIPPED_MODELS).values()
    return task.result()


def read(still):
    return cv2.imread(str(still.path))[..., ::-1]


def test_stills_show_their_moments_across_files_with_the_passenger_blurred(results, card):
    evidence = stills(store(results, card))
    assert [(s.moment, s.trip_s) for s in evidence.stills] == [("before", 4), ("during", 8), ("after", 12)]
    for still in evidence.stills:
        assert clock_s(read(still)) == pytest.approx(still.trip_s, abs=0.25)
        assert detail(read(still), PASSENGER) < 0.15 < 0.6 < detail(read(still), DRIVER)
    assert [is_marked(read(still)) for still in evidence.stills] == [False, True, False]


def test_a_clip_runs_across_files_and_every_frame_is_blurred(results, card):
    with av.open(str(clip(store(results, card)))) as mp4:
        assert (mp4.streams.video[0].codec_context.name, mp4.streams.video[0].codec_context.pix_fmt) == (
            "h264",
            "yuv420p",
        )
        frames = [(each.time, each.to_ndarray(format="rgb24")) for each in mp4.decode()]
    assert frames[-1][0] == pytest.approx(7.5, abs=0.2)
    for t_s, rgb in frames:
        assert clock_s(rgb) == pytest.approx(4 + t_s, abs=0.4)
        assert detail(rgb, PASSENGER) < 0.15 < 0.5 < detail(rgb, DRIVER)


def test_where_nobody_is_known_as_the_subject_everybody_is_blurred(results, card):
    rgb = read(stills(store(results, card, blind=True)).stills[1])
    assert max(detail(rgb, DRIVER), detail(rgb, PASSENGER)) < 0.15


def test_pictures_are_made_once_and_outlive_the_footage(results, card):
    stored = store(results, card, ("yawn", 0, 1))
    first = stills(stored), clip(stored)
    assert [still.moment for still in first[0].stills] == ["during", "after"]
    shutil.rmtree(card)
    workers = Mock(wraps=InProcess())
    assert (stills(stored, workers), clip(stored, workers)) == first
    assert not workers.submit.called


@pytest.mark.parametrize("fate", ["no longer", "changed"])
def test_footage_that_is_gone_or_recorded_over_gives_a_note_and_no_picture(results, card, fate):
    stored = store(results, card, ("yawn", 3, 4))
    (card / "1.mp4").unlink()
    if fate == "changed":
        shutil.copy(card / "2.mp4", card / "1.mp4")
    evidence = stills(stored)
    assert not evidence.stills
    assert fate in evidence.note
    with pytest.raises(InputError, match=fate):
        clip(stored)


def test_an_event_after_the_camera_stopped_has_no_evidence(results, card):
    stored = store(results, card, ("harsh_braking", 30, 31))
    assert (stills(stored).stills, stills(stored).note) == ([], None)
    assert start_clips(*stored, InProcess(), SHIPPED_MODELS) == {}


def test_the_clip_of_a_long_event_is_cut_around_its_best_moment(card):
    record, _ = filmed_trip(card)
    record.files[1].duration_s = 600
    video = pl.DataFrame({"t_s": [20.0, 200, 300], "smoking": [0.6, 0.95, 0.6], "smoking_x": 0.5, "smoking_y": 0.5})
    start_s, end_s = clip_span(scene_of(record, video, "driver", "smoking", (10, 310)))
    assert start_s < 200 < end_s == start_s + MAX_CLIP_S


def test_the_picture_of_drowsiness_is_taken_while_the_eyes_are_shut(card):
    record, signals = filmed_trip(card)
    video = signals.video.with_columns(eyes_shut=pl.when(pl.col("t_s").is_between(2, 3)).then(4).otherwise(-4))
    scene = scene_of(record, video, "driver", "drowsiness", (1, 15))
    assert 2 <= scene.focus_s <= 3
    assert scene.telling.ravel() == pytest.approx([1.9, 3.1])


def test_a_sleeping_crew_is_shown_whole(results, card):
    record, signals = filmed_trip(card, seats=["left", "right"], is_flight=True)
    other = {"face_x": 125 / 640, "face_y": 125 / 360, "face_size": 50 / 640}
    video = pl.concat(
        [signals.video.with_columns(seat=pl.lit("left")), signals.video.with_columns(seat=pl.lit("right"), **other)]
    )
    for behaviour, shown in (("crew_asleep", True), ("eyes_closed", False)):
        events = events_of(record, (behaviour, 2, 6), seat="left")
        results.save(record, events, Signals(video.sort("t_s")))
        rgb = cv2.imread(str(stills((results, [record], events)).stills[1].path))[..., ::-1]
        assert detail(rgb, DRIVER) > 0.5
        assert detail(rgb, PASSENGER) > 0.5 if shown else detail(rgb, PASSENGER) < 0.15
