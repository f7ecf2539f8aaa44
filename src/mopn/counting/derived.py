"""A frame that is counted in place of the source's own: cropped, turned or stretched."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from mopn.arrays import Array, DensityMap, FlowField, Points, Size
from mopn.counting.result import Result
from mopn.video.frame import Frame, WithGrey


@dataclass(frozen=True, kw_only=True)
class DerivedFrame(Frame, ABC):
    """Its pixels are made from those of `original` on request, as any frame's are."""

    original: Frame

    @classmethod
    def derive(
        cls, original: Frame, size: Size, pixels: Callable[..., Array], **own_fields: Any
    ) -> Self:
        """Keeps the original's place in its source. `pixels` takes a size, and `grey`."""
        return cls(
            size=size,
            picture=WithGrey(partial(pixels, grey=False), partial(pixels, grey=True)),
            index=original.index,
            time=original.time,
            file=original.file,
            original=original,
            **own_fields,
        )

    @abstractmethod
    def place(self, points: Points) -> Points:
        """Moves points from the original's pixels to its own."""

    @abstractmethod
    def restore_density(self, density: DensityMap) -> DensityMap:
        """Gives a density map that covers the original."""

    @abstractmethod
    def restore_flow(self, flow: FlowField) -> FlowField:
        """Gives a flow field that covers the original, and is measured in its pixels."""


def restored(frame: Frame, result: Result) -> tuple[Frame, Result]:
    """Gives the source's own frame, and the result as it applies to that."""
    stride = result.working_size[0] // result.density.shape[1]
    while isinstance(frame, DerivedFrame):
        density = frame.restore_density(result.density)
        result = replace(
            result,
            size=frame.original.size,
            working_size=(density.shape[1] * stride, density.shape[0] * stride),
            density=density,
            flow=None if result.flow is None else frame.restore_flow(result.flow),
        )
        frame = frame.original
    return frame, result


def place(points: Points, frame: Frame) -> Points:
    """Moves points from the pixels of the source's own frame to this one's."""
    if isinstance(frame, DerivedFrame):
        return frame.place(place(points, frame.original))
    return points
