"""Tells an outage from the wait for a slow camera's next frame."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import Generic, TypeVar

from mopn.clock import Stretch
from mopn.scene.readings import GAP_SECONDS


@dataclass(frozen=True)
class PaceSettings:
    """When the step from one frame to the next is an outage."""

    neighbours: int = 5
    """Steps on each side that show the usual one. More follows a change of pace less well."""
    outage_steps: float = 2.5
    """Times the usual step. A longer one is an outage."""


PACE = PaceSettings()
Item = TypeVar("Item")


def _usual(steps: Iterable[float]) -> float:
    return median_low(list(steps) or [0])


class Pace(Generic[Item]):
    """Finds the stretch that each frame, or each slot of frames, stands for.

    That takes the next few steps too, so each comes late, but in order, with the item that was
    added for it.
    """

    def __init__(self, slot_seconds: int = 0):
        self._slot_seconds = slot_seconds
        self._waiting: deque[tuple[float, int, Item]] = deque()  # the int is a number of frames
        self._steps_before: deque[float] = deque(maxlen=PACE.neighbours)  # for one frame each

    def add(self, time: float, item: Item, frames: int = 1) -> tuple[Stretch, Item] | None:
        """Returns the stretch of an earlier time, once that is known."""
        self._waiting.append((time, frames, item))
        return self._settle() if len(self._waiting) > PACE.neighbours + 1 else None

    def finish(self) -> Iterator[tuple[Stretch, Item]]:
        """Yields the stretches of the last times."""
        while self._waiting:
            yield self._settle()

    def _settle(self) -> tuple[Stretch, Item]:
        time, frames, item = self._waiting.popleft()
        if not self._waiting:
            return Stretch(time, time + max(self._slot_seconds, _usual(self._steps_before))), item
        seconds = step = self._waiting[0][0] - time
        if step > max(self._slot_seconds, GAP_SECONDS):
            before = _usual(self._steps_before)
            after = _usual((b - a) / n for (a, n, _), (b, _, _) in pairwise(self._waiting))
            if step > PACE.outage_steps * max(before, after):
                seconds = max(self._slot_seconds, before)
        self._steps_before.append(step / frames)
        return Stretch(time, time + seconds), item
