"""What each part of the motion decoder is worth."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from accelerate import Accelerator

from mopn.arrays import Array, FlowField, GreyPicture
from mopn.datasets.clips import Clip
from mopn.engines.openvino import OpenVinoEngine
from mopn.errors import MopnError, UsageError
from mopn.evaluation.metrics import Comparison, Scores, compare
from mopn.files import write_text
from mopn.flow.estimator import FlowMethod
from mopn.nn.builders import build_network
from mopn.nn.network import Network
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.data.store import FrameStore
from mopn.training.export import export
from mopn.training.initial_weights import InitialWeights
from mopn.training.provenance import describe, make_card
from mopn.training.trainer import Report, Trainer

BASELINE, AVERAGED = "baseline", "baseline, moving average"
FLOW_LEVELS = {"zero flow": (), "flow at one level": (2,), "flow at three levels": (0, 1, 2)}
WINDOWS = (2, 3, 5, 8)  # frames; validation picks one


def _no_flow(current: GreyPicture, _previous: GreyPicture) -> FlowField:
    return np.zeros((*current.shape, 2), np.float32)


def only_at(levels: Sequence[int], method: FlowMethod) -> FlowMethod:
    return lambda level: method(level) if level in levels else _no_flow


def moving_average(comparisons: Sequence[Comparison], window: int) -> list[Comparison]:
    """Each prediction becomes the mean of the last `window` in its clip. None looks ahead."""
    averaged = []
    for _, clip in groupby(comparisons, lambda each: each.clip):
        recent: deque[Array] = deque(maxlen=window)
        for each in clip:
            recent.append(each.predicted)
            averaged.append(replace(each, predicted=np.mean(recent, axis=0)))
    return averaged


@dataclass
class Ablation:
    """Every run keeps its checkpoint and scores in `folder`, so a killed ablation goes on."""

    plan: TrainConfig  # its budget is the shared baseline's
    start: InitialWeights
    flow_name: str
    steps: int  # that each arm trains on for
    folder: Path
    accelerator: Accelerator
    report: Report

    def __post_init__(self) -> None:
        if all(clip.is_still for clip in self.plan.material.dataset.test):
            raise MopnError("an ablation of motion needs video, and this data set has only stills")
        if not self.plan.spec.architecture.warp_strides:
            raise UsageError("an ablation of motion needs a network with warp levels")
        if self.accelerator.num_processes > 1:
            raise UsageError("an ablation runs in one process: start it without accelerate launch")
        self._store = FrameStore()
        self._graphs = self.start.graphs(self.plan)
        self.folder.mkdir(parents=True, exist_ok=True)

    def run(self, seed: int) -> Iterator[tuple[str, Scores]]:
        """Each arm's scores on the test frames."""
        preset = self.plan.preset
        *single_frame, motion = preset.stages
        shared = replace(self.plan, seed=seed, preset=replace(preset, stages=tuple(single_frame)))
        network = self.start.network(shared)
        # A starting model's fusion layers already suit one of the arms.
        untrained = build_network(preset.spec.architecture)
        assert network.motion is not None
        assert untrained.motion is not None
        network.motion.fusions = untrained.motion.fusions
        weights = self._train(network, shared, "shared").weights
        weights = {name: value.clone() for name, value in weights.items()}
        for arm in (BASELINE, *FLOW_LEVELS):
            # The baseline's decoder gets the same batches, loss and frozen extractor as the others.
            trains = ("baseline",) if arm == BASELINE else motion.trains
            stage = replace(motion, name=arm, trains=trains, steps=self.steps, keeps_best=False)
            flow = only_at(FLOW_LEVELS.get(arm, ()), self.plan.flow)
            plan = replace(shared, preset=replace(preset, stages=(stage,)), flow=flow)
            network.load_state_dict(weights)
            state = self._train(network, plan, arm)
            kept = self._file(plan, arm, ".json")
            if not kept.exists():
                scores = {
                    name: asdict(each) for name, each in self._score(network, plan, state, arm)
                }
                write_text(kept, json.dumps(scores, indent=1))
            yield from (
                (name, Scores(**each)) for name, each in json.loads(kept.read_text()).items()
            )

    def _file(self, plan: TrainConfig, arm: str, suffix: str) -> Path:
        return self.folder / f"seed-{plan.seed}-{arm.replace(' ', '-')}{suffix}"

    def _train(self, network: Network, plan: TrainConfig, arm: str) -> Checkpoint:
        file = self._file(plan, arm, ".checkpoint")
        state = Checkpoint.resume(file, describe(plan, self.start, self.flow_name))
        Trainer(network, plan, self.accelerator, state, file, self.report, store=self._store).run()
        return state

    def _score(
        self, network: Network, plan: TrainConfig, state: Checkpoint, arm: str
    ) -> Iterator[tuple[str, Scores]]:
        model = export(
            network,
            self._graphs,
            plan.spec.on_every_frame(),
            make_card(plan, self.start, state),
        )
        engine, flow = OpenVinoEngine(model), None if arm == BASELINE else plan.flow

        def compared(clips: Sequence[Clip]) -> list[Comparison]:
            return list(compare(engine, clips, plan.material.dataset, flow))

        test = compared(plan.material.dataset.test)
        yield arm, Scores.of(test)
        if arm == BASELINE:
            validation = compared(plan.material.validation)
            window = min(
                WINDOWS, key=lambda size: Scores.of(moving_average(validation, size)).badness
            )
            yield AVERAGED, Scores.of(moving_average(test, window))
