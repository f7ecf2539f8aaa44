"""`mopn count`: one source to a table, and to other files if asked."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mopn.cli.counting import (
    DEFAULT_OPTIONS,
    EngineFlags,
    FingerprintFlag,
    PrivacyFlag,
    SceneFlag,
    StartFlag,
    TimezoneFlag,
    input_files,
    read_geometry,
    scene_drawing,
)
from mopn.cli.terminal import progress_bar, say, stop_requests
from mopn.clock import Interval, time_zone
from mopn.engines.options import Engines
from mopn.errors import UsageError
from mopn.files import check_outputs, lock_outputs


def _say_outage(cause: str | None) -> None:
    """Reports the cause of a camera's outage, or with None that it is over."""
    say(f"The camera is offline: {cause}. Trying again." if cause else "The camera is back.")


def count(
    source: str,
    /,
    *more_images: str,
    output: Annotated[Path | None, Parameter(alias="-o", allow_leading_hyphen=True)] = None,
    interval: str | None = None,
    start: StartFlag = None,
    timezone: TimezoneFlag = None,
    fps: float | None = None,
    video: Path | None = None,
    report: Path | None = None,
    picture: Path | None = None,
    privacy: PrivacyFlag = None,
    events: Path | None = None,
    heads: Path | None = None,
    folder_fps: float | None = None,
    fingerprint: FingerprintFlag = None,
    scene: SceneFlag = None,
    options: EngineFlags = DEFAULT_OPTIONS,
) -> None:
    """Count the people in each frame, and write a table.

    Parameters
    ----------
    source
        A video, an image, a folder of images or of one camera's videos, a stream's URL, or a
        webcam's number.
    more_images
        Further images, if the source is one.
    output
        The .csv, .xlsx or .jsonl to write, instead of CSV on standard output.
    interval
        Write a row for each 30s, 15m, 1h, 1d or the like of the local clock, not for each frame.
    fps
        Count at most this many frames for each second of the source.
    video
        Also write an .mp4 with the density, the count and the scene drawn on it.
    report
        Also write an .html page with charts, peaks, a heat map, flows and alerts.
    picture
        Also write a .jpg or .png of the fullest frame, with its heat and count. Given a folder,
        write one there for each image.
    events
        Also write the scene's alerts, as JSON Lines.
    heads
        Also write each frame's head positions, as a labels CSV.
    folder_fps
        The rate at which a folder's images were taken, or a raw stream's frames.
    """
    from mopn.counting.stream import FrameStream
    from mopn.sinks.pictures import Pictures
    from mopn.sinks.run import OutputFiles, Run
    from mopn.video.live import LiveSource
    from mopn.video.recording import Recording
    from mopn.video.source import open_images

    if start and more_images and not Path(more_images[0]).exists():
        raise UsageError(
            f"there is no file {more_images[0]}: if it is a part of the start, put that in quotes"
        )
    zone = None if timezone is None else time_zone(timezone)
    row_interval = None if interval is None else Interval.parse(interval)
    if more_images:
        images = open_images([source, *more_images], folder_fps)
        stream = FrameStream(images, fps).with_clock(start, zone)
    else:
        stream = FrameStream.open(source, fps, folder_fps, fingerprint, start, zone)
    if row_interval and stream.source.rate is None:
        raise UsageError("images have no times to divide into intervals: give --folder-fps too")
    counts = None if output == Path("-") else output
    files = OutputFiles(counts, video=video, report=report, events=events, heads=heads)
    inputs = [*stream.source.files, *input_files(options, scene)]
    check_outputs(filter(None, files), inputs)
    files.check_suffixes()
    geometry = read_geometry(scene)
    if events and not (geometry and geometry.file.alert):
        raise UsageError("--events needs a --scene that has an alert")
    if geometry and isinstance(stream.source, Recording):
        stream.source.shape = geometry.size
    drawing = scene_drawing(geometry) if geometry and (video or report or picture) else None
    pictures = Pictures(picture, stream.source, drawing) if picture else None
    if pictures:
        pictures.check([*inputs, *filter(None, files)])
    engines = Engines(options)
    title = "Camera" if stream.source.live else Path(source).resolve().name
    if more_images:
        title += f" and {len(more_images):,} more"
    # Rows that scroll past on the same terminal are progress enough, except within a slow frame.
    rows_are_shown = counts is None and sys.stdout.isatty()

    with (
        stop_requests() as stop,
        lock_outputs(filter(None, files)),
        Run(
            files,
            title,
            geometry,
            drawing,
            say,
            live=stream.source.live,
            pictures=pictures,
            privacy=privacy,
            interval=row_interval,
            start=stream.start,
        ) as run,
        progress_bar() as bar,
    ):
        if isinstance(stream.source, LiveSource):
            stream.source.stop = stop
            stream.source.on_change = _say_outage
        task = bar.add_task("Counting", total=stream.source.length)
        frames_done = 0

        def show_progress(share_of_next_frame: float) -> None:
            bar.update(task, completed=frames_done + share_of_next_frame)
            if share_of_next_frame:
                bar.start()
            if stop.is_set() and not stream.source.live:  # for a camera, that is the usual end
                raise KeyboardInterrupt

        with closing(stream.count_by_kind(engines, show_progress)) as counted:
            for frame, result in counted:
                if rows_are_shown:
                    bar.stop()  # or it would be drawn into the row
                run.add(frame, result)
                frames_done = frame.index + 1
                show_progress(0)
