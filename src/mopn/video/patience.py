"""How long a camera may send no picture before that is an outage."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class PatienceSettings:
    """The wait for a picture, which follows the camera's own rate."""

    shortest: float = 7
    """Seconds, for any camera that sends a picture every few seconds or more often."""
    longest: float = 65
    """Seconds, which bound how slow a camera may be, and how far apart its key frames."""
    intervals: float = 2.5
    """How many of its longest recent intervals a slow camera may stay silent for."""
    burst: float = 0.1
    """Seconds within which a connection's first few frames say nothing about its rate."""
    recent_frames: int = 30
    """Frames over which the longest interval is taken."""


PATIENCE = PatienceSettings()


class Patience:
    """Learns from the times of a camera's frames how many `seconds` to wait for the next."""

    def __init__(self) -> None:
        self.seconds = PATIENCE.longest
        self._times: deque[float] = deque(maxlen=PATIENCE.recent_frames)

    def note_frame(self, time: float) -> None:
        self._times.append(time)
        if time - self._times[0] > PATIENCE.burst or len(self._times) == PATIENCE.recent_frames:
            interval = max(later - earlier for earlier, later in pairwise(self._times))
            wanted = max(PATIENCE.intervals * interval, PATIENCE.shortest)
            self.seconds = min(wanted, PATIENCE.longest)
