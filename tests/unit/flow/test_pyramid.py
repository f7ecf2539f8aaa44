import numpy as np
import pytest
import torch
from footage import texture
from hypothesis import given
from hypothesis import strategies as st
from torchvision.models.optical_flow import raft_small

from mopn import MopnError
from mopn.flow.estimator import DisFlow
from mopn.flow.pyramid import FlowPyramid
from mopn.model.presets import FAST
from mopn.nn.fusion import warp
from mopn.training.raft import RaftFlow
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

SPEC = FAST.with_sizing(Sizing(min_pixels=640 * 480, max_pixels=1024 * 768))


@given(st.integers(-3, 3), st.integers(-3, 3))
def test_warping_undoes_a_known_shift(right, down):
    current = torch.rand(1, 4, 12, 20, generator=torch.manual_seed(0))
    previous = current.roll((down, right), dims=(2, 3))
    flow = torch.tensor([right, down], dtype=torch.float32).view(1, 2, 1, 1).expand(1, 2, 12, 20)
    inner = np.s_[..., 3:-3, 3:-3]
    torch.testing.assert_close(warp(previous, flow)[inner], current[inner], atol=1e-5, rtol=0)


def test_every_level_measures_a_shift_in_its_own_cells():
    scene = texture(0, (700, 540), blur=10)
    pyramid = FlowPyramid(SPEC)
    assert pyramid.advance(Frame.of(scene[20:500, 20:660]), (640, 480)) is None
    levels = pyramid.motion_inputs(pyramid.advance(Frame.of(scene[12:492, 36:676]), (640, 480)))
    for level, stride in zip(levels, (32, 16, 8), strict=True):
        assert level.shape == (3, 480 // stride, 640 // stride)
        right, down, mismatch = np.median(level, axis=(1, 2))
        assert (right * stride, down * stride) == pytest.approx((16, -8), abs=1)
        assert mismatch < 0.3


@given(st.integers(1, 90), st.integers(1, 700))
def test_dis_takes_any_size(height, width):
    image = np.random.default_rng(0).integers(0, 255, (height, width), np.uint8)
    flow = DisFlow()(image, image)
    assert flow.shape == (height, width, 2)
    assert np.abs(flow).max() < 0.1


@given(st.integers(200, 8000), st.floats(0.3, 3))
def test_the_working_size_keeps_the_shape_within_the_models_range(width, shape):
    height = round(width * shape)
    across, down = SPEC.working_size((width, height))
    assert across % 32 == down % 32 == 0
    assert 0.9 * 640 * 480 < across * down < 1.1 * 1024 * 768
    assert down / across == pytest.approx(shape, rel=0.1)


def test_raft_takes_the_place_of_dis(tmp_path):
    torch.manual_seed(0)
    reference = raft_small().eval()
    torch.save(reference.state_dict(), tmp_path / "raft.pth")
    pyramid = FlowPyramid(SPEC, RaftFlow("small", tmp_path / "raft.pth"))
    pyramid.advance(Frame.of(before := texture(0, (512, 512))), (512, 512))
    levels = pyramid.advance(Frame.of(np.roll(before, 8, axis=1)), (512, 512))
    assert [level.flow.shape for level in levels] == [(32, 32, 2), (64, 64, 2), (128, 128, 2)]
    images = (levels[-1].image, np.roll(levels[-1].image, -2, axis=1))
    with torch.no_grad():
        flows = reference(
            *(torch.tensor(each / 127.5 - 1).float().expand(1, 3, -1, -1) for each in images)
        )
    np.testing.assert_allclose(levels[-1].flow, flows[-1][0].permute(1, 2, 0), atol=1e-2)
    with pytest.raises(MopnError, match="raft_large"):
        RaftFlow("large", tmp_path / "raft.pth")
