"""`TrainConfig`: what one training run is asked to do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mopn.errors import UsageError
from mopn.flow.estimator import FlowMethod, dis
from mopn.model.spec import ModelSpec
from mopn.training.data.batches import Batcher, InOrder, RandomCrops
from mopn.training.data.pools import Pool
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.training.recipes import Recipe

SECONDS_TO_FINISH = 4  # to write the model, draw the curves and exit


@dataclass(frozen=True)
class TrainConfig:
    """A recipe, the data that it is applied to, and a budget.

    A stage ends when its share of the minutes or of the epochs is spent, whichever is first.
    With neither, the recipe's own epochs apply.
    """

    recipe: Recipe
    training_data: TrainingData
    sigma: float | None  # the blur of a head in working pixels; None adapts it to the crowd
    minutes: float | None = None
    epochs: float | None = None
    seed: int = 0
    flow: FlowMethod = dis
    flow_name: str = "dis"  # for the model's card

    def __post_init__(self) -> None:
        positive = {"minutes": self.minutes, "epochs": self.epochs, "sigma": self.sigma}
        for name, value in positive.items():
            if value is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} must be a number above 0, not {value:g}")
        if self.seed < 0:
            raise UsageError(f"a seed must not be negative, as {self.seed} is")

    @property
    def spec(self) -> ModelSpec:
        """The recipe's spec, at the data set's working size."""
        return self.recipe.spec.with_sizing(self.training_data.dataset.sizing)

    def with_pools(self, added: Sequence[tuple[float, Pool]]) -> "TrainConfig":
        """The same, with more pools beside those of its data."""
        pools = [*self.training_data.pools, *added]
        return replace(self, training_data=replace(self.training_data, pools=pools))

    def batches(self, stage_index: int, store: FrameStore) -> RandomCrops | InOrder:
        """Makes the source of a stage's batches."""
        stage = self.recipe.stages[stage_index]
        batcher = Batcher(self.spec, self.sigma, self.flow if stage.trains_motion else None)
        if stage.crops is None:
            return InOrder(self.training_data, store, batcher)
        seed = [self.seed, stage_index]
        return RandomCrops(self.training_data, store, batcher, stage.crops, seed)

    def steps(self, stage_index: int, steps_per_epoch: float) -> float:
        """Counts the steps that a stage may take: infinite where only time limits it."""
        stage = self.recipe.stages[stage_index]
        if stage.steps is not None:
            return stage.steps
        if self.epochs is None and self.minutes is not None:
            return math.inf
        return math.ceil((self.epochs or self.recipe.epochs) * stage.share * steps_per_epoch)

    def seconds(self, stage_index: int, spent_seconds: float) -> float:
        """Gives a stage its share of the time that is left when it begins."""
        if self.minutes is None:
            return math.inf
        shares = [stage.share for stage in self.recipe.stages[stage_index:]]
        return (60 * self.minutes - SECONDS_TO_FINISH - spent_seconds) * shares[0] / sum(shares)
