"""Ending a worker process when its driver ends.

It is a module of its own, with few imports, so that it acts before the worker has loaded OpenCV.
"""

import os
import shutil
import signal
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread


def exit_with_driver(pipe: Connection, scratch: str) -> None:
    """Ends this process when the driver's end of `pipe` closes, as it does if that is killed.

    Temporary files go under `scratch`, which is removed then.
    """

    def watch() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the driver acts
    tempfile.tempdir = scratch
    Thread(target=watch, daemon=True).start()
