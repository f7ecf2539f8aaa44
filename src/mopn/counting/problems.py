"""Marking the results of a camera that cannot see: it is covered, frozen or blurred."""

from dataclasses import dataclass, replace

from mopn.arrays import Size
from mopn.counting.freezing import FreezeCheck
from mopn.counting.lens import LensCheck
from mopn.counting.result import Problem, Result, Sight
from mopn.video.frame import Frame
from mopn.video.images import UNTIMED_RATE

CHECKED_SIZE = (384, 288)  # whatever the frame's shape; a multiple of the patches and the regions


@dataclass(frozen=True)
class ProblemSettings:
    """How the checks' verdicts become an outage."""

    outage_seconds: float = 2.0
    """A cover or a blur that lasts this long is an outage. A shorter one only marks its rows."""
    max_step_seconds: float = 2.0
    """A longer step between two frames counts as this, because nobody saw the rest."""


SETTINGS = ProblemSettings()


class ProblemDetector:
    """Follows one stream. It looks only at key frames, since the others take their count."""

    def __init__(self) -> None:
        self._size: Size | None = None
        self._lens = LensCheck()
        self._freeze: FreezeCheck | None = None
        self._last_time = 0.0
        self._problem: Problem | None = None
        self._sight: Sight = "clear"
        self._problem_seconds = 0.0

    def mark(self, frame: Frame, result: Result) -> Result:
        """Takes the next frame, and gives its result with `problem` and `sight` filled in."""
        if result.is_key:
            self._check(frame, result)
        if self._sight == "clear":
            return result
        return replace(result, problem=self._problem, sight=self._sight)

    def _check(self, frame: Frame, result: Result) -> None:
        seconds = self._step_to(frame.time)
        if frame.size != self._size:
            self._size = frame.size
            self._lens = LensCheck()
            self._freeze = None
        picture = frame.grey(CHECKED_SIZE)
        self._lens.add(picture, result.density, seconds)
        lens = self._lens.verdict
        if frame.time is None and not self._lens.knows_view:  # they may be unrelated photographs
            self._problem, self._sight = None, "clear"
            return
        if lens.problem or self._freeze is None:
            self._freeze = FreezeCheck(picture)
        else:
            self._freeze.add(picture, result.density, seconds)
        freeze = self._freeze.verdict

        problem: Problem | None = "frozen" if freeze.is_frozen else lens.problem
        self._problem_seconds = self._problem_seconds + seconds if problem and self._problem else 0
        self._problem = problem
        has_lasted = self._sight == "lost" or self._problem_seconds >= SETTINGS.outage_seconds
        if freeze.is_frozen or (problem and has_lasted):
            self._sight = "lost"
        elif problem or lens.is_doubtful or freeze.is_doubtful:
            self._sight = "doubtful"
        else:
            self._sight = "clear"

    def _step_to(self, time: float | None) -> float:
        if time is None:
            return 1 / UNTIMED_RATE
        step, self._last_time = time - self._last_time, time
        return min(max(step, 0), SETTINGS.max_step_seconds)
