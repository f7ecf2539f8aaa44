"""The one path from frames to results."""

from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any, Protocol

from mopn.arrays import Map, Picture
from mopn.counting.observing import observe
from mopn.counting.result import Result
from mopn.model.flow import FlowMethod, dis
from mopn.model.preprocessing import Preprocessing
from mopn.video.frame import Frame
from mopn.video.prefetch import prefetch

FRAMES_AHEAD = 3


class Engine(Protocol):
    """Runs the network. Features and maps are in whatever form the engine likes."""

    preprocessing: Preprocessing

    def extract(self, picture: Picture) -> Any: ...

    def decode(self, features: Any, previous: Any, motion: list[Map] | None) -> tuple[Map, Any]:
        """The density, and the next frame's `previous`. Without `motion`, the baseline decodes."""


def count_frames(
    frames: Iterable[Frame], engine: Engine, flow: FlowMethod = dis
) -> Generator[tuple[Frame, Result], None, None]:
    """Count in order, looking only at the past. Decoding and flow run ahead in another thread."""
    observations = observe(frames, engine.preprocessing, flow)
    maps = None
    with closing(prefetch(observations, FRAMES_AHEAD)) as ahead:
        for seen in ahead:
            density, maps = engine.decode(engine.extract(seen.picture), maps, seen.motion)
            frame, count = seen.frame, float(density.sum(dtype=float))
            yield (
                frame,
                Result(frame.index, frame.time, frame.file, frame.size, count, density, seen.flow),
            )
