"""What every label file is read into."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from mopn.errors import MopnError

MISTYPED = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError)


class Shape(NamedTuple):
    """The middle and extent of what was drawn. A point has no extent."""

    x: float
    y: float
    width: float = 0
    height: float = 0

    @classmethod
    def box(cls, left: float, top: float, width: float, height: float) -> "Shape":
        return cls(left + width / 2, top + height / 2, abs(width), abs(height))

    @classmethod
    def around(cls, xs: Sequence[float], ys: Sequence[float]) -> "Shape":
        return cls.box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


class Annotation(NamedTuple):
    place: str  # the file and its row or entry, for messages
    frame: str  # an index or a file name, as the file gives it
    shape: Shape | None  # None marks a labelled frame that holds nobody
    label: str = ""
    canvas: tuple[float, float] | None = None  # the picture's size when it was labelled, if stated
    relative: bool = False  # the shape is in shares of the picture's width and height
    may_be_index: bool = False  # a number in `frame` counts frames, and is not a file's name
    unusable: str = ""  # what it is, if it cannot stand for one person


@contextmanager
def expecting(place: str, what: str) -> Iterator[None]:
    """A missing or mistyped field becomes a message that names the entry."""
    try:
        yield
    except KeyError as error:
        raise MopnError(f"{place}: expected {what}, but it has no {error}") from error
    except MISTYPED as error:
        raise MopnError(f"{place}: expected {what} ({error})") from error
