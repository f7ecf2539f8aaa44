"""The annotations into which every kind of label file is read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from mopn.errors import MopnError

# What parsing a value of the wrong type or form may raise.
PARSE_ERRORS = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError)


class Shape(NamedTuple):
    """The centre and size of a drawn shape. A point has no size."""

    x: float
    y: float
    width: float = 0
    height: float = 0

    @classmethod
    def box(cls, left: float, top: float, width: float, height: float) -> "Shape":
        return cls(left + width / 2, top + height / 2, abs(width), abs(height))

    @classmethod
    def around(cls, xs: Sequence[float], ys: Sequence[float]) -> "Shape":
        """The bounding box of some points."""
        return cls.box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


class Annotation(NamedTuple):
    """One shape from a label file, or its statement that a frame is empty."""

    location: str  # the file and its row or entry, for messages
    frame: str  # an index or a file name, as the file gives it
    shape: Shape | None  # None if it is unusable, or stands for an empty frame
    label: str = ""  # the name of its class
    image_size: tuple[float, float] | None = None  # when it was labelled, if the file states it
    relative: bool = False  # the shape is in shares of the picture's width and height
    may_be_index: bool = False  # a number in `frame` counts frames, and is not a file's name
    unusable: str = ""  # what it is, such as "a polyline", if it cannot stand for one person
    classes: tuple[str, ...] = ()  # each of them, if it has several; `label` then lists them

    def of_classes(self, names: Sequence[str]) -> "Annotation":
        """A copy with these classes, of which there may be any number."""
        classes = tuple(name.strip() for name in names)
        return self._replace(label=", ".join(classes), classes=classes if len(classes) > 1 else ())

    @property
    def is_drawn(self) -> bool:
        """Whether it is a shape, usable or not, and so does not stand for an empty frame."""
        return bool(self.shape or self.unusable)


@contextmanager
def expecting(location: str, what: str) -> Iterator[None]:
    """Turn a missing or mistyped field into an error that says `what` was expected, and where."""
    try:
        yield
    except KeyError as error:
        raise MopnError(f"{location}: expected {what}, but it has no {error}") from error
    except PARSE_ERRORS as error:
        raise MopnError(f"{location}: expected {what} ({error})") from error
