"""Workers on a Ray cluster that is already running."""

import logging
import os
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from mopn.batch.parts import Part

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import ray
from ray.exceptions import NodeDiedError, OutOfMemoryError, WorkerCrashedError

from mopn.batch.job import Job, Outcome, count_in_worker
from mopn.batch.workers import RETRIES, WORKER_DIED, Submit
from mopn.errors import MopnError, UsageError

CORES_PER_VIDEO = 1
CONNECT_SECONDS = 10
WORKER_DEATHS = (NodeDiedError, OutOfMemoryError, WorkerCrashedError)


def _check_address(address: str) -> None:
    """Refuses an address that is not the HOST:PORT of something that listens.

    Given "local", Ray would start a cluster, whose head asks cloud metadata servers where it is.
    Given a dead address, it would retry for minutes.
    """
    host, _, port = address.rpartition(":")
    if not (host and "/" not in host and port.isdecimal() and int(port) < 2**16):
        raise UsageError("a Ray cluster's address is its head's HOST:PORT, or auto")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise MopnError(f"cannot reach a Ray cluster at {address}: {cause}") from error


def _join(address: str) -> None:
    """Connects this process to the cluster."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address  # as Ray reads it
    if address != "auto":
        _check_address(address)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except (ConnectionError, RuntimeError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        if cause.startswith("No node info found"):
            cause = "this machine is not one of its nodes"
        raise MopnError(f"cannot join the Ray cluster at {address}: {cause}") from error


def _death_as_outcome(task: Future[Outcome]) -> Future[Outcome]:
    """Wraps a task, so that its worker's last death is a failed video and not an exception."""
    wrapped: Future[Outcome] = Future()

    def settle(task: Future[Outcome]) -> None:
        error = task.exception()
        if error is None:
            wrapped.set_result(task.result())
        elif isinstance(error, WORKER_DEATHS):
            wrapped.set_result(WORKER_DIED)
        else:
            wrapped.set_exception(error)

    task.add_done_callback(settle)
    return wrapped


@contextmanager
def on_ray(_job: Job, _tasks: int, *, address: str) -> Iterator[Submit]:
    """Counts each video or part as one Ray task, which Ray starts again if its worker dies."""
    _join(address)
    try:
        count = ray.remote(count_in_worker).options(num_cpus=CORES_PER_VIDEO, max_retries=RETRIES)
        reference_to = cache(ray.put)  # so that a job travels once to each node

        def submit(work: Path | Part, job: Job) -> Future[Outcome]:
            task = count.remote(work, reference_to(job), CORES_PER_VIDEO)
            return _death_as_outcome(task.future())

        yield submit
    finally:
        ray.shutdown()
