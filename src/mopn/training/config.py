"""What one training run is asked to do."""

import math
from dataclasses import dataclass

from mopn.errors import UsageError
from mopn.flow.estimator import FlowMethod, dis
from mopn.model.spec import ModelSpec
from mopn.training.data.batches import Batcher
from mopn.training.data.in_order import InOrder
from mopn.training.data.random_crops import RandomCrops
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.training.recipes import Recipe

SECONDS_TO_FINISH = 4  # to write the model, draw the curves and exit


@dataclass(frozen=True)
class TrainConfig:
    """A stage ends when its share of the minutes or of the epochs is spent, whichever is first."""

    preset: Recipe
    material: TrainingData
    sigma: float | None  # the blur of a head in working pixels; None adapts it to the crowd
    minutes: float | None = None
    epochs: float | None = None
    seed: int = 0
    flow: FlowMethod = dis

    def __post_init__(self) -> None:
        for name in ("minutes", "epochs", "sigma"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} must be a number above 0, not {value:g}")
        if self.seed < 0:
            raise UsageError(f"a seed must not be negative, as {self.seed} is")

    @property
    def spec(self) -> ModelSpec:
        """The recipe's spec, at the data set's working size."""
        return self.preset.spec.with_sizing(self.material.dataset.sizing)

    def batches(self, number: int, store: FrameStore) -> RandomCrops | InOrder:
        stage = self.preset.stages[number]
        flow = self.flow if stage.motion else None
        batcher = Batcher(self.spec, self.sigma, flow)
        if stage.crops is None:
            return InOrder(self.material, store, batcher)
        return RandomCrops(self.material, store, batcher, stage.crops, [self.seed, number])

    def steps(self, number: int, steps_per_epoch: float) -> float:
        stage = self.preset.stages[number]
        if stage.steps is not None:
            return stage.steps
        if self.epochs is None and self.minutes is not None:
            return math.inf
        return math.ceil((self.epochs or self.preset.epochs) * stage.share * steps_per_epoch)

    def seconds(self, number: int, spent: float) -> float:
        """This stage's part of the time that is left once `spent` seconds have gone."""
        if self.minutes is None:
            return math.inf
        shares = [stage.share for stage in self.preset.stages[number:]]
        return (60 * self.minutes - SECONDS_TO_FINISH - spent) * shares[0] / sum(shares)
