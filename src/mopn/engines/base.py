"""What counting needs of whatever runs the network."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol

from mopn.arrays import Map, Picture, Size
from mopn.model.spec import Preprocessing
from mopn.video.frame import Frame


class Engine(Protocol):
    """Features and maps are in whatever form the engine likes."""

    preprocessing: Preprocessing

    def for_lone_pictures(self) -> "Engine":
        """The same, but spending every core on one picture, since no other runs beside it."""

    def extract(self, picture: Picture) -> Callable[[], Any]:
        """May start work in the background. What it returns waits, once, for the features."""

    def arrays(self, features: Any) -> list[Map]:
        """The features in this process's memory."""

    def decode(self, features: Any, previous: Any, motion: list[Map] | None) -> tuple[Map, Any]:
        """The density, and the next frame's `previous`. Without `motion`, the baseline decodes."""


class LazyFeatures(NamedTuple):
    """A frame at a working size, which the extractor has started on."""

    size: Size
    features: Callable[[], Any]
    alone: Callable[[], tuple[Map, Any]]  # as the baseline decodes it

    @classmethod
    def at(cls, frame: Frame, size: Size, engine: Engine) -> "LazyFeatures":
        features = cache(engine.extract(frame.picture(size)))
        return cls(size, features, cache(lambda: engine.decode(features(), None, None)))
