"""Talking to the person at the terminal. Everything here goes to standard error."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def stop_requests() -> Iterator[Event]:
    """Makes Ctrl-C and SIGTERM only set an event, so that work can stop between two writes."""
    requested = Event()
    old_handlers = {
        number: signal.signal(number, lambda *_: requested.set())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield requested
    finally:
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
