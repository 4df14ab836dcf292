import re
from xml.etree import ElementTree

import numpy as np
import pytest

from vidaudit import spans
from vidaudit.report import charts, words
from vidaudit.rules.result import Curve


def paths(svg, **attributes):
    found = ElementTree.fromstring(svg).iter("path")
    return "".join(path.get("d") for path in found if attributes.items() <= path.attrib.items())


def numbers(path):
    return np.array(re.findall(r"[\d.]+", path), dtype=float)


def test_a_gap_in_the_signal_is_not_drawn_across():
    values = np.r_[np.ones(10), np.full(5, np.nan), np.zeros(10)]
    svg = charts.signal_plot(Curve("<eyes>", np.arange(25) / 5, values, 0.3), 3, 4)
    assert paths(svg, stroke=charts.LINE).count("M") == 2
    assert "&lt;eyes&gt;" in svg


def test_a_long_signal_is_thinned_without_losing_its_peak():
    values = np.zeros(100_000)
    values[54_321] = 1
    svg = charts.signal_plot(Curve("jolt", np.arange(100_000) / 10, values, 0.5), 0, 10_000)
    assert len(svg) < 8000
    assert np.ptp(numbers(paths(svg, stroke=charts.LINE))[1::2]) > 60


@pytest.mark.parametrize("values", [[], [np.nan], [0.0], [np.inf, 1.0]])
def test_a_signal_with_nothing_in_it_still_draws(values):
    svg = charts.signal_plot(Curve("x", np.arange(len(values), dtype=float), np.array(values), 0), 0, 0)
    assert paths(svg) and "nan" not in svg and "inf" not in svg


def test_a_day_long_timeline_shows_a_brief_event_and_the_unseen_half():
    lanes = [charts.Lane("Nod", [(86_399, 86_400, "high")])]
    svg = charts.timeline(86_400, lanes, {"Eyes": spans.merge([0, 43_200])})
    left, _, right, *_ = numbers(paths(svg, fill=charts.COLOURS["high"]))
    assert right - left >= 2
    seen, unseen = (numbers(paths(svg, fill=colour)) for colour in (charts.SEEN, charts.UNSEEN))
    assert seen[2] == unseen[0]
    assert seen[2] - seen[0] == pytest.approx(unseen[2] - unseen[0], abs=1)


def test_a_route_over_the_date_line_stays_short_and_a_parked_van_has_none():
    assert ">2 km<" in charts.route(np.array([-16.8, -16.8]), np.array([179.96, -179.96]), [])
    assert charts.route(np.full(5, 47.0), np.full(5, 8.0), []) is None


def test_rounding_never_hides_a_finding_or_unseen_time():
    assert (words.rate(0.001), words.rate(0), words.rate(None)) == ("<0.01", "0", "–")
    assert [words.percent(share) for share in (0, 0.001, 0.997, 1)] == ["0%", "<1%", "99%", "100%"]
    assert [words.offset(seconds, True) for seconds in (59.96, 3723.5)] == ["1:00.0", "1:02:03.5"]
