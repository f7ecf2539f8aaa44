"""Finds the floor plane, and the plane of the heads above it, from points on the floor."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import Array, Homography, Mask, Points
from mopn.scene.schema import FloorPoints

MISMATCH = "no camera sees a floor like that: are `image` and `metres` in the same order?"


@dataclass(frozen=True)
class FloorSettings:
    """How the camera is found, and which floors are refused. Focal lengths are in picture widths.

    The lens is the one with the least sum of squared errors, each in units of its sigma. A smaller
    sigma trusts that evidence more.
    """

    min_focal: float = 0.25
    """The widest lens that is tried."""
    max_focal: float = 12
    """The longest lens that is tried."""
    focal_steps: int = 800
    """How many lenses are tried."""
    usual_focal: float = 1.0
    """A view of 53 degrees. It decides where the points say little about the lens."""
    focal_sigma: float = 0.7
    """Of the log of the focal length over the usual one."""
    skew_sigma: float = 0.02
    """Of how far the floor's axes are from equal and at right angles."""
    height_sigma: float = 0.01
    """Of the log of the camera's height over the stated one."""
    max_skew: float = 0.5
    """With more, the points are taken to be in the wrong order."""
    max_height_error: float = 0.35
    """The log of a ratio. With more, the points contradict the stated height."""
    max_height_m: float = 200
    """A camera that is found higher suggests that the points are not in metres."""
    min_clearance_m: float = 0.6
    """Above the heads. From any lower, all of them lie along the horizon."""
    max_reprojection_error: float = 0.03
    """As a share of the picture's width. With more, the points are not on one plane."""


FLOOR = FloorSettings()


def _homogeneous(homography: Homography, points: Points) -> Array:
    return np.column_stack([points, np.ones(len(points))]) @ homography.T


def project(homography: Homography, points: Points) -> Points:
    projected = _homogeneous(homography, points)
    return projected[:, :2] / projected[:, 2:]


def in_front(homography: Homography, points: Points) -> Mask:
    """Tell which points can be projected without going through infinity."""
    return _homogeneous(homography, points)[:, 2] > 0


def _fit_homography(metres: Points, image: Points, width: float) -> Homography:
    """Map metres to the picture, scaled so that the visible floor is in front."""
    homography, _ = cv2.findHomography(metres, image)
    if homography is None or not in_front(homography, metres).all():
        raise ValueError(MISMATCH)
    errors = np.linalg.norm(project(homography, metres) - image, axis=1)
    if errors.max() > FLOOR.max_reprojection_error * width:
        raise ValueError(
            f"the points do not agree on one flat floor: point {errors.argmax() + 1} "
            f"is {errors.max():.0f} pixels from where the others put it"
        )
    return homography


class _Pose(NamedTuple):
    """Where the camera would be, if it had a certain lens."""

    up: Array  # a metre upwards, in the picture's homogeneous coordinates
    height: float  # metres
    skew: float  # 0 if that lens makes the floor's axes equal and at right angles


def _pose_for(to_image: Homography, size: tuple[float, float], focal: float) -> _Pose:
    intrinsics = np.array(
        [[focal * size[0], 0, size[0] / 2], [0, focal * size[0], size[1] / 2], [0, 0, 1]]
    )
    x_axis, y_axis, origin = np.linalg.solve(intrinsics, to_image).T
    lengths = np.linalg.norm([x_axis, y_axis], axis=1)
    metre = np.sqrt(lengths.prod())
    up = np.cross(x_axis, y_axis)
    up *= -np.sign(up @ origin) / np.linalg.norm(up)
    skew = np.hypot(x_axis @ y_axis / lengths.prod(), np.log(lengths[0] / lengths[1]))
    return _Pose(up=intrinsics @ up * metre, height=-up @ origin / metre, skew=skew)


def _likeliest_pose(
    to_image: Homography, size: tuple[float, float], stated_height: float | None
) -> _Pose:
    def error(focal: float) -> float:
        pose = _pose_for(to_image, size, focal)
        return math.hypot(
            pose.skew / FLOOR.skew_sigma,
            np.log(pose.height / (stated_height or pose.height)) / FLOOR.height_sigma,
            np.log(focal / FLOOR.usual_focal) / FLOOR.focal_sigma,
        )

    focals = np.geomspace(FLOOR.min_focal, FLOOR.max_focal, FLOOR.focal_steps)
    return _pose_for(to_image, size, min(focals, key=error))


def _check_pose(pose: _Pose, points: FloorPoints) -> None:
    """Refuse floor points that put the camera where it cannot be."""
    stated = points.camera_height
    if pose.skew > FLOOR.max_skew:
        raise ValueError(MISMATCH)
    if stated and abs(math.log(pose.height / stated)) > FLOOR.max_height_error:
        raise ValueError(
            f"the points put the camera about {pose.height:.1f} m up, "
            f"not {stated:g}: check the metres and `camera_height`"
        )
    height = stated or pose.height
    if height < points.head_height + FLOOR.min_clearance_m:
        raise ValueError(
            f"the points put the camera {height:.1f} m above the floor, too low to "
            "place people by their heads"
        )
    if pose.height > FLOOR.max_height_m and not stated:
        raise ValueError(
            f"the points put the camera {pose.height:.0f} m up: `metres` must be in metres; "
            "if it is that high, give `camera_height`"
        )


class Floor:
    """Maps between the scene's pixels and metres, for feet and for heads.

    Points on a plane also give the camera's place, if its lens is central. The homographies measure
    from the middle of the points, because map coordinates would lose precision in them.
    """

    def __init__(self, points: FloorPoints, size: tuple[float, float]):
        metres = np.array(points.metres)
        self._middle = metres.mean(axis=0)
        self.to_image = _fit_homography(metres - self._middle, np.array(points.image), size[0])
        pose = _likeliest_pose(self.to_image, size, points.camera_height)
        _check_pose(pose, points)
        self.camera_height = points.camera_height or pose.height
        head = pose.up * points.head_height * pose.height / self.camera_height
        to_heads = self.to_image + np.outer(head, [0, 0, 1])
        self.heads_to_metres = np.linalg.inv(to_heads)
        self.feet_to_heads = to_heads @ np.linalg.inv(self.to_image)

    def under(self, heads: Points) -> Points:
        """Return where these heads stand, in the scene file's own metres. NaN above the horizon."""
        metres = np.full(heads.shape, np.nan)
        on_floor = in_front(self.heads_to_metres, heads)
        metres[on_floor] = project(self.heads_to_metres, heads[on_floor]) + self._middle
        return metres
