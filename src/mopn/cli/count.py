"""`mopn count`."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mopn.cli.counting import CountingOptions, scene_drawing
from mopn.cli.terminal import progress_bar, say, stop_requests
from mopn.errors import UsageError
from mopn.files import check_outputs


def _say_change(cause: str | None) -> None:
    say(f"The camera is offline: {cause}. Trying again." if cause else "The camera is back.")


def count(
    source: str,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", allow_leading_hyphen=True)] = None,
    fps: float | None = None,
    video: Path | None = None,
    report: Path | None = None,
    events: Path | None = None,
    heads: Path | None = None,
    folder_fps: float | None = None,
    options: CountingOptions | None = None,
) -> None:
    """Count the people in each frame, and write a CSV.

    Parameters
    ----------
    source
        A video, an image, a folder of images, a stream's URL, or a webcam's number.
    output
        The CSV to write, instead of standard output.
    fps
        Count at most this many frames for each second of the source.
    video
        Also write an .mp4 with the density, the count and the scene drawn on it.
    report
        Also write an .html page with charts, peaks, a heat map, flows and alerts.
    events
        Also write the scene's alerts, as JSON Lines.
    heads
        Also write each frame's head positions, as a labels CSV.
    folder_fps
        The rate at which a folder's images were taken, or a raw stream's frames.
    """
    from mopn.counting.pipeline import count_frames
    from mopn.sinks.run import Destinations, Run
    from mopn.video.live import LiveSource
    from mopn.video.source import at_most, open_any, rate_at_most

    options, footage = options or CountingOptions(), open_any(source, folder_fps)
    frames = at_most(footage, fps)
    files = Destinations(None if output == Path("-") else output, video, report, events, heads)
    check_outputs(filter(None, files), [*footage.files, *options.inputs()])
    files.check_names()
    geometry = options.geometry()
    if events and not (geometry and geometry.file.alert):
        raise UsageError("--events needs a --scene that has an alert")
    drawing = scene_drawing(geometry) if geometry and (video or report) else None
    rate, engine = rate_at_most(footage, fps), options.engine()

    with ExitStack() as stack:
        stop = stack.enter_context(stop_requests())
        title = "Camera" if footage.live else Path(source).resolve().name
        if isinstance(footage, LiveSource):
            footage.stop, footage.on_change = stop, _say_change
        counted = stack.enter_context(
            closing(count_frames(frames, engine, runs_ahead=not footage.live))
        )
        run = stack.enter_context(Run(files, title, rate, geometry, drawing, say))
        # Rows that scroll past on the same terminal are progress enough.
        bar = stack.enter_context(progress_bar(shown=bool(files.counts) or not sys.stdout.isatty()))
        task = bar.add_task("Counting", total=footage.length)
        for frame, result in counted:
            run.add(frame, result)
            bar.update(task, completed=frame.index + 1)
            if stop.is_set() and not footage.live:  # for a camera, that is the usual end
                raise KeyboardInterrupt
