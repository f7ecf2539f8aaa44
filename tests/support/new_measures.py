"""`mopn` with three more measures, and a scene that gives each of them something to measure."""

from reports import rows_of
from scenes import box, scene

ZONES = [
    {"name": "west", "polygon": box(0, 0, 320, 480)},
    {"name": "east", "polygon": box(320, 0, 640, 480)},
]
GATE = {"name": "gate", "points": [[320, 200], [320, 480]], "inside": [600, 0]}
# A program that declares a measure of each scope, and is otherwise `mopn`.
WITH_NEW_MEASURES = """
import runpy

from mopn.scene.measures import MEASURES, Measure

MEASURES.append(Measure(
    kind="seats", scope="zone", unit="seats", column="{}_seats", label="{} seats", decimals=1,
    value=lambda reading, zone: 12.5 if zone == "west" else None,
))
MEASURES.append(Measure(
    kind="noise", scope="picture", unit="dB", column="noise", label="Noise", decimals=2,
    value=lambda reading, _: 61.25,
))
MEASURES.append(Measure(
    kind="tolls", scope="line", unit="coins", column="{}_tolls", label="{} tolls", decimals=0,
    rollup="sum", value=lambda reading, _: 700, added=lambda reading, _: 2,
))
if __name__ == "__main__":
    runpy.run_module("mopn", run_name="__main__")
"""


def other_measures(report):
    """The cells of the report's table, by the measure's label."""
    return {label: cells for label, *cells in rows_of(report, "measures")}


def write_program(folder):
    """Writes the program, whose path it gives, and the scene."""
    scene(folder, zone=ZONES, line=[GATE])
    (folder / "extended.py").write_text(WITH_NEW_MEASURES)
    return folder / "extended.py"
