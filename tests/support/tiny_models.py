"""Small untrained models whose shape is unlike either preset's."""

from functools import cache

import torch

from mopn.model.architecture import Backbone, BackbonePart, MopnArchitecture
from mopn.model.card import Card
from mopn.model.spec import ModelSpec, ScaleSpec
from mopn.nn.builders import build_network
from mopn.training.export import export, export_graphs

CARD = Card(
    preset="tiny",
    started_from="random weights",
    data=(),
    flow="dis",
    seed=0,
    steps={},
    validation={},
)


def tiny_spec(warp_strides, outputs=("density",)):
    architecture = MopnArchitecture(
        size_multiple=24,  # which divides no crop's side
        density_stride=2,
        warp_strides=warp_strides,
        outputs=outputs,
        backbone=Backbone(
            name="regnetx_002",
            parts=(
                BackbonePart(layers=("stem", "s1"), width=24),
                BackbonePart(layers=("s2",), width=56),
            ),
            stem_layers=1,
        ),
        entry_widths=(12,),
        stage_widths=((8,), (4,)),
        up_kernel=2,
        batch_norm=False,
        fusion="gated",
        recurrent=True,
    )
    return ModelSpec(architecture=architecture, scale=ScaleSpec(min_pixels=1, max_pixels=192 * 144))


@cache
def tiny_model(warp_strides, outputs=("density",)):
    spec = tiny_spec(warp_strides, outputs)
    torch.manual_seed(0)
    network = build_network(spec.architecture)
    network.baseline.head.weight.data *= 20  # or every cell would have nearly the same density
    network.start_motion_decoder()
    return export(network, export_graphs(spec.architecture), spec, CARD)
