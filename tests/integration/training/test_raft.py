import numpy as np
import pytest
import torch
from footage import texture
from torchvision.models.optical_flow import raft_small

from mopn import MopnError
from mopn.flow.pyramid import FlowPyramid
from mopn.model.presets import FAST
from mopn.training.raft import RaftFlow
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

SPEC = FAST.with_sizing(Sizing(min_pixels=640 * 480, max_pixels=1024 * 768))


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
