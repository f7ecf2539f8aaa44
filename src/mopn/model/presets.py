"""The specs that training starts from. A model file holds its own copy, so these may change."""

from mopn.model.architecture import (
    Backbone,
    BackbonePart,
    MopnArchitecture,
    Tiling,
    TransformerArchitecture,
    TransformerBackbone,
)
from mopn.model.prediction import ZOOM_OUTPUTS
from mopn.model.spec import REAL_TIME, ModelSpec, PoseSearch, ScaleSpec, Zoom

FAST = ModelSpec(
    architecture=MopnArchitecture(
        size_multiple=32,
        density_stride=4,
        warp_strides=(32, 16, 8),
        backbone=Backbone(
            name="mobilenetv4_conv_small.e2400_r224_in1k",
            parts=(
                BackbonePart(layers=("conv_stem", "bn1", "blocks.0", "blocks.1"), width=64),
                BackbonePart(layers=("blocks.2",), width=96),
                BackbonePart(layers=("blocks.3",), width=128),
            ),
            stem_layers=3,  # down to stride 4: they take a quarter of a step, and change little
        ),
        entry_widths=(64,),
        stage_widths=((64, 64), (48, 48), (16,)),
        up_kernel=2,
        batch_norm=True,
        fusion="gated",
        recurrent=True,
    ),
    scale=ScaleSpec.fixed(REAL_TIME),
    flow_strides=(16, 8, 4),
)

_FOUR_TILES = (
    261_000  # pixels: a 4:3 picture then takes two by two tiles, and four by three doubled
)

CAREFUL = ModelSpec(
    architecture=TransformerArchitecture(
        size_multiple=14,
        density_stride=7,
        outputs=ZOOM_OUTPUTS,
        tiling=Tiling(side_px=336, overlap_px=42),
        backbone=TransformerBackbone(
            name="vit_small_patch14_dinov2.lvd142m", patch_px=14, token_width=384
        ),
        tapped_blocks=(4, 9, 12),
        head_width=128,
        head_blocks=3,
    ),
    scale=ScaleSpec(
        min_pixels=_FOUR_TILES,
        max_pixels=_FOUR_TILES,
        zoom=Zoom(crowding_exponent=0.07),
        pose=PoseSearch(min_uprightness=0.6, min_extra_people=0.4),
    ),
    chest_offset_cells=2,
    precision="fastest",
    int8_weights=True,
)

_VGG_TO_CONV4_3 = tuple(f"features.{layer}" for layer in range(23))

PAPER = ModelSpec(
    architecture=MopnArchitecture(
        size_multiple=8,
        density_stride=1,
        warp_strides=(8, 4, 2),
        backbone=Backbone(
            name="vgg16.tv_in1k",
            parts=(BackbonePart(layers=_VGG_TO_CONV4_3, width=512),),
            stem_layers=10,  # down to stride 4
            prelu=True,
        ),
        entry_widths=(512, 512, 512),
        stage_widths=((256, 256, 256), (128, 128, 128), (64, 32, 32)),
        up_kernel=3,
        batch_norm=False,
        fusion="linear",
        recurrent=False,
    ),
    scale=ScaleSpec.fixed(REAL_TIME),
    flow_strides=(8, 4, 2),
    every_frame=True,
    masks_roi=True,
)
