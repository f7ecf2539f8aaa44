"""Workers on a Ray cluster that is already running."""

import logging
import os
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import ray
from ray.exceptions import NodeDiedError, OutOfMemoryError, WorkerCrashedError

from mopn.batch.job import Job, Outcome, count_in_worker
from mopn.batch.workers import DIED, RETRIES, Submit
from mopn.errors import MopnError, UsageError

CORES_A_VIDEO = 1
CONNECT_SECONDS = 10
DEATHS = (NodeDiedError, OutOfMemoryError, WorkerCrashedError)


def _check_address(address: str) -> None:
    """Given "local", Ray would start a cluster, whose head asks cloud metadata servers where it is.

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


def _naming_deaths(task: Future[Outcome]) -> Future[Outcome]:
    named: Future[Outcome] = Future()

    def settle(task: Future[Outcome]) -> None:
        if (error := task.exception()) is None:
            named.set_result(task.result())
        elif isinstance(error, DEATHS):
            named.set_result(Outcome("failed", DIED))
        else:
            named.set_exception(error)

    task.add_done_callback(settle)
    return named


@contextmanager
def on_ray(recipe: Job, _videos: int, *, address: str) -> Iterator[Submit]:
    _join(address)
    try:
        count = ray.remote(count_in_worker).options(num_cpus=CORES_A_VIDEO, max_retries=RETRIES)
        shared = ray.put(recipe)  # so that it travels once to each node

        def submit(path: Path) -> Future[Outcome]:
            return _naming_deaths(count.remote(path, shared, CORES_A_VIDEO).future())

        yield submit
    finally:
        ray.shutdown()
