"""The entries of a scene file. Each checks what can be checked of it alone."""

import unicodedata
from typing import Annotated, Literal, Self

import numpy as np
import shapely
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from mopn.arrays import Points
from mopn.scene.toml_file import Entry, TomlFormat, up_to

MAX_ENTRIES = 200  # of each kind
MAX_VERTICES = 2000
MAX_NAME = 100  # characters
MAX_COORDINATE = 10**8  # map coordinates in metres fit
CLEARING_SHARE = 0.85  # of an alert's threshold, where the file gives no `clear`
MIN_INSIDE_DISTANCE = 0.5  # pixels from a line to its `inside`
MIN_THICKNESS = 0.005  # of points' spread across, to their spread along: any less is a line


def _clean_name(text: str) -> str:
    name = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(name) <= MAX_NAME or any(unicodedata.category(char) == "Cc" for char in name):
        raise ValueError(f"a name must be one line of 1 to {MAX_NAME} characters")
    return name


def _lower_case(given: object) -> object:
    return given.strip().lower() if isinstance(given, str) else given


def _check_polygon(corners: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    if len(set(corners)) < 3 or not shapely.MultiPoint(corners).convex_hull.area:
        raise ValueError("it needs at least three corners that are not in one line")
    polygon = shapely.Polygon(corners)
    if not polygon.is_valid:
        # The reason reads "Self-intersection[x y]".
        where = shapely.is_valid_reason(polygon).partition("[")[2].rstrip("]").split()
        near = f" near ({float(where[0]):.0f}, {float(where[1]):.0f})" if where else ""
        raise ValueError(f"it crosses itself{near}: list the corners in order around its edge")
    return corners


def _are_collinear(points: Points) -> bool:
    if len(points) < 3:
        return True
    along, across = np.linalg.svdvals(points - points.mean(axis=0))
    return bool(across < MIN_THICKNESS * along)


Number = Annotated[float, Field(allow_inf_nan=False, ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Positive = Annotated[Number, Field(gt=0)]
Point = tuple[Number, Number]
Path = Annotated[tuple[Point, ...], up_to(MAX_VERTICES)]
Polygon = Annotated[Path, AfterValidator(_check_polygon)]
Name = Annotated[str, AfterValidator(_clean_name)]


class Zone(Entry):
    """A region whose people are counted."""

    name: Name
    polygon: Polygon


class Ignore(Entry):
    """A region of the picture in which nobody is counted."""

    name: Name | None = None
    polygon: Polygon


class Line(Entry):
    """A segment whose crossings are counted. `inside` is any point on the side of "in"."""

    name: Name
    points: tuple[Point, Point]
    inside: Point

    @property
    def towards_inside(self) -> float:
        """How far `inside` is from the line: positive on the right, seen from the first point."""
        across, down = np.subtract(self.points[1], self.points[0])
        x, y = np.subtract(self.inside, self.points[0])
        return float((across * y - down * x) / np.hypot(across, down))

    @model_validator(mode="after")
    def _has_two_sides(self) -> Self:
        if self.points[0] == self.points[1]:
            raise ValueError("its two points are the same")
        if abs(self.towards_inside) < MIN_INSIDE_DISTANCE:
            raise ValueError("`inside` lies on the line: move it to the side that 'in' leads to")
        return self


class FloorPoints(Entry):
    """Points on the floor, in the picture and in metres."""

    image: Path
    metres: Path
    head_height: Positive = 1.6
    camera_height: Positive | None = None

    @model_validator(mode="after")
    def _spans_a_plane(self) -> Self:
        if len(self.image) != len(self.metres) or len(self.image) < 4:
            raise ValueError(
                "`image` and `metres` need the same four or more points, "
                f"and have {len(self.image)} and {len(self.metres)}"
            )
        for key in ("image", "metres"):
            points = np.unique(getattr(self, key), axis=0)
            all_but_one = (np.delete(points, row, axis=0) for row in range(len(points)))
            if any(map(_are_collinear, all_but_one)):
                raise ValueError(
                    f"the points of `{key}` are collinear: "
                    "it takes four of which no three are in a line"
                )
        return self


class Alert(Entry):
    """A threshold on a count, and for how long it must be exceeded."""

    zone: Name | None = None  # None is the whole picture
    above: Annotated[Number, Field(ge=0)]
    unit: Annotated[Literal["people", "per_m2"], BeforeValidator(_lower_case)] = "people"
    seconds: Annotated[Number, Field(ge=0)] = 0
    clear: Positive | None = None

    @property
    def clears_at(self) -> float:
        """The threshold under which the alert ends."""
        return self.clear or CLEARING_SHARE * self.above

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        if self.above == 0:
            raise ValueError("a count is never exactly 0: for 'anybody at all', use above = 0.5")
        if self.clears_at > self.above:
            raise ValueError("`clear` must not be higher than `above`")
        return self


Limited = up_to(MAX_ENTRIES)


class SceneFile(Entry):
    """A whole scene file. `SceneGeometry` checks its entries against each other."""

    size: tuple[Positive, Positive]
    zone: Annotated[tuple[Zone, ...], Limited] = ()
    ignore: Annotated[tuple[Ignore, ...], Limited] = ()
    line: Annotated[tuple[Line, ...], Limited] = ()
    floor: FloorPoints | None = None
    alert: Annotated[tuple[Alert, ...], Limited] = ()

    @field_validator("alert")
    @classmethod
    def _zones_in_any_letter_case(
        cls, alerts: tuple[Alert, ...], earlier: ValidationInfo
    ) -> tuple[Alert, ...]:
        names = {zone.name.casefold(): zone.name for zone in earlier.data.get("zone", ())}
        return tuple(
            alert.model_copy(update={"zone": names.get(alert.zone.casefold(), alert.zone)})
            if alert.zone
            else alert
            for alert in alerts
        )


SCENE = TomlFormat(
    SceneFile,
    tables={"zone": Zone, "ignore": Ignore, "line": Line, "floor": FloorPoints, "alert": Alert},
    shapes={
        "size": "[width, height]",
        "inside": "one point [x, y]",
        "points": "two points [[x, y], [x, y]]",
        **dict.fromkeys(("polygon", "image", "metres"), "points [[x, y], [x, y], ...]"),
        **{kind: f"tables headed [[{kind}]]" for kind in ("zone", "ignore", "line", "alert")},
        "floor": "one table headed [floor]",
    },
)
