"""Properties of stories in which eyes, head, mouth and hands each go their own way, with no calm between."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.stories import ASIDE, EMPTY, FLEET, HIDDEN, SHUT, YAWNING, changed, driven, judged, sampled, video
from vidaudit import spans
from vidaudit.rules.registry import BEHAVIOURS

LEAD_S, STORY_S, TAIL_S = 60, 30, 10  # the lead is attentive, so that the road and the open eye are known
DOWN, BACK = {"pitch_deg": 34, "face_y": 0.5}, {"yaw_deg": 55, "turning_back": 0.9}
OFF_THE_ROAD = [ASIDE, DOWN, BACK]
OBJECTS = [
    {name: score, "hand_to_face": hand}
    for name in ("phone_call", "phone_use", "eating_drinking", "smoking", "vaping")
    for score, hand in ((0.9, 1), (0.55, 5))
]
MOVING = driven((LEAD_S + STORY_S + TAIL_S + 1, 90))


def channel(states):
    """Spells of a sparse step or longer. One that falls wholly between two sparse samples cannot be found."""
    return st.lists(
        st.tuples(st.integers(13, 90).map(lambda tenths: tenths / 10), st.sampled_from(states)), min_size=2, max_size=7
    )


eyes, head = channel([{}, SHUT, SHUT, {"eyes_hidden": 1}]), channel([{}, *OFF_THE_ROAD])
mouth, hands = channel([{}, {}, YAWNING, {"hand_to_mouth": 0.5}]), channel([{}, *OBJECTS])
sight = channel([{}, {}, {}, HIDDEN, EMPTY])
speeds = st.lists(st.tuples(st.integers(3, 20), st.sampled_from([0, 8, 12, None])), max_size=6)


def spells(own):
    edges_s = np.minimum(np.cumsum([0, *(seconds for seconds, _ in own)]), STORY_S).round(1)
    return [(*span, state) for span, (_, state) in zip(pairwise(edges_s), own, strict=True)]


def overlapped(*channels):
    every = [spell for own in channels for spell in spells(own)]
    edges_s = sorted({0, STORY_S, *(edge for *span, _ in every for edge in span)})
    parts = [
        (to_s - from_s, {k: v for a, b, state in every if a <= from_s < b for k, v in state.items()})
        for from_s, to_s in pairwise(edges_s)
    ]
    return video(LEAD_S, *parts, TAIL_S)


def lasting_six_seconds(own, states):
    time = spans.merge([(a + LEAD_S, b + LEAD_S) for a, b, state in spells(own) if state in states])
    return spans.lasting(time, 6)


def assert_findings_cover(judgement, time):
    findings = spans.union(*(e.time for e in judgement.events if e.status == "finding" and e.origin == "video"))
    assert (spans.covered(findings, *time.T) >= spans.lengths(time) - 0.2).all()


@given(eyes, head, mouth, hands)
def test_six_seconds_of_shut_eyes_or_off_the_road_are_a_finding_whatever_else_goes_on(eyes, head, mouth, hands):
    time = spans.union(lasting_six_seconds(eyes, [SHUT]), lasting_six_seconds(head, OFF_THE_ROAD))
    assert_findings_cover(judged(overlapped(eyes, head, mouth), track=MOVING), time)
    assert_findings_cover(judged(overlapped(eyes, head, mouth, hands), track=MOVING), time)


@pytest.mark.parametrize(("rule", "states"), [("eyes_closed", [SHUT]), ("looking_away", OFF_THE_ROAD)])
@given(eyes, head, mouth, hands, st.sets(st.sampled_from([name for name, each in BEHAVIOURS.items() if each.settings])))
def test_switching_off_other_rules_never_takes_such_a_finding_away(rule, states, eyes, head, mouth, hands, off):
    policy = FLEET
    for name in off - {rule}:
        policy = changed(policy, name, enabled=False)
    time = lasting_six_seconds(eyes if rule == "eyes_closed" else head, states)
    assert_findings_cover(judged(overlapped(eyes, head, mouth, hands), policy, track=MOVING), time)


@given(eyes, head, mouth, hands, sight, speeds)
def test_arbitration_loses_no_candidate_and_says_what_it_did(eyes, head, mouth, hands, sight, legs):
    judgement = judged(overlapped(eyes, head, mouth, hands, sight), track=driven((LEAD_S, 12), *legs))
    for candidate in (candidate for result in judgement.results for candidate in result.events):
        events = [event for event in judgement.events if candidate in event.candidates]
        assert any(len(spans.intersect(event.time, candidate.time)) for event in events)
        for event in events:
            as_it_was = (event.behaviour, event.status) == (candidate.behaviour, candidate.status)
            assert as_it_was or event.reason != candidate.reason


@settings(max_examples=60)
@given(eyes, head, mouth, hands, sight)
def test_the_adaptive_scan_gives_the_exhaustive_ones_events(eyes, head, mouth, hands, sight):
    def events(rows):
        found = judged(rows, track=MOVING).events
        return sorted((e.behaviour, e.status, e.severity, round(e.start_s, 2), round(e.end_s, 2)) for e in found)

    rows = overlapped(eyes, head, mouth, hands, sight)
    assert events(sampled(rows, track=MOVING)) == events(rows)
