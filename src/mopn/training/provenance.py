"""What a run was made from: for resuming it, and for its model's card."""

from typing import Any

from mopn.datasets.clips import label_hashes
from mopn.model.card import Card
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.initial_weights import InitialWeights

SCORES_ON_CARD = ("frames", "mae", "rmse", "jitter")


def describe_request(config: TrainConfig, initial_weights: InitialWeights) -> dict[str, Any]:
    """Lists what must be the same for a run to resume another. A refusal names these keys."""
    training_data = config.training_data
    return {
        "preset": config.recipe.name,
        "data": label_hashes([*training_data.train, *training_data.validation]),
        "scale": training_data.dataset.sizing.model_dump(),
        "targets": config.sigma,
        "budget": [config.minutes, config.epochs, *(stage.steps for stage in config.recipe.stages)],
        "seed": config.seed,
        "start": initial_weights.name,
        "flow": config.flow_name,
    }


def make_card(config: TrainConfig, initial_weights: InitialWeights, checkpoint: Checkpoint) -> Card:
    """Makes a finished run's card. It inherits the data, and so the terms, of its initial model."""
    credits = list(config.training_data.credits)
    seen = set(checkpoint.request["data"])
    if initial_weights.model:
        credits += initial_weights.model.card.data
        seen.update(initial_weights.model.card.seen)
    return Card(
        preset=config.recipe.name,
        started_from=initial_weights.name,
        data=tuple(dict.fromkeys(credits)),
        flow=config.flow_name,
        seed=config.seed,
        steps=checkpoint.steps,
        validation={name: checkpoint.best_validation[name] for name in SCORES_ON_CARD},
        limits=tuple(config.training_data.limits),
        seen=tuple(sorted(seen)),
    )
