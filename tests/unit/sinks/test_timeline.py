import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mopn.clock import DAY, Stretch, time_zone
from mopn.sinks.pace import Pace
from mopn.sinks.report.scales import ElapsedTime, LocalTime
from mopn.sinks.report.timeline import Bucket, Timeline

ZONES = ("Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago")
LATE_MARCH = 1_774_400_000  # of 2026; within 15 days, the clocks change in three of those


@given(
    st.lists(st.tuples(st.integers(0, 15 * DAY), st.integers(0, 99)), min_size=1),
    st.sampled_from([ElapsedTime(), *(LocalTime(time_zone(name)) for name in ZONES)]),
)
def test_a_timeline_stays_small_and_loses_nothing(points, scale):
    points = sorted((LATE_MARCH + time, value) for time, value in points)
    timeline = Timeline(scale, LATE_MARCH, 40)
    for time, value in points:
        timeline.add(time, Bucket.of_frame(time, np.array([value, np.nan])))
        timeline.cover(Stretch(time, time + 1))
    assert len(timeline.buckets) <= 42
    assert sum(timeline.seen.values()) == pytest.approx(len(points), abs=1e-3)
    assert sum(bucket.frames for bucket in timeline.buckets.values()).tolist() == [len(points), 0]
    for when, bucket in timeline.buckets.items():
        inside = [point for point in points if when.start <= point[0] < when.end]
        assert bucket.total[0] == sum(value for _, value in inside)
        assert (bucket.peak_time[0], bucket.high[0]) == max(inside, key=lambda point: point[1])


@pytest.mark.parametrize(
    ("steps", "outages"),
    [
        ([5] * 9, []),
        ([1, 1, 1, 2] * 3, []),
        ([0.04] * 9 + [0.5] + [0.04] * 9, []),
        ([0.1] * 9 + [30] * 9 + [0.1] * 9, []),
        ([5] * 9 + [60] + [5] * 9, [55]),
        ([0.1] * 9 + [60, 60] + [0.1] * 9, [59.9, 59.9]),
        ([0.1] * 9 + [3], [2.9]),
    ],
)
def test_an_outage_is_a_step_unlike_those_around_it(steps, outages):
    pace, times = Pace(), np.cumsum([0, *steps])
    settled = [*filter(None, map(pace.add, times, times)), *pace.finish()]
    starts, ends = np.array([stretch for stretch, _ in settled]).T
    assert [item for _, item in settled] == list(times)
    assert starts.tolist() == times.tolist()
    assert [gap for gap in (starts[1:] - ends[:-1]).round(3) if gap] == outages
