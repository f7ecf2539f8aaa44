"""`mopn batch`: every video under a folder to a CSV of its own."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mopn.cli.counting import DEFAULT_OPTIONS, EngineFlags, SceneFlag, input_files, read_geometry
from mopn.cli.terminal import progress_bar, say, stop_requests
from mopn.engines.options import EngineOptions
from mopn.errors import MopnError, UsageError

if TYPE_CHECKING:
    from mopn.batch.driver import Batch
    from mopn.batch.tree import Tree
    from mopn.batch.workers import StartWorkers, Submit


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


def _report_start(tree: "Tree", work: "Batch") -> None:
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


def _count_pending(work: "Batch", submit: "Submit") -> None:
    """Counts with a progress bar, and passes on each video's messages."""
    with stop_requests() as stop, progress_bar() as bar:
        task = bar.add_task("Counting", total=sum(video.size for video in work.pending))
        for video, outcome in work.count(submit, stop):
            for message in filter(None, [*outcome.messages, outcome.problem]):
                say(f"{video.name}: {message}")
            bar.advance(task, video.size)


def _report_end(tree: "Tree", work: "Batch", summary: Path) -> None:
    """Says how many videos have each status, as an error unless everything is done."""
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
    ray
        Count on the Ray cluster whose head is at this HOST:PORT, or auto.
    workers
        Count this many videos at once, instead of one for each core.
    fps
        Count at most this many frames for each second of a video.
    """
    from mopn.batch.driver import open_batch
    from mopn.batch.job import Job
    from mopn.batch.summary import SUMMARY_NAME
    from mopn.batch.tree import Tree

    start_workers = _choose_workers(ray, workers, options)
    job = Job.prepare(options, read_geometry(scene), fps)
    tree = Tree.under(folder)
    with open_batch(tree.videos, output, job, input_files(options, scene), say) as work:
        _report_start(tree, work)
        if work.pending:
            with start_workers(job, len(work.pending)) as submit:
                _count_pending(work, submit)
    _report_end(tree, work, output / SUMMARY_NAME)
