"""How each architecture is trained."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor

from mopn.model.presets import FAST, PAPER
from mopn.model.spec import ModelSpec
from mopn.training import losses

WARM_UP = 0.03  # the share of a stage over which a falling rate first rises
SINGLE_FRAME, MOTION = ("extractor", "baseline"), ("motion",)


@dataclass(frozen=True)
class Crops:
    """A batch of random square shots."""

    side: int
    shots: int
    length: int = 1  # frames in a shot


@dataclass(frozen=True)
class Stage:
    name: str
    trains: tuple[str, ...]  # parts of the network; the others are frozen
    share: float  # of the epochs; and, against the other stages' shares, of the minutes
    rate: float
    final_rate: float
    freezes_stem: bool = False  # the extractor's early layers stay as they are
    crops: Crops | None = None  # None takes whole frames in order, two at a time
    learns_norms: bool = False  # batch norm follows the batches, instead of being frozen
    keeps_best: bool = True  # ends on the weights that validated best, instead of the last
    keeps_level: bool = False  # ends with the mean count that it began with
    pull_back: float = 0.0  # this share of the motion decoder's change is undone at the end
    flicker_weight: float = 0.0
    fusion_boost: float = 1.0  # the new fusion layers learn this much faster than the copied ones
    steps: int | None = None  # a fixed length, instead of a share

    @property
    def motion(self) -> bool:
        return "motion" in self.trains

    def rate_at(self, progress: float) -> float:
        if self.rate == self.final_rate:
            return self.rate
        cosine = (1 + math.cos(math.pi * progress)) / 2
        warmth = min(1, 0.02 + progress / WARM_UP)
        return warmth * (self.final_rate + (self.rate - self.final_rate) * cosine)


@dataclass(frozen=True)
class Recipe:
    name: str  # for the model's card
    spec: ModelSpec  # the data set's working size replaces its own
    stages: tuple[Stage, ...]
    epochs: int
    epochs_between_validations: int
    loss: Callable[[Tensor, Tensor], Tensor]
    sigma: float | None = None  # the blur of a head in pixels, if not the data set's own
    weight_decay: float = 0.0
    max_gradient: float | None = None
    mixed_precision: bool = False  # bf16, where the hardware has it

    def with_stage(self, number: int, **changes: Any) -> "Recipe":
        stages = list(self.stages)
        stages[number] = replace(stages[number], **changes)
        return replace(self, stages=tuple(stages))


RECIPES = {
    "fast": Recipe(
        "fast",
        FAST,
        stages=(
            Stage(
                "baseline",
                SINGLE_FRAME,
                0.72,
                1.5e-3,
                1e-4,
                crops=Crops(256, 8),
                learns_norms=True,
                keeps_best=False,
            ),
            # Larger crops and frozen norms, because that is how the network will be run.
            Stage("settling", SINGLE_FRAME, 0.14, 8e-5, 0, crops=Crops(384, 4)),
            Stage(
                "motion",
                MOTION,
                0.14,
                1e-4,
                0,
                crops=Crops(256, 1, length=8),
                keeps_best=False,
                keeps_level=True,
                flicker_weight=2,
                fusion_boost=30,
            ),
        ),
        epochs=50,
        epochs_between_validations=4,
        loss=losses.poisson_and_blocks,
        sigma=4.0,
        weight_decay=0.02,
        max_gradient=100.0,
        mixed_precision=True,
    ),
    "paper": Recipe(
        "paper",
        PAPER,
        stages=(
            Stage("baseline", SINGLE_FRAME, 1, 1e-5, 1e-5),
            Stage("motion", MOTION, 1, 1e-5, 1e-5),
        ),
        epochs=2000,
        epochs_between_validations=1,
        loss=losses.frobenius,
    ),
}

# The general mix validates on stills, which cannot show a drift in the motion decoder's level.
# So its flicker term, which pulls that level down, is weak, and most of its change is undone.
GENERAL = (
    replace(RECIPES["fast"], loss=losses.with_few_phantoms)
    .with_stage(0, share=0.83, rate=1e-3, final_rate=5e-5, freezes_stem=True)
    .with_stage(1, share=0.07, freezes_stem=True, keeps_best=False)
    .with_stage(
        2,
        share=0.1,
        crops=Crops(256, 1, length=5),
        keeps_level=False,
        flicker_weight=0.5,
        pull_back=0.7,
    )
)

# For a few frames of one camera. Norms stay frozen, because so few frames would skew them, and
# more steps or a higher rate would only learn the frames by heart. They are too few to teach
# motion: the motion decoder takes the tuned layers, and keeps its own fusion. The name and the spec
# are replaced by those of the model that is adapted.
ADAPTING = replace(
    RECIPES["fast"],
    stages=(
        Stage(
            "tuning",
            SINGLE_FRAME,
            1,
            7e-5,
            0,
            freezes_stem=True,
            crops=Crops(256, 4),
            keeps_best=False,
            steps=600,
        ),
    ),
    epochs_between_validations=10**6,
)
