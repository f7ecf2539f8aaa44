"""What one stage trains, and the loss of a batch."""

import torch
from timm.optim import Muon
from torch import Tensor, nn

from mopn.nn.network import Network
from mopn.training import losses
from mopn.training.data.batches import Batch
from mopn.training.recipes import Recipe, Stage


class Objective(nn.Module):
    """Computes a batch's loss, with everything frozen that the stage does not train."""

    def __init__(self, network: Network, recipe: Recipe, stage: Stage):
        super().__init__()
        self.network = network
        self.recipe = recipe
        self.stage = stage
        for name, part in network.named_children():
            part.requires_grad_(name in stage.trains)
        self._frozen_stem = network.extractor.stem() if stage.freezes_stem else []
        for layer in self._frozen_stem:
            layer.requires_grad_(False)
        self.recurrent_state: list[Tensor] = []  # the last frame's, for a batch that continues

    def optimizer(self) -> torch.optim.Optimizer:
        """Makes the stage's optimizer. Each group's `rate_factor` multiplies the stage's rate."""
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weight in self.network.named_parameters():
            if weight.requires_grad:
                decay = self.recipe.weight_decay if weight.dim() > 1 else 0
                groups.setdefault((self._rate_factor(name), decay), []).append(weight)
        settings = [
            {"params": weights, "rate_factor": rate_factor, "weight_decay": decay}
            for (rate_factor, decay), weights in groups.items()
        ]
        if self.stage.optimizer == "muon":
            return Muon(settings, lr=self.stage.learning_rate, nesterov=True)
        return torch.optim.AdamW(settings, lr=self.stage.learning_rate, fused=True)

    def _rate_factor(self, weight_name: str) -> float:
        if weight_name.startswith("extractor."):
            return self.stage.extractor_rate_factor
        return self.stage.fusion_rate_factor if ".fusions." in weight_name else 1

    def forward(self, batch: Batch) -> Tensor:
        """Runs the network on a batch, and gives its loss."""
        self.network.train(self.stage.updates_batch_norm)
        for layer in self._frozen_stem:
            layer.eval()
        features = self.network.extractor(batch.pictures.flatten(0, 1))
        time_and_shots = batch.labelled.shape
        scored = batch.labelled.clone()
        if self.stage.trains_motion:
            features = [each.unflatten(0, time_and_shots) for each in features]
            densities = self._unroll(features, batch)
            scored[0] = False  # the first frame only supplies the state
        else:
            densities = self.network.baseline(features).density.unflatten(0, time_and_shots)
        loss = self.recipe.loss(densities[scored], batch.targets[scored])
        pairs = batch.labelled[1:] & batch.labelled[:-1]
        if self.stage.flicker_weight and pairs.any():
            errors = densities - batch.targets
            flicker = losses.flicker(
                errors[1:][pairs], errors[:-1][pairs], batch.targets[1:][pairs]
            )
            loss = loss + self.stage.flicker_weight * flicker
        return loss

    def _unroll(self, features: list[Tensor], batch: Batch) -> Tensor:
        """Decodes the frames in order, each with the state of the one before."""
        if batch.continues and self.recurrent_state:
            densities = [batch.targets[0]]  # a stand-in with no error: the last batch scored it
            state = self.recurrent_state
        else:
            first = self.network.decode([each[0] for each in features])
            densities = [first.density]
            state = first.state
        for time in range(1, len(batch.pictures)):
            motion = [level[time - 1] for level in batch.motion]
            prediction = self.network.decode([each[time] for each in features], state, motion)
            densities.append(prediction.density)
            state = prediction.state
        self.recurrent_state = [each.detach() for each in state]
        return torch.stack(densities)
