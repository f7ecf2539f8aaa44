"""Fitting the height regressor, which reads people's height off the extractor's features."""

from dataclasses import dataclass, replace

import numpy as np

from mopn.arrays import Array, size_of
from mopn.datasets.targets import density_target
from mopn.engines.base import Engine
from mopn.model.spec import HeightRegressor, pool_over_people
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.photometric import photometric_augment
from mopn.training.data.shots import View, log_uniform
from mopn.training.data.store import FrameStore


@dataclass(frozen=True)
class CalibrationSettings:
    """How the height regressor is fitted."""

    max_crops: int = 1500
    """The crops that it is fitted to, unless the run has fewer training frames."""
    crop_side_px: int = 256
    """Their size."""
    person_heights_px: tuple[float, float] = (16, 360)
    """The range of the pasted people: beyond what the network counts well, in both directions."""
    head_sigma_px: float = 4
    """Density outside a Gaussian of this width around each head is a false positive, and unused."""
    full_weight_people: float = 3
    """A crop weighs as much as the people who were found in it, up to this many."""
    ridge: float = 0.1
    """The penalty on the slopes of standardised features. More gives a flatter fit."""


SETTINGS = CalibrationSettings()


def _features_of_people(engine: Engine, view: View) -> tuple[Array, float]:
    """Averages the features over the people who are found, and counts those people."""
    assert view.heads is not None
    features = engine.extract(view.picture)()
    stride = engine.spec.architecture.density_stride
    target = density_target(view.heads, size_of(view.picture), stride, SETTINGS.head_sigma_px)
    density = engine.decode(features).density * (target > 0)
    return pool_over_people(engine.feature_maps(features), density + 1e-12), density.sum()


def _ridge_regression(features: Array, log_heights: Array, weights: Array) -> HeightRegressor:
    """Fits to one row of features for each crop. The weights sum to one."""
    mean_features = weights @ features
    mean_log_height = weights @ log_heights
    deviations = features.std(axis=0) + 1e-3
    standardised = (features - mean_features) / deviations
    weighted = standardised.T * weights
    normal_matrix = weighted @ standardised + SETTINGS.ridge * np.eye(features.shape[1])
    slopes = np.linalg.solve(normal_matrix, weighted @ (log_heights - mean_log_height)) / deviations
    return HeightRegressor(slopes=tuple(slopes), offset=mean_log_height - mean_features @ slopes)


def fit_height_regressor(engine: Engine, pool: CopyPaste, crops: int, seed: int) -> HeightRegressor:
    """Fits by ridge regression, on crops into which people of a known height were pasted."""
    rng = np.random.default_rng(seed)
    store = FrameStore()
    side = engine.spec.architecture.nearest_side(SETTINGS.crop_side_px)
    rows = []
    log_heights = []
    weights = []
    for _ in range(crops):
        height_px = log_uniform(rng, *SETTINGS.person_heights_px)
        of_one_height = replace(pool, person_heights_px=(height_px, height_px), chance=1)
        (view,) = photometric_augment(of_one_height.draw(rng, store, side, 1), rng, strength=1)
        features, people = _features_of_people(engine, view)
        rows.append(features)
        log_heights.append(np.log(height_px))
        weights.append(min(people, SETTINGS.full_weight_people) + 1e-6)
    return _ridge_regression(
        np.array(rows, float), np.array(log_heights), np.array(weights) / sum(weights)
    )
