"""How well the shipped careful model counts rendered crowds. New weights may change this."""

import numpy as np
import pytest

import mopn
from mopn.datasets.synthetic.plaza import Plaza
from mopn.video.frame import resize


@pytest.fixture(scope="module")
def careful():
    return mopn.Counter()


@pytest.fixture(scope="module")
def upright(careful, plaza):
    return careful.count(plaza.picture(6))


def test_a_photograph_is_counted_and_its_heads_are_found(upright, plaza):
    heads = plaza.heads(6)
    assert upright.count == pytest.approx(len(heads), rel=0.1)
    assert np.median(np.linalg.norm(upright.heads[:, None] - heads, axis=2).min(axis=0)) < 4


@pytest.mark.parametrize(
    "change", [np.rot90, lambda picture: resize(picture, (320, 480))], ids=["turned", "squeezed"]
)
def test_a_turned_or_squeezed_one_gets_the_same_count(careful, upright, plaza, change):
    assert careful.count(change(plaza.picture(6))).count == pytest.approx(upright.count, rel=0.1)


@pytest.mark.parametrize("kind", ["black", "noise", "empty plaza"])
def test_nobody_is_counted_where_there_is_nobody(careful, kind):
    pictures = {
        "black": np.zeros((300, 400, 3), np.uint8),
        "noise": np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8),
        "empty plaza": Plaza(0, people=0).picture(0),
    }
    assert careful.count(pictures[kind]).count < 0.5
