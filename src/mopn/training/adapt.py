"""Tuning a model to one camera, from a few labelled frames."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median, mode
from tempfile import TemporaryDirectory

import numpy as np
import torch

from mopn.annotations.policy import LabelPolicy
from mopn.counting.derived import DerivedFrame, place
from mopn.counting.framing import Framing
from mopn.counting.letterbox import without_letterbox
from mopn.counting.pose import Pose
from mopn.datasets.clips import Clip, Dataset, label_hashes
from mopn.datasets.own_footage import OWN_FOOTAGE_CREDIT, labelled_clip
from mopn.engines.base import Engine
from mopn.engines.options import EngineOptions
from mopn.engines.torch import TorchEngine
from mopn.evaluation.metrics import compare
from mopn.flow.estimator import dis
from mopn.model.card import Card, Figure
from mopn.model.file import ModelFile
from mopn.nn.network import Network
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.data.pools import Footage, Spliced
from mopn.training.data.training_data import TrainingData
from mopn.training.export import export
from mopn.training.hardware import start_accelerator
from mopn.training.initial_weights import InitialWeights
from mopn.training.provenance import describe_request, make_card
from mopn.training.recipes import ADAPTING
from mopn.training.trainer import Report, Trainer
from mopn.video.frame import Frame
from mopn.video.images import to_jpeg
from mopn.video.sizing import Sizing

ONE_CAMERA = "It is tuned to one camera's view, and may count other views worse than before."


@dataclass(frozen=True)
class AdaptSettings:
    """How a model is tuned and judged."""

    warmup_frames: int = 4
    """Frames that are counted before each labelled one, to judge it as a stream would."""
    max_stored_pixels: int = 1920 * 1080
    """Larger frames are reduced to this area when the footage is read."""
    min_frames_to_judge: int = 5
    """With fewer labelled frames, all are trained on, and there is no verdict."""
    held_out_share: float = 0.2
    """The share of the labelled frames that is kept back to judge by."""
    held_out_frames: tuple[int, int] = (2, 12)
    """The least and the most that are kept back."""
    game_splits: int = 2
    """The error is GAME of this order. On two or three frames, that of the total is mostly luck."""
    sizing_frames: int = 10
    """About the most labelled frames from which the working size is found."""
    zoom: tuple[float, float] = (0.75, 1.33)
    """The range of the crops' scale, around that working size."""
    stretch: float = 1.1
    """The greatest factor on their aspect ratio."""
    augment_strength: float = 0.8
    """The strength of photometric augmentation. Less learns the frames' own light by heart."""
    min_training_share: float = 0.5
    """The share of the minutes that training gets, however long the footage took to read."""
    mean_count_frames: int = 12
    """About the most training frames on which the mean count is matched to the labels."""
    mean_count_prior_people: float = 10
    """Added to both counts in that match, so that a handful of people does not decide it."""
    tuned_shares: tuple[float, ...] = (1, 0.6, 0.3)
    """Shares of the change in weights, tried in turn: where all does harm, a part often helps."""


SETTINGS = AdaptSettings()


@dataclass(frozen=True)
class Verdict:
    """People miscounted in a frame, summed over its regions, on the frames that were held out."""

    frames: int
    before: float
    after: float

    def __str__(self) -> str:
        return f"error {self.before:.2f} before and {self.after:.2f} after"


@dataclass(frozen=True)
class Adapted:
    """The outcome of adapting."""

    trained_on: int  # labelled frames
    verdict: Verdict | None  # None with too few frames to tell
    model: ModelFile | None  # None if it did worse


def _extract_clips(
    source: Path, labels: Path, policy: LabelPolicy, folder: Path
) -> tuple[Clip, list[Clip]]:
    """Reads the footage once, and stores each labelled frame as a short clip of files in `folder`.

    It returns the whole labelled footage, and those clips.
    """
    stored = Sizing(min_pixels=1, max_pixels=SETTINGS.max_stored_pixels)
    scales: dict[int, tuple[float, float]] = {}

    def keep(frame: Frame) -> None:
        width, height = stored.fit(frame.size)
        (folder / f"{frame.index}.jpg").write_bytes(to_jpeg(frame.picture((width, height))))
        scales[frame.index] = (width / frame.size[0], height / frame.size[1])

    whole = labelled_clip(source, labels, policy, SETTINGS.warmup_frames, keep)
    clips = []
    for index, heads in whole.heads.items():
        first = max(0, index - SETTINGS.warmup_frames)
        files = tuple(folder / f"{each}.jpg" for each in range(first, index + 1))
        clips.append(Clip(files, {len(files) - 1: heads * scales[index]}))
    return whole, clips


def _split(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Divides clips into those to train on and those to judge by, spread through the footage."""
    if len(clips) < SETTINGS.min_frames_to_judge:
        return list(clips), []
    number = int(np.clip(len(clips) * SETTINGS.held_out_share, *SETTINGS.held_out_frames))
    held_out = [clips[int((slot + 0.5) * len(clips) / number)] for slot in range(number)]
    return [clip for clip in clips if clip not in held_out], held_out


def _evenly_spaced(clips: Sequence[Clip], at_most: int) -> Sequence[Clip]:
    return clips[:: 1 + len(clips) // at_most]


def _usual_framing(engine: Engine, clips: Sequence[Clip]) -> tuple[Pose, Sizing]:
    """Finds the pose and the working size at which the engine usually counts this camera."""
    poses, areas = [], []
    for clip in _evenly_spaced(clips, SETTINGS.sizing_frames):
        framing = Framing(engine)
        *_, frame = _cropped_frames(clip, engine)
        areas.append(math.prod(framing.start_scene(frame).working_size))
        poses.append(framing.pose)
    return mode(poses), Sizing.of(median(areas))


def _cropped_frames(clip: Clip, engine: Engine) -> Iterator[Frame]:
    frames = clip.frames(SETTINGS.warmup_frames)
    return without_letterbox(frames) if engine.spec.scale.crops_letterbox else frames


def _as_counted(clip: Clip, engine: Engine, pose: Pose) -> Clip:
    """Stores a clip again as the network will see it: without bars, and in this pose."""
    frames = [pose.of(frame) for frame in _cropped_frames(clip, engine)]
    if not any(isinstance(frame, DerivedFrame) for frame in frames):
        return clip
    ((index, heads),) = clip.heads.items()
    files = tuple(file.with_stem(f"{clip.files[-1].stem}-{file.stem}") for file in clip.files)
    for file, frame in zip(files, frames, strict=True):
        file.write_bytes(to_jpeg(frame.picture(frame.size)))
    return Clip(files, {index: place(heads, frames[index])})


def _training_data(train: list[Clip], held_out: list[Clip], sizing: Sizing) -> TrainingData:
    """Makes the data of one camera. The held-out frames are its test frames."""
    dataset = Dataset(
        OWN_FOOTAGE_CREDIT,
        train,
        test=held_out,
        sizing=sizing,
        sigma=None,
        warmup_frames=SETTINGS.warmup_frames,
    )
    crops = Footage(train, zoom=SETTINGS.zoom, sizing=sizing, stretch=SETTINGS.stretch)
    return TrainingData(
        dataset=dataset,
        credits=[OWN_FOOTAGE_CREDIT],
        train=train,
        validation=train[:2],  # so that nothing is chosen by the frames that judge
        pools=[(1, Spliced(crops))],
        augment_strength=SETTINGS.augment_strength,
        limits=[ONE_CAMERA],
    )


def _held_out_error(engine: Engine, dataset: Dataset) -> float:
    return fmean(each.game(SETTINGS.game_splits) for each in compare(engine, dataset.test, dataset))


def _match_mean_count(network: Network, config: TrainConfig) -> None:
    """Scales each decoder's density to the labels' total.

    Crops that were made to look like other cameras leave the real one's count a tenth off.
    """
    dataset = config.training_data.dataset
    engine = TorchEngine(network, config.spec)
    clips = _evenly_spaced(dataset.train, SETTINGS.mean_count_frames)
    prior = SETTINGS.mean_count_prior_people
    for motion in (False, True) if network.motion else (False,):
        if motion:
            comparisons = compare(engine, clips, dataset, flow=dis)
        else:
            comparisons = compare(engine, clips, replace(dataset, warmup_frames=0), flow=None)
        counts = [(each.true.sum(), each.predicted.sum()) for each in comparisons]
        true, predicted = np.sum(counts, axis=0)
        network.scale_density((true + prior) / (predicted + prior), motion=motion)


def _interpolate(initial: ModelFile, tuned: ModelFile, tuned_share: float) -> ModelFile:
    """Mixes two models' weights."""
    weights = {}
    for name, value in tuned.weights.items():
        mixed = tuned_share * value + (1 - tuned_share) * initial.weights[name]
        weights[name] = np.asarray(mixed, value.dtype)
    return replace(tuned, weights=weights)


def _judge(
    initial: ModelFile, tuned: ModelFile, before: float, options: EngineOptions, dataset: Dataset
) -> tuple[ModelFile | None, Verdict]:
    """Finds the largest share of the tuning that does no worse than `before`, if there is one."""
    for share in SETTINGS.tuned_shares:
        model = _interpolate(initial, tuned, share)
        after = _held_out_error(options.engine(model), dataset)
        verdict = Verdict(len(dataset.test), before, after)
        if after <= before:
            return model, verdict
    return None, verdict


def _adapted_card(card: Card, initial: Card, trained_on: Clip, verdict: Verdict | None) -> Card:
    """Puts the verdict in place of the validation, and the source's labels in place of copies'."""
    figures = []
    if verdict:
        footage = f"{verdict.frames} labelled frames of its camera"
        figures.append(Figure(footage=footage, result=str(verdict)))
    seen = sorted({*initial.seen, *label_hashes([trained_on])})
    return card.model_copy(
        update={"validation": {}, "figures": tuple(figures), "seen": tuple(seen)}
    )


def adapt(
    source: Path,
    labels: Path,
    policy: LabelPolicy,
    initial_weights: InitialWeights,
    options: EngineOptions,
    minutes: float,
    report: Report,
    started: float,
) -> Adapted:
    """Tunes a model's network, whatever its shape, and judges it on frames that it did not see.

    `options` say how both models are run. The minutes are counted from `started`, a reading of
    `time.monotonic`.
    """
    initial = initial_weights.model
    assert initial is not None
    initial_engine = options.engine(initial)
    recipe = replace(ADAPTING, name=initial.card.preset, spec=initial.spec)
    if options.threads:
        torch.set_num_threads(options.threads)
    with TemporaryDirectory(prefix="mopn-") as folder:
        whole, clips = _extract_clips(source, labels, policy, Path(folder))
        train, held_out = _split(clips)
        pose, sizing = _usual_framing(initial_engine, train)
        counted = [_as_counted(clip, initial_engine, pose) for clip in train]
        training_data = _training_data(counted, held_out, sizing)
        config = TrainConfig(recipe, training_data, sigma=recipe.sigma, minutes=minutes)
        checkpoint = Checkpoint(describe_request(config, initial_weights))
        network = initial_weights.network(config)
        before = _held_out_error(initial_engine, training_data.dataset) if held_out else 0

        max_reading_seconds = 60 * minutes * (1 - SETTINGS.min_training_share)
        started = max(started, time.monotonic() - max_reading_seconds)
        file = Path(folder) / "checkpoint"
        Trainer(network, config, start_accelerator(), checkpoint, file, report, started).run()
        _match_mean_count(network, config)
        card = make_card(config, initial_weights, checkpoint)
        model = export(network, initial.graphs, config.spec, card)

        verdict = None
        if held_out:
            accepted, verdict = _judge(initial, model, before, options, training_data.dataset)
            if accepted is None:
                return Adapted(len(train), verdict, model=None)
            model = accepted
    trained_on = [index for index, clip in zip(whole.heads, clips, strict=True) if clip in train]
    card = _adapted_card(card, initial.card, whole.only(trained_on), verdict)
    return Adapted(len(train), verdict, replace(model, card=card))
