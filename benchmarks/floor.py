"""People per square metre from PETS's labelled heads, against that from their feet.

python benchmarks/floor.py

The scene gets four floor points. The truth uses the camera's whole Tsai calibration.
"""

from xml.etree import ElementTree

import numpy as np
import shapely
from development_sets import data_folder, labelled_heads, labelled_points, scene_of
from scipy.spatial.transform import Rotation

import mopn
from mopn.datasets.targets import density_target

SIZE = (768, 576)
FLOOR = [[-14, -13], [-14, -5], [-4, -4], [-5, -13]]
ZONES = {
    "near": [[-15, -14], [-15, -6], [-9, -6], [-9, -14]],
    "middle": [[-9, -13], [-9, -2], [-3, -2], [-3, -13]],
    "far": [[-3, -12], [-3, 0], [4, 0], [4, -12]],
}


def to_pixels(metres):
    """Project points on the floor into the picture, with the Tsai calibration."""
    root = ElementTree.parse(data_folder() / "pets2009/calibration.xml").getroot()
    tsai = {name: float(value) for part in root for name, value in part.attrib.items()}
    turn = Rotation.from_euler("xyz", [tsai["rx"], tsai["ry"], tsai["rz"]])
    points = turn.apply(1000.0 * np.pad(metres, [(0, 0), (0, 1)]))
    points += [tsai["tx"], tsai["ty"], tsai["tz"]]
    distorted = ideal = tsai["focal"] * points[:, :2] / points[:, 2:]
    for _ in range(20):
        distorted = ideal / (1 + tsai["kappa1"] * (distorted**2).sum(axis=1, keepdims=True))
    return distorted * (tsai["sx"] / tsai["dpx"], 1 / tsai["dpy"]) + (tsai["cx"], tsai["cy"])


def densities(name):
    """Yield each zone with its mean people per square metre, from heads and from feet."""
    scene = scene_of(
        size=SIZE,
        floor={"image": to_pixels(FLOOR).round().tolist(), "metres": FLOOR},
        zone=[
            {"name": zone, "polygon": to_pixels(at).round().tolist()} for zone, at in ZONES.items()
        ],
    )
    heads = labelled_heads(name)
    frames = heads[:, 0].max() + 1
    density = density_target(heads[:, 2:], SIZE, 4, 4) / frames
    (reading,) = scene.read([mopn.Result(0, 0, None, SIZE, SIZE, density.sum(), density, None)])
    feet = labelled_points(name, down=1)[:, 2:]
    for zone, corners in ZONES.items():
        floor = shapely.Polygon(corners)
        drawn = shapely.transform(floor.segmentize(0.5), to_pixels)
        standing = shapely.contains_xy(drawn, feet).sum()
        yield zone, reading.zones[zone].per_m2, standing / frames / floor.area


if __name__ == "__main__":
    for video in ("PETS-S2L1", "PETS-S2L2"):
        for zone, by_heads, by_feet in densities(video):
            print(
                f"{video}, {zone}: {by_heads:.4f} by heads, "
                f"{by_feet:.4f} by feet ({by_heads / by_feet - 1:+.1%})"
            )
