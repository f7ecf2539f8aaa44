"""Taking a network through the stages of a plan."""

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

from mopn.engines.torch import TorchEngine
from mopn.errors import MopnError
from mopn.evaluation.metrics import Comparison, Scores, compare
from mopn.nn.network import Network
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.data.store import FrameStore
from mopn.training.hardware import has_bf16, loaded_ahead
from mopn.training.objective import Objective
from mopn.training.recipes import Stage

SAVE_EVERY_SECONDS = 20

# The stage's name, how much of it is done, and the validation that has just been made, if any.
Report = Callable[[str, float, dict[str, Any] | None], None]


def _mean_count(comparisons: list[Comparison]) -> float:
    return fmean(each.predicted.sum() for each in comparisons)


@dataclass
class Trainer:
    network: Network
    plan: TrainConfig
    accelerator: Accelerator
    state: Checkpoint
    checkpoint_file: Path
    report: Report
    started: float = field(default_factory=time.monotonic)  # when the command did
    store: FrameStore = field(default_factory=FrameStore)

    def __post_init__(self) -> None:
        self._origin = self.started - self.state.seconds
        self._saved = time.monotonic()
        self._validation_seconds = 0.0

    def run(self) -> None:
        """Leaves the chosen weights in the network."""
        state, stages = self.state, self.plan.preset.stages
        self.network.to(self.accelerator.device)
        if state.weights:
            self.network.load_state_dict(state.weights)
        else:
            self._validate(stages[0])  # where the curves start, and how long a validation takes
            state.stage_began, state.level = self._elapsed(), state.history[-1]["level"]
        while state.stage < len(stages):
            stage = stages[state.stage]
            self._run_stage(stage)
            if state.best_weights:
                self.network.load_state_dict(state.best_weights)
            if not stage.motion:
                self.network.start_motion_decoder()
            state.finish_stage(stage.name, self._elapsed())
            self._save()

    def _elapsed(self) -> float:
        return time.monotonic() - self._origin

    def _run_stage(self, stage: Stage) -> None:
        state, preset, accelerator = self.state, self.plan.preset, self.accelerator
        if stage.motion and not self.network.motion:  # it has no warp level
            return
        batches = self.plan.batches(state.stage, self.store)
        if not batches.per_epoch:  # stills, taken whole, have no motion to learn from
            return
        steps_per_epoch = batches.per_epoch / accelerator.num_processes
        validate_every = math.ceil(preset.epochs_between_validations * steps_per_epoch)
        objective = Objective(self.network, preset, stage)
        objective.carried = send_to_device(state.carried, accelerator.device)
        optimizer = objective.optimizer()
        if state.optimizer:
            optimizer.load_state_dict(state.optimizer)
        shared = accelerator.prepare_model(objective)
        bf16 = preset.mixed_precision and has_bf16(accelerator.device)
        schedule = self._schedule(stage, self.plan.steps(state.stage, steps_per_epoch))
        for done, batch in zip(
            schedule, loaded_ahead(batches.batch, state.step, accelerator), strict=False
        ):
            if state.step and state.step % validate_every == 0:
                self._validate(stage, done)
            for group in optimizer.param_groups:
                group["lr"] = group["boost"] * stage.rate_at(done)
            with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=bf16):
                loss = shared(send_to_device(batch, accelerator.device))
            if not loss.isfinite():
                raise MopnError(f"training diverged at step {state.step} of the {stage.name} stage")
            accelerator.backward(loss)
            if preset.max_gradient:
                torch.nn.utils.clip_grad_norm_(
                    objective.parameters(), preset.max_gradient, foreach=True
                )
            optimizer.step()
            optimizer.zero_grad()
            state.step += 1
            state.losses.setdefault(stage.name, []).append(loss.item())
            self.report(stage.name, done, None)
            if time.monotonic() - self._saved > SAVE_EVERY_SECONDS:
                state.optimizer, state.carried = optimizer.state_dict(), objective.carried
                self._save()
        if stage.pull_back:
            self.network.pull_motion_decoder_back(stage.pull_back)
        if stage.keeps_level:
            self._restore_level(stage)
        self._validate(stage, 1)
        accelerator.free_memory()

    def _schedule(self, stage: Stage, steps: float) -> Iterator[float]:
        """How much of the stage is done, before each of its steps. There is at least one."""
        state = self.state
        allowed = self.plan.seconds(state.stage, state.stage_began)
        closing_passes = 2 if stage.keeps_level else 1
        while True:
            usable = max(allowed - closing_passes * self._validation_seconds, 1e-3)
            done = max(state.step / steps, (self._elapsed() - state.stage_began) / usable)
            # Processes have their own clocks, and must agree on the rate and the last step.
            done = (
                self.accelerator.gather(torch.tensor([done], device=self.accelerator.device))
                .max()
                .item()
            )
            if done >= 1 and state.step:
                return
            yield min(done, 1)

    def _compare(self, *, motion: bool) -> list[Comparison]:
        material, flow = self.plan.material, self.plan.flow if motion else None
        engine = TorchEngine(self.network, self.plan.spec.on_every_frame())
        return list(compare(engine, material.validation, material.dataset, flow))

    def _restore_level(self, stage: Stage) -> None:
        """Learning steadiness on crops shifts whole frames' counts by a few percent. Undo that."""
        level = _mean_count(self._compare(motion=stage.motion))
        factor = (self.state.level + 1) / (level + 1)  # the 1 is for empty scenes
        self.network.scale_density(factor, motion=stage.motion)

    def _validate(self, stage: Stage, done: float = 0) -> None:
        state, began = self.state, time.monotonic()
        comparisons = self._compare(motion=stage.motion and state.step > 0)
        scores = Scores.of(comparisons)
        validation = {"stage": stage.name, "step": state.step, "badness": scores.badness}
        validation |= {"level": _mean_count(comparisons), **asdict(scores)}
        state.history.append(validation)
        rival = state.chosen if state.best_weights and stage.keeps_best else None
        if state.step and (rival is None or scores.badness <= rival["badness"]):
            state.chosen, state.best_weights = validation, copy.deepcopy(self.network.state_dict())
        self._validation_seconds = time.monotonic() - began
        self.report(stage.name, done, validation)

    def _save(self) -> None:
        self.state.seconds, self.state.weights = self._elapsed(), self.network.state_dict()
        if self.accelerator.is_main_process:
            self.state.save(self.checkpoint_file)
        self._saved = time.monotonic()
