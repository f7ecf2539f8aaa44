"""Preparing frames for the network, and deciding which ones follow on from the frame before."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import Map
from mopn.counting.engine import Engine, Look
from mopn.counting.scale import working_scale
from mopn.model.flow import FlowMethod, FlowPyramid, Level
from mopn.video.frame import Frame

MAX_GAP_SECONDS = 1.5  # after this, people are too far from where they were to be followed
MIN_LIKENESS = 0.4  # unrelated pictures reach 0.25; a busy scene one second on is above 0.55


class Observation(NamedTuple):
    frame: Frame
    look: Look
    motion: list[Map] | None = None  # None starts the stream's state again
    flow: Map | None = None  # in the frame's pixels


def likeness(level: Level) -> float:
    """How well the moved previous image matches the current one, from -1 to 1.

    Only fine detail is compared: unrelated photographs often share their light and layout.
    """
    now, before = (cv2.Laplacian(image, cv2.CV_32F) for image in (level.image, level.warped))
    energy = cv2.norm(now) * cv2.norm(before)
    return float(cv2.sumElems(now * before)[0] / energy) if energy else 0.0


def _soon_after(frame: Frame, before: Frame) -> bool:
    return frame.time is None or before.time is None or frame.time - before.time <= MAX_GAP_SECONDS


def _movement(finest: Level, frame: Frame) -> Map:
    """The estimator points back in time; users expect where things went."""
    height, width = finest.flow.shape[:2]
    return finest.flow * np.array([-frame.size[0] / width, -frame.size[1] / height], np.float32)


def observe(
    frames: Iterable[Frame], engine: Engine, method: FlowMethod | None
) -> Iterator[Observation]:
    scale = working_scale(engine)
    if method is None:
        yield from (Observation(frame, scale.find(frame)) for frame in frames)
        return
    pyramid, before = FlowPyramid(engine.preprocessing, method), None
    for frame in frames:
        look, levels = None, None
        if before is not None and frame.size == before.size:
            levels = pyramid.advance(picture := frame.picture(scale.size(frame)))
            if levels and likeness(levels[1]) < MIN_LIKENESS:
                levels = None
            # A video keeps its scale through a flash or a dark spell; another photograph does not.
            if levels or frame.file is None:
                look = scale.follow(frame, picture)
                if look.picture is not picture or not _soon_after(frame, before):
                    levels = None
        look, before = look or scale.find(frame), frame
        if levels:
            yield Observation(
                frame, look, pyramid.network_input(levels), _movement(levels[-1], frame)
            )
        else:
            pyramid.advance(look.picture, fresh=True)
            yield Observation(frame, look)
