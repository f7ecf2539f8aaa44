"""Zones, lines, totals, alerts and flow arrows, drawn in proportion to the picture."""

from itertools import cycle

import cv2
import numpy as np
import shapely

from mopn.arrays import Picture, Points, size_of
from mopn.drawing.heat import square_side
from mopn.drawing.text import WHITE, Colour, draw_tag, tag_ink
from mopn.scene.floor import in_front, project
from mopn.scene.geometry import SceneGeometry
from mopn.scene.readings import Reading

PALETTE = [
    (86, 180, 233),
    (240, 228, 66),
    (0, 200, 140),
    (230, 140, 220),
    (255, 160, 40),
    (170, 170, 255),
]
ALARM, GREY, BLACK = (255, 40, 40), (170, 170, 170), (0, 0, 0)
ARROW_SECONDS = 0.6  # an arrow ends where people will be after this long
ARROW_GRID = 2.5  # squares; the walkers in each share an arrow
FLOOR_LINES = 30  # at most, each way


class _Canvas:
    """Takes points in the scene's pixels."""

    def __init__(self, picture: Picture, scene_size: tuple[float, float]):
        self.picture, self.square = picture, square_side(size_of(picture))
        self.scale = np.divide(size_of(picture), scene_size)
        self._thickness = max(1, round(self.square / 9))
        self._tags: list[tuple[int, int, int, int]] = []

    def _pixels(self, points: Points) -> Points:
        return np.clip(points * self.scale, -(2**20), 2**20).round().astype(np.int32)

    def path(
        self, points: Points, colour: Colour, *, closed: bool = False, thin: bool = False
    ) -> None:
        thickness = (self._thickness + 1) // 2 if thin else self._thickness
        for ink, width in [(BLACK, thickness + 2)] * (not thin) + [(colour, thickness)]:
            cv2.polylines(self.picture, [self._pixels(points)], closed, ink, width, cv2.LINE_AA)

    def arrow(self, start: Points, end: Points, colour: Colour) -> None:
        tail, tip = self._pixels(np.array([start, end])).tolist()
        barb = min(0.5, 0.45 * self.square / max(np.hypot(*np.subtract(tip, tail)), 1))
        for ink, width in ((BLACK, self._thickness + 2), (colour, self._thickness)):
            cv2.arrowedLine(self.picture, tail, tip, ink, width, cv2.LINE_AA, tipLength=barb)

    def tag(self, words: list[str], middle: Points, colour: Colour) -> None:
        """It stays inside the picture, and steps aside from the tags before it."""
        ink = tag_ink(words, max(9, round(0.85 * self.square)))
        extent = np.array(size_of(ink))
        room = np.maximum(np.array(size_of(self.picture)) - extent - (0, 2 * self.square), 0)
        for rows in (0, 1, -1, 2, -2, 3, -3, 0):
            wanted = middle * self.scale - extent / 2 + (0, rows * (extent[1] + 2))
            left, top = np.clip(wanted, 0, room).astype(int).tolist()
            box = (left, top, *size_of(ink))
            if not any(cv2.rectangleIntersectionArea(box, other) for other in self._tags):
                break
        self._tags.append(box)
        draw_tag(self.picture, ink, (left, top), colour)


class SceneDrawing:
    def __init__(self, geometry: SceneGeometry, *, guides: bool = False):
        """`guides` adds what helps to check a scene: the floor's grid, and the level of heads."""
        self._geometry, self._guides = geometry, guides
        picture = shapely.box(0, 0, *geometry.size)
        shapes = {zone.name: shapely.Polygon(zone.polygon) for zone in geometry.file.zone}
        shapes |= {line.name: shapely.LineString(line.points) for line in geometry.file.line}
        seen = {name: shape.intersection(picture) for name, shape in shapes.items()}
        self._middles = {
            name: shapely.get_coordinates(
                shape.point_on_surface() if shape.area else shape.centroid
            )[0]
            for name, shape in seen.items()
        }
        self._tops = {  # a tag in a line's middle would hide its arrow
            line.name: min(shapely.get_coordinates(seen[line.name]), key=lambda end: end[1])
            for line in geometry.file.line
        }
        self._colours = dict(zip(shapes, cycle(PALETTE), strict=False))

    def draw(self, picture: Picture, reading: Reading) -> None:
        file, canvas = self._geometry.file, _Canvas(picture, self._geometry.size)
        colours = self._colours | {event.zone: ALARM for event in reading.alerts if event.zone}
        if self._guides:
            self._draw_guides(canvas)
        for region in file.ignore:
            canvas.path(np.array(region.polygon), GREY, closed=True)
            canvas.tag([region.name or "ignored"], np.mean(region.polygon, axis=0), GREY)
        for zone in file.zone:
            canvas.path(np.array(zone.polygon), colours[zone.name], closed=True)
        for line in file.line:
            canvas.path(np.array(line.points), colours[line.name])
            across, down = np.subtract(*line.points[::-1]) * np.sign(line.towards_inside)
            inward = (
                np.array([-down, across]) / np.hypot(across, down) * canvas.square / canvas.scale
            )
            canvas.arrow(
                self._middles[line.name],
                self._middles[line.name] + 1.8 * inward,
                colours[line.name],
            )
        self._draw_flow(canvas, reading)
        for event in reading.alerts:
            words = ["ALERT", event.zone or "All", event.level]
            canvas.tag(words, np.array([file.size[0] / 2, 0]), ALARM)
        for name, totals in reading.lines.items():
            numbers = f"in {totals.entered:,}  out {totals.left:,}" if totals else "no count"
            canvas.tag([name, numbers], self._tops[name], colours[name])
        for name, each in reading.zones.items():
            crowding = [] if each.per_m2 is None else [f"{each.per_m2:.2f}/m²"]
            canvas.tag([name, f"{each.count:,.0f}", *crowding], self._middles[name], colours[name])

    @staticmethod
    def _draw_flow(canvas: _Canvas, reading: Reading) -> None:
        """Opposite streams in one place get an arrow each."""
        places, velocities = reading.movement[:, :2], reading.movement[:, 2:]
        moving = np.hypot(*(velocities * canvas.scale).T) * ARROW_SECONDS > 0.5 * canvas.square
        cells = (places * canvas.scale // (ARROW_GRID * canvas.square)).astype(int)
        headings = np.round(np.arctan2(*velocities.T) / (np.pi / 2)) % 4
        _, firsts = np.unique(np.column_stack([cells, headings])[moving], axis=0, return_index=True)
        for place, velocity in zip(places[moving][firsts], velocities[moving][firsts], strict=True):
            canvas.arrow(place, place + ARROW_SECONDS * velocity, WHITE)

    def _draw_guides(self, canvas: _Canvas) -> None:
        geometry = self._geometry
        if not (geometry.floor and geometry.file.floor):
            return
        marks, to_image = np.array(geometry.file.floor.image), geometry.floor.to_image
        metres = project(np.linalg.inv(to_image), marks)
        low, high = metres.min(axis=0), metres.max(axis=0)
        pitch = np.ceil((high - low).max() / FLOOR_LINES)
        for axis in (0, 1):
            for place in np.arange(low[axis], high[axis] + 0.01, pitch):
                ends = np.array([low, high])
                ends[:, axis] = place
                if in_front(to_image, ends).all():
                    canvas.path(project(to_image, ends), GREY, thin=True)
        for foot, head in zip(marks, project(geometry.floor.feet_to_heads, marks), strict=True):
            canvas.arrow(foot, head, WHITE)
        for name, heads in geometry.zones.items():
            for part in shapely.get_parts(heads):
                canvas.path(shapely.get_coordinates(part), self._colours[name], thin=True)
        for line, ends in zip(geometry.file.line, geometry.lines, strict=True):
            canvas.path(ends, self._colours[line.name], thin=True)
