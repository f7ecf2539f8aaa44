"""Fitting the regressors that read people's height and pose off the extractor's features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mopn.arrays import Array, size_of
from mopn.datasets.targets import density_target
from mopn.engines.base import Engine
from mopn.model.spec import PoseRegressors, Regressor, pool_over_people
from mopn.training.data.geometric import Distortion
from mopn.training.data.photometric import photometric_augment
from mopn.training.data.pools import Pool
from mopn.training.data.shots import Rng, View
from mopn.training.data.store import FrameStore

TURNING = Distortion(turn_chance=0.75, tilt_chance=0.1, squeeze_chance=0.15, coarse_chance=0.1)
SQUEEZING = Distortion(turn_chance=0, tilt_chance=0.1, squeeze_chance=0.6, coarse_chance=0.1)


@dataclass(frozen=True)
class CalibrationSettings:
    """How the regressors are fitted."""

    crops: int = 1500
    """The crops that each is fitted to."""
    crop_side_px: int = 256
    """Their size."""
    head_sigma_px: float = 4
    """Density outside a Gaussian of this width around each head is a false positive, and unused."""
    full_weight_people: float = 3
    """A crop weighs as much as the people who were found in it, up to this many."""
    ridge: float = 0.1
    """The penalty on the slopes of standardised features. More gives a flatter fit."""


SETTINGS = CalibrationSettings()


def _ridge_regression(features: Array, wanted: Array, weights: Array) -> Regressor:
    """Fits to one row of features for each crop. The weights sum to one."""
    mean_features = weights @ features
    mean_wanted = weights @ wanted
    deviations = features.std(axis=0) + 1e-3
    standardised = (features - mean_features) / deviations
    weighted = standardised.T * weights
    normal_matrix = weighted @ standardised + SETTINGS.ridge * np.eye(features.shape[1])
    slopes = np.linalg.solve(normal_matrix, weighted @ (wanted - mean_wanted)) / deviations
    return Regressor(slopes=tuple(slopes), offset=mean_wanted - mean_features @ slopes)


class Calibration:
    """Fits regressors for one network, on random crops whose people's height or pose is known."""

    def __init__(self, engine: Engine, seed: int):
        self._engine = engine
        self._rng: Rng = np.random.default_rng(seed)
        self._store = FrameStore()
        self._side = engine.spec.architecture.nearest_side(SETTINGS.crop_side_px)

    def height_regressor(self, pools: Sequence[Pool]) -> Regressor:
        """Fits to crops of people whose heights are known, drawn from each pool in turn."""
        views, log_heights = [], []
        for number in range(SETTINGS.crops):
            (view,) = pools[number % len(pools)].draw(self._rng, self._store, self._side, 1)
            _, heights_px = view.labels()
            if len(heights_px):
                views.append(view)
                log_heights.append(np.log(heights_px).mean())
        return self._fit(views, np.array(log_heights))

    def pose_regressors(self, pools: Sequence[Pool]) -> PoseRegressors:
        """Fits to turned and to squeezed crops, drawn from each pool in turn."""

        def distorted(distortion: Distortion) -> tuple[Sequence[View], Array, Array]:
            crops = (
                distortion.draw(pools[number % len(pools)], self._rng, self._store, self._side)
                for number in range(SETTINGS.crops)
            )
            views, angles, log_aspects = zip(*crops, strict=True)
            return views, np.array(angles), np.array(log_aspects)

        views, angles, _ = distorted(TURNING)
        up_y = self._fit(views, -np.cos(angles).clip(min=0))  # any other way up reads as 0
        views, _, log_aspects = distorted(SQUEEZING)
        log_aspect = self._fit(views, log_aspects)
        return PoseRegressors(up_y=up_y, log_aspect=log_aspect)

    def _fit(self, views: Sequence[View], wanted: Array) -> Regressor:
        """Fits a regressor to one value for each view."""
        rows, people = zip(*map(self._features_of_people, views), strict=True)
        weights = np.minimum(people, SETTINGS.full_weight_people).astype(float) + 1e-6
        return _ridge_regression(np.array(rows, float), wanted, weights / weights.sum())

    def _features_of_people(self, view: View) -> tuple[Array, float]:
        """Averages the features over the people who are found, and counts those people."""
        engine = self._engine
        (view,) = photometric_augment([view], self._rng, strength=1)
        heads, _ = view.labels()
        features = engine.extract(view.picture)()
        stride = engine.spec.architecture.density_stride
        target = density_target(heads, size_of(view.picture), stride, SETTINGS.head_sigma_px)
        density = engine.decode(features).density * (target > 0)
        return pool_over_people(engine.feature_maps(features), density + 1e-12), density.sum()
