"""Labels follow their people through crops and distortions."""

from dataclasses import replace

import markers
import numpy as np
import pytest
from fake_engine import find_markers
from footage import save

from mopn.datasets.photographs import Box, Person, Photograph
from mopn.training.careful.tiles import Tiles
from mopn.training.data.geometric import Distortion, Photographs
from mopn.training.data.store import FrameStore

DIAMETER = 20


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    heads = markers.crowd(48, (1280, 960))
    picture = markers.picture(heads, (1280, 960), diameter=DIAMETER)
    file = save(tmp_path_factory.mktemp("photograph") / "a.bmp", picture)
    people = [Person(x + 0.5, y + 0.5, 6 * (DIAMETER + 1)) for x, y in heads]
    return Photographs([Photograph.of(file, people)], zoom=(0.7, 1.2))


@pytest.mark.parametrize("seed", range(12))
def test_heads_heights_and_the_angle_follow_the_picture(pool, seed):
    often = Distortion(turn_chance=0.6, tilt_chance=0.6, squeeze_chance=0.4, coarse_chance=0.4)
    view, angle, _ = often.draw(pool, np.random.default_rng(seed), FrameStore(), 400)
    centres, diameters = find_markers(view.picture)
    heads, heights = view.labels()
    distances = np.linalg.norm(heads[:, None] - (centres + 0.5), axis=2)
    middle = np.linalg.norm(heads - 200, axis=1).argmin()
    diameter = diameters[distances[middle].argmin()]
    assert distances[middle].min() < 1
    assert heights[middle] == pytest.approx(6 * diameter, rel=0.15)
    x, y = (heads[middle] + 1.4 * diameter * np.array([-np.sin(angle), np.cos(angle)])).astype(int)
    assert view.picture[y, x].max() < 50  # the body


def test_a_tile_depends_only_on_its_number_and_ignores_unplaced_people(pool):
    (photograph,) = pool.photographs
    left_half = replace(photograph, ignored=[Box(0, 0, 640, 960)])
    tiles = Tiles([(1, Photographs([left_half], zoom=(0.25, 0.25)))], 336, 7, seed=0)
    picture, targets = tiles.draw(3)
    tiles.draw(4)
    assert np.array_equal(tiles.draw(3)[0], picture)
    assert targets.density.sum() == pytest.approx(round(targets.density.sum()), abs=1e-3)
    assert (targets.density * targets.labelled).sum() == pytest.approx(
        targets.density.sum() / 2, rel=0.1
    )
