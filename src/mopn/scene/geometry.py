"""A scene's entries, checked against each other and placed where the heads are seen."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import shapely

from mopn.arrays import Points
from mopn.errors import MopnError
from mopn.scene.floor import Floor, in_front, project
from mopn.scene.schema import Alert, Line, SceneFile, Zone
from mopn.scene.toml_file import entry_name
from mopn.scene.zones import heads_above, square_metres

FIXED_COLUMNS = ("frame", "time", "count", "file")
ZONE_COLUMNS = ("_per_m2", "_speed", "_direction")
LINE_COLUMNS = ("_in", "_out")


class SceneGeometry:
    """Everything is in the scene's own pixels."""

    def __init__(self, file: SceneFile, name: str):
        self.file, self.name, self.size = file, name, file.size
        self._picture = shapely.box(0, 0, *file.size)
        self._owners = dict.fromkeys(FIXED_COLUMNS, "a column of the CSV")
        with self._entry("floor"):
            self.floor = Floor(file.floor, file.size) if file.floor else None
        ignored = []
        for index, region in enumerate(file.ignore):
            with self._entry(entry_name("ignore", index, region.name)):
                ignored.append(self._in_view(shapely.Polygon(region.polygon)))
        self.ignored = shapely.union_all(ignored)
        self.zones = {zone.name: self._zone(index, zone) for index, zone in enumerate(file.zone)}
        self.areas = {
            name: square_metres(heads.difference(self.ignored), self.floor)
            if self.floor
            else math.inf
            for name, heads in self.zones.items()
        }
        ends = [self._line(index, line) for index, line in enumerate(file.line)]
        self.lines: Points = np.array(ends).reshape(-1, 2, 2)
        for index, alert in enumerate(file.alert):
            with self._entry(entry_name("alert", index)):
                self._check(alert)

    @contextmanager
    def _entry(self, entry: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise MopnError(f"{self.name}: {entry}: {error}") from error

    def _claim(self, name: str, suffixes: tuple[str, ...], entry: str) -> None:
        for column in {name + suffix for suffix in ("", *suffixes)}:
            if (owner := self._owners.setdefault(column.casefold(), entry)) != entry:
                raise ValueError(f"the name {column!r} is repeated: it is taken by {owner}")

    def _in_view(self, shape: shapely.Geometry) -> shapely.Geometry:
        if not shape.relate_pattern(self._picture, "T********"):
            raise ValueError(f"it is outside the {self.size[0]:g}x{self.size[1]:g} picture")
        return shape

    def _zone(self, index: int, zone: Zone) -> shapely.Geometry:
        with self._entry(entry := entry_name("zone", index, zone.name)):
            self._claim(zone.name, ZONE_COLUMNS, entry)
            drawn = self._in_view(shapely.Polygon(zone.polygon))
            heads = heads_above(drawn, self.floor, self.size) if self.floor else drawn
            if not heads.area:
                raise ValueError("the heads of people who stand there are out of the picture")
            if not heads.difference(self.ignored).area:
                raise ValueError("all of it is ignored")
            return heads

    def _line(self, index: int, line: Line) -> Points:
        """Its ends, in the order that puts the inside on the right."""
        with self._entry(entry := entry_name("line", index, line.name)):
            self._claim(line.name, LINE_COLUMNS, entry)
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

    def _check(self, alert: Alert) -> None:
        if alert.zone is not None and alert.zone not in self.zones:
            raise ValueError(f"there is no zone {alert.zone!r}")
        if alert.unit == "per_m2":
            if self.floor is None:
                raise ValueError("the unit per_m2 needs a [floor]")
            if alert.zone is None:
                raise ValueError("the unit per_m2 needs a zone")
            if math.isinf(self.areas[alert.zone]):
                raise ValueError(f"the zone {alert.zone!r} reaches the horizon, so it has no area")
