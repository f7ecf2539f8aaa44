"""What the driver needs of its workers, and the workers on this machine."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, local

from mopn.batch.job import Job, Outcome, count, count_in_worker
from mopn.batch.parts import Part
from mopn.batch.watchdog import exit_with_driver

RETRIES = 2  # after a worker's death; a video that kills three is taken for the cause
WORKER_DIED = Outcome(
    "failed", f"its worker died on each of {1 + RETRIES} tries: it crashed, or ran out of memory"
)

# Queues one video, or one part of a recording, to be counted.
Submit = Callable[[Path | Part, Job], Future[Outcome]]
# Starts workers for the usual job and a number of tasks. Leaving abandons unfinished work.
StartWorkers = Callable[[Job, int], AbstractContextManager[Submit]]


def _core_count() -> int:
    if hasattr(os, "sched_getaffinity"):  # only Linux can hold a process to some of the cores
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def _thread_pool(size: int) -> Iterator[tuple[ThreadPoolExecutor, Event]]:
    """Gives threads, and an event that is set when their work is no longer wanted."""
    pool = ThreadPoolExecutor(size, "mopn-batch")
    stop = Event()
    try:
        yield pool, stop
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def in_processes(job: Job, tasks: int, *, at_once: int | None = None) -> Iterator[Submit]:
    """Counts videos in worker processes, and replaces any that dies.

    Each worker is a pool of one process, looked after by one thread. A death breaks a whole pool,
    so one larger pool would lose every video in progress.
    """
    cores = _core_count()
    workers = min(at_once or max(1, cores // (job.options.threads or 1)), tasks)
    threads = job.options.threads or max(1, cores // workers)
    context = get_context("spawn")  # a fork would inherit other threads' locks
    worker_end, driver_end = context.Pipe(duplex=False)
    this_thread = local()

    def start_worker() -> ProcessPoolExecutor:
        initializer = partial(exit_with_driver, worker_end, scratch)
        worker = processes.enter_context(ProcessPoolExecutor(1, context, initializer))
        if hasattr(signal, "pthread_sigmask"):  # inherited, so it covers a worker's imports
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        return worker

    def count_with_retries(work: Path | Part, job: Job) -> Outcome:
        for _ in range(1 + RETRIES):
            if stop.is_set():
                break
            if getattr(this_thread, "worker", None) is None:
                this_thread.worker = start_worker()
            try:
                return this_thread.worker.submit(count_in_worker, work, job, threads).result()
            except BrokenProcessPool:
                this_thread.worker.shutdown()
                this_thread.worker = None
        return WORKER_DIED

    with (
        TemporaryDirectory(prefix="mopn-", ignore_cleanup_errors=True) as scratch,
        worker_end,
        ExitStack() as processes,
        _thread_pool(workers) as (pool, stop),
        driver_end,
    ):
        try:
            yield lambda work, job: pool.submit(count_with_retries, work, job)
        finally:
            stop.set()  # before closing the pipe ends the workers, or they would be replaced


@contextmanager
def in_threads(job: Job, tasks: int, *, at_once: int | None = None) -> Iterator[Submit]:
    """Counts videos in threads that share each model's engine, for a GPU. A crash ends the run."""
    engine_of = cache(lambda job: job.engine(job.options.threads))
    with _thread_pool(min(at_once or _core_count(), tasks)) as (pool, stop):
        yield lambda work, job: pool.submit(count, work, job, engine_of(job.without_scene), stop)
