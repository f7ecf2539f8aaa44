import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mopn.counting.heads import find_heads
from mopn.datasets.targets import density_target


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 5))), st.floats(-3, 3))
def test_heads_come_back_from_their_density(cells, shift):
    heads = np.reshape(sorted(cells), (-1, 2)) * 20.0 + 10 + shift
    found = find_heads(density_target(heads, (160, 120), 4, 4), (320, 240)) / 2
    assert len(found) == len(heads)
    assert all(np.linalg.norm(found - head, axis=1).min() < 2 for head in heads)


def test_a_dense_patch_gives_a_head_for_each_person():
    density = np.zeros((30, 40), np.float32)
    density[:10, 30:] = 0.8
    heads = find_heads(density, (40, 30))
    assert len(heads) == 80
    assert np.histogram2d(*heads.T, bins=2)[0] == pytest.approx(np.full((2, 2), 20), abs=4)
    assert (heads[:, 0] >= 30).all()
    assert (heads[:, 1] <= 10).all()


def test_near_people_keep_their_heads_beside_a_zoomed_crowd():
    size, near = (1680, 1260), np.float32([(300, 1000), (800, 900), (1400, 1050)])
    far = np.random.default_rng(0).uniform((0, 0), (1680, 300), (130, 2))
    density = 0.9 * density_target(far, size, 7, 5) + density_target(near, size, 7, 45)
    heads = find_heads(density, size, is_zoomed=True)
    assert len(heads) == 120
    assert np.linalg.norm(heads[:, None] - near, axis=2).min(axis=0).max() < 20
    assert np.median(np.linalg.norm(heads[:, None] - far, axis=2).min(axis=1)) < 3.5  # half a cell
