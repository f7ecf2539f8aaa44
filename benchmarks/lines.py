"""Count people across lines, and in zones, and compare with the labelled identities.

python benchmarks/lines.py [--model M] [--fps N] [--tuning]

MOPN_DATA names a folder that holds `pets2009` and `tud`.
"""

from pathlib import Path

import cyclopts
import numpy as np
import shapely
from development_sets import VIDEOS, data_folder, labelled_heads, scene_of

import mopn

# Fixed before anything was measured, and never tuned on.
LINES = {
    "PETS-S2L1": [[(520, 60), (520, 420)], [(180, 120), (300, 420)], [(380, 210), (760, 210)]],
    "PETS-S2L2": [[(400, 60), (400, 480)], [(610, 60), (560, 480)], [(150, 200), (760, 170)]],
    "TUD": [[(260, 0), (260, 300)], [(470, 0), (470, 300)]],
}
TUNING_LINES = {
    "PETS-S2L1": [[(x, 40), (x - 20, 560)] for x in (130, 330, 460, 600, 680)]
    + [[(0, y), (768, y + 10)] for y in (150, 260)],
    "PETS-S2L2": [[(x, 40), (x + 20, 560)] for x in (120, 220, 310, 480, 660)]
    + [[(0, y), (768, y + 10)] for y in (130, 260)],
    "TUD": [[(x, 0), (x, 300)] for x in (110, 180, 360, 550)],
}


def true_crossings(heads, line):
    """Count how often a labelled head steps over the segment: to its right, and to its left."""
    start, end = np.array(line)
    totals = [0, 0]
    for identity in np.unique(heads[:, 1]):
        path = heads[heads[:, 1] == identity, 2:]
        offsets = path - start
        right = (end - start)[0] * offsets[:, 1] > (end - start)[1] * offsets[:, 0]
        for step in np.flatnonzero(right[1:] != right[:-1]):
            crossed = shapely.LineString(path[step : step + 2]).intersects(shapely.LineString(line))
            totals[0 if right[step + 1] else 1] += crossed
    return totals


def scene_with(size, lines):
    """Make a scene of the lines, with the left and right halves of the picture as zones."""
    width, height = size
    return scene_of(
        size=size,
        line=[
            {"name": n, "points": [[x0, y0], [x1, y1]], "inside": [x0 - (y1 - y0), y0 + (x1 - x0)]}
            for n, ((x0, y0), (x1, y1)) in enumerate(lines)
        ],
        zone=[
            {"name": name, "polygon": [[left, 0], [right, 0], [right, height], [left, height]]}
            for name, left, right in (("left", 0, width / 2), ("right", width / 2, width))
        ],
    )


def main(*, model: Path | None = None, fps: float | None = None, tuning: bool = False):
    counter = mopn.Counter(model)
    missed = crossings = 0
    for name, lines in (TUNING_LINES if tuning else LINES).items():
        heads = labelled_heads(name)
        results = list(counter.stream(data_folder() / VIDEOS[name][0], fps=fps))
        readings = list(scene_with(results[0].size, lines).read(results))
        for line, counted in zip(lines, readings[-1].lines.values(), strict=True):
            truth = true_crossings(heads, line)
            print(f"{name} {line}: in and out {list(counted)}, truly {truth}")
            missed += np.abs(np.subtract(counted, truth)).sum()
            crossings += sum(truth)
        on_the_left = heads[:, 2] < results[0].size[0] / 2
        for zone, inside in (("left", on_the_left), ("right", ~on_the_left)):
            mean = np.mean([reading.zones[zone].count for reading in readings])
            truth = inside.sum() / (heads[:, 0].max() + 1)
            print(
                f"{name}, {zone} half: mean {mean:.2f}, truly {truth:.2f} ({mean / truth - 1:+.0%})"
            )
    print(f"Summed error: {missed} of {crossings} crossings ({missed / crossings:.0%})")


if __name__ == "__main__":
    cyclopts.run(main)
