"""The parts that every kind of network has, which engines, training and export rely on."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from mopn.model.prediction import Prediction
from mopn.nn.fusion import warp

SOFTPLUS_TAIL = -6.0  # the logit below which softplus is computed as an exponential

TensorPrediction = Prediction[Tensor, Tensor]
# A warp level's number and the current frame's map at that level, to the map to go on with.
Fuse = Callable[[int, Tensor], Tensor]


def exact_softplus(logits: Tensor) -> Tensor:
    """Softplus, with its tail written as the exponential that it tends to.

    OpenVINO's softplus is off by 1e-6, even to below zero, and over a whole map that adds up.
    """
    tail = logits.clamp(max=SOFTPLUS_TAIL).exp()
    return torch.where(logits < SOFTPLUS_TAIL, tail, nn.functional.softplus(logits))


class Extractor(nn.Module, ABC):
    """Turns pictures into feature maps."""

    mean: Tensor
    gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(IMAGENET_DEFAULT_MEAN).view(1, 3, 1, 1))
        self.register_buffer("gain", 1 / 255 / torch.tensor(IMAGENET_DEFAULT_STD).view(1, 3, 1, 1))

    def normalised(self, pictures: Tensor) -> Tensor:
        """Scales pictures as ImageNet's were. It is part of the graph, so that it cannot drift."""
        return (pictures.permute(0, 3, 1, 2).float() - self.mean) * self.gain

    @abstractmethod
    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Takes uint8 RGB (batch, height, width, 3), and gives what its decoder reads."""

    @abstractmethod
    def stem(self) -> list[nn.Module]:
        """The early layers, which a stage of training may freeze to save time."""


class Decoder(nn.Module, ABC):
    """Turns one frame's feature maps into a prediction."""

    @abstractmethod
    def forward(self, features: list[Tensor], fuse: Fuse | None = None) -> TensorPrediction:
        """Calls `fuse`, if given, at each warp level. The state is its own maps at those levels."""

    @abstractmethod
    def scale_density(self, factor: float) -> None:
        """Changes the weights so that every count is multiplied by about `factor`."""


class MotionDecoder(nn.Module):
    """A copy of the baseline decoder that also sees the previous state, warped by the flow."""

    def __init__(self, baseline: Decoder, fusions: Sequence[nn.Module], *, recurrent: bool):
        super().__init__()
        self.decoder = copy.deepcopy(baseline)
        self.fusions = nn.ModuleList(fusions)
        self.recurrent = recurrent

    def forward(
        self, features: list[Tensor], state: list[Tensor], motion: list[Tensor]
    ) -> TensorPrediction:
        """`motion` holds, for each level, the flow in cells (2 channels) and its mismatch (1)."""
        fused = []

        def fuse(level: int, current: Tensor) -> Tensor:
            flow = motion[level][:, :2]
            mismatch = motion[level][:, 2:]
            fused.append(self.fusions[level](current, warp(state[level], flow), mismatch))
            return fused[-1]

        prediction = self.decoder(features, fuse)
        return Prediction(prediction.outputs, fused) if self.recurrent else prediction


class Network(nn.Module):
    """An extractor, a baseline decoder for single frames, and perhaps a motion decoder."""

    def __init__(
        self, extractor: Extractor, baseline: Decoder, motion: MotionDecoder | None = None
    ):
        super().__init__()
        self.extractor = extractor
        self.baseline = baseline
        self.motion = motion
        self.to(memory_format=torch.channels_last)

    def decode(
        self,
        features: list[Tensor],
        state: list[Tensor] | None = None,
        motion: list[Tensor] | None = None,
    ) -> TensorPrediction:
        """Runs the motion decoder if there is motion to use, and otherwise the baseline."""
        if motion and self.motion:
            return self.motion(features, state, motion)
        return self.baseline(features)

    def scale_density(self, factor: float, *, motion: bool) -> None:
        """Multiplies the counts of one decoder: the one for sequences, or the baseline."""
        decoder = self.motion.decoder if motion and self.motion else self.baseline
        decoder.scale_density(factor)

    def start_motion_decoder(self) -> None:
        """Copies the baseline's weights into the layers that the two decoders have in common."""
        if self.motion:
            self.motion.decoder.load_state_dict(self.baseline.state_dict())

    @torch.no_grad()
    def pull_motion_decoder_back(self, share: float) -> None:
        """Moves those layers' parameters this share of the way back to the baseline's."""
        if self.motion:
            pairs = zip(self.motion.decoder.parameters(), self.baseline.parameters(), strict=True)
            for own, original in pairs:
                own.lerp_(original, share)
