"""The line that sums up a run."""

import time
from collections import Counter

from mopn.counting.result import Result
from mopn.scene.readings import Reading
from mopn.video.frame import Frame


def blind_frames_in_words(problems: Counter[str]) -> str:
    """Says how many frames have each problem. Empty if none has."""
    frames = problems.total()
    causes = ", ".join(f"{number:,} {problem}" for problem, number in problems.most_common())
    noun = "frame" if frames == 1 else "frames"
    return f"The camera could not see in {frames:,} {noun}: {causes}." if frames else ""


def _location_of(result: Result) -> str:
    if result.file:
        return f"in {result.file}"
    return f"at {result.clock:%Y-%m-%d %H:%M:%S}" if result.clock else f"at {result.time:.1f} s"


class Summary:
    """A sink that keeps the speed, the mean count and the peak. `str` puts them in words.

    Frames with a problem are left out of the mean and the peak.
    """

    def __init__(self) -> None:
        self.frames = 0
        self._problems: Counter[str] = Counter()
        self._total = 0.0
        self._peak = 0.0
        self._peak_location = ""
        self._start_time = 0.0  # of the first frame, so that loading the model is not timed

    def write(self, _frame: Frame, reading: Reading) -> None:
        result = reading.result
        if not self.frames:
            self._start_time = time.monotonic()
        self.frames += 1
        if result.problem:
            self._problems[result.problem] += 1
            return
        self._total += result.count
        if result.count >= self._peak:
            self._peak = result.count
            self._peak_location = _location_of(result)

    def __str__(self) -> str:
        seen = self.frames - self._problems.total()
        blind = blind_frames_in_words(self._problems)
        if not seen:
            return blind
        if self.frames == 1:
            return f"Counted 1 frame: {self._total:.1f} people."
        speed = (self.frames - 1) / (time.monotonic() - self._start_time)
        return (
            f"Counted {self.frames:,} frames at {speed:.1f} a second: "
            f"mean {self._total / seen:.1f} people, "
            f"peak {self._peak:.1f} {self._peak_location}. {blind}"
        ).rstrip()
