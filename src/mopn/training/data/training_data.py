"""Everything that one training run learns from and is checked against."""

from collections.abc import Sequence
from dataclasses import dataclass

from mopn.datasets.clips import Clip, Dataset, hold_out
from mopn.errors import MopnError
from mopn.model.card import Credit
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.pools import Footage, Pool


@dataclass(frozen=True)
class TrainingData:
    dataset: Dataset  # its sizing, blur and region of interest apply
    credits: Sequence[Credit]
    train: Sequence[Clip]
    validation: Sequence[Clip]
    pools: Sequence[tuple[float, Pool]]  # each with its share of the random shots
    variety: float  # how unlike the footage's own camera shots are made to look, from 0 to 1
    measured: CopyPaste | None = (
        None  # people of known height, for a model that finds its own scale
    )
    limits: Sequence[str] = ()  # where a model that learned from this is known to fail

    @classmethod
    def of(cls, dataset: Dataset) -> "TrainingData":
        train, validation = hold_out(dataset.train)
        if not train:
            raise MopnError(
                "training needs at least two labelled frames: one is kept for validation"
            )
        pool = Footage(train, zoom=(0.85, 1.2), sizing=dataset.sizing, stretch=1.1)
        return cls(dataset, [dataset.credit], train, validation, [(1, pool)], variety=0.25)
