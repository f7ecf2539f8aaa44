"""Counting one video. This is all that a worker does, wherever it runs."""

import hashlib
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import TYPE_CHECKING, Literal

import cv2

from mopn.counting.pipeline import count_frames
from mopn.engines.base import Engine
from mopn.errors import IncompleteError, MopnError
from mopn.sinks.run import Destinations, Run
from mopn.video.source import at_most, open_source, rate_at_most

if TYPE_CHECKING:
    from mopn.scene.geometry import SceneGeometry

VERSION = version("mopn")

Status = Literal["done", "incomplete", "failed", "pending"]


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs besides the video. It is pickled, so it holds contents, not paths."""

    model: bytes = field(repr=False)
    make_engine: Callable[[Path, int | None], Engine]  # from a model file, and a number of threads
    engine_options: Mapping[str, object]  # whatever else makes `make_engine` count differently
    geometry: "SceneGeometry | None" = None
    fps: float | None = None
    version: str = VERSION

    @cached_property
    def fingerprint(self) -> str:
        """Equal for recipes that give the same CSV."""
        scene = self.geometry and self.geometry.file.model_dump_json()
        settings = self.version, sorted(self.engine_options.items()), scene, self.fps
        return hashlib.sha256(self.model + ascii(settings).encode()).hexdigest()

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Job) and other.fingerprint == self.fingerprint

    def engine(self, threads: int | None = None) -> Engine:
        with TemporaryDirectory(prefix="mopn-") as scratch:
            (model := Path(scratch, "model.mopn")).write_bytes(self.model)
            return self.make_engine(model, threads)


@dataclass(frozen=True)
class Outcome:
    status: Status
    problem: str = ""
    csv: bytes = b""
    messages: tuple[str, ...] = ()


def count_video(path: Path, recipe: Job, engine: Engine, stop: Event | None = None) -> Outcome:
    messages: list[str] = []
    with TemporaryDirectory(prefix="mopn-") as scratch:
        files = Destinations(counts := Path(scratch, "counts.csv"))
        try:
            footage = open_source(path)
            rate = rate_at_most(footage, recipe.fps)
            with (
                closing(count_frames(at_most(footage, recipe.fps), engine)) as counted,
                Run(files, path.name, rate, recipe.geometry, None, messages.append) as run,
            ):
                for frame, result in counted:
                    if stop and stop.is_set():
                        raise CancelledError
                    run.add(frame, result)
        except IncompleteError as error:
            return Outcome("incomplete", str(error), counts.read_bytes(), tuple(messages))
        except MopnError as error:
            return Outcome("failed", str(error))
        return Outcome("done", "", counts.read_bytes(), tuple(messages))


@lru_cache(maxsize=1)
def _engine_of_this_process(recipe: Job, threads: int) -> Engine:
    if recipe.version != VERSION:
        raise MopnError(f"a worker has mopn {VERSION}, but this machine has {recipe.version}")
    cv2.setNumThreads(threads)
    return recipe.engine(threads)


def count_in_worker(path: Path, recipe: Job, threads: int) -> Outcome:
    """In a process that counts one video at a time, and keeps its engine for the next."""
    try:
        engine = _engine_of_this_process(recipe, threads)
    except MopnError as error:
        return Outcome("failed", str(error))
    return count_video(path, recipe, engine)
