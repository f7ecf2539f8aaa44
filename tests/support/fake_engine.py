"""An engine with no network: it finds one person on each magenta marker that `markers` draws."""

from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import size_of
from mopn.model.file import ModelFile
from mopn.model.prediction import (
    DENSITY,
    LOG_HEIGHT,
    UP_Y,
    USUAL_HEIGHT_PX,
    ZOOM_OUTPUTS,
    Prediction,
)
from mopn.model.presets import CAREFUL, FAST
from mopn.model.spec import PoseRegressors, PoseSearch, Regressor, ScaleSearch

LOG_ASPECT = "log_aspect"
FEATURES = (*ZOOM_OUTPUTS, LOG_ASPECT)
MIN_MAGENTA = 140  # of 255: how far red and blue must both be above green
MIN_DIAMETER_PX = 3  # a smaller marker is missed, as a network misses people who are too small
MAX_DIAMETER_PX = 150  # on tiles, a larger marker is counted twice, as a huge face may be
HEIGHT_IN_DIAMETERS = 6  # how tall a marker's person is taken to be
# One person, along each axis. These are 64ths, so densities add up with no rounding error.
TENT = np.float32([*range(1, 9), *range(7, 0, -1)]) / 64
# The feature map's channels are the density and the logarithm of people's height.
SPEC = FAST.with_scale(
    search=ScaleSearch(height_regressor=Regressor(slopes=(0, 1), offset=0)), crops_letterbox=True
)


class Decoding(NamedTuple):
    """One call of `FakeEngine.decode`."""

    size: tuple
    state: list | None
    motion: list | None
    prediction: Prediction


def _components(picture):
    """Gives OpenCV's statistics of each magenta blob, and its centre."""
    red, green, blue = cv2.split(picture)
    is_marker = cv2.subtract(cv2.min(red, blue), green) > MIN_MAGENTA
    _, _, stats, centres = cv2.connectedComponentsWithStats(is_marker.astype(np.uint8))
    return stats[1:], centres[1:]


def find_markers(picture):
    """Gives each marker's centre (x, y) and diameter, in pixels."""
    stats, centres = _components(picture)
    diameters = 2 * np.sqrt(stats[:, cv2.CC_STAT_AREA] / np.pi)
    is_seen = diameters >= MIN_DIAMETER_PX
    return centres[is_seen], diameters[is_seen]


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


class FakeTileEngine(FakeEngine):
    """Sees tiles, as the careful model does. It undercounts turned or narrow people."""

    def __init__(self, spec=CAREFUL):
        super().__init__(spec)

    def extract(self, picture):
        self.extracted.append(size_of(picture))
        return lambda: picture

    def decode(self, picture, state=None, motion=None):
        outputs = _outputs(picture, self.spec.architecture.density_stride)
        return Prediction({name: outputs[name] for name in ZOOM_OUTPUTS}, state=[])


def _reading(channel, offset=0):
    return Regressor(slopes=tuple(np.eye(len(FEATURES))[FEATURES.index(channel)]), offset=offset)


class FakePoseEngine(FakeEngine):
    """Sees whole frames, and undercounts turned or narrow people. Its features say so."""

    def __init__(self):
        regressors = PoseRegressors(**{name: _reading(name) for name in (UP_Y, LOG_ASPECT)})
        search = ScaleSearch(height_regressor=_reading(LOG_HEIGHT, np.log(USUAL_HEIGHT_PX)))
        super().__init__(SPEC.with_scale(search=search, pose=PoseSearch(regressors=regressors)))

    def extract(self, picture):
        self.extracted.append(size_of(picture))
        outputs = _outputs(picture, self.spec.architecture.density_stride)
        return lambda: [np.stack(list(outputs.values()))[None]]


def _outputs(picture, stride):
    """Gives the density, and how tall, turned and narrow each marker's person is."""
    cells = (picture.shape[0] // stride, picture.shape[1] // stride)
    outputs = {name: np.zeros(cells, np.float32) for name in FEATURES}
    for centre, (width, height) in zip(*_marker_boxes(picture), strict=True):
        x, y = np.rint(centre).astype(int)
        up_x, up_y = _up(picture, x, y, max(width, height))
        across, along = (height, width) if up_x else (width, height)
        people = 1 if up_y == -1 and across > 0.7 * along else 0.6
        if across > MAX_DIAMETER_PX:
            people *= 2
        outputs[DENSITY] += people * density_of(centre[None], size_of(picture), stride)
        around = np.s_[
            max(y // stride - 2, 0) : y // stride + 3, max(x // stride - 2, 0) : x // stride + 3
        ]
        outputs[LOG_HEIGHT][around] = np.log(HEIGHT_IN_DIAMETERS * along / USUAL_HEIGHT_PX)
        outputs[UP_Y][around] = up_y
        outputs[LOG_ASPECT][around] = np.log(across / along)
    return outputs


def _marker_boxes(picture):
    """Gives each marker's centre, and its width and height."""
    stats, centres = _components(picture)
    sizes = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
    is_seen = sizes.max(axis=1) >= MIN_DIAMETER_PX
    return centres[is_seen], sizes[is_seen]


def _up(picture, x, y, diameter):
    """Points away from a marker's dark body; or up, if that is out of the tile."""
    for across, down in ((0, -1), (1, 0), (0, 1), (-1, 0)):
        body_x, body_y = x - 2 * diameter * across, y - 2 * diameter * down
        is_in = 0 <= body_y < picture.shape[0] and 0 <= body_x < picture.shape[1]
        if is_in and 20 < picture[body_y, body_x].max() < 55:
            return across, down
    return 0, -1
