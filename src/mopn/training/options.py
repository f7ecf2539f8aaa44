"""What a user may choose about a data set and a training run.

It imports little, because `mopn --help` reads it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Final, Literal

from mopn.datasets.registry import DATASETS, check_dataset_options, load_dataset
from mopn.errors import UsageError

if TYPE_CHECKING:
    from mopn.annotations.policy import LabelPolicy
    from mopn.datasets.clips import Dataset
    from mopn.flow.estimator import FlowMethod

RecipeName = Literal["fast", "paper"]  # the keys of `recipes.RECIPES`
CAREFUL_PRESET: Final = "careful"  # it has a trainer of its own, in `training.careful`
GENERAL_MIX = "general"
DATASET_NAMES = (*DATASETS, GENERAL_MIX)
MAX_SCALE = 4
MAX_EPOCHS = 1e6


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """The labelled footage to train or score on, and how its flow is estimated."""

    dataset: str
    """One of `DATASET_NAMES`."""
    labels: Path | None = None
    """For "own": the labels CSV or export of a single video or folder."""
    fold: int | None = None
    """For "ucf-cc-50": the fifth that is kept for testing, from 1 to 5."""
    flow: Literal["dis", "raft-small", "raft-large"] = "dis"
    """The optical flow estimator."""
    flow_weights: Path | None = None
    """For RAFT: torchvision's weights file, instead of a download."""

    def __post_init__(self) -> None:
        check_dataset_options(self.dataset, fold=self.fold, labels=self.labels)
        if self.flow_weights and self.flow == "dis":
            raise UsageError("--flow-weights goes with --flow raft-small or raft-large")

    def load(self, folder: Path, policy: "LabelPolicy | None" = None) -> "Dataset":
        """Loads the data set from its folder. `policy` says how to read `labels`."""
        if self.dataset == GENERAL_MIX:
            raise UsageError("the general mix has no test frames: name one of its sets")
        return load_dataset(self.dataset, folder, fold=self.fold, labels=self.labels, policy=policy)

    def flow_method(self) -> "FlowMethod":
        """Makes the flow estimator. Only RAFT needs torch."""
        from mopn.flow.estimator import dis

        if self.flow == "dis":
            return dis
        from mopn.training.raft import RaftFlow

        return RaftFlow(self.flow.removeprefix("raft-"), self.flow_weights)

    def input_files(self, dataset: "Dataset") -> list[Path]:
        """Lists the files that are read, which no output may replace."""
        footage = [file for clip in (*dataset.train, *dataset.test) for file in clip.files]
        return [*footage, *filter(None, [self.labels, self.flow_weights])]


@dataclass(frozen=True, kw_only=True)
class RecipeOptions:
    """A recipe by its name, and the changes to it that `train` and `ablate` share."""

    preset: RecipeName | Literal["careful"] = "fast"
    """The network, and how it is trained."""
    start: str | None = None
    """From "imagenet", "default" or a .mopn file. Left out: the fast model, if fair."""
    epochs: float | None = None
    """Passes over the training frames."""
    sigma: float | Literal["adaptive"] | None = None
    """The blur of a head in the targets: pixels, or "adaptive" to follow the crowd."""
    scale: float = 1
    """Enlarge frames by this much, in training and in use."""

    def __post_init__(self) -> None:
        if not 1 / MAX_SCALE <= self.scale <= MAX_SCALE:
            raise UsageError(
                f"--scale must be from {1 / MAX_SCALE} to {MAX_SCALE}, not {self.scale:g}"
            )
        if self.epochs is not None and not 1 / MAX_EPOCHS <= self.epochs <= MAX_EPOCHS:
            raise UsageError(
                f"--epochs must be a number above 0, from {1 / MAX_EPOCHS:g} to {MAX_EPOCHS:g}, "
                f"not {self.epochs:g}"
            )
