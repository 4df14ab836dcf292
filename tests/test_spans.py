import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidaudit import spans

pairs = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=6)


def seconds(of):
    return {t for start, end in of for t in range(int(start), int(end))}


@given(pairs, pairs)
def test_spans_behave_as_sets_of_seconds(first, second):
    a, b = spans.merge(first), spans.merge(second)
    assert seconds(a) == seconds(first)
    assert seconds(spans.union(a, b)) == seconds(a) | seconds(b)
    assert seconds(spans.intersect(a, b)) == seconds(a) & seconds(b)
    assert seconds(spans.subtract(a, b)) == seconds(a) - seconds(b)
    assert spans.total(a) == len(seconds(a))
    assert spans.covered(a, 10, 30) == pytest.approx(len(seconds(a) & set(range(10, 30))))
    assert np.all(np.diff(a.ravel()) > 0)


def test_only_short_gaps_are_bridged():
    assert spans.merge([(0, 1), (1.4, 2), (3, 4)], bridge_s=0.5).tolist() == [[0, 2], [3, 4]]
