"""Polygons: where in the picture a zone's heads are, and how much of each cell it covers."""

import math
from functools import partial

import numpy as np
import shapely
from shapely import Geometry

from mopn.arrays import Map, Size
from mopn.scene.floor import Floor, in_front, project

EDGE = 1.5  # pixels: a corner this near the picture's edge was meant to be on it


def _continued(zone: Geometry, size: tuple[float, float], reach: float) -> Geometry:
    """The zone goes on outwards wherever it meets the picture's edge."""
    zone = zone.intersection(shapely.box(EDGE, EDGE, size[0] - EDGE, size[1] - EDGE))
    for axis in (0, 1):
        strips = [zone]
        for edge, outward in ((EDGE, -reach), (size[axis] - EDGE, reach)):
            ends = np.array([(edge, -2 * reach), (edge, 2 * reach)])[:, :: -1 if axis else 1]
            for part in shapely.get_parts(zone.intersection(shapely.LineString(ends))):
                if part.length:
                    met = shapely.get_coordinates(part)
                    strips.append(
                        shapely.MultiPoint([*met, *(met + np.eye(2)[axis] * outward)]).envelope
                    )
        zone = shapely.union_all(strips)
    return zone


def heads_above(zone: Geometry, floor: Floor, size: tuple[float, float]) -> Geometry:
    """Where the heads of the people who stand in a zone are seen.

    Someone may be in view whose feet are not. They belong to the zone at the nearest edge.
    """
    picture, to_feet = shapely.box(0, 0, *size), np.linalg.inv(floor.feet_to_heads)
    if not in_front(to_feet, shapely.get_coordinates(picture)).all():
        raise ValueError(
            "the floor's points make no sense for the whole picture: spread them wider"
        )
    feet = shapely.transform(picture, partial(project, to_feet))
    zone = _continued(zone, size, 2 * max(*size, *np.abs(feet.bounds)))
    return shapely.transform(zone.intersection(feet), partial(project, floor.feet_to_heads))


def square_metres(heads: Geometry, floor: Floor) -> float:
    """The floor under a region of heads. It is endless if the region reaches the horizon."""
    if not in_front(floor.heads_to_metres, shapely.get_coordinates(heads)).all():
        return math.inf
    return shapely.transform(heads, partial(project, floor.heads_to_metres)).area


def coverage(region: Geometry, size: tuple[float, float], cells: Size) -> Map:
    """The exact share of each cell that lies in the region. The cells cover `size`."""
    region = shapely.transform(region, lambda points: points * np.divide(cells, size))
    shapely.prepare(region)
    x, y = np.meshgrid(np.arange(cells[0]), np.arange(cells[1]))
    shares = shapely.contains_xy(region, x + 0.5, y + 0.5).astype(np.float32)
    # Only cells near the outline need cutting.
    outline = shapely.union_all([part.boundary for part in shapely.get_parts(region) if part.area])
    band = outline.buffer(1, quad_segs=2)
    cut = shapely.contains_xy(band, x + 0.5, y + 0.5)
    boxes = shapely.box(x[cut], y[cut], x[cut] + 1, y[cut] + 1)
    shares[cut] = shapely.area(shapely.intersection(boxes, region))
    return shares
