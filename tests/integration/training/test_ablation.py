"""The ablation's moving average."""

import numpy as np

from mopn.evaluation.metrics import Comparison
from mopn.training.ablation import moving_average


def frame(index, error, clip=0):
    return Comparison(clip, index, predicted=np.array([[error]]), true=np.zeros((1, 1)))


def test_the_moving_average_looks_only_back_and_only_within_a_clip():
    frames = [frame(0, 2), frame(1, 4), frame(2, 10), frame(0, 50, clip=1)]
    assert [each.error for each in moving_average(frames, 2)] == [2, 3, 7, 50]
