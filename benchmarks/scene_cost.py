"""How much ten zones and five lines slow `mopn count`, in turns with plain counting.

python benchmarks/scene_cost.py VIDEO
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import cyclopts

from mopn.video.source import open_source


def busy_scene(width, height):
    text = f"size = [{width}, {height}]\n"
    for n in range(10):
        left, right = n * width / 10, (n + 1) * width / 10
        corners = [
            [left, 0],
            [right, 0],
            [(left + right) / 2, height / 2],
            [right, height],
            [left, height],
        ]
        text += f'[[zone]]\nname = "zone {n}"\npolygon = {corners}\n'
    for n in range(5):
        x = (n + 1) * width / 6
        text += (
            f'[[line]]\nname = "line {n}"\npoints = [[{x}, 0], [{x}, {height}]]\ninside = [0, 0]\n'
        )
    return text


def rate(*arguments):
    command = [sys.executable, "-m", "mopn", "count", *arguments]
    summary = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.search(r"at ([\d.]+) a second", summary)[1])


def main(video: Path, *, rounds: int = 3):
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "scene.toml")
        scene.write_text(busy_scene(*next(iter(open_source(video))).size))
        rates = [(rate(video), rate(video, "--scene", scene)) for _ in range(rounds)]
    plain, with_scene = map(median, zip(*rates, strict=True))
    print(
        f"{plain:.1f} frames a second plain, {with_scene:.1f} with the scene: "
        f"{1 - with_scene / plain:.1%} slower"
    )


if __name__ == "__main__":
    cyclopts.run(main)
