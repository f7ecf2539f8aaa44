"""The two sizes of the network. Model files name one, so neither may change shape."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import nn

from mopn.nn.fusion import GatedFusion, LinearFusion


@dataclass(frozen=True)
class Architecture:
    """Features and levels are listed coarsest first."""

    name: str
    backbone: str  # a timm name, with its ImageNet weights
    cut: Callable[[nn.Module], list[nn.Module]]  # the backbone's parts, each giving a feature map
    feature_widths: tuple[int, ...]
    entry_widths: tuple[int, ...]
    stage_widths: tuple[tuple[int, ...], ...]  # a transposed convolution, then plain ones
    up_kernel: int
    batch_norm: bool  # with ReLU; otherwise PReLU alone
    fusion: Callable[[int], nn.Module]
    recurrent: bool  # carry the fused maps forward, not the frame's own
    stride: int  # pixels to a density cell
    flow_strides: tuple[int, int, int]  # how far each level of the image pyramid is reduced

    @property
    def level_widths(self) -> tuple[int, ...]:
        return (self.entry_widths[-1], *(widths[-1] for widths in self.stage_widths[:-1]))

    @property
    def level_strides(self) -> tuple[int, int, int]:
        return (8 * self.stride, 4 * self.stride, 2 * self.stride)


def _mobilenet_to_stride_32(backbone: nn.Module) -> list[nn.Module]:
    stem, norm, blocks = (backbone.get_submodule(name) for name in ("conv_stem", "bn1", "blocks"))
    to_4, to_8, to_16, to_32, _ = blocks.children()
    return [nn.Sequential(stem, norm, to_4, to_8), to_16, to_32]


def _vgg_to_conv4_3(backbone: nn.Module) -> list[nn.Module]:
    layers = list(backbone.get_submodule("features").children())[:23]
    # A PReLU of slope 0 is a ReLU, so the ImageNet features hold at the start.
    return [nn.Sequential(*(nn.PReLU(init=0.0) if isinstance(x, nn.ReLU) else x for x in layers))]


FAST = Architecture(
    name="fast",
    backbone="mobilenetv4_conv_small.e2400_r224_in1k",
    cut=_mobilenet_to_stride_32,
    feature_widths=(128, 96, 64),
    entry_widths=(64,),
    stage_widths=((64, 64), (48, 48), (16,)),
    up_kernel=2,
    batch_norm=True,
    fusion=GatedFusion,
    recurrent=True,
    stride=4,
    flow_strides=(16, 8, 4),
)

PAPER = Architecture(
    name="paper",
    backbone="vgg16.tv_in1k",
    cut=_vgg_to_conv4_3,
    feature_widths=(512,),
    entry_widths=(512, 512, 512),
    stage_widths=((256, 256, 256), (128, 128, 128), (64, 32, 32)),
    up_kernel=3,
    batch_norm=False,
    fusion=LinearFusion,
    recurrent=False,
    stride=1,
    flow_strides=(8, 4, 2),
)

ARCHITECTURES = {design.name: design for design in (FAST, PAPER)}
