"""How one stream's frames are shown to the network: in which pose, and at which size.

A small network hardly sees people who are turned, so it cannot say which way they lie. It can
say that they do not look upright, and the other poses are then tried.
"""

import math
from dataclasses import dataclass

from mopn.arrays import Size
from mopn.counting.pose import MIN_PEOPLE, TURNS, UPRIGHT, Appearance, Pose, better_pose
from mopn.counting.scale import Tiled, working_scale
from mopn.engines.base import Engine, LazyFeatures
from mopn.model.spec import pool_over_people
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing


@dataclass(frozen=True)
class FramingSettings:
    """When other poses are tried. What is then taken is in the model's `PoseSearch`."""

    proving_people: float = 12
    """Upright people, summed over reviews, who prove a pose. Until then, an empty scene may only
    seem empty, and the other turns are tried."""
    review_frames: int = 32
    """The frames between reviews. Each trial that fails doubles the wait."""
    max_review_frames: int = 256
    """The longest wait. A trial costs up to four runs of the network."""
    max_corrections: int = 2
    """Of a scene's first frame: one turn, and one stretch."""


SETTINGS = FramingSettings()


class Framing:
    """Chooses the pose and the working size for one stream, and gives its frames' features."""

    def __init__(self, engine: Engine):
        self._engine = engine
        self._search = engine.spec.scale.pose
        self.pose = UPRIGHT
        self._scale = working_scale(engine)
        self._upright_people = 0.0  # seen in this pose
        self._wait_frames = SETTINGS.review_frames
        self._frames_waited = 0

    def working_size(self, frame: Frame) -> Size:
        return self._scale.working_size(self.pose.of(frame))

    def start_scene(self, frame: Frame) -> LazyFeatures | Tiled:
        """Searches for the pose and the size of a scene's first frame."""
        features = self._adopt(UPRIGHT, frame)
        for _ in range(SETTINGS.max_corrections):
            if (pose := self._better_pose(frame, features)) is None:
                break
            features = self._adopt(pose, frame)
        return features

    def continue_scene(self, frame: Frame, elapsed_frames: int) -> LazyFeatures | Tiled:
        """Gives a key frame's features, `elapsed_frames` after the last. May reframe."""
        features = self._scale.continue_scene(self.pose.of(frame), elapsed_frames)
        self._frames_waited += elapsed_frames
        if self._frames_waited < self._wait_frames:
            return features
        self._frames_waited = 0
        pose = self._better_pose(frame, features)
        return features if pose is None else self._adopt(pose, frame)

    def _adopt(self, pose: Pose, frame: Frame) -> LazyFeatures | Tiled:
        self.pose = pose
        self._upright_people = 0
        self._wait_frames = SETTINGS.review_frames
        return self._scale.start_scene(pose.of(frame))

    def _appearance(self, features: LazyFeatures) -> Appearance:
        assert self._search is not None
        assert self._search.regressors is not None
        density = features.baseline_prediction().density
        pooled = pool_over_people(self._engine.feature_maps(features.features()), density + 1e-12)
        readings = {name: regressor(pooled) for name, regressor in self._search.regressors}
        return Appearance(float(density.sum()), **readings)

    def _candidates(self, appearance: Appearance) -> set[Pose]:
        """Lists the poses that are worth a trial, by how people look in the present one."""
        assert self._search is not None
        poses = {self.pose.stretched(appearance, self._search)}
        if appearance.people < MIN_PEOPLE:
            is_in_doubt = self._upright_people < SETTINGS.proving_people
        else:
            is_in_doubt = appearance.uprightness < self._search.min_uprightness
        if is_in_doubt:
            poses |= TURNS
        return poses - {self.pose}

    def _better_pose(self, frame: Frame, features: LazyFeatures | Tiled) -> Pose | None:
        """Finds a pose in which this frame shows clearly more upright people, if there is one."""
        if self._search is None or isinstance(features, Tiled):
            return None
        present = self._appearance(features)
        self._upright_people += present.upright_people
        sizing = Sizing.of(math.prod(features.working_size))
        trials = {}
        for pose in self._candidates(present):
            posed = pose.of(frame)
            size = self._engine.spec.working_size(posed.size, sizing)
            trials[pose] = LazyFeatures(posed, size, self._engine)
        if not trials:
            return None
        appearances = {pose: self._appearance(trial) for pose, trial in trials.items()}
        better = better_pose(present, appearances, self._search)
        if better is None:
            self._wait_frames = min(2 * self._wait_frames, SETTINGS.max_review_frames)
        return better
