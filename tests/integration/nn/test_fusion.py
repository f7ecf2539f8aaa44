import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from mopn.nn.fusion import GatedFusion, warp


@given(st.integers(-3, 3), st.integers(-3, 3))
def test_warping_undoes_a_known_shift(right, down):
    current = torch.rand(1, 4, 12, 20, generator=torch.manual_seed(0))
    previous = current.roll((down, right), dims=(2, 3))
    flow = torch.tensor([right, down], dtype=torch.float32).view(1, 2, 1, 1).expand(1, 2, 12, 20)
    inner = np.s_[..., 3:-3, 3:-3]
    torch.testing.assert_close(warp(previous, flow)[inner], current[inner], atol=1e-5, rtol=0)


def test_gated_maps_stay_between_the_present_and_the_past():
    torch.manual_seed(0)
    fusion = GatedFusion(8)
    nn.init.normal_(fusion.gate.weight, std=5)
    current, warped = torch.rand(2, 1, 8, 6, 6)
    fused = fusion(current, warped, torch.rand(1, 1, 6, 6))
    assert ((fused - current) * (fused - warped) <= 1e-6).all()
    assert not torch.allclose(fused, current)
