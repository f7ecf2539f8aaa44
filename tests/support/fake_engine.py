"""An engine with no network: it finds one person on each magenta marker that `markers` draws."""

from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import size_of
from mopn.model.file import ModelFile
from mopn.model.prediction import DENSITY, Prediction
from mopn.model.presets import FAST
from mopn.model.spec import HeightRegressor, ScaleSearch

MIN_MAGENTA = 140  # of 255: how far red and blue must both be above green
MIN_DIAMETER_PX = 3  # a smaller marker is missed, as a network misses people who are too small
HEIGHT_IN_DIAMETERS = 6  # how tall a marker's person is taken to be
# One person, along each axis. These are 64ths, so densities add up with no rounding error.
TENT = np.float32([*range(1, 9), *range(7, 0, -1)]) / 64
# The feature map's channels are the density and the logarithm of people's height.
SPEC = FAST.with_search(ScaleSearch(height_regressor=HeightRegressor(slopes=(0, 1), offset=0)))


class Decoding(NamedTuple):
    """One call of `FakeEngine.decode`."""

    size: tuple
    state: list | None
    motion: list | None
    prediction: Prediction


def find_markers(picture):
    """Gives each marker's centre (x, y) and diameter, in pixels."""
    red, green, blue = cv2.split(picture)
    is_marker = cv2.subtract(cv2.min(red, blue), green) > MIN_MAGENTA
    _, _, stats, centres = cv2.connectedComponentsWithStats(is_marker.astype(np.uint8))
    diameters = 2 * np.sqrt(stats[1:, cv2.CC_STAT_AREA] / np.pi)
    is_seen = diameters >= MIN_DIAMETER_PX
    return centres[1:][is_seen], diameters[is_seen]


def density_of(centres, size, stride):
    """Draws exactly one person at each centre, or as near to it as the edges allow."""
    side = len(TENT)
    per_pixel = np.zeros(size[::-1], np.float32)
    for corner in np.rint(centres).astype(int) - side // 2:
        left, top = np.clip(corner, 0, np.subtract(size, side))
        per_pixel[top : top + side, left : left + side] += np.outer(TENT, TENT)
    cells = (size[0] // stride, size[1] // stride)
    return cv2.resize(per_pixel, cells, interpolation=cv2.INTER_AREA) * stride**2


class FakeEngine:
    """Implements `mopn.engines.base.Engine`. State and motion are recorded, and change nothing."""

    def __init__(self, spec=SPEC):
        self.spec = spec
        self.extracted = []  # the size of each picture
        self.decoded = []

    @classmethod
    def for_options(cls, options):
        """Obeys the size and the key frames of `EngineOptions`, and reads no model file."""
        spec = ModelFile(SPEC, card=None, graphs=None, weights={}).at_size(options.megapixels).spec
        return cls(spec.on_every_frame() if options.every_frame else spec)

    def for_lone_pictures(self):
        return self

    def extract(self, picture):
        self.extracted.append(size_of(picture))
        centres, diameters = find_markers(picture)
        density = density_of(centres, size_of(picture), self.spec.architecture.density_stride)
        log_height = np.log(HEIGHT_IN_DIAMETERS * diameters).mean() if len(diameters) else 0
        feature_map = np.stack([density, np.full_like(density, log_height)])[None]
        return lambda: [feature_map]

    def feature_maps(self, features):
        return features

    def decode(self, features, state=None, motion=None):
        density = features[0][0, 0].copy()
        prediction = Prediction({DENSITY: density}, state=[density.copy()])
        stride = self.spec.architecture.density_stride
        size = tuple(stride * cells for cells in size_of(density))
        self.decoded.append(Decoding(size, state, motion, prediction))
        return prediction
