"""The cameras under a folder: each one's videos, scene and model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cache
from pathlib import Path

from mopn.batch.job import Job
from mopn.batch.tree import Video
from mopn.clock import Interval
from mopn.drawing.options import Privacy
from mopn.errors import MopnError
from mopn.scene.scene import Scene
from mopn.video.folders import by_camera

SCENE_NAME = "scene.toml"
MODEL_PATTERN = "[!.]*.mopn"


@dataclass(frozen=True)
class CameraOptions:
    """What a batch of cameras is told, besides how to count."""

    interval: Interval
    privacy: Privacy
    start: str | None
    zone: tzinfo | None


@dataclass(frozen=True)
class Camera:
    """One camera of a batch."""

    footage: Video  # all of it, as the ledger knows it: its stamp covers its scene and model too
    videos: Sequence[Video]
    job: Job
    own_files: Sequence[Path]  # its scene and its model, where it has them

    @property
    def name(self) -> str:
        return self.footage.name


def _nearest(pattern: str, folders: Sequence[Path]) -> Path | None:
    for folder in folders:
        found = sorted(folder.glob(pattern))
        if len(found) > 1:
            raise MopnError(f"{folder} holds both {found[0].name} and {found[1].name}: keep one")
        if found:
            return found[0]
    return None


def find_cameras(
    videos: Sequence[Video], top: Path, output: Path, job: Job, options: CameraOptions
) -> list[Camera]:
    """Reads every scene and model now, so that a mistake in one costs no counting.

    A camera's own lie in its output folder, its folder, or one above that but below `top`.
    """
    top = top.absolute()
    by_path = {video.path: video for video in videos}

    @cache
    def with_model(model: Path) -> Job:
        return Job.prepare(replace(job.options, model=model), job.geometry, job.fps, job.timezone)

    cameras = []
    for name, paths in by_camera(by_path, top).items():
        folders = [output / name, top / name, *(top / each for each in Path(name).parents[:-1])]
        scene, model = (_nearest(pattern, folders) for pattern in (SCENE_NAME, MODEL_PATTERN))
        own_job = with_model(model) if model else job
        if scene:
            own_job = replace(own_job, geometry=Scene(scene).geometry)
        own = [by_path[path] for path in paths]
        inputs = ([(video.name, video.stamp) for video in own], own_job.fingerprint, options)
        stamp = hashlib.sha256(ascii(inputs).encode()).hexdigest()
        footage = Video(name, top / name, sum(video.size for video in own), stamp)
        cameras.append(Camera(footage, own, own_job, list(filter(None, [scene, model]))))
    return cameras
