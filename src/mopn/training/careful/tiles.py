"""Training tiles: random crops of the mix, with a target for each of the network's outputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mopn.arrays import Array, DensityMap, Picture
from mopn.datasets.targets import density_target, sigmas_by_height
from mopn.model.prediction import USUAL_HEIGHT_PX
from mopn.training.data.geometric import Distortion
from mopn.training.data.photometric import photometric_augment
from mopn.training.data.pools import Pool
from mopn.training.data.shots import View
from mopn.training.data.store import FrameStore
from mopn.video.frame import resize

MIN_SIGMA_PX = 3.5  # of a head's blur in its target
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class Targets(NamedTuple):
    """What the network should say of one tile. Each is a map of its cells."""

    density: DensityMap
    labelled: Array  # 1 where the labels are complete, and 0 where they are not
    measured: DensityMap  # the density of the people whose heights are known
    log_height: Array  # the mean logarithm of their heights in pixels
    angle: Array  # radians clockwise from upright; the same in each cell


@dataclass(frozen=True)
class Tiles:
    """An endless, numbered series of tiles. Each depends only on the seed and its number."""

    pools: Sequence[tuple[float, Pool]]
    side_px: int
    stride_px: int
    seed: int
    distortion: Distortion = field(default_factory=Distortion)
    store: FrameStore = field(default_factory=FrameStore)

    def draw(self, number: int) -> tuple[Picture, Targets]:
        rng = np.random.default_rng([self.seed, number])
        shares = np.cumsum([share for share, _ in self.pools])
        # Steps of the golden ratio give every stretch of the series the same mix.
        _, pool = self.pools[np.searchsorted(shares, number * GOLDEN_RATIO % 1 * shares[-1])]
        view, angle, _ = self.distortion.draw(pool, rng, self.store, self.side_px)
        (view,) = photometric_augment([view], rng, rng.uniform(0.3, 1.1))
        return view.picture, self._targets(view, angle)

    def _targets(self, view: View, angle: float) -> Targets:
        heads, heights_px = view.labels()
        sigmas = sigmas_by_height(np.nan_to_num(heights_px, nan=USUAL_HEIGHT_PX), MIN_SIGMA_PX)
        size = (self.side_px, self.side_px)
        is_measured = heights_px > 0
        log_heights = np.log(np.where(is_measured, heights_px, 1))
        density, measured, log_height_sums = (
            density_target(heads, size, self.stride_px, sigmas, weights)
            for weights in (None, is_measured, log_heights)
        )
        labelled = np.ones_like(density)
        if view.ignored is not None:
            labelled[resize(view.ignored, density.shape[::-1]) > 0] = 0
        return Targets(
            density=density,
            labelled=labelled,
            measured=measured,
            log_height=log_height_sums / np.maximum(measured, 1e-9),
            angle=np.full_like(density, angle),
        )
