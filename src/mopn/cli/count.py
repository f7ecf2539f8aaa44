"""`mopn count`."""

import sys
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mopn.cli.terminal import progress_bar, say, stop_requests
from mopn.errors import UsageError
from mopn.files import check_outputs


def count(
    source: str,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", allow_leading_hyphen=True)] = None,
    model: Path | None = None,
    fps: float | None = None,
    video: Path | None = None,
    folder_fps: float | None = None,
) -> None:
    """Count the people in each frame, and write a CSV.

    Parameters
    ----------
    source
        A video, an image or a folder of images.
    output
        The CSV to write, instead of standard output.
    model
        A .mopn file, instead of the default model.
    fps
        Count at most this many frames for each second of the source.
    video
        Also write an .mp4 with the density and the count drawn on it.
    folder_fps
        The rate at which a folder's images were taken, which gives them times.
    """
    from mopn.counting.pipeline import count_frames
    from mopn.model.engine import OpenVinoEngine
    from mopn.model.file import DEFAULT_MODEL, ModelFile
    from mopn.outputs.counts_csv import CountsCsv
    from mopn.outputs.overlay import OverlayVideo
    from mopn.outputs.summary import Summary
    from mopn.video.source import at_most, open_source

    output = None if output == Path("-") else output
    footage = open_source(source, folder_fps)
    frames = at_most(footage, fps)
    check_outputs(filter(None, [output, video]), [*footage.files, model or DEFAULT_MODEL])
    if video and video.suffix.lower() != ".mp4":
        raise UsageError(
            f"cannot write {video}: the overlay is an MP4, so its name must end in .mp4"
        )
    engine = OpenVinoEngine(ModelFile.read(model))

    with ExitStack() as stack:
        stop, summary = stack.enter_context(stop_requests()), Summary()
        counted = stack.enter_context(closing(count_frames(frames, engine)))
        first = next(counted)  # before any file is opened, so that a bad source destroys nothing
        stack.callback(lambda: say(str(summary)) if summary.frames else None)
        table = CountsCsv(output, named_frames=footage.named_frames)
        sinks: list[CountsCsv | OverlayVideo | Summary] = [stack.enter_context(closing(table))]
        if video:
            rate = footage.rate and min(footage.rate, fps or footage.rate)
            sinks.append(stack.enter_context(closing(OverlayVideo(video, first[0].size, rate))))
        sinks.append(summary)
        # Rows that scroll past on the same terminal are progress enough.
        bar = stack.enter_context(progress_bar(shown=bool(output) or not sys.stdout.isatty()))
        task = bar.add_task("Counting", total=footage.length)
        for frame, result in chain([first], counted):
            for sink in sinks:
                sink.write(frame, result)
            bar.update(task, completed=frame.index + 1)
            if stop.is_set():
                raise KeyboardInterrupt
