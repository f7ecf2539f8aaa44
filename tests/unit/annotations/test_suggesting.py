"""Choosing the frames that are worth labelling."""

import numpy as np

from mopn.annotations.suggesting import most_varied


def test_suggestions_cover_the_extremes_of_count_and_light():
    counts, lights = np.full(50, 20.0), np.full(50, 120.0)
    counts[[11, 12]], lights[13] = (60, 1), 15
    traits = [[np.array([each]) for each in (counts[n], lights[n], 0, n)] for n in range(50)]
    assert most_varied(traits, 3) == [11, 12, 13]
