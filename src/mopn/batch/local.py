"""Workers on this machine."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, local

from mopn.batch import lifeline
from mopn.batch.job import Job, Outcome, count_in_worker, count_video
from mopn.batch.workers import DIED, RETRIES, Submit


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # only Linux can hold a process to some of the cores
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def _lanes(number: int) -> Iterator[tuple[ThreadPoolExecutor, Event]]:
    """Threads, and an event that is set when their work is no longer wanted."""
    lanes, stop = ThreadPoolExecutor(number, "mopn-batch"), Event()
    try:
        yield lanes, stop
    finally:
        stop.set()
        lanes.shutdown(cancel_futures=True)


@contextmanager
def in_processes(recipe: Job, videos: int, *, at_once: int | None = None) -> Iterator[Submit]:
    """Each lane has a pool of one process: a death breaks a whole pool, and all that is in it."""
    number = min(at_once or _cores(), videos)
    threads = max(1, _cores() // number)
    spawning, lane = get_context("spawn"), local()  # a fork would inherit other threads' locks

    def count(path: Path) -> Outcome:
        for _ in range(1 + RETRIES):
            if stop.is_set():
                break
            if getattr(lane, "pool", None) is None:
                lane.pool = pools.enter_context(
                    ProcessPoolExecutor(1, spawning, partial(lifeline.hold, far_end, scratch))
                )
                if hasattr(signal, "pthread_sigmask"):  # inherited, so it covers a worker's imports
                    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                return lane.pool.submit(count_in_worker, path, recipe, threads).result()
            except BrokenProcessPool:
                lane.pool.shutdown()
                lane.pool = None
        return Outcome("failed", DIED)

    far_end, near_end = spawning.Pipe(duplex=False)
    with (
        TemporaryDirectory(prefix="mopn-", ignore_cleanup_errors=True) as scratch,
        far_end,
        ExitStack() as pools,
        _lanes(number) as (lanes, stop),
        near_end,
    ):
        try:
            yield lambda path: lanes.submit(count, path)
        finally:
            stop.set()  # before the lifeline closes, or lanes would replace the workers it ends


@contextmanager
def in_threads(recipe: Job, videos: int, *, at_once: int | None = None) -> Iterator[Submit]:
    """Threads of this process share one engine, as suits a GPU. A crash ends the whole run."""
    engine = recipe.engine()
    with _lanes(min(at_once or _cores(), videos)) as (lanes, stop):
        yield lambda path: lanes.submit(count_video, path, recipe, engine, stop)
