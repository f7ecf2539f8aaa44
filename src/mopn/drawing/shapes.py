"""Draws zones, lines, totals, alerts and motion arrows, in proportion to the picture."""

from dataclasses import dataclass
from itertools import cycle

import cv2
import numpy as np
import shapely

from mopn.arrays import Picture, Points, size_of
from mopn.drawing.heat import square_side
from mopn.drawing.text import WHITE, Colour, draw_tag, render_tag
from mopn.scene.floor import Floor, in_front, project
from mopn.scene.geometry import SceneGeometry
from mopn.scene.readings import Reading
from mopn.tracking.tracks import Tracks

PALETTE: list[Colour] = [
    (86, 180, 233),
    (240, 228, 66),
    (0, 200, 140),
    (230, 140, 220),
    (255, 160, 40),
    (170, 170, 255),
]
ALERT_RED = (255, 40, 40)
GREY = (170, 170, 170)
BLACK = (0, 0, 0)
MAX_PIXEL = 2**20  # points near the horizon are clipped to this, to fit OpenCV's integers
TAG_ROWS = (0, 1, -1, 2, -2, 3, -3, 0)  # where a tag is tried, in its own heights; the last stays


@dataclass(frozen=True)
class ShapeSettings:
    """The sizes of the shapes. A square is the heat map's unit, which grows with the picture."""

    strokes_per_square: float = 9
    """More makes outlines thinner."""
    barb_squares: float = 0.45
    """The length of an arrow's barbs, up to half of the arrow."""
    text_squares: float = 0.85
    """The size of a tag's text."""
    min_text_px: int = 9
    """Keeps tags legible on a small picture."""
    footer_squares: float = 2
    """Tags stay this far above the bottom, where the count is written."""
    inward_arrow_squares: float = 1.8
    """The length of the arrow that shows a line's "in"."""
    motion_seconds: float = 0.6
    """A track's arrow ends where it will be after this long."""
    min_motion_squares: float = 0.5
    """A track whose arrow would be shorter gets none."""
    motion_grid_squares: float = 2.5
    """Tracks that go the same way in a cell this wide share an arrow."""
    max_floor_lines: int = 30
    """Each way. A larger floor's grid has a step of several metres."""


SHAPES = ShapeSettings()


class _Canvas:
    """Draws on one picture, and takes points in the scene's pixels."""

    def __init__(self, picture: Picture, scene_size: tuple[float, float]):
        self.picture = picture
        self.square = square_side(size_of(picture))
        self.scale = np.divide(size_of(picture), scene_size)
        self._thickness = max(1, round(self.square / SHAPES.strokes_per_square))
        self._tag_boxes: list[tuple[int, int, int, int]] = []

    def _pixels(self, points: Points) -> Points:
        return np.clip(points * self.scale, -MAX_PIXEL, MAX_PIXEL).round().astype(np.int32)

    def _outlined(self, colour: Colour) -> list[tuple[Colour, int]]:
        """Return the colour and thickness of a black edge, and of the stroke that goes on it."""
        return [(BLACK, self._thickness + 2), (colour, self._thickness)]

    def path(self, points: Points, colour: Colour, *, closed: bool = False) -> None:
        for stroke, thickness in self._outlined(colour):
            cv2.polylines(
                self.picture, [self._pixels(points)], closed, stroke, thickness, cv2.LINE_AA
            )

    def thin_path(self, points: Points, colour: Colour) -> None:
        thickness = (self._thickness + 1) // 2
        cv2.polylines(self.picture, [self._pixels(points)], False, colour, thickness, cv2.LINE_AA)

    def arrow(self, start: Points, end: Points, colour: Colour) -> None:
        tail, tip = self._pixels(np.array([start, end])).tolist()
        length = max(np.hypot(*np.subtract(tip, tail)), 1)
        barb = min(0.5, SHAPES.barb_squares * self.square / length)
        for stroke, thickness in self._outlined(colour):
            cv2.arrowedLine(self.picture, tail, tip, stroke, thickness, cv2.LINE_AA, tipLength=barb)

    def tag(self, words: list[str], middle: Points, colour: Colour) -> None:
        """Write words near a point: inside the picture, and clear of the tags before them."""
        ink = render_tag(words, max(SHAPES.min_text_px, round(SHAPES.text_squares * self.square)))
        extent = np.array(size_of(ink))
        footer = (0, SHAPES.footer_squares * self.square)
        room = np.maximum(np.array(size_of(self.picture)) - extent - footer, 0)
        for rows in TAG_ROWS:
            wanted = middle * self.scale - extent / 2 + (0, rows * (extent[1] + 2))
            left, top = np.clip(wanted, 0, room).astype(int).tolist()
            box = (left, top, *size_of(ink))
            if not any(cv2.rectangleIntersectionArea(box, other) for other in self._tag_boxes):
                break
        self._tag_boxes.append(box)
        draw_tag(self.picture, ink, (left, top), colour)


def _middle(shape: shapely.Geometry) -> Points:
    return shapely.get_coordinates(shape.point_on_surface() if shape.area else shape.centroid)[0]


def _draw_motion(canvas: _Canvas, tracks: Tracks) -> None:
    """Draw arrows for the tracks that move. Opposite streams in one place get an arrow each."""
    lengths = np.hypot(*(tracks.velocities * canvas.scale).T) * SHAPES.motion_seconds
    moving = tracks.select(lengths > SHAPES.min_motion_squares * canvas.square)
    cells = moving.places * canvas.scale // (SHAPES.motion_grid_squares * canvas.square)
    quadrants = np.round(np.arctan2(*moving.velocities.T) / (np.pi / 2)) % 4
    _, firsts = np.unique(np.column_stack([cells, quadrants]), axis=0, return_index=True)
    for place, velocity in zip(moving.places[firsts], moving.velocities[firsts], strict=True):
        canvas.arrow(place, place + SHAPES.motion_seconds * velocity, WHITE)


def _draw_floor(canvas: _Canvas, floor: Floor, points: Points) -> None:
    """Draw a grid between the floor's points, and an arrow of head height on each."""
    metres = project(np.linalg.inv(floor.to_image), points)
    low, high = metres.min(axis=0), metres.max(axis=0)
    step = np.ceil((high - low).max() / SHAPES.max_floor_lines)
    for axis in (0, 1):
        for place in np.arange(low[axis], high[axis] + 0.01, step):
            ends = np.array([low, high])
            ends[:, axis] = place
            if in_front(floor.to_image, ends).all():
                canvas.thin_path(project(floor.to_image, ends), GREY)
    for foot, head in zip(points, project(floor.feet_to_heads, points), strict=True):
        canvas.arrow(foot, head, WHITE)


class SceneDrawing:
    """Draws one scene, with a reading's numbers, on pictures of any size."""

    def __init__(self, geometry: SceneGeometry, *, guides: bool = False):
        """`guides` adds what helps to check a scene: the floor's grid, and the height of heads."""
        self.geometry = geometry
        self._guides = guides
        picture = shapely.box(0, 0, *geometry.size)
        shapes = {zone.name: shapely.Polygon(zone.polygon) for zone in geometry.file.zone}
        shapes |= {line.name: shapely.LineString(line.points) for line in geometry.file.line}
        visible = {name: shape.intersection(picture) for name, shape in shapes.items()}
        self._middles = {name: _middle(shape) for name, shape in visible.items()}
        self._line_tops = {  # a tag in a line's middle would hide its arrow
            line.name: min(shapely.get_coordinates(visible[line.name]), key=lambda end: end[1])
            for line in geometry.file.line
        }
        self._colours = dict(zip(shapes, cycle(PALETTE), strict=False))

    def draw(self, picture: Picture, reading: Reading) -> None:
        """Draw on `picture`, in place."""
        canvas = _Canvas(picture, self.geometry.size)
        colours = self._colours | {event.zone: ALERT_RED for event in reading.alerts if event.zone}
        if self._guides:
            self._draw_guides(canvas)
        self._draw_outlines(canvas, colours)
        _draw_motion(canvas, reading.tracks.settled())
        self._draw_numbers(canvas, reading, colours)

    def draw_plan(self, picture: Picture) -> None:
        """Draw the zones and lines with their names, and no numbers, in place."""
        canvas = _Canvas(picture, self.geometry.size)
        self._draw_outlines(canvas, self._colours)
        for name, place in (self._middles | self._line_tops).items():
            canvas.tag([name], place, self._colours[name])

    def _draw_outlines(self, canvas: _Canvas, colours: dict[str, Colour]) -> None:
        file = self.geometry.file
        for region in file.ignore:
            canvas.path(np.array(region.polygon), GREY, closed=True)
            canvas.tag([region.name or "ignored"], np.mean(region.polygon, axis=0), GREY)
        for zone in file.zone:
            canvas.path(np.array(zone.polygon), colours[zone.name], closed=True)
        for line in file.line:
            canvas.path(np.array(line.points), colours[line.name])
            across, down = np.subtract(*line.points[::-1]) * np.sign(line.towards_inside)
            inward = np.array([-down, across]) / np.hypot(across, down)
            arrow = SHAPES.inward_arrow_squares * (inward * canvas.square / canvas.scale)
            middle = self._middles[line.name]
            canvas.arrow(middle, middle + arrow, colours[line.name])

    def _draw_numbers(self, canvas: _Canvas, reading: Reading, colours: dict[str, Colour]) -> None:
        top_middle = np.array([self.geometry.size[0] / 2, 0])
        for event in reading.alerts:
            canvas.tag(["ALERT", event.zone or "All", event.threshold], top_middle, ALERT_RED)
        for name, totals in reading.lines.items():
            numbers = f"in {totals.entered:,}  out {totals.left:,}" if totals else "no count"
            canvas.tag([name, numbers], self._line_tops[name], colours[name])
        for name, zone in reading.zones.items():
            words = [name, f"{zone.count:,.0f}"]
            if zone.per_m2 is not None:
                words.append(f"{zone.per_m2:.2f}/m²")
            canvas.tag(words, self._middles[name], colours[name])

    def _draw_guides(self, canvas: _Canvas) -> None:
        """Draw the floor, and the zones and lines as they are raised to the heads."""
        geometry = self.geometry
        if not (geometry.floor and geometry.file.floor):
            return
        _draw_floor(canvas, geometry.floor, np.array(geometry.file.floor.image))
        for name, heads in geometry.zones.items():
            for part in shapely.get_parts(heads):
                canvas.thin_path(shapely.get_coordinates(part), self._colours[name])
        for line, ends in zip(geometry.file.line, geometry.lines, strict=True):
            canvas.thin_path(ends, self._colours[line.name])
