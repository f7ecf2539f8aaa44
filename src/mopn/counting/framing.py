"""How one stream's frames are shown to the network: in which pose, and at which size.

A small network hardly sees people who are turned, so it cannot say which way they lie. So the
other poses are tried: early in a stream, and whenever people do not look upright.
"""

import math
from dataclasses import dataclass

from mopn.arrays import Size
from mopn.counting.pose import MIN_PEOPLE, TURNS, UPRIGHT, Appearance, Pose, better_pose
from mopn.counting.scale import SETTINGS as SIZE_SETTINGS
from mopn.counting.scale import Tiled, working_scale
from mopn.engines.base import Engine, LazyFeatures
from mopn.model.spec import pool_over_people
from mopn.video.frame import Frame


@dataclass(frozen=True)
class FramingSettings:
    """When other poses are tried. What is then taken is in the model's `PoseSearch`."""

    proving_people: float = 12
    """Upright people, summed over the trials that a pose has won, who prove it. Until then, each
    review of a stream tries the other turns."""
    review_frames: int = 8
    """The frames until the first review. Each one doubles the wait."""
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

    def working_size(self, posed: Frame) -> Size:
        """Of a frame that is already in `pose`."""
        return self._scale.working_size(posed)

    def start_scene(self, frame: Frame) -> LazyFeatures | Tiled:
        """Searches for the pose and the size of a scene's first frame."""
        features = self._adopt(UPRIGHT, frame)
        for _ in range(SETTINGS.max_corrections):
            if (pose := self._better_pose(frame, features, tries_turns=False)) is None:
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
        self._wait_frames = min(2 * self._wait_frames, SETTINGS.max_review_frames)
        pose = self._better_pose(frame, features, tries_turns=not self._is_proven)
        return features if pose is None else self._adopt(pose, frame)

    @property
    def _is_proven(self) -> bool:
        return self._upright_people >= SETTINGS.proving_people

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

    def _better_pose(
        self, frame: Frame, features: LazyFeatures | Tiled, *, tries_turns: bool
    ) -> Pose | None:
        """Finds a pose in which this frame shows clearly more upright people, if there is one.

        Without `tries_turns`, the other turns are tried only if its people do not look upright.
        """
        if self._search is None or isinstance(features, Tiled):
            return None
        present = self._appearance(features)
        candidates = {self.pose.stretched(present, self._search)}
        looks_turned = present.uprightness < self._search.min_uprightness
        if tries_turns or (looks_turned and (present.people >= MIN_PEOPLE or not self._is_proven)):
            candidates |= TURNS
            self._upright_people += present.upright_people
        others = candidates - {self.pose}
        if not others:
            return None
        pixels = math.prod(features.working_size)
        search = self._engine.spec.scale.search
        # What looks unlike people is counted small, and that may be too small to judge a pose by.
        if search and looks_turned and pixels * SIZE_SETTINGS.size_step < search.usual_pixels:
            pixels = search.usual_pixels
            present = self._appearance(self._trial(self.pose, frame, pixels))
        trials = {pose: self._trial(pose, frame, pixels) for pose in others}
        appearances = {pose: self._appearance(trial) for pose, trial in trials.items()}
        return better_pose(present, appearances, self._search)

    def _trial(self, pose: Pose, frame: Frame, pixels: float) -> LazyFeatures:
        return LazyFeatures.at_area(pose.of(frame), pixels, self._engine)
