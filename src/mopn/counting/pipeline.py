"""The one path from frames to results."""

import math
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass

from mopn.counting.derived import restored
from mopn.counting.keyframes import Keyframe, PropagatedFrame, propagate_density, select_keyframes
from mopn.counting.letterbox import without_letterbox
from mopn.counting.result import Result
from mopn.counting.scale import Tiled
from mopn.counting.tiles import Progress, ignore_progress
from mopn.counting.zoom import count_on_tiles
from mopn.engines.base import Engine, EnginePrediction
from mopn.flow.estimator import FlowMethod, dis
from mopn.model.prediction import DENSITY, Prediction
from mopn.video.frame import Frame
from mopn.video.prefetch import prefetch


@dataclass(frozen=True)
class PrefetchSettings:
    """How far the pipeline's threads run ahead. More keeps cores busy, and takes memory."""

    decoded_frames: int = 2
    """Frames that video decoding may be ahead of the flow."""
    selected_frames: int = 20
    """Frames that the flow and the extractor may be ahead of the results: two key frames' worth."""
    selected_pixels: float = 50e6
    """The most pixels in those frames together, so that huge ones are fewer."""


SETTINGS = PrefetchSettings()


def _prefetch_depth(selected: Keyframe | PropagatedFrame) -> int:
    frames_that_fit = math.ceil(SETTINGS.selected_pixels / math.prod(selected.frame.size))
    return min(SETTINGS.selected_frames, frames_that_fit)


def _predict(
    keyframe: Keyframe, previous: EnginePrediction | None, engine: Engine, on_progress: Progress
) -> EnginePrediction:
    """Decodes a key frame: with the previous one's state if it follows on, and otherwise alone."""
    if isinstance(keyframe.features, Tiled):
        return Prediction({DENSITY: count_on_tiles(keyframe.frame, engine, on_progress)}, state=[])
    if previous and keyframe.motion:
        return keyframe.features.prediction(previous.state, keyframe.motion)
    return keyframe.features.baseline_prediction()


def count_frames(
    frames: Iterable[Frame],
    engine: Engine,
    flow: FlowMethod | None = dis,
    *,
    runs_ahead: bool = True,
    on_progress: Progress = ignore_progress,
) -> Generator[tuple[Frame, Result], None, None]:
    """Counts frames in order, using only the past. Decoding, flow and the extractor run ahead.

    Turn `runs_ahead` off for a camera, whose frames would grow old while they wait.
    Without `flow`, the baseline counts every frame alone. `on_progress` hears of each tile of a
    frame that is counted on tiles.
    """
    if runs_ahead:
        frames = prefetch(frames, lambda _: SETTINGS.decoded_frames)
    if engine.spec.scale.crops_letterbox:
        frames = without_letterbox(frames)
    selections = select_keyframes(frames, engine, flow)
    if runs_ahead:
        selections = prefetch(selections, _prefetch_depth)

    stride = engine.spec.architecture.density_stride
    prediction = None  # of the last key frame
    with closing(selections):
        for selected in selections:
            if isinstance(selected, Keyframe):
                prediction = _predict(selected, prediction, engine, on_progress)
                density = prediction.density.copy()  # because users may change theirs
            else:
                assert prediction is not None  # a stream starts with a key frame
                density = propagate_density(
                    prediction.density, selected.flow_to_keyframe, engine.spec.chest_offset_cells
                )
            frame = selected.frame
            result = Result(
                frame=frame.index,
                time=frame.time,
                file=frame.file,
                size=frame.size,
                working_size=(density.shape[1] * stride, density.shape[0] * stride),
                count=float(density.sum(dtype=float)),
                density=density,
                flow=selected.movement,
                is_key=isinstance(selected, Keyframe),
                is_zoomed=engine.spec.scale.zoom is not None,
            )
            yield restored(frame, result)
