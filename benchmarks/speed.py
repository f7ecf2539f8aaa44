"""Time mopn beside its peers, then each of its interfaces.

python benchmarks/speed.py [VIDEO] --peers PYTHON [--only peers|interfaces] [--hour]
"""

import tempfile
from pathlib import Path
from typing import Literal

import cyclopts
from comparison import compare
from interfaces import time_interfaces

from mopn.datasets.synthetic.plaza import DEMO_SEED, Plaza, write_clip


def main(
    video: Path | None = None,
    /,
    *,
    peers: Path,
    only: Literal["peers", "interfaces"] | None = None,
    rounds: int = 3,
    hour: bool = False,
):
    """Without VIDEO, a rendered clip is used. `peers` is the Python of their environment."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if video is None:
            write_clip(Plaza(DEMO_SEED), video := folder / "rendered.mp4", 400, 25)
        if only != "interfaces":
            compare(video, peers.absolute(), folder, rounds)
        if only != "peers":
            time_interfaces(video, folder, hour)


if __name__ == "__main__":
    cyclopts.run(main)
