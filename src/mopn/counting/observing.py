"""Preparing frames for the network, and deciding which ones follow on from the frame before."""

from collections.abc import Generator, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import Map
from mopn.counting.keyframes import KeyframeInterval
from mopn.counting.scale import working_scale
from mopn.engines.base import Engine, LazyFeatures
from mopn.flow.estimator import FlowMethod
from mopn.flow.pyramid import FlowPyramid, PyramidLevel
from mopn.video.frame import Frame

MAX_GAP_SECONDS = 1.5  # after this, people are too far from where they were to be followed
MIN_LIKENESS = 0.4  # unrelated pictures reach 0.25; a busy scene one second on is above 0.55


class Observation(NamedTuple):
    frame: Frame
    look: LazyFeatures | Map  # between key frames, only the flow back to the last one
    motion: list[Map] | None = None  # None starts the stream's state again
    flow: Map | None = None  # in the frame's pixels


def likeness(level: PyramidLevel) -> float:
    """How well the moved previous image matches the current one, from -1 to 1.

    Only fine detail is compared: unrelated photographs often share their light and layout.
    """
    now, before = (cv2.Laplacian(image, cv2.CV_32F) for image in (level.image, level.warped))
    energy = cv2.norm(now) * cv2.norm(before)
    return float(cv2.sumElems(now * before)[0] / energy) if energy else 0.0


def _soon_after(frame: Frame, before: Frame) -> bool:
    return frame.time is None or before.time is None or frame.time - before.time <= MAX_GAP_SECONDS


def _movement(finest: PyramidLevel, frame: Frame) -> Map:
    """The estimator points back in time; users expect where things went."""
    height, width = finest.flow.shape[:2]
    return cv2.transform(finest.flow, -np.diag([frame.size[0] / width, frame.size[1] / height]))


def observe(
    frames: Iterable[Frame], engine: Engine, method: FlowMethod | None
) -> Generator[Observation, None, None]:
    scale = working_scale(engine)
    if method is None:
        yield from (Observation(frame, scale.find(frame)) for frame in frames)
        return
    pyramid = FlowPyramid(engine.preprocessing, method)

    def afresh(frame: Frame, look: LazyFeatures) -> Observation:
        pyramid.restart(frame, look.size)
        return Observation(frame, look)

    def follow(frame: Frame, before: Frame, span: KeyframeInterval) -> Observation:
        step = pyramid.advance(frame, size := scale.size(frame))
        if not step or likeness(step[1]) < MIN_LIKENESS:
            # A video keeps its scale through a flash or a dark spell; another photograph does not.
            return afresh(
                frame, scale.find(frame) if frame.file else scale.follow(frame, span.steps + 1)
            )
        span.extend(step)
        movement, is_soon = _movement(step[-1], frame), _soon_after(frame, before)
        if not engine.preprocessing.every_frame and span.can_carry_to(frame):
            return Observation(frame, span.levels[-1].flow, None, movement)
        look = scale.follow(frame, span.steps)
        if look.size != size or not is_soon:
            return afresh(frame, look)
        return Observation(frame, look, pyramid.network_input(span.levels, span.steps), movement)

    before, span = None, None
    for frame in frames:
        if before and span and frame.size == before.size:
            seen = follow(frame, before, span)
        else:
            seen = afresh(frame, scale.find(frame))
        before, span = (
            frame,
            KeyframeInterval(frame) if isinstance(seen.look, LazyFeatures) else span,
        )
        yield seen
