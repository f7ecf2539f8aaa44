"""MAE, RMSE, GAME and jitter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mopn.arrays import as_points
from mopn.evaluation.metrics import Comparison, Scores

heads_in_and_around = st.lists(st.tuples(st.floats(-9, 105), st.floats(-9, 73))).map(as_points)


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
    assert (np.diff([comparison.game(splits) for splits in range(4)]) > -1e-9).all()
