"""`mopn batch`."""

from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mopn.cli.counting import CountingOptions
from mopn.cli.terminal import progress_bar, say, stop_requests
from mopn.errors import MopnError, UsageError

if TYPE_CHECKING:
    from mopn.batch.driver import Batch
    from mopn.batch.job import Job
    from mopn.batch.tree import Tree
    from mopn.batch.workers import Submit, Workers
    from mopn.engines.base import Engine


def _engine(options: CountingOptions, model: Path, threads: int | None) -> "Engine":
    return replace(options, model=model).engine(threads=threads)


def _recipe(options: CountingOptions, fps: float | None) -> "Job":
    """Everything is checked here, once, so that a mistake does not fail each video in turn."""
    from mopn.batch.job import Job
    from mopn.model.file import DEFAULT_MODEL, ModelFile
    from mopn.video.source import check_rate

    check_rate(fps)
    ModelFile.read(options.model).at_size(options.megapixels)
    model = (options.model or DEFAULT_MODEL).read_bytes()
    pathless = replace(options, model=None, scene=None)
    return Job(model, partial(_engine, pathless), asdict(pathless), options.geometry(), fps)


def _workers(ray: str | None, at_once: int | None, device: str) -> "Workers":
    if at_once is not None and at_once < 1:
        raise UsageError(f"--workers must be 1 or more, not {at_once}")
    if ray is None:
        from mopn.batch.local import in_processes, in_threads

        return partial(in_processes if device == "cpu" else in_threads, at_once=at_once)
    if at_once:
        raise UsageError("--workers does not apply with --ray: each node's --num-cpus decides")
    if device != "cpu":
        raise UsageError(f"--device {device} does not apply with --ray: nodes count on their CPUs")
    from mopn.batch.cluster import on_ray

    return partial(on_ray, address=ray)


def _say_start(tree: "Tree", work: "Batch") -> None:
    if others := tree.passed_over:
        say(f"Passing over what is not named like a video: {len(others):,}, such as {others[0]}")
    for error in tree.unreadable:
        say(f"cannot read the folder {error.filename}: {error.strerror}")
    if skipped := len(work.rows) - len(work.pending):
        say(f"Skipping {skipped:,} of {len(work.rows):,}, counted by an earlier run.")
    for row in work.rows.values():
        if row.problem:
            say(f"{row.video}: {row.problem}")


def _count(work: "Batch", submit: "Submit") -> None:
    with stop_requests() as stop, progress_bar() as bar:
        task = bar.add_task("Counting", total=sum(video.size for video in work.pending))
        for video, outcome in work.count(submit, stop):
            for message in filter(None, [*outcome.messages, outcome.problem]):
                say(f"{video.name}: {message}")
            bar.advance(task, video.size)


def batch(
    folder: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    ray: str | None = None,
    workers: int | None = None,
    fps: float | None = None,
    options: CountingOptions | None = None,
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
    from mopn.batch.driver import SUMMARY, open_batch
    from mopn.batch.tree import Tree

    options = options or CountingOptions()
    start = _workers(ray, workers, options.device)
    recipe, tree = _recipe(options, fps), Tree.under(folder)
    with open_batch(tree.videos, output, recipe, options.inputs()) as work:
        _say_start(tree, work)
        if work.pending:
            with start(recipe, len(work.pending)) as submit:
                _count(work, submit)
    tally = Counter(row.status for row in work.rows.values())
    parts = [f"{number:,} {status}" for status, number in sorted(tally.items())]
    if tree.unreadable:
        parts.append("not every folder could be read")
    words = f"{', '.join(parts)}: see {output / SUMMARY}"
    if "pending" in tally:
        raise MopnError(f"interrupted with {words}")
    if tree.unreadable or set(tally) != {"done"}:
        raise MopnError(words)
    say(words)
