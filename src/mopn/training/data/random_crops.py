"""Batches of random crops."""

from collections.abc import Sequence

import numpy as np

from mopn.datasets.clips import frame_count
from mopn.training.data.batches import Batch, Batcher
from mopn.training.data.photometric import photometric_augment
from mopn.training.data.shots import mirrored
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.training.recipes import Crops


class RandomCrops:
    """Shots drawn from the material's pools. An epoch is one shot for each labelled frame."""

    def __init__(
        self,
        material: TrainingData,
        store: FrameStore,
        batcher: Batcher,
        crops: Crops,
        seed: Sequence[int],
    ):
        self._material, self._store, self._batcher = material, store, batcher
        self._crops, self._seed = crops, seed
        self._side = batcher.spec.architecture.nearest_side(crops.side)
        self.per_epoch = frame_count(material.train) / crops.shots

    def batch(self, step: int, process: int = 0, processes: int = 1) -> Batch:
        """It depends only on the seed and the step, so a resumed run sees what it would have."""
        rng = np.random.default_rng([*self._seed, step * processes + process])
        shares = np.cumsum([share for share, _ in self._material.pools])
        # Evenly spaced draws give every batch about the same mix, which steadies batch norm.
        draws = (rng.random() + np.arange(self._crops.shots)) / self._crops.shots * shares[-1]
        shots = []
        for choice in np.searchsorted(shares, draws):
            _, pool = self._material.pools[choice]
            shot = pool.draw(rng, self._store, self._side, self._crops.length)
            if rng.random() < 0.5:
                shot = [mirrored(view) for view in shot]
            shots.append(photometric_augment(shot, rng, self._material.variety))
        return self._batcher(shots)
