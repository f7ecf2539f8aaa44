"""A vision transformer that sees one square tile, and a small convolutional head on its tokens."""

import math
from typing import Any

import timm
import torch
from torch import Tensor, nn

from mopn.model.architecture import TransformerArchitecture
from mopn.model.prediction import DENSITY, Prediction
from mopn.nn.network import Decoder, Extractor, Fuse, Network, TensorPrediction, exact_softplus

START_PEOPLE_PER_CELL = 0.01  # what an untrained head says, so that learning starts near the truth
FINE_WIDTH = 32  # channels at the density's stride


class TransformerExtractor(Extractor):
    """A vision transformer from timm. Its features are the tokens of some blocks."""

    def __init__(self, architecture: TransformerArchitecture, *, pretrained: bool):
        super().__init__()
        self._tapped_blocks = architecture.tapped_blocks
        self.transformer: Any = timm.create_model(
            architecture.backbone.name, pretrained=pretrained, img_size=architecture.tiling.side_px
        )

    def stem(self) -> list[nn.Module]:
        return [self.transformer]

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Gives each tapped block's tokens (batch, tokens, channels), the class token's first."""
        transformer = self.transformer
        current = transformer._pos_embed(transformer.patch_embed(self.normalised(pictures)))
        tapped = []
        for number, block in enumerate(transformer.blocks, 1):
            current = block(current)
            if number in self._tapped_blocks:
                tapped.append(current)
        return tapped

    def last_blocks(self) -> nn.Sequential:
        """The blocks that lead from the last tapped block but one to the last."""
        before, last = self._tapped_blocks[-2:]
        return self.transformer.blocks[before:last]


class _ResidualBlock(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.look_around = nn.Conv2d(width, width, 3, padding=1)
        self.mix = nn.Conv2d(width, width, 1)
        nn.init.zeros_(self.mix.weight)

    def forward(self, current: Tensor) -> Tensor:
        return current + self.mix(self.look_around(current).relu())


class TokenDecoder(Decoder):
    """Joins the tapped blocks' tokens, and splits each patch into cells. An output is a channel."""

    def __init__(self, architecture: TransformerArchitecture):
        super().__init__()
        width = architecture.head_width
        cells_across_patch = architecture.backbone.patch_px // architecture.density_stride
        self._patches_across = architecture.tiling.side_px // architecture.backbone.patch_px
        self._output_names = architecture.outputs
        self.entries = nn.ModuleList(
            nn.Linear(architecture.backbone.token_width, width) for _ in architecture.tapped_blocks
        )
        self.body = nn.Sequential(
            nn.GELU(),
            *(_ResidualBlock(width) for _ in range(architecture.head_blocks)),
            nn.Conv2d(width, FINE_WIDTH * cells_across_patch**2, 1),
            nn.ReLU(),
            nn.PixelShuffle(cells_across_patch),
            nn.Conv2d(FINE_WIDTH, FINE_WIDTH, 3, padding=1),
            nn.ReLU(),
        )
        self.head = nn.Conv2d(FINE_WIDTH, len(self._output_names), 1)
        self.scale_density(START_PEOPLE_PER_CELL)

    def scale_density(self, factor: float) -> None:
        """Shifts the head's bias. That is exact only where cells hold a small part of a person."""
        assert self.head.bias is not None
        self.head.bias.data[self._output_names.index(DENSITY)] += math.log(factor)

    def forward(self, features: list[Tensor], fuse: Fuse | None = None) -> TensorPrediction:
        side = self._patches_across
        projections = []
        for entry, tokens in zip(self.entries, features, strict=True):
            patches = tokens[:, -side * side :].unflatten(1, (side, side))
            projections.append(entry(nn.functional.layer_norm(patches, patches.shape[3:])))
        joined = torch.stack(projections).sum(dim=0).permute(0, 3, 1, 2)
        channels = self.head(self.body(joined)).float().split(1, dim=1)
        outputs = dict(zip(self._output_names, channels, strict=True))
        outputs[DENSITY] = exact_softplus(outputs[DENSITY])
        return Prediction(outputs, state=[])


def build_transformer(architecture: TransformerArchitecture, pretrained: bool) -> Network:
    extractor = TransformerExtractor(architecture, pretrained=pretrained)
    return Network(extractor, TokenDecoder(architecture))
