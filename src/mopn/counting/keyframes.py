"""Key frames: choosing the frames that the network sees, and moving its density between them."""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from mopn.arrays import DensityMap, FlowField, size_of
from mopn.counting.framing import Framing
from mopn.counting.scale import Tiled
from mopn.engines.base import Engine, LazyFeatures
from mopn.flow.estimator import FlowMethod
from mopn.flow.pyramid import FlowPyramid, MotionInput, PyramidLevel
from mopn.flow.warp import warp
from mopn.video.frame import Frame


@dataclass(frozen=True)
class KeyframeSettings:
    """When a frame becomes a key frame, and when a stream's recurrent state starts again."""

    max_propagation_seconds: float = 0.29
    """A key frame's density is propagated for at most this long. More is faster, and lags."""
    max_interval_seconds: float = 0.45
    """The longest time between key frames. Any longer, and lines lose their tracks."""
    lost_mismatch: int = 32
    """Grey values, of 255. A pixel that the flow leaves further off than this is lost."""
    lost_distance: float = 0.06
    """A share of the picture's size. A pixel that has moved further than this is lost."""
    max_lost_share: float = 0.04
    """Losing more of the pixels forces a key frame. A walking crowd loses about 3% in 0.25 s."""
    min_changed_share: float = 0.005
    """At least this share of the pixels is taken to have changed, so that noise decides nothing."""
    max_gap_seconds: float = 1.5
    """After a longer gap the state starts again: people are too far from where they were."""
    min_similarity: float = 0.4
    """A correlation below which two frames are a cut. Unrelated pictures reach 0.25, and a busy
    scene one second on is above 0.55."""


SETTINGS = KeyframeSettings()


@dataclass(frozen=True)
class Keyframe:
    """A frame that the network sees. Its extractor has been started."""

    frame: Frame
    features: LazyFeatures | Tiled
    motion: list[MotionInput] | None = None  # since the last key frame; without it, decode alone
    movement: FlowField | None = None  # for `Result.flow`


@dataclass(frozen=True)
class PropagatedFrame:
    """A frame between key frames, which takes the last key frame's density."""

    frame: Frame
    flow_to_keyframe: FlowField  # backward, at the pyramid's finest level
    movement: FlowField  # for `Result.flow`


@dataclass
class KeyframeInterval:
    """The flow that has built up from a key frame to the newest frame."""

    keyframe: Frame
    steps: int = 0  # frames since the key frame
    levels: list[PyramidLevel] = field(default_factory=list)

    def extend(self, step: list[PyramidLevel]) -> None:
        """Adds one more frame's flow."""
        self.levels = list(map(PyramidLevel.then, self.levels, step)) if self.steps else step
        self.steps += 1

    def can_propagate_to(self, frame: Frame) -> bool:
        """Whether the newest frame can do without the network. One without a time never can."""
        if frame.time is None or self.keyframe.time is None:
            return False
        age = frame.time - self.keyframe.time
        age_at_next_frame = age + age / self.steps
        if age > SETTINGS.max_propagation_seconds:
            return False
        if age_at_next_frame > SETTINGS.max_interval_seconds:
            return False
        finest = self.levels[-1]
        distances = cv2.magnitude(*cv2.split(finest.flow))
        max_distance = SETTINGS.lost_distance * math.sqrt(finest.image.size)
        lost = (finest.mismatch > SETTINGS.lost_mismatch) | (distances > max_distance)
        return bool(np.count_nonzero(lost) <= SETTINGS.max_lost_share * lost.size)


def propagate_density(density: DensityMap, flow: FlowField, chest_offset_cells: int) -> DensityMap:
    """Warps a density map by the flow below each cell, and keeps its sum.

    So flow that spreads or squeezes adds and loses nobody.
    """
    cells = size_of(density)
    if size_of(flow) != cells:
        flow = cv2.resize(flow, cells) * np.divide(cells, size_of(flow), dtype=np.float32)
    chest_flow = flow[chest_offset_cells:]
    bottom_rows = flow[len(chest_flow) :]  # these have no chest in view, and use their own flow
    warped = warp(density, np.concatenate([chest_flow, bottom_rows]))
    people = warped.sum()
    return warped * (density.sum() / people) if people else density.copy()


def is_cut(level: PyramidLevel) -> bool:
    """Whether two frames are unrelated, by their correlation after warping.

    Only fine detail is compared: unrelated photographs often share their light and layout.
    """
    current = cv2.Laplacian(level.image, cv2.CV_32F)
    warped = cv2.Laplacian(level.warped, cv2.CV_32F)
    energy = cv2.norm(current) * cv2.norm(warped)
    similarity = float(cv2.sumElems(current * warped)[0] / energy) if energy else 0.0
    return similarity < SETTINGS.min_similarity


def _unexplained(level: PyramidLevel) -> float:
    """Measures the share of the changed pixels that the flow does not account for."""
    changed = np.count_nonzero(cv2.absdiff(level.image, level.earlier) > SETTINGS.lost_mismatch)
    lost = np.count_nonzero(level.mismatch > SETTINGS.lost_mismatch)
    return int(lost) / max(int(changed), SETTINGS.min_changed_share * level.image.size)


def _is_long_gap(previous: Frame, frame: Frame) -> bool:
    if frame.time is None or previous.time is None:
        return False
    return frame.time - previous.time > SETTINGS.max_gap_seconds


def _movement(finest: PyramidLevel, frame: Frame) -> FlowField:
    """Turns backward flow into where things went, in the frame's pixels."""
    height, width = finest.flow.shape[:2]
    return cv2.transform(finest.flow, -np.diag([frame.size[0] / width, frame.size[1] / height]))


class _KeyframeSelector:
    """Follows one stream's flow, and decides for each frame whether the network must see it."""

    def __init__(self, engine: Engine, flow: FlowMethod):
        self._every_frame = engine.spec.every_frame
        self._max_unexplained_share = engine.spec.max_unexplained_share
        self._framing = Framing(engine)
        self._pyramid = FlowPyramid(engine.spec, flow)
        self._previous: Frame | None = None
        self._interval: KeyframeInterval | None = None

    def select(self, frame: Frame) -> Keyframe | PropagatedFrame:
        """Takes the stream's next frame."""
        if self._previous and self._interval and frame.size == self._previous.size:
            selected = self._continue(frame, self._previous, self._interval)
        else:
            selected = self._restart(self._framing.start_scene(frame))
        self._previous = frame
        if isinstance(selected, Keyframe):
            self._interval = KeyframeInterval(frame)
        return selected

    def _restart(self, features: LazyFeatures | Tiled) -> Keyframe:
        """Makes a key frame that owes nothing to earlier ones."""
        self._pyramid.restart(features.frame, features.working_size)
        return Keyframe(features.frame, features)

    def _continue(
        self, frame: Frame, previous: Frame, interval: KeyframeInterval
    ) -> Keyframe | PropagatedFrame:
        """Takes a frame of the previous one's size, which may follow on from it."""
        pose = self._framing.pose
        posed = pose.of(frame)
        working_size = self._framing.working_size(posed)
        step = self._pyramid.advance(posed, working_size)
        if step is None or is_cut(step[1]):
            # Another photograph is another scene. A video keeps its scale through a flash.
            if frame.may_be_photograph:
                return self._restart(self._framing.start_scene(frame))
            return self._restart(self._framing.continue_scene(frame, interval.steps + 1))

        interval.extend(step)
        movement = _movement(step[-1], posed)
        if not self._every_frame and interval.can_propagate_to(frame):
            return PropagatedFrame(posed, interval.levels[-1].flow, movement)

        features = self._framing.continue_scene(frame, interval.steps)
        is_reframed = (self._framing.pose, features.working_size) != (pose, working_size)
        if is_reframed or _is_long_gap(previous, frame):
            return self._restart(features)
        if self._max_unexplained_share and _unexplained(step[-1]) > self._max_unexplained_share:
            return Keyframe(posed, features, movement=movement)
        motion = self._pyramid.motion_inputs(interval.levels, interval.steps)
        return Keyframe(posed, features, motion, movement)


def select_keyframes(
    frames: Iterable[Frame], engine: Engine, flow: FlowMethod | None
) -> Generator[Keyframe | PropagatedFrame, None, None]:
    """Sorts frames into key frames and others. Without `flow`, each is a scene of its own."""
    if flow is None:
        yield from (Keyframe(each.frame, each) for each in map(Framing(engine).start_scene, frames))
    else:
        yield from map(_KeyframeSelector(engine, flow).select, frames)
