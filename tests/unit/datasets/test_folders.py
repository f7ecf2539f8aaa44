import numpy as np

from mopn.datasets.folders import matlab_points


def test_matlab_tables_of_one_row_and_of_none():
    assert matlab_points(np.array([3.5, 4.5, 1])).tolist() == [[3, 4]]
    assert matlab_points(np.array([])).shape == (0, 2)
