"""An ablation of the motion decoder: the same training, with less and less flow."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from accelerate import Accelerator

from mopn.arrays import Array, FlowField, GreyPicture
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
from mopn.training.provenance import describe_request, make_card
from mopn.training.trainer import Report, Trainer

# The arms. Those with a motion decoder have flow at these levels, of which 2 is the finest.
BASELINE = "baseline"
AVERAGED = "baseline, moving average"
FLOW_LEVELS = {"zero flow": (), "flow at one level": (2,), "flow at three levels": (0, 1, 2)}
AVERAGE_WINDOWS = (2, 3, 5, 8)  # frames; validation picks one


def _no_flow(current: GreyPicture, _previous: GreyPicture) -> FlowField:
    return np.zeros((*current.shape, 2), np.float32)


def only_at(levels: Sequence[int], method: FlowMethod) -> FlowMethod:
    """Limits a flow method to some levels of the pyramid. The others get zero flow."""
    return lambda level: method(level) if level in levels else _no_flow


def moving_average(comparisons: Sequence[Comparison], window: int) -> list[Comparison]:
    """Replaces each prediction by the mean of the last `window` in its clip."""
    averaged = []
    for _, clip in groupby(comparisons, lambda each: each.clip):
        recent: deque[Array] = deque(maxlen=window)
        for each in clip:
            recent.append(each.predicted)
            averaged.append(replace(each, predicted=np.mean(recent, axis=0)))
    return averaged


@dataclass
class Ablation:
    """Trains one baseline for each seed, then each arm from that baseline, and scores the arms.

    Every run keeps its checkpoint and scores in `folder`, so that a killed ablation goes on.
    """

    config: TrainConfig  # its budget is the shared baseline's
    initial_weights: InitialWeights
    steps: int  # that each arm trains on for
    folder: Path
    accelerator: Accelerator
    report: Report

    def __post_init__(self) -> None:
        if all(clip.is_still for clip in self.config.training_data.dataset.test):
            raise MopnError("an ablation of motion needs video, and this data set has only stills")
        if not self.config.spec.architecture.warp_strides:
            raise UsageError("an ablation of motion needs a network with warp levels")
        if self.accelerator.num_processes > 1:
            raise UsageError("an ablation runs in one process: start it without accelerate launch")
        self._store = FrameStore()
        self._graphs = self.initial_weights.graphs(self.config)
        self.folder.mkdir(parents=True, exist_ok=True)

    def run(self, seed: int) -> Iterator[tuple[str, Scores]]:
        """Yields each arm's name and its scores on the test frames."""
        network = self._train_shared_baseline(seed)
        shared_weights = {name: value.clone() for name, value in network.state_dict().items()}
        for arm in (BASELINE, *FLOW_LEVELS):
            config = self._arm_config(seed, arm)
            network.load_state_dict(shared_weights)
            checkpoint = self._train(network, config, arm)
            scores_file = self._file(config, arm, ".json")
            if not scores_file.exists():
                scored = self._score(network, config, checkpoint, arm)
                by_arm = {name: asdict(scores) for name, scores in scored}
                write_text(scores_file, json.dumps(by_arm, indent=1))
            for name, scores in json.loads(scores_file.read_text()).items():
                yield name, Scores(**scores)

    def _train_shared_baseline(self, seed: int) -> Network:
        """Runs every stage but the last, which is the motion decoder's."""
        recipe = self.config.recipe
        config = replace(self.config, seed=seed, recipe=replace(recipe, stages=recipe.stages[:-1]))
        network = self.initial_weights.network(config)
        # An initial model's fusion layers already suit one of the arms.
        untrained = build_network(recipe.spec.architecture)
        assert network.motion is not None
        assert untrained.motion is not None
        network.motion.fusions = untrained.motion.fusions
        self._train(network, config, "shared")
        return network

    def _arm_config(self, seed: int, arm: str) -> TrainConfig:
        """Varies the motion stage. Every arm gets the same batches, loss and frozen extractor."""
        recipe = self.config.recipe
        motion = recipe.stages[-1]
        trains = ("baseline",) if arm == BASELINE else motion.trains
        stage = replace(motion, name=arm, trains=trains, steps=self.steps, keeps_best=False)
        flow = only_at(FLOW_LEVELS.get(arm, ()), self.config.flow)
        return replace(self.config, seed=seed, recipe=replace(recipe, stages=(stage,)), flow=flow)

    def _file(self, config: TrainConfig, arm: str, suffix: str) -> Path:
        return self.folder / f"seed-{config.seed}-{arm.replace(' ', '-')}{suffix}"

    def _train(self, network: Network, config: TrainConfig, arm: str) -> Checkpoint:
        file = self._file(config, arm, ".checkpoint")
        checkpoint = Checkpoint.resume(file, describe_request(config, self.initial_weights))
        Trainer(
            network, config, self.accelerator, checkpoint, file, self.report, store=self._store
        ).run()
        return checkpoint

    def _score(
        self, network: Network, config: TrainConfig, checkpoint: Checkpoint, arm: str
    ) -> Iterator[tuple[str, Scores]]:
        """Scores an arm's exported model. The baseline also gives the moving average's scores."""
        card = make_card(config, self.initial_weights, checkpoint)
        engine = OpenVinoEngine(export(network, self._graphs, config.spec.on_every_frame(), card))
        flow = None if arm == BASELINE else config.flow
        dataset = config.training_data.dataset
        test = list(compare(engine, dataset.test, dataset, flow))
        yield arm, Scores.of(test)
        if arm == BASELINE:
            validation = list(compare(engine, config.training_data.validation, dataset, flow))
            window = min(
                AVERAGE_WINDOWS,
                key=lambda frames: Scores.of(moving_average(validation, frames)).badness,
            )
            yield AVERAGED, Scores.of(moving_average(test, window))
