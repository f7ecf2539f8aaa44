"""Counting on tiles, at the size that suits each part of a picture."""

import markers
import numpy as np
import pytest
from fake_engine import FakeTileEngine
from hypothesis import given
from hypothesis import strategies as st

from mopn.counting.pipeline import count_frames
from mopn.counting.tiles import predict_tiles
from mopn.model.prediction import Prediction
from mopn.model.presets import CAREFUL
from mopn.video.frame import Frame, resize
from mopn.video.sizing import Sizing

FIRST_SIZE = (588, 448)
LARGE = (2352, 1792)
SIX = np.array([(x, y) for x in (80, 190, 480) for y in (60, 350)])  # each in only one tile


def count(picture, engine=None, **more):
    frame = Frame.of(np.ascontiguousarray(picture))
    ((_, result),) = count_frames([frame], engine or FakeTileEngine(), runs_ahead=False, **more)
    return result


def test_a_packed_crowd_is_counted_up_and_people_who_stand_apart_are_not():
    packed = [(200 + 20 * column, 60) for column in range(4)]
    assert count(markers.picture(SIX, FIRST_SIZE, diameter=18)).count == pytest.approx(6, abs=0.01)
    assert 4.2 < count(markers.picture(packed, FIRST_SIZE, diameter=18)).count < 4.6


class RedEngine(FakeTileEngine):
    """Gives each cell's red as its density, so that a misplaced tile shows."""

    def decode(self, picture, state=None, motion=None):
        return Prediction({"density": picture[::7, ::7, 0].astype(np.float32)}, [])


@given(rows=st.integers(1, 140), columns=st.integers(1, 140))
def test_tiles_put_every_cell_back_in_its_place(rows, columns):
    picture = np.random.default_rng(0).integers(1, 255, (7 * rows, 7 * columns, 3), np.uint8)
    outputs, is_covered = predict_tiles(picture, RedEngine())
    assert is_covered.all()
    np.testing.assert_allclose(outputs["density"], picture[::7, ::7, 0], rtol=1e-5)


def test_people_of_a_good_size_take_four_tiles():
    engine = FakeTileEngine()
    result = count(markers.picture(SIX, FIRST_SIZE, diameter=22), engine)
    assert result.count == pytest.approx(6, abs=0.01)
    assert (result.working_size, len(engine.extracted)) == (FIRST_SIZE, 4)


def test_only_the_part_with_small_people_is_counted_again():
    size, near, far = (1176, 896), [(700, 500), (1000, 600)], [(60, 60), (130, 70), (200, 50)]
    picture = markers.picture(near, size, diameter=44)
    picture[:200, :300] = markers.picture(far, size, diameter=18)[:200, :300]
    result = count(picture, engine := FakeTileEngine())
    assert (result.working_size, result.density.shape) == (size, (128, 168))
    assert result.count == pytest.approx(5, abs=0.1)
    assert markers.misses(result.heads, [*near, *far]).max() < 14
    assert 4 < len(engine.extracted) <= 4 + 2


def test_a_large_picture_is_searched_for_people_too_small_to_show_at_first():
    picture = markers.picture(5, LARGE, diameter=6)
    assert count(resize(picture, FIRST_SIZE)).count == 0
    assert count(picture).count == pytest.approx(5, abs=0.2)


def test_no_size_is_counted_beyond_the_limit():
    zoom = CAREFUL.scale.zoom.model_copy(update={"max_pixels": 2_000_000})
    spec = CAREFUL.model_copy(update={"scale": CAREFUL.scale.model_copy(update={"zoom": zoom})})
    picture = markers.picture(5, LARGE, diameter=14)
    assert count(picture).working_size[0] >= LARGE[0]
    assert count(picture, FakeTileEngine(spec)).working_size == (1176, 896)


def test_a_close_up_is_counted_again_in_one_tile():
    engine = FakeTileEngine()
    result = count(markers.picture([(120, 100)], FIRST_SIZE, diameter=190), engine)
    assert result.count == pytest.approx(1, abs=0.05)
    assert len(engine.extracted) == 4 + 1


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_turned_picture_is_counted_upright_and_its_density_turned_back(quarter_turns):
    picture = markers.picture(SIX, FIRST_SIZE, diameter=18)
    turned = count(np.rot90(picture, quarter_turns))
    np.testing.assert_allclose(turned.density, np.rot90(count(picture).density, quarter_turns))


def test_a_chosen_size_is_the_only_one():
    engine = FakeTileEngine(CAREFUL.with_sizing(Sizing.of(336 * 336)))
    result = count(markers.picture(3, (672, 672), diameter=12), engine)
    assert (result.count, len(engine.extracted)) == (pytest.approx(3), 1)


def test_progress_only_rises():
    shares = []
    count(markers.picture(5, LARGE, diameter=6), on_progress=shares.append)
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < shares[-1] <= 1


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
def test_a_picture_of_any_shape_is_counted(size):
    assert count(np.full((size[1], size[0], 3), 99, np.uint8)).count == 0
