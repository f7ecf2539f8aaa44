"""From a source's timestamps to seconds since its first frame."""

import av
from av.container import InputContainer


class Clock:
    """Seconds since the first frame, from timestamps that may be missing or start again."""

    def __init__(self, rate: float):
        self._interval = 1 / rate
        self._origin: float | None = None
        self._now = -self._interval

    def read(self, stamp: float | None) -> float:
        if stamp is not None and self._origin is not None and stamp - self._origin > self._now:
            self._now = stamp - self._origin
            return self._now
        self._now += self._interval
        # A stamp a little behind is only out of order; one far behind is a new recording.
        if stamp is not None and (self._origin is None or stamp - self._origin < self._now - 1):
            self._origin = stamp - self._now
        return self._now


def stamp_of(decoded: av.VideoFrame, container: InputContainer) -> float | None:
    # AVI stores no presentation times, and FFmpeg's guesses follow the order of decoding.
    ticks = decoded.dts if container.format.name == "avi" else decoded.pts
    return None if ticks is None or not decoded.time_base else float(ticks * decoded.time_base)
