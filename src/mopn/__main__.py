"""The entry point. It takes charge of Ctrl-C before it imports anything slow."""

import os
import signal
from types import FrameType

SHOW_CURSOR = "\x1b[?25h"  # a progress bar hides it


def _is_importing(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    return frame is not None


def _exit_at_once(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.write(2, f"{SHOW_CURSOR * os.isatty(2)}mopn: interrupted\n".encode())
    os._exit(1)


def _interrupt(_number: int, frame: FrameType | None) -> None:
    """Unwinds the command, or ends it at once if it is still importing or is asked again."""
    if _is_importing(frame):  # there, libraries lose the exception, disguise it or abort
        _exit_at_once()
    signal.signal(signal.SIGINT, _exit_at_once)
    raise KeyboardInterrupt


def main() -> None:
    signal.signal(signal.SIGINT, _interrupt)
    try:
        from mopn.cli import main as cli

        cli.main()
    except KeyboardInterrupt:  # just before or after the command, which reports its own
        _exit_at_once()
    finally:  # the work is done, and the status is settled
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


if __name__ == "__main__":
    main()
