import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mopn.video.decoding import Clock


@given(st.lists(st.none() | st.floats(0, 1e5), min_size=1))
def test_time_always_moves_forward(stamps):
    times = list(map(Clock(rate=25).read, stamps))
    assert times[0] == 0
    assert (np.diff(times) > 0).all()


def test_time_goes_on_when_timestamps_start_again():
    assert list(map(Clock(rate=10).read, [50, 50.1, 0, 0.5])) == pytest.approx([0, 0.1, 0.2, 0.7])
