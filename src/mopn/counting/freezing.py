"""Noticing that a camera sends the same picture again and again.

A smart codec does that too, when nothing happens. So repeats are a freeze only after a sign of
life has stopped dead: the people who were walking, or noise that this camera always has.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import Array, DensityMap, GreyPicture, Mask

REGIONS = (24, 18)  # across and down: the parts of the picture in which movement is noted


@dataclass(frozen=True)
class FreezeSettings:
    """What is taken for a frozen picture."""

    min_step_seconds: float = 0.2
    """Pictures are compared no more often, so that people have moved between two."""
    recent_steps: int = 6
    """How many comparisons before a stop tell what stopped."""
    min_movement: float = 0.5
    """Times the picture's contrast. A pixel that changes more has moved; encoding does less."""
    clock_rows: int = 4
    """Of regions, at the top and at the bottom: where a clock may go on ticking."""
    max_clock_share: float = 0.05
    """The share of all regions that a clock may change."""
    min_repeated: float = 0.6
    """The share of pixels that are exactly as before. Noise leaves fewer, and encoding more."""
    max_light_change: float = 0.1
    """Greys of 255. Where the mean changes more, it is the light, and not noise."""
    min_halted_people: float = 2.5
    """Who were moving, and all stopped at once. One or two may well sit down, and keep still."""
    min_halted_share: float = 0.2
    """Of all in view. Fewer may be a seated audience's, whom somebody has walked past."""
    min_stayed_share: float = 0.5
    """Of the people before a stop. With fewer still in view, they have left."""
    count_tolerance: float = 0.5
    """People by which the count of an empty scene wavers."""
    halted_seconds: float = 10.0
    """For how long people must have halted."""
    noiseless_seconds: float = 30.0
    """For how long noise must be gone. A smart codec renews the whole picture within this."""


SETTINGS = FreezeSettings()


class FreezeVerdict(NamedTuple):
    is_frozen: bool = False
    is_doubtful: bool = False  # it will be frozen, if it stays as it is


class _Step(NamedTuple):
    """What changed between two pictures."""

    picture: GreyPicture  # the later one
    moved: Mask  # by region
    people: Array  # by region
    is_noisy: bool

    @property
    def has_many_moving(self) -> bool:
        enough = max(SETTINGS.min_halted_people, SETTINGS.min_halted_share * self.people.sum())
        return bool(self.people[self.moved].sum() >= enough)


@dataclass
class _Halt:
    """The time since people stopped dead."""

    seconds: float = 0
    noisy_seconds: float = 0

    @property
    def has_lasted(self) -> bool:
        return self.seconds >= SETTINGS.halted_seconds

    @property
    def is_alive(self) -> bool:
        """An encoder changes some of a frozen picture's frames, but noise changes them all."""
        return self.noisy_seconds > SETTINGS.halted_seconds / 2


def _regions(pixels: Mask) -> Mask:
    """Tells in which regions a mask has any pixel."""
    return cv2.resize(pixels.view(np.uint8) * 255, REGIONS, interpolation=cv2.INTER_AREA) > 0


def _is_only_a_clock(changed: Mask) -> bool:
    middle = changed[SETTINGS.clock_rows : -SETTINGS.clock_rows]
    return not middle.any() and bool(changed.mean() <= SETTINGS.max_clock_share)


def _is_repeat(picture: GreyPicture, earlier: GreyPicture) -> bool:
    return bool(np.count_nonzero(picture == earlier) >= SETTINGS.min_repeated * picture.size)


def _is_noise(picture: GreyPicture, previous: GreyPicture, moved: Mask) -> bool:
    """Whether most pixels have changed, though neither the light nor the camera has."""
    light_change = abs(cv2.mean(picture)[0] - cv2.mean(previous)[0])
    is_steady = light_change < SETTINGS.max_light_change and moved.mean() < 1 / 2
    return is_steady and not _is_repeat(picture, previous)


def _in_own_contrast(picture: GreyPicture) -> Array:
    """Halves a picture's size, and scales its greys so that dimmer light changes nothing."""
    small = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    mean, deviation = (value.item() for value in cv2.meanStdDev(small))
    return (small.astype(np.float32) - mean) / max(deviation, 1)


def _have_stayed(people: list[float]) -> bool:
    """Whether the last of some counts shows that people have not left."""
    return people[-1] >= SETTINGS.min_stayed_share * max(people) - SETTINGS.count_tolerance


class FreezeCheck:
    """Judges the pictures of one camera, from `first` on."""

    def __init__(self, first: GreyPicture):
        self._previous = first
        self._at_rest = _in_own_contrast(first)  # the picture since which nothing has moved
        self._steps: deque[_Step] = deque(maxlen=SETTINGS.recent_steps)
        self._unjudged_seconds = 0.0
        self._halt: _Halt | None = None  # None unless people have stopped dead
        self._noiseless_seconds: float | None = None  # None unless the noise has

    @property
    def verdict(self) -> FreezeVerdict:
        halt = self._halt or _Halt()
        noiseless = self._noiseless_seconds or 0
        return FreezeVerdict(
            is_frozen=halt.has_lasted or noiseless >= SETTINGS.noiseless_seconds,
            is_doubtful=halt.seconds > 0 or noiseless > 0,
        )

    def add(self, picture: GreyPicture, density: DensityMap, seconds: float) -> None:
        """Takes the next picture, the people in it, and the time since the last."""
        seconds = self._unjudged_seconds = self._unjudged_seconds + seconds
        if seconds < SETTINGS.min_step_seconds:
            return
        self._unjudged_seconds = 0
        view = _in_own_contrast(picture)
        moved = _regions(cv2.absdiff(view, self._at_rest) > SETTINGS.min_movement)
        has_moved = not _is_only_a_clock(moved)
        if has_moved or self.verdict.is_frozen:  # or in time all of a clock's digits would differ
            self._at_rest = view
        if not has_moved:
            self._prolong_halt(picture, seconds)
        mean_density = cv2.resize(density, REGIONS, interpolation=cv2.INTER_AREA)
        people = mean_density * (density.size / mean_density.size)
        is_noisy = _is_noise(picture, self._previous, moved)
        self._steps.append(_Step(picture, moved & has_moved, people, is_noisy))

        if has_moved:
            self._halt = _Halt() if self._shows_people_moving() else None
        if not _is_only_a_clock(_regions(picture != self._previous)):
            self._noiseless_seconds = 0 if self._shows_noise() else None
        elif self._noiseless_seconds is not None:
            self._noiseless_seconds += seconds
        self._previous = picture

    def _prolong_halt(self, picture: GreyPicture, seconds: float) -> None:
        if self._halt is None or self._halt.has_lasted:
            return
        self._halt.seconds += seconds
        # Not only the last: an encoder may go to and fro between qualities.
        if not any(_is_repeat(picture, step.picture) for step in self._steps):
            self._halt.noisy_seconds += seconds
        if self._halt.is_alive:
            self._halt = None

    def _shows_people_moving(self) -> bool:
        """Whether people have been moving, and are still in view. A cut moves them only once."""
        moving = [step.has_many_moving for step in self._steps]
        busy = np.any([step.moved for step in self._steps], axis=0)
        people = [float(step.people[busy].sum()) for step in self._steps]
        return sum(moving) >= SETTINGS.recent_steps / 2 and _have_stayed(people)

    def _shows_noise(self) -> bool:
        is_noisy = sum(step.is_noisy for step in self._steps) > SETTINGS.recent_steps / 2
        return is_noisy and _have_stayed([float(step.people.sum()) for step in self._steps])
