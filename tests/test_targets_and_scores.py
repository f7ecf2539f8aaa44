import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mopn.arrays import as_points
from mopn.datasets.targets import adaptive_sigmas, density_target
from mopn.evaluation.metrics import Comparison, Scores
from mopn.training.ablation import moving_average

heads_in_and_around = st.lists(st.tuples(st.floats(-9, 105), st.floats(-9, 73))).map(as_points)


@given(heads_in_and_around, st.sampled_from([1, 4, 8]), st.none() | st.floats(0.01, 60))
def test_a_target_sums_to_its_number_of_heads(heads, stride, sigma):
    target = density_target(heads, (96, 64), stride, sigma)
    assert target.shape == (64 // stride, 96 // stride)
    assert target.min() >= 0
    assert target.sum() == pytest.approx(len(heads), abs=1e-3)


@pytest.mark.parametrize("stride", [1, 4])
def test_a_bell_has_its_heads_place_and_the_blur_asked_for(stride):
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


def frame(index, predicted, true, clip=0):
    """Everyone is predicted in the top left cell, and stands in the bottom right one."""
    density = np.zeros((8, 8))
    density[0, 0] = predicted
    return Comparison.of(clip, index, density, as_points([(79, 79)] * true), (80, 80))


def test_scores_of_a_worked_example():
    scores = Scores.of(
        [frame(0, 11, 10), frame(1, 7, 10), frame(5, 22, 20), frame(6, 40, 40, clip=1)]
    )
    assert (scores.frames, scores.mae, scores.bias, scores.relative_error) == (4, 1.5, 0, 1.5 / 20)
    assert scores.rmse == pytest.approx((14 / 4) ** 0.5)
    assert scores.game1 == scores.game3 == 40
    assert scores.jitter == 4  # only frames 0 and 1 are neighbours


def test_nobody_and_no_neighbours_give_no_figure():
    scores = Scores.of([frame(0, 1, 0)])
    assert (scores.mae, scores.relative_error, scores.jitter) == (1, None, None)


@given(heads_in_and_around, st.integers(1, 30), st.integers(1, 30))
def test_game_never_falls_as_regions_shrink(heads, rows, columns):
    density = np.random.default_rng(0).random((rows, columns))
    comparison = Comparison.of(0, 0, density, heads, (96, 64))
    assert comparison.game(0) == pytest.approx(abs(density.sum() - len(heads)))
    assert (np.diff([comparison.game(level) for level in range(4)]) > -1e-9).all()


def test_the_moving_average_looks_only_back_and_only_within_a_clip():
    frames = [frame(0, 2, 0), frame(1, 4, 0), frame(2, 10, 0), frame(0, 50, 0, clip=1)]
    assert [each.error for each in moving_average(frames, 2)] == [2, 3, 7, 50]
