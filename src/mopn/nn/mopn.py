"""MOPN: a feature extractor, a baseline decoder, and a motion decoder that remembers."""

import copy
import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from mopn.errors import MopnError
from mopn.model.file import ModelFile
from mopn.nn.architectures import ARCHITECTURES, Architecture
from mopn.nn.extractor import Extractor
from mopn.nn.fusion import warp

# An untrained network says "about 30 people in 640x480", so that learning starts near the truth.
START_PEOPLE_PER_PIXEL = 1e-4
SOFTPLUS_TAIL = -6.0

Fuse = Callable[[int, Tensor], Tensor]


def _activated(design: Architecture, width: int) -> list[nn.Module]:
    return (
        [nn.BatchNorm2d(width), nn.ReLU(inplace=True)] if design.batch_norm else [nn.PReLU(width)]
    )


def _convolutions(design: Architecture, widths: Sequence[int]) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers.append(nn.Conv2d(before, after, 3, padding=1, bias=not design.batch_norm))
        layers += _activated(design, after)
    return layers


def _positive(logits: Tensor) -> Tensor:
    """Softplus, with its tail written as the exponential that it tends to.

    OpenVINO's softplus is off by 1e-6, even to below zero, and over a whole map that adds up.
    """
    tail = logits.clamp(max=SOFTPLUS_TAIL).exp()
    return torch.where(logits < SOFTPLUS_TAIL, tail, nn.functional.softplus(logits))


class UpStage(nn.Module):
    """Doubles a map's size, adds the extractor's map of that size if there is one, and refines."""

    def __init__(self, design: Architecture, before: int, widths: Sequence[int], skip: int | None):
        super().__init__()
        margin = design.up_kernel % 2
        self.up = nn.ConvTranspose2d(before, widths[0], design.up_kernel, 2, margin, margin)
        self.skip = nn.Conv2d(skip, widths[0], 1, bias=False) if skip else None
        self.refine = nn.Sequential(*_activated(design, widths[0]), *_convolutions(design, widths))

    def forward(self, level_map: Tensor, features: list[Tensor]) -> Tensor:
        level_map = self.up(level_map)
        if self.skip is not None:
            level_map = level_map + self.skip(features[0])
        return self.refine(level_map)


class Decoder(nn.Module):
    """Features, coarsest first, to a density map and the maps of its three levels."""

    def __init__(self, design: Architecture):
        super().__init__()
        deepest, *skips = design.feature_widths
        self.entry = nn.Sequential(*_convolutions(design, (deepest, *design.entry_widths)))
        self.stages = nn.ModuleList(
            UpStage(design, before, widths, skips[level] if level < len(skips) else None)
            for level, (before, widths) in enumerate(
                zip(design.level_widths, design.stage_widths, strict=True)
            )
        )
        self.head = nn.Conv2d(design.stage_widths[-1][-1], 1, 1)
        if not design.batch_norm:
            self._keep_variance()
        nn.init.normal_(self.head.weight, std=0.01)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, math.log(START_PEOPLE_PER_PIXEL * design.stride**2))

    def _keep_variance(self) -> None:
        """With torch's default start and no batch norm, twelve layers fade the signal away."""
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.kaiming_normal_(layer.weight, a=0.25)

    def scale_density(self, factor: float) -> None:
        """Nearly exact: at the densities of real cells, softplus is close to an exponential."""
        assert self.head.bias is not None
        self.head.bias.data += math.log(factor)

    def forward(self, features: list[Tensor], fuse: Fuse | None = None) -> list[Tensor]:
        level_map, maps = self.entry(features[0]), []
        for level, stage in enumerate(self.stages):
            maps.append(level_map)
            level_map = stage(fuse(level, level_map) if fuse else level_map, features[level + 1 :])
        return [_positive(self.head(level_map).float()), *maps]


class MotionDecoder(nn.Module):
    """A copy of the baseline decoder that also sees the previous frame's maps, warped by flow."""

    def __init__(self, design: Architecture, baseline: Decoder):
        super().__init__()
        self.decoder = copy.deepcopy(baseline)
        self.fusions = nn.ModuleList(design.fusion(width) for width in design.level_widths)
        self.recurrent = design.recurrent

    def forward(
        self, features: list[Tensor], previous: list[Tensor], motion: list[Tensor]
    ) -> list[Tensor]:
        """`motion` holds, for each level, the flow in cells (2 channels) and its mismatch (1)."""
        fused = []

        def fuse(level: int, current: Tensor) -> Tensor:
            flow, mismatch = motion[level][:, :2], motion[level][:, 2:]
            fused.append(self.fusions[level](current, warp(previous[level], flow), mismatch))
            return fused[-1]

        density, *maps = self.decoder(features, fuse)
        return [density, *(fused if self.recurrent else maps)]


class MOPN(nn.Module):
    def __init__(self, design: Architecture, *, imagenet: bool = False):
        super().__init__()
        self.extractor = Extractor(design, imagenet=imagenet)
        self.baseline = Decoder(design)
        self.motion = MotionDecoder(design, self.baseline)
        self.to(memory_format=torch.channels_last)

    @torch.no_grad()
    def pull_motion_decoder_back(self, share: float) -> None:
        """Moves the parameters that the two decoders share towards the baseline's."""
        for own, shared in zip(
            self.motion.decoder.parameters(), self.baseline.parameters(), strict=True
        ):
            own.lerp_(shared, share)

    def start_motion_decoder(self) -> None:
        """The parameters that the two decoders share start from the baseline's."""
        self.motion.decoder.load_state_dict(self.baseline.state_dict())


def restore(model: ModelFile) -> MOPN:
    """The torch network that a model file was exported from."""
    if model.card.preset not in ARCHITECTURES:
        raise MopnError(f"the model has the unknown preset {model.card.preset!r}")
    network = MOPN(ARCHITECTURES[model.card.preset])
    network.load_state_dict({name: torch.tensor(value) for name, value in model.weights.items()})
    return network
