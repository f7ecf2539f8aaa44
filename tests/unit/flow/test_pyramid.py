from dataclasses import replace

import numpy as np
import pytest
from footage import texture
from hypothesis import given
from hypothesis import strategies as st

from mopn.flow.pyramid import FlowPyramid, PyramidLevel
from mopn.model.presets import FAST
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

SPEC = FAST.with_sizing(Sizing(min_pixels=640 * 480, max_pixels=1024 * 768))


def test_every_level_measures_a_shift_in_its_own_cells():
    scene = texture(0, (700, 540), blur=10)
    pyramid = FlowPyramid(SPEC)
    assert pyramid.advance(Frame.of(scene[20:500, 20:660]), (640, 480)) is None
    levels = pyramid.motion_inputs(pyramid.advance(Frame.of(scene[12:492, 36:676]), (640, 480)))
    for level, stride in zip(levels, (32, 16, 8), strict=True):
        assert level.shape == (3, 480 // stride, 640 // stride)
        right, down, mismatch = np.median(level, axis=(1, 2))
        assert (right * stride, down * stride) == pytest.approx((16, -8), abs=1)
        assert mismatch < 0.3


@given(st.integers(-4, 4), st.integers(-4, 4))
def test_two_steps_of_flow_add_up(first, second):
    start = texture(0)[..., 0].copy()
    middle, end = np.roll(start, first, axis=1), np.roll(start, (second, first), axis=(0, 1))
    step = PyramidLevel(middle, start, np.full((128, 160, 2), (-first, 0), np.float32))
    both = step.then(replace(step, image=end, flow=np.full_like(step.flow, (0, -second))))
    assert not both.mismatch[4:-4, 4:-4].any()
