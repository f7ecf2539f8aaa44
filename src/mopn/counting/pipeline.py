"""The one path from frames to results."""

from collections.abc import Generator, Iterable
from contextlib import closing

from mopn.arrays import size_of
from mopn.counting.engine import Engine
from mopn.counting.observing import observe
from mopn.counting.result import Result
from mopn.model.flow import FlowMethod, dis
from mopn.video.frame import Frame
from mopn.video.prefetch import prefetch

FRAMES_AHEAD = 3


def count_frames(
    frames: Iterable[Frame], engine: Engine, flow: FlowMethod | None = dis, *, live: bool = False
) -> Generator[tuple[Frame, Result], None, None]:
    """Count in order, looking only at the past. Decoding, flow and the extractor run ahead.

    Nothing runs ahead if `live`, where a waiting frame grows old.
    Without `flow`, the baseline counts every frame alone.
    """
    maps = None
    with closing(prefetch(observe(frames, engine, flow), 0 if live else FRAMES_AHEAD)) as ahead:
        for frame, look, motion, movement in ahead:
            density, maps = engine.decode(look.features(), maps, motion)
            result = Result(
                frame=frame.index,
                time=frame.time,
                file=frame.file,
                size=frame.size,
                working_size=size_of(look.picture),
                count=float(density.sum(dtype=float)),
                density=density,
                flow=movement,
            )
            yield frame, result
