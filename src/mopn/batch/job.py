"""Counting one video, or one part of a recording: all that a worker does, wherever it runs."""

import hashlib
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import TYPE_CHECKING, Literal, Self

import cv2

from mopn.batch.parts import Part, PartWriter
from mopn.clock import time_zone
from mopn.counting.stream import FrameStream
from mopn.engines.base import Engine
from mopn.engines.options import EngineOptions
from mopn.errors import IncompleteError, MopnError
from mopn.scene.reader import SceneReader
from mopn.sinks.run import OutputFiles, Run
from mopn.video.source import check_rate

if TYPE_CHECKING:
    from mopn.scene.geometry import SceneGeometry

VERSION = version("mopn")

Status = Literal["done", "incomplete", "failed", "pending"]


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs besides the video.

    It is pickled and sent to other machines, so it holds the contents of files, not their paths.
    Jobs are equal if their fingerprints are, which lets a worker keep its engine.
    """

    model: bytes = field(repr=False)
    options: EngineOptions  # without the model's path
    geometry: "SceneGeometry | None" = None
    fps: float | None = None
    timezone: str | None = None
    version: str = VERSION

    @classmethod
    def prepare(
        cls,
        options: EngineOptions,
        geometry: "SceneGeometry | None",
        fps: float | None,
        timezone: str | None = None,
    ) -> Self:
        """Reads the model and checks the options once, so that a mistake fails no video."""
        check_rate(fps)
        options.model_file()
        return cls(
            options.model_path().read_bytes(), replace(options, model=None), geometry, fps, timezone
        )

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that can change a video's CSV, which the number of threads cannot."""
        scene = self.geometry and self.geometry.file.model_dump_json()
        settings = (
            self.version,
            replace(self.options, threads=None),
            scene,
            self.fps,
            self.timezone,
        )
        return hashlib.sha256(self.model + ascii(settings).encode()).hexdigest()

    @cached_property
    def without_scene(self) -> "Job":
        """Equal for jobs that can share an engine."""
        return replace(self, geometry=None)

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Job) and other.fingerprint == self.fingerprint

    def engine(self, threads: int | None) -> Engine:
        with TemporaryDirectory(prefix="mopn-") as scratch:
            model = Path(scratch, "model.mopn")
            model.write_bytes(self.model)
            return replace(self.options, model=model, threads=threads).engine()


@dataclass(frozen=True)
class Outcome:
    """What a worker sends back for one video or part."""

    status: Status
    problem: str = ""
    csv: bytes = b""
    messages: tuple[str, ...] = ()  # what `mopn count` would have printed
    part: bytes = b""  # as `PartWriter` packs it


def _check(stop: Event | None) -> None:
    if stop and stop.is_set():
        raise CancelledError


def count(work: Path | Part, job: Job, engine: Engine, stop: Event | None = None) -> Outcome:
    """Raises `CancelledError` once `stop` is set."""
    if isinstance(work, Part):
        return _count_part(work, job, engine, stop)
    return _count_video(work, job, engine, stop)


def _count_part(part: Part, job: Job, engine: Engine, stop: Event | None) -> Outcome:
    reader, writer = SceneReader(job.geometry), PartWriter(part)
    try:
        with closing(FrameStream(part.footage, job.fps).count(engine)) as counted:
            for frame, result in counted:
                _check(stop)
                writer.write(frame, reader.read(result))
    except MopnError as error:
        return Outcome("incomplete", part=writer.pack(str(error)))
    return Outcome("done", part=writer.pack(""))


def _count_video(path: Path, job: Job, engine: Engine, stop: Event | None) -> Outcome:
    """Counts one video as `mopn count` does."""
    messages: list[str] = []
    with TemporaryDirectory(prefix="mopn-") as scratch:
        counts = Path(scratch, "counts.csv")
        try:
            zone = time_zone(job.timezone) if job.timezone else None
            stream = FrameStream.open(path, job.fps, zone=zone)
            files = OutputFiles(counts)
            with (
                closing(stream.count(engine)) as counted,
                Run(files, "", job.geometry, None, messages.append, start=stream.start) as run,
            ):
                for frame, result in counted:
                    _check(stop)
                    run.add(frame, result)
        except IncompleteError as error:
            return Outcome("incomplete", str(error), counts.read_bytes(), tuple(messages))
        except MopnError as error:
            return Outcome("failed", str(error))
        return Outcome("done", csv=counts.read_bytes(), messages=tuple(messages))


@lru_cache(maxsize=1)
def _engine_of_this_process(job: Job, threads: int) -> Engine:
    if job.version != VERSION:
        raise MopnError(f"a worker has mopn {VERSION}, but this machine has {job.version}")
    cv2.setNumThreads(threads)
    return job.engine(threads)


def count_in_worker(work: Path | Part, job: Job, threads: int) -> Outcome:
    """Counts in a worker process, which keeps its engine for the next."""
    try:
        engine = _engine_of_this_process(job.without_scene, threads)
    except MopnError as error:
        return Outcome("failed", str(error))
    return count(work, job, engine)
