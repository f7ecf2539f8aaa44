"""What counting needs of whatever runs the network."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol

from mopn.arrays import Map, Picture
from mopn.model.preprocessing import Preprocessing


class Engine(Protocol):
    """Features and maps are in whatever form the engine likes."""

    preprocessing: Preprocessing

    def extract(self, picture: Picture) -> Callable[[], Any]:
        """May start work in the background. What it returns waits, once, for the features."""

    def decode(self, features: Any, previous: Any, motion: list[Map] | None) -> tuple[Map, Any]:
        """The density, and the next frame's `previous`. Without `motion`, the baseline decodes."""


class Look(NamedTuple):
    """A picture at a working size, which the extractor has started on."""

    picture: Picture
    features: Callable[[], Any]

    @classmethod
    def at(cls, picture: Picture, engine: Engine) -> "Look":
        return cls(picture, cache(engine.extract(picture)))
