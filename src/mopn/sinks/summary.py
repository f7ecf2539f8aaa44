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
        self.problems: Counter[str] = Counter()
        self.peak: Result | None = None
        self.last: Reading | None = None
        self.last_tracked: Reading | None = None  # the last that has the lines' totals
        self.knows_speed = True  # not if the frames were counted elsewhere
        self._total = 0.0
        self._start_time = 0.0  # of the first frame, so that loading the model is not timed

    @property
    def mean(self) -> float:
        return self._total / max(1, self.frames - self.problems.total())

    def write(self, _frame: Frame, reading: Reading) -> None:
        result = reading.result
        if not self.frames:
            self._start_time = time.monotonic()
        self.frames += 1
        self.last = reading
        if reading.crossed:
            self.last_tracked = reading
        if result.problem:
            self.problems[result.problem] += 1
            return
        self._total += result.count
        if self.peak is None or result.count > self.peak.count:
            self.peak = result

    def __str__(self) -> str:
        blind = blind_frames_in_words(self.problems)
        if self.peak is None:
            return blind
        if self.frames == 1:
            return f"Counted 1 frame: {self.mean:.1f} people."
        rate = (self.frames - 1) / (time.monotonic() - self._start_time)
        speed = f" at {rate:.1f} a second" if self.knows_speed else ""
        return (
            f"Counted {self.frames:,} frames{speed}: mean {self.mean:.1f} people, "
            f"peak {self.peak.count:.1f} {_location_of(self.peak)}. {blind}"
        ).rstrip()
