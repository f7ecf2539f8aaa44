"""Talking to the person at the terminal. Everything here goes to standard error."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def printable(text: str) -> str:
    """Escapes control characters, so that a name cannot break the line or steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def progress_bar(*, shown: bool = True) -> "Progress":
    """Makes a progress bar, which shows only on a terminal and is erased at the end."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not (shown and sys.stderr.isatty()),
    )


class _SignalEvent(Event):
    """An event that a signal handler may set.

    A plain one takes a lock, and a handler may interrupt the very code that holds it.
    """

    def __init__(self) -> None:
        super().__init__()
        self._is_set = False
        self._wake_ups: SimpleQueue[None] = SimpleQueue()  # its `put` is reentrant

    def set(self) -> None:
        self._is_set = True
        self._wake_ups.put(None)

    def is_set(self) -> bool:
        return self._is_set

    def wait(self, timeout: float | None = None) -> bool:
        if not self._is_set:
            with suppress(Empty):
                self._wake_ups.get(timeout=timeout and max(timeout, 0))
                self._wake_ups.put(None)  # for the next thread that waits
        return self._is_set


@contextmanager
def stop_requests() -> Iterator[Event]:
    """Makes Ctrl-C and SIGTERM only set an event, so that work can stop between two writes.

    Once one has come, they stay harmless: a second must not cut short what is left to tidy up.
    """
    requested = _SignalEvent()
    old_handlers = {
        number: signal.signal(number, lambda *_: requested.set())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield requested
    finally:
        if not requested.is_set():
            for number, handler in old_handlers.items():
                signal.signal(number, handler)
