"""What one stage trains, and the loss of a batch."""

import torch
from torch import Tensor, nn

from mopn.nn.network import Network
from mopn.training import losses
from mopn.training.data.batches import Batch
from mopn.training.recipes import Recipe, Stage


class Objective(nn.Module):
    """Freezes everything that the stage does not train."""

    def __init__(self, network: Network, preset: Recipe, stage: Stage):
        super().__init__()
        self.network, self.preset, self.stage = network, preset, stage
        for name, part in network.named_children():
            part.requires_grad_(name in stage.trains)
        self._frozen = network.extractor.stem() if stage.freezes_stem else []
        for layer in self._frozen:
            layer.requires_grad_(False)
        self.carried: list[Tensor] = []  # the last frame's state, for a batch that continues

    def optimizer(self) -> torch.optim.Optimizer:
        """Adam. Each group's `boost` multiplies the stage's rate."""
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weight in self.network.named_parameters():
            if weight.requires_grad:
                boost = self.stage.fusion_boost if ".fusions." in name else 1
                decay = self.preset.weight_decay if weight.dim() > 1 else 0
                groups.setdefault((boost, decay), []).append(weight)
        return torch.optim.AdamW(
            [
                {"params": weights, "boost": boost, "weight_decay": decay}
                for (boost, decay), weights in groups.items()
            ],
            lr=self.stage.rate,
            fused=True,
        )

    def forward(self, batch: Batch) -> Tensor:
        self.network.train(self.stage.learns_norms)
        for layer in self._frozen:
            layer.eval()
        features = self.network.extractor(batch.pictures.flatten(0, 1))
        moments_and_shots, scored = batch.labelled.shape, batch.labelled.clone()
        if self.stage.motion:
            densities = self._unroll(
                [each.unflatten(0, moments_and_shots) for each in features], batch
            )
            scored[0] = False  # the first moment only supplies the earlier maps
        else:
            densities = self.network.baseline(features).density.unflatten(0, moments_and_shots)
        loss = self.preset.loss(densities[scored], batch.targets[scored])
        pairs = batch.labelled[1:] & batch.labelled[:-1]
        if self.stage.flicker_weight and pairs.any():
            errors = densities - batch.targets
            flicker = losses.flicker(
                errors[1:][pairs], errors[:-1][pairs], batch.targets[1:][pairs]
            )
            loss = loss + self.stage.flicker_weight * flicker
        return loss

    def _unroll(self, features: list[Tensor], batch: Batch) -> Tensor:
        if batch.continues and self.carried:
            densities = [batch.targets[0]]
            state = self.carried
        else:
            first = self.network.decode([each[0] for each in features])
            densities = [first.density]
            state = first.state
        for moment in range(1, len(batch.pictures)):
            motion = [level[moment - 1] for level in batch.motion]
            prediction = self.network.decode([each[moment] for each in features], state, motion)
            densities.append(prediction.density)
            state = prediction.state
        self.carried = [each.detach() for each in state]
        return torch.stack(densities)
