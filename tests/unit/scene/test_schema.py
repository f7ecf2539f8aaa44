import numpy as np
import pytest
from scenes import box, camera, scene

import mopn

ZONE = {"name": "hall", "polygon": box(0, 200, 640, 480)}
LINE = {"name": "gate", "points": [[100, 300], [500, 300]], "inside": [0, 400]}
METRES = [[-3, 8], [3, 8], [3, 16], [-3, 16]]
FLOOR = {"image": camera()(METRES), "metres": METRES}
MANY = [*METRES, [0, 12], [1, 10]]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"zones": [ZONE]}, "unknown key 'zones'; did you mean 'zone'"),
        ({"zone": ZONE}, r"zone: expected tables headed \[\[zone\]\]"),
        (
            {"zone": [{"name": "a", "poligon": []}]},
            r"zone 1 \('a'\): unknown key 'poligon'; did you mean",
        ),
        ({"zone": [{"name": "a"}]}, r"zone 1 \('a'\): `polygon` is missing"),
        (
            {"zone": [ZONE | {"polygon": [[0, 0], [9, 9], [9, 0], [0, 9]]}]},
            r"'hall'.*crosses itself near \(4, 4\)",
        ),
        ({"zone": [ZONE | {"polygon": [[0, 0], [5, 5], [9, 9]]}]}, "'hall'.*not in one line"),
        ({"zone": [ZONE | {"polygon": [[0, 0, 1]]}]}, "'hall'.*polygon: expected points"),
        ({"zone": [ZONE | {"polygon": [[n, n * n] for n in range(2001)]}]}, "limit of 2000"),
        ({"zone": [ZONE | {"polygon": box(700, 0, 900, 50)}]}, "'hall'.*outside the 640x480"),
        ({"zone": [ZONE | {"name": "a\nb"}]}, "must be one line"),
        ({"zone": [ZONE, ZONE]}, "zone 2.*is repeated: it is taken by zone 1"),
        ({"zone": [ZONE | {"name": "Count"}]}, "taken by a column"),
        ({"zone": [ZONE | {"name": "gate_in"}], "line": [LINE]}, "line 1.*'gate_in' is repeated"),
        ({"line": [LINE | {"inside": [7, 300]}]}, "line 1.*`inside` lies on the line"),
        ({"line": [LINE | {"points": [[1, 1], [1, 1]]}]}, "line 1.*two points are the same"),
        (
            {"floor": FLOOR | {"metres": [[0, 0], [1, 1], [2, 2], [0, 5]]}},
            "floor: .*`metres` are collinear",
        ),
        ({"floor": FLOOR | {"metres": (100 * np.array(METRES)).tolist()}}, "must be in metres"),
        ({"floor": FLOOR | {"camera_height": 20}}, "floor: .*about 6.* not 20"),
        (
            {"zone": [ZONE], "ignore": [{"polygon": ZONE["polygon"]}]},
            "'hall'.*all of it is ignored",
        ),
        ({"floor": FLOOR | {"metres": METRES[:3]}}, "floor: .*have 4 and 3"),
        ({"floor": FLOOR | {"metres": [METRES[n] for n in (0, 1, 3, 2)]}}, "floor: .*same order"),
        (
            {"floor": {"image": camera()(MANY), "metres": [*METRES, [2, 14], [1, 10]]}},
            "floor: .*point 5",
        ),
        ({"floor": FLOOR | {"image": camera(1.7, 5)(METRES)}}, "floor: .*camera 1.7 m above"),
        (
            {"zone": [ZONE], "alert": [{"zone": "hal", "above": 2}]},
            "alert 1: there is no zone 'hal'",
        ),
        (
            {"zone": [ZONE], "alert": [{"zone": "hall", "above": 2, "unit": "per_m2"}]},
            r"alert 1: .*needs a \[floor\]",
        ),
        ({"alert": [{"above": 2, "clear": 3}]}, "alert 1: `clear` must not be higher"),
        ({"alert": [{"above": "nan"}]}, "alert 1: above: .*finite"),
    ],
)
def test_a_wrong_entry_is_named(tmp_path, entries, cause):
    with pytest.raises(mopn.MopnError, match=f"scene.toml: .*{cause}"):
        scene(tmp_path, **entries)
