"""Recipes: each is a network, and the stages in which it is trained."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from torch import Tensor

from mopn.model import presets
from mopn.model.spec import ModelSpec
from mopn.training import losses
from mopn.training.options import RecipeName

# The parts of the network that a stage may train.
SINGLE_FRAME = ("extractor", "baseline")
MOTION = ("motion",)


@dataclass(frozen=True)
class Crops:
    """The shape of a batch of random square shots."""

    side: int  # pixels
    shots: int
    length: int = 1  # frames in a shot


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One stretch of training, with its own optimizer and schedule."""

    name: str
    trains: tuple[str, ...]
    """Parts of the network. The others are frozen."""
    share: float = 1
    """Of the epochs; and, against the other stages' shares, of the minutes."""
    steps: int | None = None
    """A fixed length, instead of a share of the epochs."""
    learning_rate: float
    final_learning_rate: float
    """The rate falls to this along a cosine. If the two are equal, it is constant."""
    warmup_share: float = 0.03
    """The share of the stage over which a falling rate first rises."""
    warmup_start: float = 0.02
    """The share of the rate from which it rises."""
    fusion_rate_factor: float = 1.0
    """The new fusion layers learn this much faster than the copied ones."""
    extractor_rate_factor: float = 1.0
    """The extractor learns at this share of the rate. Less keeps more of what it was taught."""
    optimizer: Literal["adamw", "muon"] = "adamw"
    """Muon learns more from each step of a long run. It needs bf16 to be quick."""
    crops: Crops | None = None
    """None takes whole frames in order, two at a time."""
    freezes_stem: bool = False
    """The extractor's early layers stay as they are."""
    updates_batch_norm: bool = False
    """Batch norm's statistics follow the batches, instead of being frozen."""
    flicker_weight: float = 0.0
    """The weight of the loss on changes of the error between frames. More gives steadier counts."""
    keeps_best: bool = True
    """It ends on the weights that validated best, instead of the last."""
    keeps_mean_count: bool = False
    """It ends by scaling the density back to the mean validation count that it began with."""
    pull_back: float = 0.0
    """This share of the motion decoder's change from the baseline is undone at the end."""

    @property
    def trains_extractor(self) -> bool:
        return "extractor" in self.trains

    @property
    def trains_motion(self) -> bool:
        return "motion" in self.trains

    def learning_rate_at(self, progress: float) -> float:
        """Gives the rate when `progress`, from 0 to 1, of the stage is done."""
        peak = self.learning_rate
        final = self.final_learning_rate
        if peak == final:
            return peak
        cosine = (1 + math.cos(math.pi * progress)) / 2
        warmup = min(1, self.warmup_start + progress / self.warmup_share)
        return warmup * (final + (peak - final) * cosine)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A network and how it is trained, whatever the data. Users call it a preset."""

    name: str
    """For the model's card."""
    spec: ModelSpec
    """The data set's working size replaces its own."""
    stages: tuple[Stage, ...]
    epochs: int
    """The budget, if the user gives none."""
    epochs_between_validations: int
    loss: Callable[[Tensor, Tensor], Tensor]
    sigma: float | None = None
    """The blur of a head in pixels, if not the data set's own."""
    weight_decay: float = 0.0
    max_gradient_norm: float | None = None
    mixed_precision: bool = False
    """Whether to use bf16, where the hardware has it."""
    baseline_gain: float = 1
    """A factor on the trained baseline's counts, for a loss that leaves them short."""
    motion_gain: float = 1
    """The same for the motion decoder."""
    general_variant: "Recipe | None" = None
    """What takes its place on the general mix. Without one, it cannot train on that mix."""

    def with_stage(self, index: int, **changes: Any) -> "Recipe":
        """The same, with these fields of one stage changed."""
        stages = list(self.stages)
        stages[index] = replace(stages[index], **changes)
        return replace(self, stages=tuple(stages))


# Larger crops and frozen batch norm, because that is how the network will be run.
_SETTLING = Stage(
    name="settling",
    trains=SINGLE_FRAME,
    share=0.14,
    learning_rate=8e-5,
    final_learning_rate=0,
    crops=Crops(side=384, shots=4),
)

_MOTION = Stage(
    name="motion",
    trains=MOTION,
    share=0.14,
    learning_rate=1e-4,
    final_learning_rate=0,
    fusion_rate_factor=30,
    crops=Crops(side=256, shots=1, length=8),
    flicker_weight=2,
    keeps_best=False,
    keeps_mean_count=True,
)

_FAST = Recipe(
    name="fast",
    spec=presets.FAST,
    stages=(
        Stage(
            name="baseline",
            trains=SINGLE_FRAME,
            share=0.72,
            learning_rate=1.5e-3,
            final_learning_rate=1e-4,
            crops=Crops(side=256, shots=8),
            updates_batch_norm=True,
            keeps_best=False,
        ),
        _SETTLING,
        _MOTION,
    ),
    epochs=50,
    epochs_between_validations=4,
    loss=losses.poisson_and_blocks,
    sigma=4.0,
    weight_decay=0.02,
    max_gradient_norm=100.0,
    mixed_precision=True,
)

_LONG_BASELINE = Stage(
    name="baseline",
    trains=SINGLE_FRAME,
    share=0.385,
    learning_rate=2.4e-3,
    final_learning_rate=1.6e-3,
    warmup_share=0.01,
    extractor_rate_factor=0.33,
    optimizer="muon",
    crops=Crops(side=256, shots=8),
    freezes_stem=True,
    updates_batch_norm=True,
    keeps_best=False,
)

_FAST_ON_GENERAL_MIX = replace(
    _FAST,
    spec=presets.FAST.model_copy(update={"max_unexplained_share": 0.5}),
    loss=losses.with_false_positive_penalty,
    epochs=128,
    epochs_between_validations=12,
    weight_decay=0.03,
    baseline_gain=1.06,  # both were chosen on the development sets
    motion_gain=1.1,
    stages=(
        _LONG_BASELINE,
        replace(
            _LONG_BASELINE,
            name="lessons",
            share=0.6,
            crops=Crops(side=256, shots=16),
            learning_rate=1.6e-3,
            final_learning_rate=4e-5,
        ),
        replace(_SETTLING, share=0.01, learning_rate=4e-5, freezes_stem=True, keeps_best=False),
        # Stills, on which the mix validates, cannot show a drift in this decoder's mean count. So
        # its flicker term, which pulls that count down, is weak, and most of its change is undone.
        replace(
            _MOTION,
            share=0.005,
            crops=Crops(side=256, shots=1, length=5),
            flicker_weight=0.5,
            keeps_mean_count=False,
            pull_back=0.7,
        ),
    ),
)

_PAPER = Recipe(
    name="paper",
    spec=presets.PAPER,
    stages=(
        Stage(name="baseline", trains=SINGLE_FRAME, learning_rate=1e-5, final_learning_rate=1e-5),
        Stage(name="motion", trains=MOTION, learning_rate=1e-5, final_learning_rate=1e-5),
    ),
    epochs=2000,
    epochs_between_validations=1,
    loss=losses.frobenius,
)

RECIPES: dict[RecipeName, Recipe] = {
    "fast": replace(_FAST, general_variant=_FAST_ON_GENERAL_MIX),
    "paper": _PAPER,
}

# For a few frames of one camera. Batch norm stays frozen, because so few frames would skew it, and
# more steps or a higher rate would only learn the frames by heart. They are too few to teach
# motion: the motion decoder takes the tuned layers, and keeps its own fusion. The name and the spec
# are replaced by those of the model that is adapted.
ADAPTING = replace(
    _FAST,
    stages=(
        Stage(
            name="tuning",
            trains=SINGLE_FRAME,
            steps=600,
            learning_rate=7e-5,
            final_learning_rate=0,
            crops=Crops(side=256, shots=4),
            freezes_stem=True,
            keeps_best=False,
        ),
    ),
    epochs_between_validations=10**6,  # never
)
