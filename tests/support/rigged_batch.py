"""`mopn`, with batch workers that die or wait as their videos' names say. Workers import this."""

import os
import signal

from services import eventually

from mopn.batch import job
from mopn.cli.main import main
from mopn.counting import stream

PATIENCE = 300  # seconds; it only ends a hang
real_limit_fps = stream.limit_fps


def rigged_frames(source, fps):
    """Midway, `crash*` kills its worker, and `held*` waits for the test to release it."""
    path = source.path if hasattr(source, "path") else source.placement.segments[-1].video.path
    for frame in real_limit_fps(source, fps):
        if frame.index == 5 and path.name.startswith("crash"):
            os.kill(os.getpid(), signal.SIGKILL)
        if frame.index == 5 and path.name.startswith("held"):
            path.with_name(f".holding-{os.getpid()}").touch()
            eventually(path.with_name(".released").exists, PATIENCE)
        yield frame


class RiggedJob(job.Job):
    def engine(self, threads):
        stream.limit_fps = rigged_frames  # this runs in the worker
        return super().engine(threads)


def rigged_main():
    job.Job = RiggedJob
    main()
