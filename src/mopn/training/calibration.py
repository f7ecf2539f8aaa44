"""Fitting the height regressor, which reads people's height off the extractor's features."""

from dataclasses import replace

import numpy as np

from mopn.arrays import Array
from mopn.datasets.targets import density_target
from mopn.engines.base import Engine
from mopn.model.spec import HeightRegressor, pool_over_people
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.photometric import photometric_augment
from mopn.training.data.shots import log_uniform
from mopn.training.data.store import FrameStore

STATURES = (16, 360)  # pixels: beyond what the network counts well, in both directions
SIDE = 256
RIDGE = 0.1


def fit_height_regressor(
    engine: Engine, scenes: CopyPaste, crops: int, seed: int
) -> HeightRegressor:
    """Ridge regression on crops into which people of a known height were pasted."""
    rng, store = np.random.default_rng(seed), FrameStore()
    architecture = engine.spec.architecture
    side = architecture.nearest_side(SIDE)
    rows: list[Array] = []
    heights, weights = [], []
    for _ in range(crops):
        stature = log_uniform(rng, *STATURES)
        shot = replace(scenes, statures=(stature, stature), chance=1).draw(rng, store, side, 1)
        ((picture, heads),) = [
            (view.picture, view.heads) for view in photometric_augment(shot, rng, 1)
        ]
        features = engine.extract(picture)()
        density = engine.decode(features).density
        assert heads is not None
        density = density * (
            density_target(heads, (side, side), architecture.density_stride, 4) > 0
        )
        rows.append(pool_over_people(engine.feature_maps(features), density + 1e-12))
        heights.append(np.log(stature))
        weights.append(min(density.sum(), 3) + 1e-6)
    shares = np.array(weights) / sum(weights)
    table = np.array(rows, float)
    middle, mean_height, spread = shares @ table, shares @ heights, table.std(axis=0) + 1e-3
    table = (table - middle) / spread
    normal = (table.T * shares) @ table + RIDGE * np.eye(table.shape[1])
    slopes = np.linalg.solve(normal, (table.T * shares) @ (heights - mean_height)) / spread
    return HeightRegressor(slopes=tuple(slopes), offset=mean_height - middle @ slopes)
