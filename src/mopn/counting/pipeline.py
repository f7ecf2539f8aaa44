"""The one path from frames to results."""

from collections.abc import Callable, Generator, Iterable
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

    def extract(self, picture: Picture) -> Callable[[], Any]:
        """May start work in the background. What it returns waits for the features."""

    def decode(self, features: Any, previous: Any, motion: list[Map] | None) -> tuple[Map, Any]:
        """The density, and the next frame's `previous`. Without `motion`, the baseline decodes."""


def count_frames(
    frames: Iterable[Frame], engine: Engine, flow: FlowMethod | None = dis
) -> Generator[tuple[Frame, Result], None, None]:
    """Count in order, looking only at the past. Decoding, flow and the extractor run ahead.

    Without `flow`, the baseline counts every frame alone.
    """
    observations = observe(frames, engine.preprocessing, flow)
    extracting = ((seen, engine.extract(seen.picture)) for seen in observations)
    maps = None
    with closing(prefetch(extracting, FRAMES_AHEAD)) as ahead:
        for seen, features in ahead:
            density, maps = engine.decode(features(), maps, seen.motion)
            frame, count = seen.frame, float(density.sum(dtype=float))
            yield (
                frame,
                Result(frame.index, frame.time, frame.file, frame.size, count, density, seen.flow),
            )
