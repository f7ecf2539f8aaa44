import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mopn.flow.estimator import DisFlow


@given(st.integers(1, 90), st.integers(1, 700))
def test_dis_takes_any_size(height, width):
    image = np.random.default_rng(0).integers(0, 255, (height, width), np.uint8)
    flow = DisFlow()(image, image)
    assert flow.shape == (height, width, 2)
    assert np.abs(flow).max() < 0.1
