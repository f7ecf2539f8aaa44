"""From a plan to a model file: where to start, resuming, and the card."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from mopn.errors import MopnError, UsageError
from mopn.labels.clips import digests, frame_count, frames_seen
from mopn.model.card import Card
from mopn.model.engine import OpenVinoEngine
from mopn.model.file import DEFAULT_MODEL, Graphs, ModelFile
from mopn.network.mopn import MOPN, restore
from mopn.outputs.plots import plot_learning
from mopn.training.calibration import fit_ruler
from mopn.training.checkpoint import Checkpoint
from mopn.training.export import export, export_graphs
from mopn.training.plan import Plan
from mopn.training.trainer import Report, Trainer

IMAGENET, DEFAULT = "imagenet", "default"
RULER_CROPS = 1500


@dataclass(frozen=True)
class Start:
    """The weights that training begins with: a model's, or else ImageNet's."""

    name: str
    model: ModelFile | None = None
    file: Path | None = None

    @classmethod
    def of(cls, file: Path, model: ModelFile) -> "Start":
        return cls("the default model" if file == DEFAULT_MODEL else file.name, model, file)

    @classmethod
    def choose(cls, wish: str | None, plan: Plan) -> "Start":
        """Left to choose, take the default model, unless that would spoil the test frames."""
        design = plan.preset.architecture
        imagenet = cls(f"ImageNet weights (timm/{design.backbone})")
        if wish == IMAGENET:
            return imagenet
        file = DEFAULT_MODEL if wish is None or wish == DEFAULT else Path(wish)
        model = ModelFile.read(file)
        start = cls.of(file, model)
        fits = model.card.preset == design.name
        if wish is None and (not fits or frames_seen(model.card, plan.material.dataset.test)):
            return imagenet
        if not fits:
            raise UsageError(f"{start.name} has the preset {model.card.preset}, not {design.name}")
        return start

    def graphs(self, plan: Plan) -> Graphs:
        return self.model.graphs if self.model else export_graphs(plan.preset.architecture)

    def network(self, plan: Plan) -> MOPN:
        torch.manual_seed(plan.seed)
        if self.model:
            return restore(self.model)
        try:
            return MOPN(plan.preset.architecture, imagenet=True)
        except OSError as error:
            raise MopnError(f"cannot download {self.name} from huggingface.co") from error


def describe(plan: Plan, start: Start, flow: str) -> dict[str, Any]:
    """What must be the same for a run to resume another."""
    material = plan.material
    return {
        "preset": plan.preset.architecture.name,
        "data": digests([*material.train, *material.validation]),
        "scale": material.dataset.sizing.model_dump(),
        "targets": plan.sigma,
        "budget": [plan.minutes, plan.epochs, *(stage.steps for stage in plan.preset.stages)],
        "seed": plan.seed,
        "start": start.name,
        "flow": flow,
    }


def make_card(plan: Plan, start: Start, state: Checkpoint) -> Card:
    """A model inherits the data, and so the terms, of the one it started from."""
    earlier = start.model.card if start.model else None
    return Card(
        preset=plan.preset.architecture.name,
        started_from=start.name,
        data=tuple(dict.fromkeys([*plan.material.credits, *(earlier.data if earlier else ())])),
        flow=state.request["flow"],
        seed=plan.seed,
        steps=state.steps,
        validation={name: state.chosen[name] for name in ("frames", "mae", "rmse", "jitter")},
        limits=tuple(plan.material.limits),
        seen=tuple(sorted({*state.request["data"], *(earlier.seen if earlier else ())})),
    )


def _with_ruler(model: ModelFile, plan: Plan) -> ModelFile:
    if (scenes := plan.material.measured) is None:
        return model
    crops = min(RULER_CROPS, frame_count(plan.material.train))
    ruler = fit_ruler(OpenVinoEngine(model), scenes, crops, plan.seed)
    return replace(model, preprocessing=model.preprocessing.model_copy(update={"ruler": ruler}))


def companions(output: Path) -> tuple[Path, Path]:
    """The checkpoint and the picture of the learning curves that go with a model file."""
    return output.with_suffix(".checkpoint"), output.with_suffix(".curves.png")


def train(
    plan: Plan,
    start: Start,
    flow: str,
    output: Path,
    accelerator: Accelerator,
    report: Report,
    started: float,
) -> Card:
    checkpoint_file, curves = companions(output)
    state = Checkpoint.resume(checkpoint_file, describe(plan, start, flow))
    network = start.network(plan)
    # Exported first, so that the time it takes is known before the minutes are shared out.
    graphs = start.graphs(plan)
    Trainer(network, plan, accelerator, state, checkpoint_file, report, started).run()
    card = make_card(plan, start, state)
    if accelerator.is_main_process:
        _with_ruler(export(network, graphs, plan.preprocessing, card), plan).write(output)
        plot_learning(state.losses, state.history, curves)
        checkpoint_file.unlink()
    return card
