"""Preparing frames for the network, and deciding which ones follow on from the frame before."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Map, Picture
from mopn.model.flow import FlowMethod, FlowPyramid, Level
from mopn.model.preprocessing import Preprocessing
from mopn.video.frame import Frame

MAX_GAP_SECONDS = 1.5  # after this, people are too far from where they were to be followed
MIN_LIKENESS = 0.4  # unrelated pictures reach 0.25; a busy scene one second on is above 0.55


@dataclass(frozen=True)
class Observation:
    frame: Frame
    picture: Picture  # at the working size
    motion: list[Map] | None = None  # None starts the stream's state again
    flow: Map | None = None  # in the frame's pixels


def likeness(level: Level) -> float:
    """How well the moved previous image matches the current one, from -1 to 1.

    Only fine detail is compared: unrelated photographs often share their light and layout.
    """
    now, before = (cv2.Laplacian(image, cv2.CV_32F) for image in (level.image, level.warped))
    energy = cv2.norm(now) * cv2.norm(before)
    return float(cv2.sumElems(now * before)[0] / energy) if energy else 0.0


def _can_follow(frame: Frame, before: Frame | None) -> bool:
    if before is None or frame.size != before.size:
        return False
    return frame.time is None or before.time is None or frame.time - before.time <= MAX_GAP_SECONDS


def observe(
    frames: Iterable[Frame], preprocessing: Preprocessing, method: FlowMethod | None
) -> Iterator[Observation]:
    pyramid, before = FlowPyramid(preprocessing, method) if method else None, None
    for frame in frames:
        picture = frame.picture(preprocessing.working_size(frame.size))
        if pyramid is None:
            yield Observation(frame, picture)
            continue
        levels = pyramid.advance(picture, fresh=not _can_follow(frame, before))
        before = frame
        if levels is None or likeness(levels[1]) < MIN_LIKENESS:
            yield Observation(frame, picture)
            continue
        # The estimator points back in time; users expect where things went.
        finest = levels[-1].flow
        height, width = finest.shape[:2]
        flow = finest * np.array([-frame.size[0] / width, -frame.size[1] / height], np.float32)
        yield Observation(frame, picture, pyramid.network_input(levels), flow)
