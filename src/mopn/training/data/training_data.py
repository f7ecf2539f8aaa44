"""Everything that one training run learns from and is checked against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mopn.datasets.clips import Clip, Dataset, hold_out
from mopn.datasets.photographs import Photograph
from mopn.errors import MopnError
from mopn.model.card import Credit
from mopn.training.data.geometric import Spot
from mopn.training.data.pools import Footage, Pool


class CalibrationPools(NamedTuple):
    """Where the crops come from to which a model's regressors are fitted."""

    heights: Sequence[Pool]  # people of known height
    poses: Sequence[Pool]  # upright people of their true shape


class Syllabus(NamedTuple):
    """The pictures that `Lessons` are made from, and how each kind joins the mix."""

    unlabelled: Sequence[Path]
    empty: Sequence[Path]
    labelled_pools: Callable[[Sequence[Photograph]], list[tuple[float, Pool]]]
    mined_pools: Callable[[Sequence[Spot]], list[tuple[float, Pool]]]


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """The clips of a run, the pools that its crops come from, and what its card says of them."""

    dataset: Dataset
    """Its sizing, blur and region of interest apply."""
    credits: Sequence[Credit]
    train: Sequence[Clip]
    validation: Sequence[Clip]
    pools: Sequence[tuple[float, Pool]]
    """Each with its share of the random shots."""
    augment_strength: float
    """The strength of photometric augmentation, from 0 to 1."""
    calibration_pools: CalibrationPools | None = None
    """With them, the model searches for each camera's working size and pose."""
    syllabus: Syllabus | None = None
    """With one, lessons from the careful model join the pools after the first stage."""
    limits: Sequence[str] = ()
    """Where a model that learned from this is known to fail."""

    @classmethod
    def of(cls, dataset: Dataset) -> "TrainingData":
        """Splits off one data set's validation frames, and augments the rest mildly."""
        train, validation = hold_out(dataset.train)
        if not train:
            raise MopnError(
                "training needs at least two labelled frames: one is kept for validation"
            )
        return cls(
            dataset=dataset,
            credits=[dataset.credit],
            train=train,
            validation=validation,
            pools=[(1, Footage(train, zoom=(0.85, 1.2), sizing=dataset.sizing, stretch=1.1))],
            augment_strength=0.25,
        )
