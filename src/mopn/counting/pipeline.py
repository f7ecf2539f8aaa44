"""The one path from frames to results."""

import math
from collections.abc import Generator, Iterable
from contextlib import closing

from mopn.counting.keyframes import propagate_density
from mopn.counting.letterbox import Cropped, without_letterbox
from mopn.counting.observing import Observation, observe
from mopn.counting.result import Result
from mopn.engines.base import Engine, LazyFeatures
from mopn.flow.estimator import FlowMethod, dis
from mopn.video.frame import Frame
from mopn.video.prefetch import prefetch

FRAMES_AHEAD = 20  # two key frames' worth, so that no core waits
PIXELS_AHEAD = 50e6  # but fewer of huge ones


def _frames_ahead(seen: Observation) -> int:
    return min(FRAMES_AHEAD, math.ceil(PIXELS_AHEAD / math.prod(seen.frame.size)))


def count_frames(
    frames: Iterable[Frame],
    engine: Engine,
    flow: FlowMethod | None = dis,
    *,
    runs_ahead: bool = True,
) -> Generator[tuple[Frame, Result], None, None]:
    """Count in order, looking only at the past. Decoding, flow and the extractor run ahead.

    Turn `runs_ahead` off for a camera, whose frames would grow old while they wait.
    Without `flow`, the baseline counts every frame alone.
    """
    if runs_ahead:
        frames = prefetch(frames, lambda _: 2)
    if engine.preprocessing.ruler:  # any other model learned its size with the bars on
        frames = without_letterbox(frames)
    observations, maps = observe(frames, engine, flow), None
    with closing(prefetch(observations, _frames_ahead) if runs_ahead else observations) as ahead:
        for frame, look, motion, movement in ahead:
            if isinstance(look, LazyFeatures):
                seen, maps = (
                    engine.decode(look.features(), maps, motion) if motion else look.alone()
                )
                density, size = seen.copy(), look.size  # a copy, because users may change theirs
            else:
                density = propagate_density(seen, look)
            result = Result(
                frame=frame.index,
                time=frame.time,
                file=frame.file,
                size=frame.size,
                working_size=size,
                count=float(density.sum(dtype=float)),
                density=density,
                flow=movement,
                is_key=isinstance(look, LazyFeatures),
            )
            yield frame.restore(result) if isinstance(frame, Cropped) else (frame, result)
