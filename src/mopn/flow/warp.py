"""Moving an array along a flow field."""

import cv2

from mopn.arrays import Map, pixel_places, size_of


def warp(values: Map, flow: Map) -> Map:
    """Each pixel takes the value that lies `flow` pixels away from it."""
    places = pixel_places(size_of(flow)) + flow
    return cv2.remap(values, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
