"""`mopn batch`: every video under a folder to a CSV of its own, or every camera to a report."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mopn.cli.counting import (
    DEFAULT_OPTIONS,
    EngineFlags,
    PrivacyFlag,
    SceneFlag,
    StartFlag,
    TimezoneFlag,
    input_files,
    read_geometry,
    scene_drawing,
)
from mopn.cli.terminal import progress_bar, say, stop_requests
from mopn.clock import Interval, parse_start, time_zone
from mopn.drawing.options import REPORT_PRIVACY
from mopn.engines.options import EngineOptions
from mopn.errors import MopnError, UsageError

if TYPE_CHECKING:
    from mopn.batch.driver import Work
    from mopn.batch.tree import Tree
    from mopn.batch.workers import StartWorkers, Submit

CAMERA_INTERVAL = "15m"


def _choose_workers(ray: str | None, at_once: int | None, options: EngineOptions) -> "StartWorkers":
    """Chooses processes, threads or a Ray cluster, and refuses options that do not apply."""
    on_cpu = options.device == "cpu"
    if at_once is not None and at_once < 1:
        raise UsageError(f"--workers must be 1 or more, not {at_once}")
    if ray is None:
        from mopn.batch.workers import in_processes, in_threads

        return partial(in_processes if on_cpu else in_threads, at_once=at_once)
    if at_once:
        raise UsageError("--workers does not apply with --ray: each node's --num-cpus decides")
    if options.threads:
        raise UsageError("--threads does not apply with --ray: each video gets one core")
    if not on_cpu:
        raise UsageError(
            f"--device {options.device} does not apply with --ray: nodes count on their CPUs"
        )
    from mopn.batch.cluster import on_ray

    return partial(on_ray, address=ray)


def _report_start(tree: "Tree", work: "Work") -> None:
    """Says what will not be counted, and repeats the problems that earlier runs found."""
    if others := tree.skipped:
        say(f"Passing over what is not named like a video: {len(others):,}, such as {others[0]}")
    for error in tree.unreadable:
        say(f"cannot read the folder {error.filename}: {error.strerror}")
    if finished := len(work.rows) - len(work.pending):
        say(f"Skipping {finished:,} of {len(work.rows):,}, counted by an earlier run.")
    for row in work.rows.values():
        if row.problem:
            say(f"{row.video}: {row.problem}")


def _count_pending(work: "Work", submit: "Submit") -> None:
    """Counts with a progress bar."""
    with stop_requests() as stop, progress_bar() as bar:
        task = bar.add_task("Counting", total=sum(video.size for video in work.pending))
        for size in work.count(submit, stop):
            bar.advance(task, size)


def _report_end(tree: "Tree", work: "Work", summary: Path) -> None:
    """Says how many videos or cameras have each status, as an error unless everything is done."""
    statuses = Counter(row.status for row in work.rows.values())
    parts = [f"{number:,} {status}" for status, number in sorted(statuses.items())]
    if tree.unreadable:
        parts.append("not every folder could be read")
    message = f"{', '.join(parts)}: see {summary}"
    if "pending" in statuses:
        raise MopnError(f"interrupted with {message}")
    if tree.unreadable or set(statuses) != {"done"}:
        raise MopnError(message)
    say(message)


def batch(
    folder: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    cameras: bool = False,
    interval: str | None = None,
    start: StartFlag = None,
    timezone: TimezoneFlag = None,
    privacy: PrivacyFlag = None,
    ray: str | None = None,
    workers: int | None = None,
    fps: float | None = None,
    scene: SceneFlag = None,
    options: EngineFlags = DEFAULT_OPTIONS,
) -> None:
    """Count every video under a folder, on all cores or on a Ray cluster.

    Parameters
    ----------
    folder
        Its subfolders are searched too.
    output
        The folder for a CSV of each video, and summary.csv. What is finished there is skipped.
    cameras
        Take each folder as one camera's recording, with the scene.toml and the .mopn file in it,
        and write its intervals, events and report.
    interval
        With --cameras, the length of a row: 30s, 1h, 1d or the like, instead of 15m.
    ray
        Count on the Ray cluster whose head is at this HOST:PORT, or auto.
    workers
        Count this many videos at once, instead of one for each core.
    fps
        Count at most this many frames for each second of a video.
    """
    from mopn.batch.camera_driver import CameraBatch
    from mopn.batch.cameras import CameraOptions, find_cameras
    from mopn.batch.driver import Batch, open_batch
    from mopn.batch.job import Job
    from mopn.batch.summary import SUMMARY_NAME
    from mopn.batch.tree import Tree

    for flag, value in {"--interval": interval, "--start": start, "--privacy": privacy}.items():
        if value is not None and not cameras:
            raise UsageError(f"{flag} needs --cameras")
    zone = None if timezone is None else time_zone(timezone)
    if start is not None:
        parse_start(start, zone or time_zone())
    row_interval = Interval.parse(CAMERA_INTERVAL if interval is None else interval)
    start_workers = _choose_workers(ray, workers, options)
    job = Job.prepare(options, read_geometry(scene), fps, timezone)
    tree = Tree.under(folder)
    inputs = [*input_files(options, scene), *(video.path for video in tree.videos if video.stamp)]
    make_batch: Callable[..., Work] = partial(Batch, tree.videos, job, say)
    fingerprint = job.fingerprint
    if cameras:
        choices = CameraOptions(row_interval, privacy or REPORT_PRIVACY, start, zone)
        found = find_cameras(tree.videos, folder, output, job, choices)
        inputs += [path for camera in found for path in camera.own_files]
        make_batch = partial(CameraBatch, found, choices, scene_drawing, say)
        fingerprint += " by camera"
    with open_batch(make_batch, output, fingerprint, inputs, say) as work:
        _report_start(tree, work)
        if work.pending:
            with start_workers(job, max(1, work.tasks)) as submit:
                _count_pending(work, submit)
    _report_end(tree, work, output / SUMMARY_NAME)
