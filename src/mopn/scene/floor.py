"""The floor plane, and the plane of the heads above it."""

import math

import cv2
import numpy as np

from mopn.arrays import Map, Points
from mopn.scene.schema import FloorPoints

USUAL_FOCAL = 1.0  # picture widths: a view of 53 degrees
FOCALS = np.geomspace(0.25, 12, 800)
# How far off each may plausibly be: the floor's right angles, a stated height, the usual lens.
SKEW_DOUBT, HEIGHT_DOUBT, FOCAL_DOUBT = 0.02, 0.01, 0.7
MOST_SKEW, MOST_MISHEIGHT, HIGHEST = 0.5, 0.35, 200
MISMATCH = "no camera sees a floor like that: are `image` and `metres` in the same order?"
MISFIT = 0.03  # of the picture's width
CLEARANCE = 0.6  # metres; from any lower, all heads lie along the horizon


def _homogeneous(homography: Map, points: Points) -> Map:
    return np.column_stack([points, np.ones(len(points))]) @ homography.T


def project(homography: Map, points: Points) -> Points:
    moved = _homogeneous(homography, points)
    return moved[:, :2] / moved[:, 2:]


def in_front(homography: Map, points: Points) -> Map:
    """Which points do not go through infinity."""
    return _homogeneous(homography, points)[:, 2] > 0


def _fit(points: FloorPoints, width: float) -> Map:
    """From metres to the picture, scaled so that the visible floor is in front."""
    image, metres = np.array(points.image), np.array(points.metres)
    metres -= metres.mean(axis=0)  # only distances matter, and map coordinates would lose precision
    homography, _ = cv2.findHomography(metres, image)
    if homography is None or not in_front(homography, metres).all():
        raise ValueError(MISMATCH)
    misses = np.linalg.norm(project(homography, metres) - image, axis=1)
    if misses.max() > MISFIT * width:
        raise ValueError(
            f"the points do not agree on one flat floor: point {misses.argmax() + 1} "
            f"is {misses.max():.0f} pixels from where the others put it"
        )
    return homography


def _camera(to_image: Map, size: tuple[float, float], focal: float) -> tuple[Map, float, float]:
    """For one lens: a metre upwards as the picture sees it, the camera's height, and the skew."""
    lens = np.array(
        [[focal * size[0], 0, size[0] / 2], [0, focal * size[0], size[1] / 2], [0, 0, 1]]
    )
    east, north, origin = np.linalg.solve(lens, to_image).T
    lengths = np.linalg.norm([east, north], axis=1)
    metre, up = np.sqrt(lengths.prod()), np.cross(east, north)
    up *= -np.sign(up @ origin) / np.linalg.norm(up)
    skew = np.hypot(east @ north / lengths.prod(), np.log(lengths[0] / lengths[1]))
    return lens @ up * metre, -up @ origin / metre, skew


class Floor:
    """Points on a plane also give the camera's place, if its lens is central."""

    def __init__(self, points: FloorPoints, size: tuple[float, float]):
        self.to_image = _fit(points, size[0])

        def doubt(focal: float) -> float:
            _, height, skew = _camera(self.to_image, size, focal)
            misheight = np.log(height / (points.camera_height or height))
            unusual = np.log(focal / USUAL_FOCAL)
            return math.hypot(skew / SKEW_DOUBT, misheight / HEIGHT_DOUBT, unusual / FOCAL_DOUBT)

        up, found, skew = _camera(self.to_image, size, min(FOCALS, key=doubt))
        self.camera_height = points.camera_height or found
        if skew > MOST_SKEW:
            raise ValueError(MISMATCH)
        if points.camera_height and abs(math.log(found / points.camera_height)) > MOST_MISHEIGHT:
            raise ValueError(
                f"the points put the camera about {found:.1f} m up, "
                f"not {points.camera_height:g}: check the metres and `camera_height`"
            )
        if self.camera_height < points.head_height + CLEARANCE:
            raise ValueError(
                f"the points put the camera {self.camera_height:.1f} m above the floor, too low to "
                "place people by their heads"
            )
        if found > HIGHEST and not points.camera_height:
            raise ValueError(
                f"the points put the camera {found:.0f} m up: `metres` must be in metres; "
                "if it is that high, give `camera_height`"
            )
        head = up * points.head_height * found / self.camera_height
        to_heads = self.to_image + np.outer(head, [0, 0, 1])
        self.heads_to_metres = np.linalg.inv(to_heads)
        self.feet_to_heads = to_heads @ np.linalg.inv(self.to_image)
