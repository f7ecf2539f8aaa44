"""Deciding which annotations of a label file are people, and where their heads are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mopn.annotations.annotation import Annotation, Shape
from mopn.arrays import Size, same_shape
from mopn.errors import MopnError

HEAD_IN_BODY = 0.08  # of a body box's height: how far below its top the head's centre is
HEAD_NAME = re.compile(r"((person|human)[ _-]?)?heads?", re.IGNORECASE)
BODY_NAME = re.compile(
    r"((full|visible)[ _-]?)?(persons?|people|pedestrians?|humans?|body)", re.IGNORECASE
)
MAX_CLASSES_LISTED = 8  # in a message


@dataclass(frozen=True)
class LabelChecks:
    """The thresholds beyond which a label file is refused as a likely mistake."""

    edge_slack: float = 0.02
    """Share of the picture's size by which a head may lie outside it, as those at the edge do."""
    body_aspect: float = 1.55
    """Height over width above which a box looks like a body."""
    body_height: float = 0.16
    """Share of the picture's height above which a box looks like a body."""
    bodies_tolerated: float = 0.2
    """Share of all boxes that may look like bodies, as half-hidden heads do."""


CHECKS = LabelChecks()


def _in_pixels(annotation: Annotation, shape: Shape, size: Size) -> Shape:
    """Scale an annotation's shape to a frame of `size`. One of another aspect ratio is refused."""
    drawn_on = annotation.image_size
    if drawn_on and not same_shape(drawn_on, size):
        raise MopnError(
            f"{annotation.location}: it was drawn on a {drawn_on[0]:g}x{drawn_on[1]:g} picture, "
            f"and this frame is {size[0]}x{size[1]}"
        )
    width, height = (1, 1) if annotation.relative else drawn_on or size
    x_scale = size[0] / width
    y_scale = size[1] / height
    return Shape(
        shape.x * x_scale, shape.y * y_scale, shape.width * x_scale, shape.height * y_scale
    )


def _check_units(drawn: Sequence[Annotation]) -> None:
    """Refuse coordinates that should be pixels, and look like shares of the picture."""
    shapes = [each.shape for each in drawn if each.shape and not each.relative]
    if len(shapes) > 1 and all(0 <= value <= 1 for shape in shapes for value in shape):
        raise MopnError(f"{drawn[0].location}: every x and y is from 0 to 1; expected pixels")


def _looks_like_body(annotation: Annotation, shape: Shape, size: Size) -> bool:
    box = _in_pixels(annotation, shape, size)
    tallest_head = min(CHECKS.body_aspect * box.width, CHECKS.body_height * size[1])
    return bool(BODY_NAME.fullmatch(annotation.label)) or box.height > tallest_head


@dataclass(frozen=True)
class LabelPolicy:
    """How to read a label file, as the user has stated it. Nothing doubtful is guessed."""

    label: str | None = None  # the class that stands for people
    boxes: Literal["head", "body"] | None = None  # what boxes are drawn around
    beyond_edges: bool = False  # a data set may follow people out of the picture

    def select_people(self, annotations: Sequence[Annotation]) -> list[Annotation]:
        """The annotations of the one class that stands for people, and those of empty frames."""
        sole_classes = {each.label.casefold() for each in annotations if not each.classes}
        annotations = [self._with_one_class(each, sole_classes) for each in annotations]
        drawn = [each for each in annotations if each.is_drawn]
        _check_units(drawn)
        classes = self._people_classes(list(dict.fromkeys(each.label for each in drawn)))
        for each in drawn:
            if each.unusable and each.label in classes:
                raise MopnError(
                    f"{each.location}: it is {each.unusable}; "
                    "expected a point or a box for one person"
                )
        return [each for each in annotations if each.label in classes or not each.is_drawn]

    def _with_one_class(self, annotation: Annotation, sole_classes: set[str]) -> Annotation:
        """Of a shape's several classes, keep the one that stands for people.

        The others may only describe a person, as "hidden" does. One that some shape has as its
        sole class, as "poster" may be, contradicts it.
        """
        names = annotation.classes
        if not names:
            return annotation
        if self.label is not None:
            named = [name for name in names if name.casefold() == self.label.casefold()]
            return annotation._replace(label=named[0]) if named else annotation
        people = [*filter(HEAD_NAME.fullmatch, names), *filter(BODY_NAME.fullmatch, names)]
        if not people:
            return annotation
        if any(name.casefold() in sole_classes for name in names if name not in people):
            raise MopnError(
                f"{annotation.location}: it has several classes ({annotation.label}): "
                "leave it one, or name the people's with --class"
            )
        return annotation._replace(label=people[0])

    def _people_classes(self, names: list[str]) -> list[str]:
        """The spellings, among a file's class names, of the class that stands for people."""
        listed = ", ".join(map(repr, names[:MAX_CLASSES_LISTED]))
        if len(names) > MAX_CLASSES_LISTED:
            listed += ", ..."
        if self.label is not None:
            chosen = [name for name in names if name.casefold() == self.label.casefold()]
            if not chosen:
                raise MopnError(f"no label has the class {self.label!r}: there is {listed}")
            return chosen
        chosen = [name for name in names if HEAD_NAME.fullmatch(name)] or names
        some_are_unnamed = "" in names and len(names) > 1
        if some_are_unnamed or len({name.casefold() for name in chosen}) > 1:
            raise MopnError(
                f"the labels have several classes ({listed}): name the people's with --class"
            )
        return chosen

    def check_boxes(self, annotations: Sequence[tuple[Annotation, Size]]) -> None:
        """Refuse boxes that may be bodies, unless the user has said what they are.

        Each annotation comes with the size of its frame.
        """
        boxes, bodies = [], []
        for annotation, size in annotations:
            if annotation.shape and annotation.shape.height:
                boxes.append(annotation)
                if _looks_like_body(annotation, annotation.shape, size):
                    bodies.append(annotation)
        if self.boxes is not None:
            return
        boxes_in = Counter(each.frame for each in boxes)
        bodies_in = Counter(each.frame for each in bodies)
        in_frames_of_bodies = [
            each for each in bodies if bodies_in[each.frame] > max(1, boxes_in[each.frame] / 2)
        ]
        if in_frames_of_bodies or len(bodies) > CHECKS.bodies_tolerated * len(boxes):
            example = (in_frames_of_bodies or bodies)[0]
            raise MopnError(
                f"{example.location}: {len(bodies)} of {len(boxes)} boxes look like bodies, "
                "not heads; say which they are with --boxes body or --boxes head"
            )

    def head(self, annotation: Annotation, shape: Shape, size: Size) -> tuple[float, float]:
        """The centre of the head that a shape stands for, in the pixels of a frame of `size`."""
        x, y, _, height = _in_pixels(annotation, shape, size)
        if self.boxes == "body":
            y -= (0.5 - HEAD_IN_BODY) * height
        slack = CHECKS.edge_slack
        is_in_view = all(-slack <= share <= 1 + slack for share in (x / size[0], y / size[1]))
        if not (is_in_view or self.beyond_edges):
            raise MopnError(
                f"{annotation.location}: ({x:g}, {y:g}) is outside the {size[0]}x{size[1]} picture"
            )
        return x, y


DEFAULT_POLICY = LabelPolicy()
