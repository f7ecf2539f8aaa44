"""From a folder and a user's options to a training run's configuration and initial weights."""

from dataclasses import replace
from pathlib import Path

from mopn.annotations.policy import LabelPolicy
from mopn.errors import UsageError
from mopn.training.config import TrainConfig
from mopn.training.data.general import general_training_data
from mopn.training.data.training_data import TrainingData
from mopn.training.initial_weights import IMAGENET, InitialWeights
from mopn.training.options import CAREFUL_PRESET, GENERAL_MIX, DataOptions, RecipeOptions
from mopn.training.recipes import RECIPES, Recipe


def _general_variant(recipe: Recipe, scale: float) -> Recipe:
    if recipe.general_variant is None or scale != 1:
        names = " or ".join(name for name, each in RECIPES.items() if each.general_variant)
        raise UsageError(f"the general mix takes only the {names} preset, and no --scale")
    return recipe.general_variant


def _sigma(options: RecipeOptions, recipe: Recipe, training_data: TrainingData) -> float | None:
    """Chooses the blur of a head: the user's, or else the recipe's, or else the data set's."""
    if options.sigma is None:
        return recipe.sigma or training_data.dataset.sigma
    return None if options.sigma == "adaptive" else options.sigma


def configure(
    folder: Path,
    data: DataOptions,
    options: RecipeOptions,
    *,
    policy: LabelPolicy | None = None,
    minutes: float | None = None,
    seed: int = 0,
) -> tuple[TrainConfig, InitialWeights]:
    """Loads the data in `folder`, and settles everything that the options leave open."""
    if options.preset == CAREFUL_PRESET:
        raise UsageError(f"the {CAREFUL_PRESET} preset is only for train, with --dataset general")
    recipe = RECIPES[options.preset]
    start = options.start
    if data.dataset == GENERAL_MIX:
        recipe = _general_variant(recipe, options.scale)
        training_data = general_training_data(folder)
        start = start or IMAGENET  # the fast model is what this mix makes
    else:
        dataset = data.load(folder, policy)
        scaled = replace(dataset, sizing=dataset.sizing.times(options.scale))
        training_data = TrainingData.of(scaled)
    config = TrainConfig(
        recipe,
        training_data,
        sigma=_sigma(options, recipe, training_data),
        minutes=minutes,
        epochs=options.epochs,
        seed=seed,
        flow=data.flow_method(),
        flow_name=data.flow,
    )
    return config, InitialWeights.choose(start, config)
