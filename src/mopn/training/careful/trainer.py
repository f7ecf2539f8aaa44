"""The careful model's training loop, which reads tokens from the cache and no pictures."""

import math
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from timm.layers import Attention
from torch import Tensor, nn

from mopn.arrays import Array
from mopn.errors import MopnError
from mopn.nn.network import Network
from mopn.nn.transformer import TransformerExtractor
from mopn.training.careful.cache import TileCache
from mopn.training.careful.losses import careful_loss, false_positives
from mopn.training.careful.recipe import CarefulRecipe
from mopn.training.checkpoint import Checkpoint
from mopn.training.hardware import mixed_precision
from mopn.training.losses import frame_sums
from mopn.training.recipes import Stage
from mopn.training.trainer import SAVE_EVERY_SECONDS, Report


@dataclass
class CarefulTrainer:
    """Trains a network from where `checkpoint` stands, and keeps that checkpoint up to date."""

    network: Network
    cache: TileCache
    recipe: CarefulRecipe
    checkpoint: Checkpoint
    checkpoint_file: Path
    report: Report

    def __post_init__(self) -> None:
        assert isinstance(self.network.extractor, TransformerExtractor)
        self._head = self.network.baseline
        self._last_blocks = self.network.extractor.last_blocks()
        self._trainable = nn.ModuleDict({"head": self._head, "blocks": self._last_blocks})
        self._device = self.network.extractor.mean.device
        for layer in self._last_blocks.modules():
            if isinstance(layer, Attention):  # on a CPU, the fused kernel's gradient is slow
                layer.fused_attn = self._device.type != "cpu"  # type: ignore[misc]

    def run(self) -> None:
        """Runs the stages that are left."""
        checkpoint = self.checkpoint
        if checkpoint.weights:
            self._trainable.load_state_dict(checkpoint.weights)
        for stage in self.recipe.stages[checkpoint.stage :]:
            self._run_stage(stage)
            checkpoint.finish_stage(stage.name)
            self._save()

    def _run_stage(self, stage: Stage) -> None:
        checkpoint = self.checkpoint
        trains_blocks = stage.trains_extractor
        groups = [{"params": self._head.parameters(), "rate_factor": 1.0}]
        if trains_blocks:
            factor = self.recipe.backbone_rate_factor
            groups.append({"params": self._last_blocks.parameters(), "rate_factor": factor})
        if trains_blocks and not checkpoint.mined:
            checkpoint.mined = self._mine(self.recipe.steps(stage) * self.recipe.batch_tiles)
        optimizer = torch.optim.AdamW(
            groups, betas=(0.9, 0.99), weight_decay=self.recipe.weight_decay, fused=True
        )
        if checkpoint.optimizer:
            optimizer.load_state_dict(checkpoint.optimizer)
        order = self._order(stage)
        saved = time.monotonic()
        for numbers in order[checkpoint.step :]:
            progress = checkpoint.step / len(order)
            for group in optimizer.param_groups:
                group["lr"] = group["rate_factor"] * stage.learning_rate_at(progress)
            loss = self._loss(numbers, trains_blocks)
            if not loss.isfinite():
                raise MopnError(f"training diverged at step {checkpoint.step}")
            loss.backward()
            nn.utils.clip_grad_norm_(self._trainable.parameters(), self.recipe.max_gradient)
            optimizer.step()
            optimizer.zero_grad()
            checkpoint.step += 1
            checkpoint.losses.setdefault(stage.name, []).append(loss.item())
            self.report(stage.name, progress, None)
            if time.monotonic() - saved > SAVE_EVERY_SECONDS:
                checkpoint.optimizer = optimizer.state_dict()
                self._save()
                saved = time.monotonic()

    def _order(self, stage: Stage) -> Array:
        """Draws the numbers of each step's tiles: (steps, tiles in a step)."""
        recipe = self.recipe
        rng = np.random.default_rng([self.checkpoint.request["seed"], self.checkpoint.stage])
        wanted = recipe.steps(stage) * recipe.batch_tiles
        passes = [rng.permutation(recipe.tiles) for _ in range(math.ceil(wanted / recipe.tiles))]
        numbers = np.concatenate(passes)[:wanted]
        if stage.trains_extractor:
            ceilings = range(recipe.tiles, recipe.tiles + recipe.ceiling_tiles)
            chosen = [*self.checkpoint.mined, *ceilings][:wanted]
            numbers[rng.choice(wanted, len(chosen), replace=False)] = chosen
        return numbers.reshape(-1, recipe.batch_tiles)

    def _loss(self, numbers: Array, trains_blocks: bool) -> Tensor:
        tokens, targets = self.cache.batch(numbers, self._device)
        with mixed_precision(self._device):
            if trains_blocks:
                tokens[-1] = self._last_blocks(tokens[-2])
            prediction = self._head(tokens)
        return careful_loss(prediction, targets)

    @torch.no_grad()
    def _mine(self, stage_tiles: int) -> list[int]:
        """Finds the sparse tiles in which the head sees most people who are not there."""
        recipe = self.recipe
        scores = []
        for numbers in torch.arange(recipe.tiles).split(recipe.batch_tiles):
            tokens, targets = self.cache.batch(numbers.numpy(), self._device)
            with mixed_precision(self._device):
                prediction = self._head(tokens)
            is_sparse = frame_sums(targets["density"]) <= recipe.max_mined_people
            scores.append(false_positives(prediction, targets) * is_sparse)
            self.report("mining", int(numbers[-1]) / recipe.tiles, None)
        worst_first = torch.cat(scores).argsort(descending=True, stable=True)
        return worst_first[: round(recipe.mined_share * stage_tiles)].tolist()

    def _save(self) -> None:
        self.checkpoint.weights = self._trainable.state_dict()
        self.checkpoint.save(self.checkpoint_file)
