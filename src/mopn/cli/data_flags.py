"""The flags and the progress display that the commands for labelled footage share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from mopn.cli.terminal import progress_bar, say
from mopn.training.options import DATASET_NAMES, DataOptions, RecipeOptions

if TYPE_CHECKING:
    from mopn.annotations.policy import LabelPolicy
    from mopn.training.trainer import Report

RecipeFlags = Annotated[RecipeOptions, Parameter(name="*")]
DEFAULT_RECIPE = RecipeOptions()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class LabelFlags:
    """How to read a labelling tool's export."""

    label: Annotated[str | None, Parameter(name="--class")] = None
    """In an export with several classes: the one that marks people."""
    boxes: Literal["head", "body"] | None = None
    """What the boxes in an export are drawn around."""

    def policy(self) -> "LabelPolicy":
        from mopn.annotations.policy import LabelPolicy

        return LabelPolicy(self.label, self.boxes)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class DataFlags(DataOptions, LabelFlags):
    """The data set's options, with the names that help lists, and how to read its labels."""

    dataset: Annotated[str, Parameter(choices=DATASET_NAMES)]
    """The layout and protocol. "own" is your footage; "general" is the shipped models' mix."""


@contextmanager
def training_progress(*, shown: bool) -> Iterator["Report"]:
    """Shows a bar for the stage, and prints a line for each validation."""
    with progress_bar(shown=shown) as bar:
        task = bar.add_task("Starting", total=1)

        def report(stage: str, progress: float, validation: dict[str, Any] | None) -> None:
            bar.update(task, description=stage, completed=progress)
            if validation and shown:
                scores = f"MAE {validation['mae']:.2f}"
                if validation["jitter"] is not None:
                    scores += f", jitter {validation['jitter']:.2f}"
                say(f"{stage} {progress:.0%}, step {validation['step']}: validation {scores}")

        yield report
