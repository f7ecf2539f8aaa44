"""The working scale: the size at which a scene's people suit the network."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import Map, Size
from mopn.counting.heads import local_maxima
from mopn.engines.base import Engine, LazyFeatures
from mopn.model.spec import HeightRegressor
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

USUAL, SMALLEST, LARGEST = 640 * 480, 320 * 240, 1280 * 864  # pixels
# A scene stays at the usual size while its people's mean height, in pixels, is in this range,
STATURES = (46, 100)
SPACING = 28  # and while the mean distance between heads is at least this.
NEIGHBOURHOOD = 48  # pixels over which that distance is measured
SOMEBODY = 0.5  # fewer people than this say nothing about the scene
CLEAR_PEAK, SURE_CROWD = 0.05, 30  # people in one cell; people in the picture
TINY_CROWD = 6  # clear heads that a closer look must find, where the usual size shows hardly any
RUNAWAY = 3  # times as many people, found by enlarging, are texture unless their heads stand out
LOOKS = 3  # the ruler is less true far from the right size, so a large step is checked
CLOSE_ENOUGH, WORTH_A_CHANGE = 1.25, 1.7  # ratios of areas
REVIEW_EVERY, SURE_REVIEW_EVERY = 8, 32  # frames, until there is enough evidence and after
LOOK_CLOSER_EVERY = 8  # reviews that found nobody
MEMORY = 0.8  # what a review leaves of the evidence before it
EVIDENCE_NEEDED = 2.5  # reviews' worth, so that one odd frame changes nothing
FULL_EVIDENCE = 4  # people


class ScaleEstimate(NamedTuple):
    people: float
    pixels: float  # the area at which they would suit the network
    clear: int = 0  # heads that stand out

    @property
    def is_clear(self) -> bool:
        return self.clear >= max(TINY_CROWD, self.people / 3)


def _ratio(one: float, other: float) -> float:
    return max(one / other, other / one)


def _spacing(density: Map, stride: float) -> float:
    cells = round(NEIGHBOURHOOD / stride)
    nearby = cv2.blur(density, (cells, cells)) / stride**2
    return float(np.average(nearby, weights=density)) ** -0.5


class FixedScale:
    """For a model that was trained at one size, or a size that the user chose."""

    def __init__(self, engine: Engine):
        self._engine = engine

    def size(self, frame: Frame) -> Size:
        return self._engine.preprocessing.working_size(frame.size)

    def find(self, frame: Frame) -> LazyFeatures:
        """For the first frame of a scene."""
        return LazyFeatures.at(frame, self.size(frame), self._engine)

    def follow(self, frame: Frame, frames_on: int) -> LazyFeatures:
        """For a later one, that many frames after the last look."""
        return self.find(frame)


class FoundScale:
    """Follows one stream. It changes only on lasting evidence, so that counts do not jump."""

    def __init__(self, engine: Engine, ruler: HeightRegressor):
        self._engine, self._ruler = engine, ruler
        self._settle(USUAL, 0)

    def _settle(self, pixels: float, evidence: float) -> None:
        self._pixels, self._frames, self._empty_reviews = pixels, 0, 0
        self._evidence, self._wish = evidence, math.log(pixels)

    def _size(self, frame: Frame, pixels: float) -> Size:
        return self._engine.preprocessing.working_size(frame.size, Sizing.of(pixels))

    def size(self, frame: Frame) -> Size:
        return self._size(frame, self._pixels)

    def _look(self, frame: Frame, pixels: float) -> LazyFeatures:
        return LazyFeatures.at(frame, self._size(frame, pixels), self._engine)

    def _opinion(self, look: LazyFeatures) -> ScaleEstimate:
        density, _ = look.alone()
        if (people := float(density.sum())) < SOMEBODY:
            return ScaleEstimate(people, USUAL)
        width, height = look.size
        to_usual = math.sqrt(USUAL / (width * height))
        stature = self._ruler.stature(self._engine.arrays(look.features()), density) * to_usual
        spacing = _spacing(density, width / density.shape[1]) * to_usual
        # A root, because a packed crowd gains less from enlarging than it costs.
        zoom = max(
            np.clip(stature, *STATURES) / stature,
            math.sqrt(SPACING / spacing) if spacing < SPACING else SPACING / spacing,
        )
        clear = int(local_maxima(density, 3, CLEAR_PEAK).sum())
        if zoom > 1:  # enlarged, mere texture can look like a crowd
            zoom **= min(1, max(clear / FULL_EVIDENCE, people * to_usual**2 / SURE_CROWD))
        return ScaleEstimate(people, float(np.clip(USUAL * zoom**2, SMALLEST, LARGEST)), clear)

    def _closer(self, frame: Frame, opinion: ScaleEstimate) -> ScaleEstimate:
        """A scene may only seem empty, because its people are too small to be seen."""
        closer = self._opinion(self._look(frame, 3 * USUAL))
        return closer if closer.is_clear and closer.pixels > 2 * USUAL else opinion

    def find(self, frame: Frame) -> LazyFeatures:
        pixels: float = USUAL
        opinion = self._opinion(look := self._look(frame, pixels))
        if opinion.people < TINY_CROWD / 3:
            opinion = self._closer(frame, opinion)
        for _ in range(LOOKS - 1):
            if opinion.people < SOMEBODY or _ratio(opinion.pixels, pixels) < CLOSE_ENOUGH:
                break
            second = self._opinion(other := self._look(frame, opinion.pixels))
            if second.people > RUNAWAY * (opinion.people + 1) and not second.is_clear:
                break
            pixels, opinion, look = opinion.pixels, second, other
        self._settle(pixels, min(opinion.people / FULL_EVIDENCE, 1))
        return look

    def follow(self, frame: Frame, frames_on: int) -> LazyFeatures:
        look, self._frames = self._look(frame, self._pixels), self._frames + frames_on
        between_reviews = REVIEW_EVERY if self._evidence < EVIDENCE_NEEDED else SURE_REVIEW_EVERY
        if self._frames % between_reviews >= frames_on:
            return look
        opinion = self._opinion(look)
        if opinion.people < TINY_CROWD / 3 and self._pixels < 2 * USUAL:
            self._empty_reviews += 1
            if self._empty_reviews % LOOK_CLOSER_EVERY == 0:
                opinion = self._closer(frame, opinion)
        if opinion.people < SOMEBODY:
            return look
        weight = min(opinion.people / FULL_EVIDENCE, 1)
        self._evidence = self._evidence * MEMORY**weight + weight
        self._wish += (math.log(opinion.pixels) - self._wish) * weight / self._evidence
        wish = math.exp(self._wish)
        if self._evidence < EVIDENCE_NEEDED or _ratio(wish, self._pixels) < WORTH_A_CHANGE:
            return look
        self._settle(wish, 1)
        return self._look(frame, wish)


def working_scale(engine: Engine) -> FixedScale | FoundScale:
    ruler = engine.preprocessing.ruler
    return FoundScale(engine, ruler) if ruler else FixedScale(engine)
