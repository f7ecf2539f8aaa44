"""Tuning a model to one camera, from a few labelled frames."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import numpy as np
import torch

from mopn.annotations.policy import LabelPolicy
from mopn.arrays import Size
from mopn.counting.pipeline import count_frames
from mopn.datasets.clips import Clip, Dataset, label_hashes
from mopn.datasets.own_footage import OWN_FOOTAGE_CREDIT, labelled_clip
from mopn.engines.base import Engine
from mopn.engines.options import EngineOptions
from mopn.engines.torch import TorchEngine
from mopn.evaluation.metrics import compare
from mopn.flow.estimator import dis
from mopn.model.card import Figure
from mopn.model.file import ModelFile
from mopn.nn.network import Network
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.data.pools import Footage, Spliced
from mopn.training.data.training_data import TrainingData
from mopn.training.export import export
from mopn.training.hardware import start_accelerator
from mopn.training.initial_weights import InitialWeights
from mopn.training.provenance import describe, make_card
from mopn.training.recipes import ADAPTING
from mopn.training.trainer import Report, Trainer
from mopn.video.frame import Frame
from mopn.video.images import to_jpeg
from mopn.video.sizing import Sizing

LEAD = 4  # frames before each labelled one, to judge it as a stream would
SPOOLED = Sizing(min_pixels=1, max_pixels=1920 * 1080)
ENOUGH_TO_TELL = 5  # labelled frames
KEPT_BACK, MOST_KEPT_BACK = 0.2, 12
# On two or three frames the error of the total is mostly luck; that of 16 regions is not.
GAME_LEVEL = 2
SHARES_TRIED = (1, 0.6, 0.3)  # of the change: where all of it does harm, a part often helps
MOST_LEVELLED, LEVEL_DOUBT = 12, 10  # frames; people, so that a handful does not set the level
ONE_CAMERA = "It is tuned to one camera's view, and may count other views worse than before."


@dataclass(frozen=True)
class Verdict:
    """People miscounted in a frame, summed over its regions, on the frames that were kept back."""

    frames: int
    before: float
    after: float

    def __str__(self) -> str:
        return f"error {self.before:.2f} before and {self.after:.2f} after"


@dataclass(frozen=True)
class Adapted:
    trained_on: int
    verdict: Verdict | None  # None with too few frames to tell
    model: ModelFile | None  # None if it did worse


def _spool(
    source: Path, labels: Path, meaning: LabelPolicy, folder: Path
) -> tuple[Clip, list[Clip]]:
    """The footage is read once. Each labelled frame becomes a short clip of files in `folder`."""
    scales: dict[int, tuple[float, float]] = {}

    def keep(frame: Frame) -> None:
        width, height = (max(1, round(side * SPOOLED.scale(frame.size))) for side in frame.size)
        (folder / f"{frame.index}.jpg").write_bytes(to_jpeg(frame.picture((width, height))))
        scales[frame.index] = (width / frame.size[0], height / frame.size[1])

    whole, clips = labelled_clip(source, labels, meaning, LEAD, keep), []
    for index, heads in whole.heads.items():
        files = tuple(folder / f"{each}.jpg" for each in range(max(0, index - LEAD), index + 1))
        clips.append(Clip(files, {len(files) - 1: heads * scales[index]}))
    return whole, clips


def _split(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Frames to learn from, and frames to judge by, which are spread through the footage."""
    if len(clips) < ENOUGH_TO_TELL:
        return list(clips), []
    number = int(np.clip(len(clips) * KEPT_BACK, 2, MOST_KEPT_BACK))
    kept = [clips[int((slot + 0.5) * len(clips) / number)] for slot in range(number)]
    return [clip for clip in clips if clip not in kept], kept


def _usual_sizing(engine: Engine, clips: Sequence[Clip]) -> Sizing:
    sizes: list[Size] = [
        result.working_size
        for clip in clips[:: 1 + len(clips) // 10]
        for _, result in count_frames(clip.frames(), engine)
    ]
    return Sizing.of(median(width * height for width, height in sizes))


def _error(engine: Engine, dataset: Dataset) -> float:
    return fmean(each.game(GAME_LEVEL) for each in compare(engine, dataset.test, dataset))


def _level(network: Network, plan: TrainConfig) -> None:
    """Crops that were made to look like other cameras leave the real one's count a tenth off."""
    dataset, engine = plan.material.dataset, TorchEngine(network, plan.spec)
    clips = dataset.train[:: 1 + len(dataset.train) // MOST_LEVELLED]
    for motion in (False, True) if network.motion else (False,):
        flow = dis if motion else None
        lead = LEAD if motion else 0
        compared = list(compare(engine, clips, replace(dataset, lead=lead), flow))
        true, counted = np.sum([(each.true.sum(), each.predicted.sum()) for each in compared], 0)
        network.scale_density((true + LEVEL_DOUBT) / (counted + LEVEL_DOUBT), motion=motion)


def _part_way(start: ModelFile, tuned: ModelFile, share: float) -> ModelFile:
    weights = {
        name: np.asarray(share * value + (1 - share) * start.weights[name], value.dtype)
        for name, value in tuned.weights.items()
    }
    return replace(tuned, weights=weights)


def adapt(
    source: Path,
    labels: Path,
    meaning: LabelPolicy,
    start: InitialWeights,
    options: EngineOptions,
    minutes: float,
    report: Report,
    started: float,
) -> Adapted:
    """Tunes `start`'s network, whatever its shape. `options` say how both models are run."""
    assert start.model is not None
    base = options.engine(start.model)
    recipe = replace(ADAPTING, name=start.model.card.preset, spec=start.model.spec)
    if options.threads:
        torch.set_num_threads(options.threads)
    with TemporaryDirectory(prefix="mopn-") as folder:
        whole, clips = _spool(source, labels, meaning, Path(folder))
        train, kept = _split(clips)
        dataset = Dataset(
            OWN_FOOTAGE_CREDIT, train, kept, _usual_sizing(base, train), sigma=None, lead=LEAD
        )
        pool = Spliced(Footage(train, zoom=(0.75, 1.33), sizing=dataset.sizing, stretch=1.1))
        # Training is checked against its own frames, so that nothing is chosen by the judging ones.
        material = TrainingData(
            dataset, [OWN_FOOTAGE_CREDIT], train, train[:2], [(1, pool)], 0.8, limits=[ONE_CAMERA]
        )
        plan = TrainConfig(recipe, material, recipe.sigma, minutes)
        state, network = Checkpoint(describe(plan, start, "dis")), start.network(plan)
        before = _error(base, dataset) if kept else 0
        # However long the footage took to read, training gets half of the time.
        started = max(started, time.monotonic() - 30 * minutes)
        checkpoint = Path(folder) / "checkpoint"
        Trainer(network, plan, start_accelerator(), state, checkpoint, report, started).run()
        _level(network, plan)
        card = make_card(plan, start, state)
        model = export(network, start.model.graphs, plan.spec, card)
        verdict = None
        for share in SHARES_TRIED if kept else ():
            tried = _part_way(start.model, model, share)
            verdict = Verdict(len(kept), before, _error(options.engine(tried), dataset))
            if verdict.after <= before:
                model = tried
                break
    if verdict and verdict.after > verdict.before:
        return Adapted(len(train), verdict, None)
    learned = [index for index, clip in zip(whole.heads, clips, strict=True) if clip in train]
    footage = f"{len(kept)} labelled frames of its camera"
    changes: dict[str, object] = {
        "validation": {},
        "figures": (Figure(footage=footage, result=str(verdict)),) if verdict else (),
        "seen": tuple(sorted({*start.model.card.seen, *label_hashes([whole.only(learned)])})),
    }
    return Adapted(len(train), verdict, replace(model, card=card.model_copy(update=changes)))
