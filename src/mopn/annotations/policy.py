"""Deciding which marks of a label file are people, and where their heads are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mopn.annotations.annotation import Annotation, Shape
from mopn.arrays import Size, same_shape
from mopn.errors import MopnError

EDGE_SLACK = 0.02  # of the picture's size: a head at the edge is often marked just beyond it
HEAD_IN_BODY = 0.08  # of a body box's height, from its top
# No head is this much taller than wide, or takes this much of a crowd picture's height.
BODY_ASPECT, BODY_SHARE = 1.55, 0.16
BODIES_TOLERATED = 0.2  # heads that are half hidden or cut by the edge look like bodies too
HEAD_NAME = re.compile(r"((person|human)[ _-]?)?heads?", re.IGNORECASE)
BODY_NAME = re.compile(
    r"((full|visible)[ _-]?)?(persons?|people|pedestrians?|humans?|body)", re.IGNORECASE
)
NAMES_LISTED = 8


def _in_pixels(mark: Annotation, shape: Shape, size: Size) -> Shape:
    if mark.canvas and not same_shape(mark.canvas, size):
        raise MopnError(
            f"{mark.place}: it was drawn on a {mark.canvas[0]:g}x{mark.canvas[1]:g} picture, "
            f"and this frame is {size[0]}x{size[1]}"
        )
    width, height = (1, 1) if mark.relative else mark.canvas or size
    across, down = size[0] / width, size[1] / height
    return Shape(shape.x * across, shape.y * down, shape.width * across, shape.height * down)


@dataclass(frozen=True)
class LabelPolicy:
    """What the user has said about a label file. Nothing doubtful is guessed."""

    label: str | None = None
    boxes: Literal["head", "body"] | None = None
    beyond_edges: bool = False  # a data set may follow people out of the picture

    def people(self, marks: Sequence[Annotation]) -> list[Annotation]:
        """The marks of the one class that stands for people, and those of empty frames."""
        drawn = [mark for mark in marks if mark.shape or mark.unusable]
        in_pixels = [mark.shape for mark in drawn if mark.shape and not mark.relative]
        if len(in_pixels) > 1 and all(0 <= value <= 1 for shape in in_pixels for value in shape):
            raise MopnError(f"{drawn[0].place}: every x and y is from 0 to 1; expected pixels")
        names = list(dict.fromkeys(mark.label for mark in drawn))
        listed = ", ".join(map(repr, names[:NAMES_LISTED])) + ", ..." * (len(names) > NAMES_LISTED)
        if self.label is not None:
            wanted = [name for name in names if name.casefold() == self.label.casefold()]
            if not wanted:
                raise MopnError(f"no label has the class {self.label!r}: there is {listed}")
        else:
            wanted = [name for name in names if HEAD_NAME.fullmatch(name)] or names
            if ("" in names and len(names) > 1) or len({name.casefold() for name in wanted}) > 1:
                raise MopnError(
                    f"the labels have several classes ({listed}): name the people's with --class"
                )
        for mark in drawn:
            if mark.unusable and mark.label in wanted:
                raise MopnError(
                    f"{mark.place}: it is {mark.unusable}; expected a point or a box for one person"
                )
        return [mark for mark in marks if mark.label in wanted or not (mark.shape or mark.unusable)]

    def check_boxes(self, marks: Sequence[tuple[Annotation, Size]]) -> None:
        """Refuse boxes that may be bodies, unless the user has said what they are."""
        boxes = [
            (mark, _in_pixels(mark, mark.shape, size), size)
            for mark, size in marks
            if mark.shape and mark.shape.height
        ]
        bodies = [
            mark
            for mark, box, size in boxes
            if BODY_NAME.fullmatch(mark.label)
            or box.height > min(BODY_ASPECT * box.width, BODY_SHARE * size[1])
        ]
        in_frame, doubtful = (
            Counter(mark.frame for mark, *_ in boxes),
            Counter(mark.frame for mark in bodies),
        )
        whole_frames = [
            mark for mark in bodies if doubtful[mark.frame] > max(1, in_frame[mark.frame] / 2)
        ]
        if self.boxes is None and (whole_frames or len(bodies) > BODIES_TOLERATED * len(boxes)):
            raise MopnError(
                f"{(whole_frames or bodies)[0].place}: {len(bodies)} of {len(boxes)} boxes "
                "look like bodies, not "
                "heads; say which they are with --boxes body or --boxes head"
            )

    def head(self, mark: Annotation, shape: Shape, size: Size) -> tuple[float, float]:
        x, y, _, height = _in_pixels(mark, shape, size)
        if self.boxes == "body":
            y -= (0.5 - HEAD_IN_BODY) * height
        shares = (x / size[0], y / size[1])
        if not self.beyond_edges and not all(
            -EDGE_SLACK <= each <= 1 + EDGE_SLACK for each in shares
        ):
            raise MopnError(
                f"{mark.place}: ({x:g}, {y:g}) is outside the {size[0]}x{size[1]} picture"
            )
        return x, y
