"""The careful model's loss: for its density, and for what it says of people's size and lean."""

import math

from torch import Tensor, nn

from mopn.model.prediction import LOG_HEIGHT, UP_Y, USUAL_HEIGHT_PX
from mopn.nn.network import TensorPrediction
from mopn.training.losses import block_sums, frame_sums, poisson_deviance

BLOCK_CELLS = (4, 8, 16, 48)  # sides of the blocks whose counts are compared; the last is the tile
BLOCK_WEIGHT = 0.25
SPARSE_PEOPLE = 8  # in a tile; beyond this number, each person counts for less
FALSE_POSITIVE_WEIGHT = 0.5  # the extra cost of density in a smallest block that holds nobody
ATTRIBUTE_WEIGHT = 1.0  # of the loss on height, and of that on lean


def false_positives(prediction: TensorPrediction, targets: dict[str, Tensor]) -> Tensor:
    """Sums, for each tile, the density in the labelled blocks that hold nobody."""
    density, true = (
        block_sums(cells * targets["labelled"], BLOCK_CELLS[0])
        for cells in (prediction.density, targets["density"])
    )
    return frame_sums(density * (true < 1e-3))


def careful_loss(prediction: TensorPrediction, targets: dict[str, Tensor]) -> Tensor:
    """`targets` has the fields of `Targets`, each of shape (tiles, 1, rows, columns)."""
    density = prediction.density * targets["labelled"]
    true = targets["density"] * targets["labelled"]
    losses = frame_sums(poisson_deviance(density, true))
    for cells in BLOCK_CELLS:
        losses = losses + BLOCK_WEIGHT * frame_sums(block_sums(density - true, cells).abs())
    losses = losses + FALSE_POSITIVE_WEIGHT * false_positives(prediction, targets)
    losses = losses * (1 + frame_sums(true) / SPARSE_PEOPLE) ** -0.6
    for name, wanted, people in (
        (LOG_HEIGHT, targets["log_height"] - math.log(USUAL_HEIGHT_PX), targets["measured"]),
        (UP_Y, -targets["angle"].cos(), true),
    ):
        errors = nn.functional.smooth_l1_loss(
            prediction.outputs[name], wanted, reduction="none", beta=0.3
        )
        losses = (
            losses
            + ATTRIBUTE_WEIGHT * frame_sums(errors * people) / (1 + frame_sums(people)) ** 0.8
        )
    return losses.mean()
