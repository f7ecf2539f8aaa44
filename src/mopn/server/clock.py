"""The time by which history and alerts are dated."""

import logging
import time
from dataclasses import dataclass
from threading import Lock


@dataclass(frozen=True)
class ClockSettings:
    """When the system's clock is believed."""

    jump_seconds: float = 2
    """A smaller change of the clock is followed at once."""
    settle_seconds: float = 30
    """How long a jump must last to be followed. More delays a true correction for as long."""


CLOCK = ClockSettings()

log = logging.getLogger(__name__)


class SteadyClock:
    """Unix time that runs on evenly while the system's clock is wrong for a moment."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._offset = time.time() - time.monotonic()
        self._jumped_at: float | None = None  # monotonic

    def now(self) -> float:
        with self._lock:
            elapsed = time.monotonic()
            jump = time.time() - elapsed - self._offset
            if abs(jump) > CLOCK.jump_seconds:
                if self._jumped_at is None:
                    self._jumped_at = elapsed
                if elapsed - self._jumped_at < CLOCK.settle_seconds:
                    return elapsed + self._offset
                log.warning("the system's clock has moved by %+.0f s, and history follows it", jump)
            self._offset += jump
            self._jumped_at = None
            return elapsed + self._offset


unix_time = SteadyClock().now  # the history asks each second, so a jump is timed from its start
