"""The feature extractor: the early part of an ImageNet classifier."""

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from mopn.nn.architectures import Architecture


class Extractor(nn.Module):
    """8-bit RGB pictures (batch, height, width, 3) to feature maps, coarsest first.

    Normalising here puts it in the exported graph, where it cannot drift from training.
    """

    mean: Tensor
    gain: Tensor

    def __init__(self, design: Architecture, *, imagenet: bool):
        super().__init__()
        backbone = timm.create_model(design.backbone, pretrained=imagenet)
        self.parts = nn.ModuleList(design.cut(backbone))
        self.register_buffer("mean", 255 * torch.tensor(IMAGENET_DEFAULT_MEAN).view(1, 3, 1, 1))
        self.register_buffer("gain", 1 / 255 / torch.tensor(IMAGENET_DEFAULT_STD).view(1, 3, 1, 1))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = [(pictures.permute(0, 3, 1, 2).float() - self.mean) * self.gain]
        for part in self.parts:
            features.append(part(features[-1]))
        return features[:0:-1]
