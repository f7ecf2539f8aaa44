"""Options that the commands for labelled footage share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from mopn.cli.terminal import progress_bar, say
from mopn.errors import UsageError

if TYPE_CHECKING:
    from mopn.annotations.policy import LabelPolicy
    from mopn.datasets.clips import Dataset
    from mopn.flow.estimator import FlowMethod
    from mopn.training.config import TrainConfig
    from mopn.training.initial_weights import InitialWeights
    from mopn.training.trainer import Report

DatasetName = Literal[
    "mall",
    "ucsd",
    "fdst",
    "shanghaitech-a",
    "shanghaitech-b",
    "ucf-cc-50",
    "beijing-brt",
    "own",
    "general",
]
MAX_SCALE = 4


@Parameter(name="*")
@dataclass(kw_only=True)
class LabelOptions:
    label: Annotated[str | None, Parameter(name="--class")] = None
    """In an export with several classes: the one that marks people."""
    boxes: Literal["head", "body"] | None = None
    """What the boxes in an export are drawn around."""

    def meaning(self) -> "LabelPolicy":
        from mopn.annotations.policy import LabelPolicy

        return LabelPolicy(self.label, self.boxes)


@Parameter(name="*")
@dataclass(kw_only=True)
class DataOptions(LabelOptions):
    dataset: DatasetName
    """The layout and protocol. "own" is your footage; "general" is the default model's mix."""
    labels: Path | None = None
    """For "own": the labels CSV or export of a single video or folder."""
    fold: Literal[1, 2, 3, 4, 5] | None = None
    """For "ucf-cc-50": the fifth that is kept for testing."""
    flow: Literal["dis", "raft-small", "raft-large"] = "dis"
    """The optical flow estimator."""
    flow_weights: Path | None = None
    """For RAFT: torchvision's weights file, instead of a download."""

    def __post_init__(self) -> None:
        if self.labels and self.dataset != "own":
            raise UsageError("--labels goes with --dataset own")
        if (self.fold is None) == (self.dataset == "ucf-cc-50"):
            raise UsageError("--dataset ucf-cc-50 and --fold (1 to 5) go together")
        if self.flow_weights and self.flow == "dis":
            raise UsageError("--flow-weights goes with --flow raft-small or raft-large")

    def load(self, root: Path) -> "Dataset":
        from mopn.datasets import public
        from mopn.datasets.own_footage import own_footage

        if self.dataset == "general":
            raise UsageError("the general mix has no test frames: name one of its sets")
        if self.dataset == "own":
            return own_footage(root, self.labels, self.meaning())
        if self.fold:
            return public.ucf_cc_50(root, self.fold)
        return getattr(public, self.dataset.replace("-", "_"))(root)

    def flow_method(self) -> "FlowMethod":
        from mopn.flow.estimator import dis

        if self.flow == "dis":
            return dis
        from mopn.training.raft import RaftFlow

        return RaftFlow(self.flow.removeprefix("raft-"), self.flow_weights)

    def inputs(self, dataset: "Dataset") -> list[Path]:
        footage = [file for clip in (*dataset.train, *dataset.test) for file in clip.files]
        return [*footage, *filter(None, [self.labels, self.flow_weights])]


@Parameter(name="*")
@dataclass(kw_only=True)
class RecipeOptions:
    preset: Literal["fast", "paper"] = "fast"
    """The network, and how it is trained."""
    start: str | None = None
    """From "imagenet", "default" or a .mopn file. Left out: the default model, if fair."""
    epochs: float | None = None
    """Passes over the training frames."""
    sigma: float | Literal["adaptive"] | None = None
    """The blur of a head in the targets: pixels, or "adaptive" to follow the crowd."""
    scale: float = 1
    """Enlarge frames by this much, in training and in use."""

    def plan(
        self, root: Path, data: DataOptions, minutes: float | None = None, seed: int = 0
    ) -> "tuple[TrainConfig, InitialWeights]":
        from mopn.training.config import TrainConfig
        from mopn.training.data.general import general_training_data
        from mopn.training.data.training_data import TrainingData
        from mopn.training.initial_weights import IMAGENET, InitialWeights
        from mopn.training.recipes import GENERAL, RECIPES

        preset, wish = RECIPES[self.preset], self.start
        if not 1 / MAX_SCALE <= self.scale <= MAX_SCALE:
            raise UsageError(
                f"--scale must be from {1 / MAX_SCALE} to {MAX_SCALE}, not {self.scale:g}"
            )
        if data.dataset != "general":
            dataset = data.load(root)
            material = TrainingData.of(replace(dataset, sizing=dataset.sizing.times(self.scale)))
        elif preset.spec == GENERAL.spec and self.scale == 1:
            preset, material, wish = GENERAL, general_training_data(root), wish or IMAGENET
        else:
            raise UsageError(
                f"the general mix takes only the {GENERAL.name} preset, and no --scale"
            )
        usual = preset.sigma or material.dataset.sigma
        sigma = usual if self.sigma is None else None if self.sigma == "adaptive" else self.sigma
        plan = TrainConfig(preset, material, sigma, minutes, self.epochs, seed, data.flow_method())
        return plan, InitialWeights.choose(wish, plan)


@contextmanager
def training_progress(*, shown: bool) -> Iterator["Report"]:
    """A bar for the stage, and a line for each validation."""
    with progress_bar(shown=shown) as bar:
        task = bar.add_task("Starting", total=1)

        def report(stage: str, done: float, validation: dict[str, Any] | None) -> None:
            bar.update(task, description=stage, completed=done)
            if validation and shown:
                jitter = (
                    "" if validation["jitter"] is None else f", jitter {validation['jitter']:.2f}"
                )
                say(
                    f"{stage} {done:.0%}, step {validation['step']}: "
                    f"validation MAE {validation['mae']:.2f}{jitter}"
                )

        yield report
