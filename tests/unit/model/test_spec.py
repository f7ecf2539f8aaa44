import pytest
from hypothesis import given
from hypothesis import strategies as st

from mopn.model.presets import FAST
from mopn.video.sizing import Sizing

SPEC = FAST.with_sizing(Sizing(min_pixels=640 * 480, max_pixels=1024 * 768))


@given(st.integers(200, 8000), st.floats(0.3, 3))
def test_the_working_size_keeps_the_shape_within_the_models_range(width, shape):
    height = round(width * shape)
    across, down = SPEC.working_size((width, height))
    assert across % 32 == down % 32 == 0
    assert 0.9 * 640 * 480 < across * down < 1.1 * 1024 * 768
    assert down / across == pytest.approx(shape, rel=0.1)
