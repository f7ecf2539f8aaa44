"""The careful model's labels, and the fast model's mined false positives."""

import markers
import numpy as np
import pytest
from fake_engine import HEIGHT_IN_DIAMETERS, FakeEngine, FakeTileEngine, find_markers
from footage import save
from hypothesis import given
from hypothesis import strategies as st

from mopn.training.data.geometric import Photographs, Spot, Spots
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import Syllabus
from mopn.training.lessons import Lessons, mine, model_label

HEADS = [(120, 90), (400, 200)]
DIAMETER_PX = 24


class SeesNobody(FakeTileEngine):
    def decode(self, picture, state=None, motion=None):
        return super().decode(np.zeros_like(picture))


class SeesTwoThirds(FakeTileEngine):
    def decode(self, picture, state=None, motion=None):
        prediction = super().decode(picture)
        prediction.density[:] *= 2 / 3
        return prediction


@pytest.fixture(scope="module")
def picture():
    return markers.picture(HEADS, diameter=DIAMETER_PX)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A plain picture, and one with a thing that the fast model takes for a person."""
    folder = tmp_path_factory.mktemp("empty")
    save(folder / "plain.png", markers.picture(0))
    save(folder / "thing.png", markers.picture(HEADS[1:], diameter=DIAMETER_PX))
    return [folder / "plain.png", folder / "thing.png"]


def test_labels_are_in_the_pictures_own_pixels(picture):
    people = np.array(model_label(picture, FakeTileEngine()))
    assert markers.misses(people[:, :2], HEADS).max() < 8
    assert people[:, 2] == pytest.approx(HEIGHT_IN_DIAMETERS * DIAMETER_PX, rel=0.15)


def test_a_doubtful_picture_gets_no_labels(picture):
    assert model_label(picture, SeesTwoThirds()) == []


def test_a_picture_on_its_side_gets_no_labels():
    five = markers.picture([(x, 200) for x in range(80, 640, 120)], diameter=DIAMETER_PX)
    assert len(model_label(five, FakeTileEngine())) == 5
    assert model_label(np.ascontiguousarray(np.rot90(five)), FakeTileEngine()) == []


@pytest.mark.parametrize("seed", range(3))
def test_mining_finds_the_false_positive_at_any_size(files, seed):
    (spot,) = mine(files, FakeEngine(), SeesNobody(), seed, lambda _: None)
    assert spot.file == files[1]
    assert markers.misses([(spot.x, spot.y)], HEADS[1:]).max() < 25


def test_somebody_whom_the_labels_overlook_is_not_mined(files):
    assert not list(mine(files, FakeEngine(), FakeTileEngine(), 0, lambda _: None))


@given(seed=st.integers(0, 2**32), scale=st.floats(0.6, 1.5))
def test_every_crop_of_a_spot_shows_it_and_labels_nobody(files, seed, scale):
    pool = Spots([Spot(files[1], *HEADS[1], scale)])
    (view,) = pool.draw(np.random.default_rng(seed), FrameStore(), 128, 1)
    assert (len(find_markers(view.picture)[0]), len(view.heads)) == (1, 0)


def test_only_lessons_that_were_found_join_the_mix(files):
    syllabus = Syllabus(
        unlabelled=files,
        empty=files,
        labelled_pools=lambda labelled: [(1, Photographs(labelled, (1, 1)))],
        mined_pools=lambda spots: [(1, Spots(spots))],
    )
    lessons = Lessons.prepare(syllabus, FakeEngine(), FakeTileEngine(), 0, lambda *_: None)
    ((_, pool),) = lessons.pools(syllabus)
    assert [(each.file, len(each.heads)) for each in pool.photographs] == [(files[1], 1)]

    lessons = Lessons.prepare(syllabus, FakeEngine(), SeesNobody(), 0, lambda *_: None)
    ((_, pool),) = lessons.pools(syllabus)
    assert [spot.file for spot in pool.spots] == [files[1]]
