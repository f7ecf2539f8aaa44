"""What counting needs of whatever runs the network."""

from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, Self

from mopn.arrays import Array, FeatureMap, Picture, Size
from mopn.flow.pyramid import MotionInput
from mopn.model.prediction import DENSITY, Prediction
from mopn.model.spec import ModelSpec
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

# Outputs are arrays (rows, columns). The state's form is known only to the engine that made it.
EnginePrediction = Prediction[Array, Any]


class Engine(Protocol):
    """Runs one model. It holds nothing about any stream, so threads and cameras may share it.

    Features and state are in whatever form suits the engine, so that they can stay on a GPU.
    """

    spec: ModelSpec

    def for_lone_pictures(self) -> "Engine":
        """The same, but spending every core on one picture, since no other runs beside it."""

    def extract(self, picture: Picture) -> Callable[[], Any]:
        """Starts the extractor, perhaps in the background. Call the result, once, for features."""

    def feature_maps(self, features: Any) -> list[FeatureMap]:
        """Gives the features as arrays in this process's memory."""

    def decode(
        self, features: Any, state: list[Any] | None = None, motion: list[MotionInput] | None = None
    ) -> EnginePrediction:
        """Runs the motion decoder on the previous state, or the baseline if there is no motion."""


class LazyFeatures:
    """A frame's features at one working size. The extractor starts at once, and is awaited late."""

    def __init__(self, frame: Frame, working_size: Size, engine: Engine):
        self.frame = frame
        self.working_size = working_size
        self._engine = engine
        self._wait_for_features = cache(engine.extract(frame.picture(working_size)))
        self._baseline_prediction: EnginePrediction | None = None

    @classmethod
    def at_area(cls, frame: Frame, pixels: float, engine: Engine) -> Self:
        """At the working size that has about this many pixels."""
        return cls(frame, engine.spec.working_size(frame.size, Sizing.of(pixels)), engine)

    def features(self) -> Any:
        return self._wait_for_features()

    def baseline_prediction(self) -> EnginePrediction:
        """Decodes the frame alone, at most once: the scale search and counting both ask for it."""
        if self._baseline_prediction is None:
            self._baseline_prediction = self.prediction()
        return self._baseline_prediction

    def prediction(
        self, state: list[Any] | None = None, motion: list[MotionInput] | None = None
    ) -> EnginePrediction:
        """Decodes the frame as `Engine.decode` does, and applies the model's suppression."""
        prediction = self._engine.decode(self.features(), state, motion)
        if suppress := self._engine.spec.suppression:
            outputs = prediction.outputs | {DENSITY: suppress(prediction.density)}
            return Prediction(outputs, prediction.state)
        return prediction
