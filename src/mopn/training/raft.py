"""Learned optical flow, from torchvision's RAFT."""

from pathlib import Path

import cv2
import torch
from torchvision.models import optical_flow

from mopn.arrays import FlowField, GreyPicture
from mopn.errors import MopnError
from mopn.flow.estimator import FlowEstimator

# What RAFT's correlation pyramid needs of a picture, in pixels.
MIN_SIDE = 128
SIDE_MULTIPLE = 8
BUILDERS = {"small": optical_flow.raft_small, "large": optical_flow.raft_large}


class RaftFlow:
    """A flow method. It keeps nothing between calls, so one network serves every level."""

    def __init__(self, size: str, weights: Path | None = None):
        """`size` is "small" or "large". Without `weights`, torchvision downloads its own."""
        build = BUILDERS[size]
        try:
            self._network = build(weights=None if weights else "DEFAULT").eval()
            if weights:
                self._network.load_state_dict(torch.load(weights, "cpu", weights_only=True))
        except Exception as error:  # torch raises many types for a wrong file
            problem = f"read {weights} as" if weights else "download"
            raise MopnError(f"cannot {problem} weights for torchvision's raft_{size}") from error

    def __call__(self, _level: int) -> FlowEstimator:
        return self._estimate

    @torch.no_grad()
    def _estimate(self, current: GreyPicture, previous: GreyPicture) -> FlowField:
        """Pads both pictures to a size that RAFT takes, and crops its last refinement back."""
        height, width = current.shape
        below, right = (max(MIN_SIDE - side, -side % SIDE_MULTIPLE) for side in (height, width))
        images = (
            torch.from_numpy(cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE))
            for image in (current, previous)
        )
        flows = self._network(*((image / 127.5 - 1).expand(1, 3, -1, -1) for image in images))
        return flows[-1][0, :, :height, :width].permute(1, 2, 0).contiguous().numpy()
