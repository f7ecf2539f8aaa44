"""Warping the previous frame's feature maps onto the current frame, and fusing the two."""

import torch
from torch import Tensor, nn


def warp(previous: Tensor, flow: Tensor) -> Tensor:
    """Warps a map: each cell takes the value that lies `flow` cells (x, y) away from it."""
    height, width = previous.shape[2:]
    columns = torch.arange(width, dtype=flow.dtype, device=flow.device) + 0.5
    rows = torch.arange(height, dtype=flow.dtype, device=flow.device)[:, None] + 0.5
    grid = torch.stack([(columns + flow[:, 0]) / width, (rows + flow[:, 1]) / height], dim=-1)
    return nn.functional.grid_sample(
        previous, 2 * grid - 1, padding_mode="border", align_corners=False
    )


class LinearFusion(nn.Module):
    """A 1x1 convolution over the concatenated maps, which starts by passing the current one on."""

    def __init__(self, width: int):
        super().__init__()
        self.mix = nn.Conv2d(2 * width, width, 1, bias=False)
        nn.init.dirac_(self.mix.weight)

    def forward(self, current: Tensor, warped: Tensor, _mismatch: Tensor) -> Tensor:
        return self.mix(torch.cat([current, warped], dim=1))


class GatedFusion(nn.Module):
    """Reads the concatenated maps to decide, cell by cell, how much of the past to keep.

    The result lies between the two maps, so it can be fed back for ever without growing.
    """

    def __init__(self, width: int, hidden: int = 16):
        super().__init__()
        self.compare = nn.Conv2d(3 * width, hidden, 1)
        self.doubt = nn.Conv2d(1, hidden, 1, bias=False)  # reads the flow's mismatch
        self.gate = nn.Conv2d(hidden, 1, 3, padding=1)
        nn.init.zeros_(self.gate.weight)

    def forward(self, current: Tensor, warped: Tensor, mismatch: Tensor) -> Tensor:
        change = warped - current
        evidence = self.compare(torch.cat([current, warped, change.abs()], dim=1))
        share_of_past = self.gate((evidence + self.doubt(mismatch)).relu()).sigmoid()
        return current + change * share_of_past
