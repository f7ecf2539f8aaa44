"""A whole training run, from its configuration to a model file."""

from dataclasses import replace
from pathlib import Path

from accelerate import Accelerator

from mopn.engines.openvino import OpenVinoEngine
from mopn.evaluation.plots import plot_learning
from mopn.model.card import Card
from mopn.model.file import ModelFile
from mopn.model.shipped import CAREFUL_MODEL
from mopn.model.spec import PoseSearch, ScaleSearch, Suppression
from mopn.training.calibration import Calibration
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.export import export
from mopn.training.initial_weights import InitialWeights
from mopn.training.lessons import Lessons
from mopn.training.provenance import describe_request, make_card
from mopn.training.trainer import Report, Trainer

BEST_HEIGHTS_PX = (58, 140)  # of people, at which a network from the general mix counts best


def checkpoint_path(output: Path) -> Path:
    """Where the run that makes this model file is saved until it ends."""
    return output.with_suffix(".checkpoint")


def curves_path(output: Path) -> Path:
    """Where this model file's learning curves are drawn."""
    return output.with_suffix(".curves.png")


def _for_unknown_cameras(model: ModelFile, config: TrainConfig) -> ModelFile:
    """Lets a model find each camera's size and pose, if the data has people to calibrate it on."""
    pools = config.training_data.calibration_pools
    if pools is None:
        return model
    fitter = Calibration(OpenVinoEngine(model), config.seed)
    spec = model.spec.with_scale(
        search=ScaleSearch(
            height_regressor=fitter.height_regressor(pools.heights),
            min_person_height_px=BEST_HEIGHTS_PX[0],
            max_person_height_px=BEST_HEIGHTS_PX[1],
        ),
        pose=PoseSearch(regressors=fitter.pose_regressors(pools.poses)),
        crops_letterbox=True,  # bars would mislead the search
    )
    return replace(model, spec=spec.model_copy(update={"suppression": Suppression()}))


def train(
    config: TrainConfig,
    initial_weights: InitialWeights,
    output: Path,
    accelerator: Accelerator,
    report: Report,
    started: float,
) -> Card:
    """Trains, or resumes a stopped run, and writes the model and its learning curves.

    The budget of minutes is counted from `started`, a reading of `time.monotonic`.
    """
    checkpoint_file = checkpoint_path(output)
    checkpoint = Checkpoint.resume(checkpoint_file, describe_request(config, initial_weights))
    network = initial_weights.network(config)
    # Exported first, so that the time it takes is known before the minutes are shared out.
    graphs = initial_weights.graphs(config)
    trainer = Trainer(network, config, accelerator, checkpoint, checkpoint_file, report, started)
    if syllabus := config.training_data.syllabus:
        trainer.run(first_stages=1)
        if not checkpoint.lessons:
            card = make_card(config, initial_weights, checkpoint)
            fast = OpenVinoEngine(export(network, graphs, config.spec, card))
            careful = OpenVinoEngine(ModelFile.read(CAREFUL_MODEL)).for_lone_pictures()
            checkpoint.lessons = vars(Lessons.prepare(syllabus, fast, careful, config.seed, report))
        trainer.config = config.with_pools(Lessons(**checkpoint.lessons).pools(syllabus))
    trainer.run()
    network.scale_density(config.recipe.baseline_gain, motion=False)
    if network.motion:
        network.scale_density(config.recipe.motion_gain, motion=True)
    card = make_card(config, initial_weights, checkpoint)
    if accelerator.is_main_process:
        model = export(network, graphs, config.spec, card)
        _for_unknown_cameras(model, config).write(output)
        plot_learning(checkpoint.losses, checkpoint.history, curves_path(output))
        checkpoint_file.unlink()
    return card
