"""A scene's entries, checked against each other and placed where the heads are seen."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import shapely

from mopn.arrays import Points
from mopn.errors import MopnError
from mopn.scene.floor import Floor, in_front, project
from mopn.scene.measures import RESERVED, WHOLE_PICTURE, Measurement, Scope, Series, all_series
from mopn.scene.schema import Alert, Line, SceneFile, Zone
from mopn.scene.toml_file import entry_name
from mopn.scene.zones import heads_above, square_metres

FRAME_COLUMNS = ("frame", "time", "file")  # reserved too, though they are not measures
INTERIORS_MEET = "T********"  # a DE-9IM pattern


def _columns(scope: Scope, name: str) -> list[str]:
    return [Series(measure, name).column for measure in RESERVED if measure.scope == scope]


class SceneGeometry:
    """A scene that is fit to use. Everything is in the scene's own pixels.

    `zones` and `lines` are where heads are seen: with a floor, above what was drawn. `areas` are in
    square metres, and infinite where they are not known.
    """

    def __init__(self, file: SceneFile, name: str):
        """`name` is what messages call the scene."""
        self.file = file
        self.name = name
        self.size = file.size
        self._picture = shapely.box(0, 0, *file.size)
        fixed_columns = [*FRAME_COLUMNS, *_columns("picture", WHOLE_PICTURE)]
        self._name_owners = dict.fromkeys(fixed_columns, "a column of the CSV")
        with self._blaming("floor"):
            self.floor = Floor(file.floor, file.size) if file.floor else None
        ignored = []
        for index, region in enumerate(file.ignore):
            with self._blaming(entry_name("ignore", index, region.name)):
                ignored.append(self._in_view(shapely.Polygon(region.polygon)))
        self.ignored = shapely.union_all(ignored)
        self.zones = {zone.name: self._zone(index, zone) for index, zone in enumerate(file.zone)}
        self.areas = {name: self._area(heads) for name, heads in self.zones.items()}
        ends = [self._line(index, line) for index, line in enumerate(file.line)]
        self.lines: Points = np.array(ends).reshape(-1, 2, 2)
        for index, alert in enumerate(file.alert):
            with self._blaming(entry_name("alert", index)):
                self._check_alert(alert)

    def watched_by(self, alert: Alert) -> tuple[object, ...]:
        """Return all of the scene that an alert's value depends on, to compare with another's."""
        heads = self._picture if alert.zone is None else self.zones[alert.zone]
        area = None if alert.zone is None else self.areas[alert.zone]
        return self.size, heads.difference(self.ignored).normalize(), area

    def blank_measurements(self) -> list[Measurement]:
        """Return each measurement that the zones and lines can have, without a value."""
        has_floor = self.floor is not None
        return [
            Measurement(measure, name, None, measure.unit_in(has_floor), None)
            for measure, name in all_series(self.zones, [line.name for line in self.file.line])
            if measure.scope != "picture"
            if not measure.needs_floor or (has_floor and self.areas.get(name) != math.inf)
        ]

    @contextmanager
    def _blaming(self, entry: str) -> Iterator[None]:
        """Turn a ValueError into a message that names the scene and the entry."""
        try:
            yield
        except ValueError as error:
            raise MopnError(f"{self.name}: {entry}: {error}") from error

    def _reserve_names(self, scope: Scope, name: str, entry: str) -> None:
        """Refuse an entry if its name, or one of its columns, is taken in any letter case."""
        for column in (name, *_columns(scope, name)):
            owner = self._name_owners.setdefault(column.casefold(), entry)
            if owner != entry:
                raise ValueError(f"the name {column!r} is repeated: it is taken by {owner}")

    def _area(self, heads: shapely.Geometry) -> float:
        return square_metres(heads.difference(self.ignored), self.floor) if self.floor else math.inf

    def _in_view(self, shape: shapely.Geometry) -> shapely.Geometry:
        if not shape.relate_pattern(self._picture, INTERIORS_MEET):
            raise ValueError(f"it is outside the {self.size[0]:g}x{self.size[1]:g} picture")
        return shape

    def _zone(self, index: int, zone: Zone) -> shapely.Geometry:
        """Return the region in which the heads of the zone's people are seen."""
        entry = entry_name("zone", index, zone.name)
        with self._blaming(entry):
            self._reserve_names("zone", zone.name, entry)
            drawn = self._in_view(shapely.Polygon(zone.polygon))
            heads = heads_above(drawn, self.floor, self.size) if self.floor else drawn
            if not heads.area:
                raise ValueError("the heads of people who stand there are out of the picture")
            if not heads.difference(self.ignored).area:
                raise ValueError("all of it is ignored")
            return heads

    def _line(self, index: int, line: Line) -> Points:
        """Return the ends that heads cross, in the order that puts the inside on the right."""
        entry = entry_name("line", index, line.name)
        with self._blaming(entry):
            self._reserve_names("line", line.name, entry)
            self._in_view(shapely.LineString(line.points))
            ends = np.array(line.points if line.towards_inside > 0 else line.points[::-1])
            if self.floor is None:
                return ends
            if not in_front(self.floor.feet_to_heads, ends).all():
                raise ValueError("the heads of people who cross it are behind the camera")
            ends = project(self.floor.feet_to_heads, ends)
            if not shapely.LineString(ends).intersects(self._picture):
                raise ValueError("the heads of people who cross it are out of the picture")
            return ends

    def _check_alert(self, alert: Alert) -> None:
        if alert.zone is not None and alert.zone not in self.zones:
            raise ValueError(f"there is no zone {alert.zone!r}")
        if alert.unit == "per_m2":
            if self.floor is None:
                raise ValueError("the unit per_m2 needs a [floor]")
            if alert.zone is None:
                raise ValueError("the unit per_m2 needs a zone")
            if math.isinf(self.areas[alert.zone]):
                raise ValueError(f"the zone {alert.zone!r} reaches the horizon, so it has no area")
