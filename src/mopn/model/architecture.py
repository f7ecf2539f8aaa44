"""A network's architecture as plain data. `mopn.nn.builders` turns it into torch modules."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from mopn.model.prediction import DENSITY
from mopn.model.strict import StrictModel

MAX_WARP_LEVELS = 3

# The limits keep a damaged file from asking for all of the machine's memory.
Stride = Annotated[int, Field(ge=1, le=512)]  # pixels to a cell
Width = Annotated[int, Field(ge=1, le=4096)]  # channels
Widths = Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)]
# timm also takes addresses such as "hf-hub:...", and a model file must not cause a download.
TimmName = Annotated[str, Field(pattern=r"^\w+(\.\w+)?$")]
OutputName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Tiling(StrictModel, frozen=True):
    """The square tiles in which a network sees a picture, if it cannot take one of any size."""

    side_px: Annotated[int, Field(ge=1, le=2048)]
    overlap_px: PositiveInt
    """The least by which neighbours overlap. More hides the seams better, and is slower."""


class BaseArchitecture(StrictModel, frozen=True):
    """What every kind of network states. Counting reads nothing else of an architecture."""

    kind: str
    """Chooses the subclass, and the torch builder."""
    size_multiple: Stride
    """Pixels. The working size's width and height are multiples of this."""
    density_stride: Stride
    """Pixels to a cell of the density map."""
    warp_strides: Annotated[tuple[Stride, ...], Field(max_length=MAX_WARP_LEVELS)] = ()
    """Pixels to a cell of each warp level, coarsest first. With none, there is no motion decoder.
    Warp levels take their flow from the finest levels of the flow pyramid."""
    outputs: tuple[OutputName, ...] = (DENSITY,)
    """Names for a decoder graph's first outputs, in order. The others are its recurrent state."""
    tiling: Tiling | None = None

    def nearest_side(self, pixels: float) -> int:
        """Rounds a picture's width or height to one that the network takes."""
        return max(1, round(pixels / self.size_multiple)) * self.size_multiple

    @model_validator(mode="after")
    def _check_outputs_and_strides(self) -> Self:
        if DENSITY not in self.outputs or len(set(self.outputs)) < len(self.outputs):
            raise ValueError(f"outputs must include {DENSITY}, and name nothing twice")
        if any(self.size_multiple % stride for stride in (self.density_stride, *self.warp_strides)):
            raise ValueError("size_multiple must be a multiple of density_stride and warp_strides")
        tiling = self.tiling
        if tiling and not self.density_stride <= tiling.overlap_px <= tiling.side_px / 2:
            raise ValueError(
                "tiles must overlap by at least a cell, and by at most half their side"
            )
        if tiling and (tiling.side_px % self.size_multiple or self.warp_strides):
            raise ValueError("a tile must be a multiple of size_multiple, and have no warp level")
        return self


class BackbonePart(StrictModel, frozen=True):
    """Consecutive layers of a backbone, whose output is one feature map."""

    layers: Annotated[tuple[str, ...], Field(min_length=1)]
    """Paths of the backbone's torch submodules, in the order in which they run."""
    width: Width
    """Channels of the feature map."""


class Backbone(StrictModel, frozen=True):
    """A convolutional classifier from timm, and how it is cut into feature maps."""

    name: TimmName
    parts: Annotated[tuple[BackbonePart, ...], Field(min_length=1)]
    """In the order in which they run. Each part after the first halves the size."""
    stem_layers: NonNegativeInt = 0
    """How many of the first part's layers stay frozen in a stage that freezes the stem."""
    prelu: bool = False
    """Whether a PReLU takes the place of each listed layer that is a ReLU."""


class MopnArchitecture(BaseArchitecture, frozen=True):
    """A convolutional backbone, and a decoder whose stages each double the size."""

    kind: Literal["mopn"] = "mopn"
    backbone: Backbone
    entry_widths: Widths
    """Channels of the convolutions on the coarsest feature map."""
    stage_widths: Annotated[tuple[Widths, ...], Field(min_length=1)]
    """For each stage, the channels of its transposed convolution and then of its plain ones."""
    up_kernel: Literal[2, 3]
    """The side of the transposed convolutions' kernel."""
    batch_norm: bool
    """Whether batch norm and ReLU follow each convolution. Otherwise a PReLU does."""
    fusion: Literal["gated", "linear"]
    """How a warp level joins the warped state to the current frame's map."""
    recurrent: bool
    """Whether the fused maps become the state, for a long memory, or the frame's own maps."""

    @property
    def stage_input_widths(self) -> tuple[int, ...]:
        return (self.entry_widths[-1], *(widths[-1] for widths in self.stage_widths[:-1]))

    @property
    def stage_input_strides(self) -> tuple[int, ...]:
        stages = len(self.stage_widths)
        return tuple(self.density_stride * 2 ** (stages - stage) for stage in range(stages))

    @property
    def warped_stages(self) -> tuple[int, ...]:
        """The stages whose input is a warp level."""
        strides = enumerate(self.stage_input_strides)
        return tuple(stage for stage, stride in strides if stride in self.warp_strides)

    @model_validator(mode="after")
    def _check_stages(self) -> Self:
        strides = self.stage_input_strides
        if tuple(strides[stage] for stage in self.warped_stages) != self.warp_strides:
            raise ValueError(f"warp_strides must be some of {list(strides)}, in that order")
        if self.size_multiple % strides[0]:
            raise ValueError(f"size_multiple must be a multiple of {strides[0]}")
        return self


class TransformerBackbone(StrictModel, frozen=True):
    """A vision transformer from timm."""

    name: TimmName
    patch_px: Stride
    """The side of its patches."""
    token_width: Width
    """Channels of its tokens."""


class TransformerArchitecture(BaseArchitecture, frozen=True):
    """A vision transformer on tiles, and a convolutional head on the tokens of some blocks."""

    kind: Literal["transformer"] = "transformer"
    tiling: Tiling
    backbone: TransformerBackbone
    tapped_blocks: Annotated[tuple[PositiveInt, ...], Field(min_length=1)]
    """The blocks, counted from 1, whose tokens the head reads."""
    head_width: Width
    head_blocks: Annotated[int, Field(ge=0, le=16)]
    """The head's residual blocks."""


# A new kind of network adds its class to this union, and its builder to `mopn.nn.builders`.
Architecture = Annotated[MopnArchitecture | TransformerArchitecture, Field(discriminator="kind")]
