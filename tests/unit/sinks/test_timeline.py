import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mopn.sinks.report.timeline import Timeline


@given(st.lists(st.tuples(st.floats(0, 1e6), st.integers(0, 99)), min_size=1))
def test_a_timeline_stays_small_and_loses_nothing(points):
    timeline = Timeline(10)
    for moment, value in sorted(points):
        timeline.add(moment, np.array([value]))
    buckets = timeline.buckets.values()
    values = [value for _, value in points]
    assert len(buckets) <= 10
    assert sum(bucket.total for bucket in buckets) == sum(values)
    assert max(bucket.high for bucket in buckets) == max(values)
