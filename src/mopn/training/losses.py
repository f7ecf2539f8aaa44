"""Losses. Each takes predicted and target densities of shape (frames, 1, height, width)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class LossSettings:
    """The weights of the losses' terms, and of crops against each other."""

    block_sides_cells: tuple[int, ...] = (8, 16, 32)
    """The squares whose counts are compared. False positives are looked for in the first."""
    block_weight: float = 0.25
    """The weight of their errors against the Poisson deviance. More favours sums over places."""
    crowded_people: float = 20
    """People in a crop beyond which each one counts for less."""
    false_positive_weight: float = 0.5
    """The extra cost of a person's worth of density in a block that holds nobody."""
    sparse_people: float = 8
    """Takes the place of `crowded_people` where false positives cost extra."""
    sparse_exponent: float = 0.7
    """How steeply a crop's weight then falls with its people."""
    sparse_gain: float = 2
    """A factor on that loss, which makes up for the lower weights."""


SETTINGS = LossSettings()


def frobenius(predicted: Tensor, target: Tensor) -> Tensor:
    """The paper's loss: squared differences, summed over N frames, over 2N."""
    return (predicted - target).square().sum() / (2 * len(predicted))


def frame_sums(values: Tensor) -> Tensor:
    return values.sum(dim=(1, 2, 3))


def block_sums(density: Tensor, side_cells: int) -> Tensor:
    return nn.functional.avg_pool2d(density, side_cells, ceil_mode=True, divisor_override=1)


def _block_errors(error: Tensor) -> Tensor:
    """Sums, for each frame, the absolute errors of the counts in blocks of every size."""
    by_size = [frame_sums(block_sums(error, side).abs()) for side in SETTINGS.block_sides_cells]
    return torch.stack(by_size).sum(dim=0)


def _balanced_mean(losses: Tensor, target: Tensor) -> Tensor:
    """Averages with less weight on crowded frames, or a stadium outweighs a hundred streets."""
    return (losses * (1 + frame_sums(target) / SETTINGS.crowded_people).rsqrt()).mean()


def poisson_deviance(predicted: Tensor, target: Tensor) -> Tensor:
    return predicted - target + torch.xlogy(target, target) - target * (predicted + 1e-8).log()


def _deviance_and_blocks(predicted: Tensor, target: Tensor) -> Tensor:
    deviance = poisson_deviance(predicted, target)
    return frame_sums(deviance) + SETTINGS.block_weight * _block_errors(predicted - target)


def poisson_and_blocks(predicted: Tensor, target: Tensor) -> Tensor:
    """Adds each cell's Poisson deviance, which finds heads, to the error of block counts."""
    return _balanced_mean(_deviance_and_blocks(predicted, target), target)


def with_false_positive_penalty(predicted: Tensor, target: Tensor) -> Tensor:
    """Adds a cost for density in empty blocks to the same terms, and weighs sparse crops more.

    It is for unknown cameras, where one lamp post counted among five people is a large error.
    """
    side = SETTINGS.block_sides_cells[0]
    is_empty = block_sums(target, side) == 0
    false_positives = frame_sums(block_sums(predicted, side) * is_empty)
    penalty = SETTINGS.false_positive_weight * false_positives
    losses = _deviance_and_blocks(predicted, target) + penalty
    weights = (1 + frame_sums(target) / SETTINGS.sparse_people) ** -SETTINGS.sparse_exponent
    return SETTINGS.sparse_gain * (losses * weights).mean()


def flicker(error: Tensor, previous_error: Tensor, target: Tensor) -> Tensor:
    """Measures how much the error of block counts changed since the frame before."""
    return _balanced_mean(_block_errors(error - previous_error), target)
