"""A whole run in one line."""

import time

from mopn.scene.readings import Reading
from mopn.video.frame import Frame


class Summary:
    def __init__(self) -> None:
        self.frames = 0
        self._total = self._peak = 0.0
        self._peak_place = ""
        self._began = 0.0

    def write(self, _frame: Frame, reading: Reading) -> None:
        result = reading.result
        self._began = self._began or time.monotonic()
        self.frames += 1
        self._total += result.count
        if result.count >= self._peak:
            self._peak = result.count
            self._peak_place = f"in {result.file}" if result.file else f"at {result.time:.1f} s"

    def __str__(self) -> str:
        if self.frames == 1:
            return f"Counted 1 frame: {self._total:.1f} people."
        speed = (self.frames - 1) / (time.monotonic() - self._began)
        return (
            f"Counted {self.frames:,} frames at {speed:.1f} a second: "
            f"mean {self._total / self.frames:.1f} people, "
            f"peak {self._peak:.1f} {self._peak_place}."
        )
