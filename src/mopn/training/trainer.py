"""The training loop, which takes a network through the stages of a recipe."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import nn

from mopn.engines.torch import TorchEngine
from mopn.errors import MopnError
from mopn.evaluation.metrics import Comparison, Scores, compare
from mopn.nn.network import Network
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.data.batches import Batch
from mopn.training.data.store import FrameStore
from mopn.training.hardware import mixed_precision, prefetch_batches
from mopn.training.objective import Objective
from mopn.training.recipes import Stage

SAVE_EVERY_SECONDS = 20

# The stage's name, its progress from 0 to 1, and the validation that has just been made, if any.
Report = Callable[[str, float, dict[str, Any] | None], None]


def _mean_count(comparisons: list[Comparison]) -> float:
    return fmean(each.predicted.sum() for each in comparisons)


@dataclass
class Trainer:
    """Trains a network from where `checkpoint` stands, and keeps that checkpoint up to date."""

    network: Network
    config: TrainConfig
    accelerator: Accelerator
    checkpoint: Checkpoint
    checkpoint_file: Path
    report: Report
    started: float = field(default_factory=time.monotonic)  # when the command did
    store: FrameStore = field(default_factory=FrameStore)

    def __post_init__(self) -> None:
        self._run_started = self.started - self.checkpoint.seconds  # as if it had never stopped
        self._last_saved = time.monotonic()
        self._validation_seconds = 0.0

    def run(self, first_stages: int | None = None) -> None:
        """Runs what is left of all stages, or of the first few. The network keeps the weights."""
        checkpoint = self.checkpoint
        stages = self.config.recipe.stages[:first_stages]
        self.network.to(self.accelerator.device)
        if checkpoint.weights:
            self.network.load_state_dict(checkpoint.weights)
        else:
            self._validate(stages[0])  # where the curves start, and how long a validation takes
            checkpoint.stage_began = self._elapsed()
            checkpoint.mean_count = checkpoint.history[-1]["mean_count"]
        while checkpoint.stage < len(stages):
            stage = stages[checkpoint.stage]
            self._run_stage(stage)
            if checkpoint.best_weights:
                self.network.load_state_dict(checkpoint.best_weights)
            if not stage.trains_motion:
                self.network.start_motion_decoder()
            checkpoint.finish_stage(stage.name)
            checkpoint.stage_began = self._elapsed()
            checkpoint.mean_count = checkpoint.best_validation["mean_count"]
            self._save()

    def _elapsed(self) -> float:
        return time.monotonic() - self._run_started

    def _run_stage(self, stage: Stage) -> None:
        """Trains until the stage's budget is spent, validating and saving on the way."""
        checkpoint = self.checkpoint
        recipe = self.config.recipe
        if stage.trains_motion and not self.network.motion:  # it has no warp level
            return
        source = self.config.batches(checkpoint.stage, self.store)
        if not source.per_epoch:  # stills, taken whole, have no motion to learn from
            return
        steps_per_epoch = source.per_epoch / self.accelerator.num_processes
        validate_every = math.ceil(recipe.epochs_between_validations * steps_per_epoch)
        objective = Objective(self.network, recipe, stage)
        objective.recurrent_state = send_to_device(
            checkpoint.recurrent_state, self.accelerator.device
        )
        optimizer = objective.optimizer()
        if checkpoint.optimizer:
            optimizer.load_state_dict(checkpoint.optimizer)
        distributed = self.accelerator.prepare_model(objective)
        schedule = self._schedule(stage, self.config.steps(checkpoint.stage, steps_per_epoch))
        batches = prefetch_batches(source.batch, checkpoint.step, self.accelerator)
        for progress, batch in zip(schedule, batches, strict=False):
            if checkpoint.step and checkpoint.step % validate_every == 0:
                self._validate(stage, progress)
            for group in optimizer.param_groups:
                group["lr"] = group["rate_factor"] * stage.learning_rate_at(progress)
            self._step(stage, distributed, optimizer, batch)
            self.report(stage.name, progress, None)
            if time.monotonic() - self._last_saved > SAVE_EVERY_SECONDS:
                checkpoint.optimizer = optimizer.state_dict()
                checkpoint.recurrent_state = objective.recurrent_state
                self._save()
        if stage.pull_back:
            self.network.pull_motion_decoder_back(stage.pull_back)
        if stage.keeps_mean_count:
            self._restore_mean_count(stage)
        self._validate(stage, progress=1)
        self.accelerator.free_memory()

    def _step(
        self, stage: Stage, objective: nn.Module, optimizer: torch.optim.Optimizer, batch: Batch
    ) -> None:
        """Takes one step of gradient descent, and records its loss."""
        checkpoint = self.checkpoint
        recipe = self.config.recipe
        device = self.accelerator.device
        with mixed_precision(device, enabled=recipe.mixed_precision):
            loss = objective(send_to_device(batch, device))
        if not loss.isfinite():
            raise MopnError(
                f"training diverged at step {checkpoint.step} of the {stage.name} stage"
            )
        self.accelerator.backward(loss)
        if recipe.max_gradient_norm:
            nn.utils.clip_grad_norm_(objective.parameters(), recipe.max_gradient_norm, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        checkpoint.step += 1
        checkpoint.losses.setdefault(stage.name, []).append(loss.item())

    def _schedule(self, stage: Stage, steps: float) -> Iterator[float]:
        """Yields the stage's progress before each of its steps. There is at least one."""
        checkpoint = self.checkpoint
        allowed_seconds = self.config.seconds(checkpoint.stage, checkpoint.stage_began)
        closing_validations = 2 if stage.keeps_mean_count else 1
        while True:
            closing_seconds = closing_validations * self._validation_seconds
            usable_seconds = max(allowed_seconds - closing_seconds, 1e-3)
            spent_seconds = self._elapsed() - checkpoint.stage_began
            own_progress = max(checkpoint.step / steps, spent_seconds / usable_seconds)
            # Processes have their own clocks, and must agree on the rate and the last step.
            to_gather = torch.tensor([own_progress], device=self.accelerator.device)
            progress = self.accelerator.gather(to_gather).max().item()
            if progress >= 1 and checkpoint.step:
                return
            yield min(progress, 1)

    def _count_validation_frames(self, *, motion: bool) -> list[Comparison]:
        training_data = self.config.training_data
        flow = self.config.flow if motion else None
        engine = TorchEngine(self.network, self.config.spec.on_every_frame())
        return list(compare(engine, training_data.validation, training_data.dataset, flow))

    def _restore_mean_count(self, stage: Stage) -> None:
        """Undoes the few percent by which learning steadiness on crops shifts whole frames."""
        mean_count = _mean_count(self._count_validation_frames(motion=stage.trains_motion))
        factor = (self.checkpoint.mean_count + 1) / (mean_count + 1)  # the 1 is for empty scenes
        self.network.scale_density(factor, motion=stage.trains_motion)

    def _validate(self, stage: Stage, progress: float = 0) -> None:
        """Scores the network, and keeps its weights if the stage should end on them so far."""
        checkpoint = self.checkpoint
        began = time.monotonic()
        has_trained = checkpoint.step > 0
        comparisons = self._count_validation_frames(motion=stage.trains_motion and has_trained)
        scores = Scores.of(comparisons)
        validation = {
            "stage": stage.name,
            "step": checkpoint.step,
            "badness": scores.badness,
            "mean_count": _mean_count(comparisons),
            **asdict(scores),
        }
        checkpoint.history.append(validation)
        must_beat_best = stage.keeps_best and bool(checkpoint.best_weights)
        is_kept = not must_beat_best or scores.badness <= checkpoint.best_validation["badness"]
        if has_trained and is_kept:
            checkpoint.best_validation = validation
            checkpoint.best_weights = copy.deepcopy(self.network.state_dict())
        self._validation_seconds = time.monotonic() - began
        self.report(stage.name, progress, validation)

    def _save(self) -> None:
        self.checkpoint.seconds = self._elapsed()
        self.checkpoint.weights = self.network.state_dict()
        if self.accelerator.is_main_process:
            self.checkpoint.save(self.checkpoint_file)
        self._last_saved = time.monotonic()
