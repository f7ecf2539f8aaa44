"""MOPN: a convolutional extractor, and a decoder that upsamples in stages."""

import math
from collections.abc import Sequence
from itertools import pairwise

import timm
import torch
from torch import Tensor, nn

from mopn.model.architecture import Backbone, MopnArchitecture
from mopn.model.prediction import DENSITY, Prediction
from mopn.nn.fusion import GatedFusion, LinearFusion
from mopn.nn.network import (
    Decoder,
    Extractor,
    Fuse,
    MotionDecoder,
    Network,
    TensorPrediction,
    exact_softplus,
)

# An untrained network says "about 30 people in 640x480", so that learning starts near the truth.
START_PEOPLE_PER_PIXEL = 1e-4
FUSIONS = {"gated": GatedFusion, "linear": LinearFusion}


def _as_prelu(layer: nn.Module) -> nn.Module:
    """Swaps a ReLU for a PReLU of slope 0, so that the pretrained features hold at the start."""
    return nn.PReLU(init=0.0) if isinstance(layer, nn.ReLU) else layer


class _Float32Conv(nn.Conv2d):
    """A convolution that leaves a CPU's bf16 autocast."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float())


def _keep_slow_layers_in_float32(network: nn.Module) -> None:
    """Halves a training step: wide or strided depthwise filters have no fast gradient in bf16."""
    for layer in network.modules():
        is_depthwise = type(layer) is nn.Conv2d and layer.groups > 1
        if is_depthwise and (layer.kernel_size, layer.stride) != ((3, 3), (1, 1)):
            layer.__class__ = _Float32Conv


class ConvExtractor(Extractor):
    """The early layers of an ImageNet classifier. Its feature maps come coarsest first."""

    def __init__(self, backbone: Backbone, *, pretrained: bool):
        super().__init__()
        classifier = timm.create_model(backbone.name, pretrained=pretrained)
        _keep_slow_layers_in_float32(classifier)
        parts = [
            [classifier.get_submodule(path) for path in part.layers] for part in backbone.parts
        ]
        if backbone.prelu:
            parts = [[_as_prelu(layer) for layer in layers] for layers in parts]
        self._stem = parts[0][: backbone.stem_layers]
        # A lone layer is not wrapped, because the weights' names in model files depend on it.
        self.parts = nn.ModuleList(
            nn.Sequential(*layers) if len(layers) > 1 else layers[0] for layers in parts
        )

    def stem(self) -> list[nn.Module]:
        return self._stem

    def forward(self, pictures: Tensor) -> list[Tensor]:
        current = self.normalised(pictures)
        features = []
        for part in self.parts:
            current = part(current)
            features.append(current)
        return features[::-1]


def _activation(architecture: MopnArchitecture, width: int) -> list[nn.Module]:
    if architecture.batch_norm:
        return [nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
    return [nn.PReLU(width)]


def _convolutions(architecture: MopnArchitecture, widths: Sequence[int]) -> list[nn.Module]:
    """Activated 3x3 convolutions, from each width to the next."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers.append(nn.Conv2d(before, after, 3, padding=1, bias=not architecture.batch_norm))
        layers += _activation(architecture, after)
    return layers


class UpStage(nn.Module):
    """Doubles a map's size, adds the extractor's map of that size if there is one, and refines."""

    def __init__(
        self,
        architecture: MopnArchitecture,
        input_width: int,
        widths: Sequence[int],
        skip_width: int | None,
    ):
        super().__init__()
        kernel = architecture.up_kernel
        self.up = nn.ConvTranspose2d(
            input_width, widths[0], kernel, stride=2, padding=kernel % 2, output_padding=kernel % 2
        )
        self.skip = nn.Conv2d(skip_width, widths[0], 1, bias=False) if skip_width else None
        self.refine = nn.Sequential(
            *_activation(architecture, widths[0]), *_convolutions(architecture, widths)
        )

    def forward(self, current: Tensor, finer_features: list[Tensor]) -> Tensor:
        current = self.up(current)
        if self.skip is not None:
            current = current + self.skip(finer_features[0])
        return self.refine(current)


class UpDecoder(Decoder):
    """Upsamples the coarsest feature map in stages. Each output is one channel of its head."""

    def __init__(self, architecture: MopnArchitecture):
        super().__init__()
        self._output_names = architecture.outputs
        self._warped_stages = architecture.warped_stages
        coarsest_width, *skip_widths = (part.width for part in architecture.backbone.parts[::-1])
        self.entry = nn.Sequential(
            *_convolutions(architecture, (coarsest_width, *architecture.entry_widths))
        )
        self.stages = nn.ModuleList()
        for stage, widths in enumerate(architecture.stage_widths):
            input_width = architecture.stage_input_widths[stage]
            skip_width = skip_widths[stage] if stage < len(skip_widths) else None
            self.stages.append(UpStage(architecture, input_width, widths, skip_width))
        self.head = nn.Conv2d(architecture.stage_widths[-1][-1], len(self._output_names), 1)
        if not architecture.batch_norm:
            self._keep_variance()
        nn.init.normal_(self.head.weight, std=0.01)
        assert self.head.bias is not None
        people_per_cell = START_PEOPLE_PER_PIXEL * architecture.density_stride**2
        nn.init.constant_(self.head.bias, math.log(people_per_cell))

    def _keep_variance(self) -> None:
        """Applies Kaiming's initialisation: with torch's and no batch norm, the signal fades."""
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.kaiming_normal_(layer.weight, a=0.25)

    def scale_density(self, factor: float) -> None:
        """Shifts the head's bias. At the densities of real cells, softplus is nearly `exp`."""
        assert self.head.bias is not None
        self.head.bias.data[self._output_names.index(DENSITY)] += math.log(factor)

    def forward(self, features: list[Tensor], fuse: Fuse | None = None) -> TensorPrediction:
        current = self.entry(features[0])
        state: list[Tensor] = []
        for number, stage in enumerate(self.stages):
            if number in self._warped_stages:
                state.append(current)
                if fuse:
                    current = fuse(self._warped_stages.index(number), current)
            current = stage(current, features[number + 1 :])
        channels = exact_softplus(self.head(current).float()).split(1, dim=1)
        return Prediction(dict(zip(self._output_names, channels, strict=True)), state)


def build_mopn(architecture: MopnArchitecture, pretrained: bool) -> Network:
    """Builds the network, with a motion decoder if the architecture has a warp level."""
    extractor = ConvExtractor(architecture.backbone, pretrained=pretrained)
    baseline = UpDecoder(architecture)
    if not architecture.warp_strides:
        return Network(extractor, baseline)
    widths = [architecture.stage_input_widths[stage] for stage in architecture.warped_stages]
    fusions = [FUSIONS[architecture.fusion](width) for width in widths]
    motion = MotionDecoder(baseline, fusions, recurrent=architecture.recurrent)
    return Network(extractor, baseline, motion)
