"""Polygons: where in the picture a zone's heads are, and how much of each cell it covers."""

import math
from functools import partial

import numpy as np
import shapely
from shapely import Geometry

from mopn.arrays import Array, Size
from mopn.scene.floor import Floor, in_front, project

EDGE_TOLERANCE = 1.5  # pixels: a corner this near the picture's edge was meant to be on it


def _strips_beyond(zone: Geometry, axis: int, edge: float, reach: float) -> list[Geometry]:
    """Return a rectangle for each stretch where the zone meets one edge of the picture.

    The edge is where the coordinate `axis` is `edge`. The rectangles go the signed `reach` from it.
    """
    ends = np.full((2, 2), edge)
    ends[:, 1 - axis] = (-2 * abs(reach), 2 * abs(reach))
    outward = np.eye(2)[axis] * reach
    stretches = shapely.get_parts(zone.intersection(shapely.LineString(ends)))
    corners = [shapely.get_coordinates(stretch) for stretch in stretches if stretch.length]
    return [shapely.MultiPoint([*near, *(near + outward)]).envelope for near in corners]


def _extend_past_edges(zone: Geometry, size: tuple[float, float], reach: float) -> Geometry:
    """Continue the zone outwards, by `reach` pixels, wherever it meets the picture's edge."""
    low = EDGE_TOLERANCE
    high = [side - EDGE_TOLERANCE for side in size]
    zone = zone.intersection(shapely.box(low, low, *high))
    for axis in (0, 1):
        before = _strips_beyond(zone, axis, low, -reach)
        after = _strips_beyond(zone, axis, high[axis], reach)
        zone = shapely.union_all([zone, *before, *after])
    return zone


def heads_above(zone: Geometry, floor: Floor, size: tuple[float, float]) -> Geometry:
    """Return where the heads of the people who stand in a zone are seen.

    Someone may be in view whose feet are not. They belong to the zone at the nearest edge.
    """
    picture = shapely.box(0, 0, *size)
    to_feet = np.linalg.inv(floor.feet_to_heads)
    if not in_front(to_feet, shapely.get_coordinates(picture)).all():
        raise ValueError(
            "the floor's points make no sense for the whole picture: spread them wider"
        )
    feet = shapely.transform(picture, partial(project, to_feet))
    zone = _extend_past_edges(zone, size, 2 * max(*size, *np.abs(feet.bounds)))
    return shapely.transform(zone.intersection(feet), partial(project, floor.feet_to_heads))


def square_metres(heads: Geometry, floor: Floor) -> float:
    """Return the area of floor under a region of heads: infinite if it reaches the horizon."""
    if not in_front(floor.heads_to_metres, shapely.get_coordinates(heads)).all():
        return math.inf
    return shapely.transform(heads, partial(project, floor.heads_to_metres)).area


def coverage(region: Geometry, size: tuple[float, float], grid: Size) -> Array:
    """Return the exact share of each cell that lies in the region. The grid covers `size`."""
    region = shapely.transform(region, lambda points: points * np.divide(grid, size))
    shapely.prepare(region)
    x, y = np.meshgrid(np.arange(grid[0]), np.arange(grid[1]))
    shares = shapely.contains_xy(region, x + 0.5, y + 0.5).astype(np.float32)
    # Only cells near the outline need cutting.
    outline = shapely.union_all([part.boundary for part in shapely.get_parts(region) if part.area])
    band = outline.buffer(1, quad_segs=2)
    cut = shapely.contains_xy(band, x + 0.5, y + 0.5)
    boxes = shapely.box(x[cut], y[cut], x[cut] + 1, y[cut] + 1)
    shares[cut] = shapely.area(shapely.intersection(boxes, region))
    return shares
