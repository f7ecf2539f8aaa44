"""Tying a worker process to its driver. It imports little, so that it acts early."""

import os
import shutil
import signal
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread


def hold(lifeline: Connection, scratch: str) -> None:
    """End this process when the far end of `lifeline` closes, as it does if the driver is killed.

    Temporary files go under `scratch`, which is removed then.
    """

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the driver acts
    tempfile.tempdir = scratch
    Thread(target=watch, daemon=True).start()
