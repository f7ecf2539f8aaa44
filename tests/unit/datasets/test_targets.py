"""Target density maps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mopn.arrays import as_points
from mopn.datasets.targets import adaptive_sigmas, density_target

heads_in_and_around = st.lists(st.tuples(st.floats(-9, 105), st.floats(-9, 73))).map(as_points)


@given(heads_in_and_around, st.sampled_from([1, 4, 8]), st.none() | st.floats(0.01, 60))
def test_a_target_sums_to_its_number_of_heads(heads, stride, sigma):
    target = density_target(heads, (96, 64), stride, sigma)
    assert target.shape == (64 // stride, 96 // stride)
    assert target.min() >= 0
    assert target.sum() == pytest.approx(len(heads), abs=1e-3)


@pytest.mark.parametrize("stride", [1, 4])
def test_a_gaussian_has_its_heads_place_and_the_blur_asked_for(stride):
    target = density_target(as_points([70.3, 41]), (128, 96), stride, sigma=5)
    y, x = (np.indices(target.shape) + 0.5) * stride
    assert ((x * target).sum(), (y * target).sum()) == pytest.approx((70.3, 41), abs=0.02)
    assert np.sqrt(((x - 70.3) ** 2 * target).sum()) == pytest.approx(5, abs=0.02)


@given(heads_in_and_around, st.sampled_from([1, 4, 8]), st.floats(0.5, 60))
def test_a_target_is_the_sum_of_its_heads_and_mirrors_with_them(heads, stride, sigma):
    def target(points):
        return density_target(points, (96, 64), stride, sigma)

    assert target(heads[::2]) + target(heads[1::2]) == pytest.approx(target(heads), abs=1e-4)
    assert target(heads * (-1, 1) + (96, 0))[:, ::-1] == pytest.approx(target(heads), abs=1e-3)


def test_adaptive_blur_follows_the_three_nearest_neighbours():
    heads = as_points([(0, 0), (10, 0), (0, 20), (-30, 0), (500, 500)])
    assert adaptive_sigmas(heads)[0] == pytest.approx(0.3 * 20)
