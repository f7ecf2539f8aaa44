"""Losses. Each takes predicted and target densities of shape (frames, 1, height, width)."""

import torch
from torch import Tensor, nn

BLOCK_CELLS = (8, 16, 32)
BLOCK_WEIGHT = 0.25
PHANTOM_WEIGHT = 0.8
CROWDED, SPARSE = 20, 8  # people in a crop beyond which each one counts for less


def frobenius(predicted: Tensor, target: Tensor) -> Tensor:
    """The paper's loss: squared differences, summed over N frames, over 2N."""
    return (predicted - target).square().sum() / (2 * len(predicted))


def _block_sums(density: Tensor, cells: int) -> Tensor:
    return nn.functional.avg_pool2d(density, cells, ceil_mode=True, divisor_override=1)


def _block_errors(error: Tensor) -> Tensor:
    """For each frame, the absolute errors of the counts in blocks of three sizes, summed."""
    sums = (_block_sums(error, cells) for cells in BLOCK_CELLS)
    return torch.stack([blocks.abs().sum(dim=(1, 2, 3)) for blocks in sums]).sum(dim=0)


def _balanced(losses: Tensor, target: Tensor) -> Tensor:
    """Without this, one crop of a stadium outweighs a hundred of a street."""
    return (losses * (1 + target.sum(dim=(1, 2, 3)) / CROWDED).rsqrt()).mean()


def _deviance_and_blocks(predicted: Tensor, target: Tensor) -> Tensor:
    """The Poisson deviance of each cell finds heads; the error of block counts gets sums right."""
    deviance = predicted - target + torch.xlogy(target, target) - target * (predicted + 1e-8).log()
    return deviance.sum(dim=(1, 2, 3)) + BLOCK_WEIGHT * _block_errors(predicted - target)


def poisson_and_blocks(predicted: Tensor, target: Tensor) -> Tensor:
    return _balanced(_deviance_and_blocks(predicted, target), target)


def with_few_phantoms(predicted: Tensor, target: Tensor) -> Tensor:
    """For unknown cameras, where one lamp post counted among five people is a large error.

    Density in a block that holds nobody costs extra, and sparse crops weigh more.
    """
    cells = BLOCK_CELLS[0]
    people, seen = (_block_sums(each, cells) for each in (target, predicted))
    phantoms = (seen * (people == 0)).sum(dim=(1, 2, 3))
    losses = _deviance_and_blocks(predicted, target) + PHANTOM_WEIGHT * phantoms
    return 2 * (losses * (1 + target.sum(dim=(1, 2, 3)) / SPARSE) ** -0.7).mean()


def flicker(error: Tensor, error_before: Tensor, target: Tensor) -> Tensor:
    """How much the error of block counts changed since the frame before."""
    return _balanced(_block_errors(error - error_before), target)
