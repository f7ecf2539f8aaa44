"""What a run was made from: for resuming it, and for its model's card."""

from typing import Any

from mopn.datasets.clips import label_hashes
from mopn.model.card import Card
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.initial_weights import InitialWeights


def describe(plan: TrainConfig, start: InitialWeights, flow: str) -> dict[str, Any]:
    """What must be the same for a run to resume another."""
    material = plan.material
    return {
        "preset": plan.preset.name,
        "data": label_hashes([*material.train, *material.validation]),
        "scale": material.dataset.sizing.model_dump(),
        "targets": plan.sigma,
        "budget": [plan.minutes, plan.epochs, *(stage.steps for stage in plan.preset.stages)],
        "seed": plan.seed,
        "start": start.name,
        "flow": flow,
    }


def make_card(plan: TrainConfig, start: InitialWeights, state: Checkpoint) -> Card:
    """A model inherits the data, and so the terms, of the one it started from."""
    earlier = start.model.card if start.model else None
    return Card(
        preset=plan.preset.name,
        started_from=start.name,
        data=tuple(dict.fromkeys([*plan.material.credits, *(earlier.data if earlier else ())])),
        flow=state.request["flow"],
        seed=plan.seed,
        steps=state.steps,
        validation={name: state.chosen[name] for name in ("frames", "mae", "rmse", "jitter")},
        limits=tuple(plan.material.limits),
        seen=tuple(sorted({*state.request["data"], *(earlier.seen if earlier else ())})),
    )
