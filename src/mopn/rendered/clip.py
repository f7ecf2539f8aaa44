"""A rendered scene as a video file."""

from contextlib import closing
from pathlib import Path

from mopn.arrays import Points
from mopn.rendered.plaza import Plaza
from mopn.video.writer import VideoWriter


def write_clip(plaza: Plaza, path: Path, frames: int, rate: float) -> list[Points]:
    """Returns the true heads of each frame."""
    times = [index / rate for index in range(frames)]
    with closing(VideoWriter(path, plaza.size, rate)) as writer:
        for time in times:
            writer.write(plaza.picture(time), time)
    return [plaza.heads(time) for time in times]
