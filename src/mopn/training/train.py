"""From a plan to a model file."""

from dataclasses import replace
from pathlib import Path

from accelerate import Accelerator

from mopn.datasets.clips import frame_count
from mopn.engines.openvino import OpenVinoEngine
from mopn.evaluation.plots import plot_learning
from mopn.model.card import Card
from mopn.model.file import ModelFile
from mopn.model.spec import ScaleSearch
from mopn.training.calibration import fit_height_regressor
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.export import export
from mopn.training.initial_weights import InitialWeights
from mopn.training.provenance import describe, make_card
from mopn.training.trainer import Report, Trainer

HEIGHT_CROPS = 1500


def _with_scale_search(model: ModelFile, plan: TrainConfig) -> ModelFile:
    if (scenes := plan.material.measured) is None:
        return model
    crops = min(HEIGHT_CROPS, frame_count(plan.material.train))
    regressor = fit_height_regressor(OpenVinoEngine(model), scenes, crops, plan.seed)
    return replace(model, spec=model.spec.with_search(ScaleSearch(height_regressor=regressor)))


def companions(output: Path) -> tuple[Path, Path]:
    """The checkpoint and the picture of the learning curves that go with a model file."""
    return output.with_suffix(".checkpoint"), output.with_suffix(".curves.png")


def train(
    plan: TrainConfig,
    start: InitialWeights,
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
        _with_scale_search(export(network, graphs, plan.spec, card), plan).write(output)
        plot_learning(state.losses, state.history, curves)
        checkpoint_file.unlink()
    return card
