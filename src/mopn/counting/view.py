"""How one stream's frames are shown to the network: in which pose, and at which size."""

from dataclasses import dataclass

from mopn.arrays import Size
from mopn.counting.pose import UPRIGHT, Appearance, Pose
from mopn.counting.scale import AdaptiveScale, FixedScale, Tiled, working_scale
from mopn.engines.base import Engine, LazyFeatures
from mopn.model.spec import pool_over_people
from mopn.video.frame import Frame


@dataclass(frozen=True)
class ViewSettings:
    """How evidence for a pose is weighed. What counts as enough is in the model's `PoseSearch`."""

    min_people: float = 0.5
    """People. A lower count says nothing about the pose."""
    review_frames: int = 32
    """The most frames between reviews of the pose. Each costs a run of the baseline decoder."""
    evidence_decay: float = 0.7
    """The share of the earlier people that a review leaves. More reacts more slowly."""
    max_corrections: int = 2
    """Of a scene's first frame: one turn, and one stretch."""
    min_found_share: float = 0.9
    """A new pose is refused if it finds fewer people than this share of the old one's."""
    refusal_frames: int = 256
    """After that, no pose is tried for so many frames."""


SETTINGS = ViewSettings()


class View:
    """Chooses the pose and the working size for one stream, and gives its frames' features."""

    def __init__(self, engine: Engine):
        self._engine = engine
        self._search = engine.spec.scale.pose
        self._frames_unreviewed = 0
        self._frames_to_next_trial = 0
        self._adopt(UPRIGHT, working_scale(engine), Appearance())

    def working_size(self, frame: Frame) -> Size:
        return self._scale.working_size(self.pose.of(frame))

    def start_scene(self, frame: Frame) -> LazyFeatures | Tiled:
        """Searches for the pose and the size of a scene's first frame."""
        self._adopt(UPRIGHT, self._scale, Appearance())
        features = self._scale.start_scene(frame)
        if self._search is None or isinstance(features, Tiled):
            return features
        self._evidence = self._appearance(features)
        for _ in range(SETTINGS.max_corrections):
            if (corrected := self._try_better_pose(frame, features)) is None:
                break
            features = corrected
        return features

    def continue_scene(self, frame: Frame, elapsed_frames: int) -> LazyFeatures | Tiled:
        """Gives a key frame's features, `elapsed_frames` after the last. May change the view."""
        features = self._scale.continue_scene(self.pose.of(frame), elapsed_frames)
        if self._search is None or isinstance(features, Tiled):
            return features
        self._frames_unreviewed += elapsed_frames
        self._frames_to_next_trial -= elapsed_frames
        # A frame that the search for the size has decoded is reviewed for nothing.
        if not features.is_decoded and self._frames_unreviewed < SETTINGS.review_frames:
            return features
        self._frames_unreviewed = 0
        earlier = self._evidence._replace(people=SETTINGS.evidence_decay * self._evidence.people)
        self._evidence = earlier.joined(self._appearance(features))
        if self._frames_to_next_trial > 0:
            return features
        return self._try_better_pose(frame, features) or features

    def _adopt(self, pose: Pose, scale: FixedScale | AdaptiveScale, evidence: Appearance) -> None:
        self.pose = pose
        self._scale = scale
        self._evidence = evidence

    def _appearance(self, features: LazyFeatures) -> Appearance:
        assert self._search is not None
        assert self._search.regressors is not None
        density = features.baseline_prediction().density
        people = float(density.sum())
        if people < SETTINGS.min_people:
            return Appearance()
        pooled = pool_over_people(self._engine.feature_maps(features.features()), density)
        return Appearance(people, **{name: each(pooled) for name, each in self._search.regressors})

    def _try_better_pose(self, frame: Frame, features: LazyFeatures) -> LazyFeatures | None:
        """Takes the pose that the evidence calls for, if the frame bears that out."""
        assert self._search is not None
        pose = self.pose.corrected(self._evidence, self._search)
        if pose == self.pose:
            return None
        scale = working_scale(self._engine)
        trial = scale.start_scene(pose.of(frame))
        assert isinstance(trial, LazyFeatures)
        appearance = self._appearance(trial)
        found_before = features.baseline_prediction().density.sum()
        if appearance.people <= SETTINGS.min_found_share * found_before or appearance.up_y >= 0:
            self._frames_to_next_trial = SETTINGS.refusal_frames
            return None
        self._adopt(pose, scale, appearance)
        return trial
