"""One camera's footage, whole and in files, and a scene for it."""

import markers
import numpy as np
from footage import encode
from scenes import box, scene

SIZE = (320, 240)
RATE = 5
SECONDS = 24
GATE = {"name": "gate", "points": [[320, 0], [320, 480]], "inside": [600, 240]}
SMALL = ("--megapixels", 0.0768)


def walkers(frame):
    """Three lanes cross the middle in turn. From second 6 to 15, three more people stand by."""
    places = [((40 * lane + 9 * frame) % 280 + 20, 30 + 55 * lane) for lane in range(3)]
    places[1] = (SIZE[0] - places[1][0], places[1][1])
    return places + [(40 + 30 * n, 195) for n in range(3 * (6 <= frame / RATE < 15))]


def film(path, since=0, until=SECONDS, size=SIZE, rate=RATE, **how):
    """Those seconds of the footage."""
    frames = np.arange(since * rate, until * rate) * RATE / rate
    scale = np.divide(size, SIZE)
    pictures = [
        markers.picture(walkers(n) * scale, size, diameter=round(8 * scale[1])) for n in frames
    ]
    for picture in pictures:  # sharp edges that stay, or the view would seem to blur as people pass
        is_floor = (picture[..., 0] == picture[..., 1]) & (picture[..., 0] > 50)
        picture[is_floor & (np.arange(size[0]) % 16 < 2)] = 230
    path.parent.mkdir(parents=True, exist_ok=True)
    settings = {"preset": "ultrafast", "qp": "12", "g": "10"}
    return encode(path, pictures, rate=rate, settings=settings, **how)


def write_scene(folder, zone="west"):
    """Its alert holds for longer than a four-second file."""
    folder.mkdir(parents=True, exist_ok=True)
    zones = [{"name": zone, "polygon": box(0, 0, 320, 480)}]
    scene(folder, zone=zones, line=[GATE], alert=[{"above": 4.5, "seconds": 5}])
    return folder / "scene.toml"


def blank(path, seconds=2, rate=RATE, **how):
    """A tiny video, for tests of times alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pictures = [np.full((32, 32, 3), n % 200, np.uint8) for n in range(round(seconds * rate))]
    return encode(path, pictures, rate=rate, **how)
