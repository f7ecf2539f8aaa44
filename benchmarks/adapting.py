"""Adapt to each development camera from ten labelled frames, and score on its later frames.

python benchmarks/adapting.py [--only NAME] [--model M]

The ten are evenly spaced through Mall's training frames, or the first half of a PETS video.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cyclopts
import numpy as np
from accuracy import clips_of
from development_sets import data_folder

from mopn.datasets import public
from mopn.engines.options import EngineOptions
from mopn.evaluation.metrics import Scores, compare
from mopn.model.shipped import FAST_MODEL

FRAMES = 10


def halves(name, mall):
    if name == "Mall":
        return data_folder() / "mall/frames", mall.train[0], mall.test[0]
    (clip,) = clips_of(name, mall)
    frames = sorted(clip.heads)
    return (
        clip.footage,
        clip.only(frames[: len(frames) // 2]),
        clip.only(frames[len(frames) // 2 :]),
    )


def main(*, only: tuple[str, ...] = ("Mall", "PETS-S2L1", "PETS-S2L2"), model: Path = FAST_MODEL):
    mall = public.mall(data_folder() / "mall")
    for name in only:
        source, first, second = halves(name, mall)
        frames = ((np.arange(FRAMES) + 0.5) * len(first.heads) / FRAMES).astype(int).tolist()
        rows = [f"{frame},{x:.1f},{y:.1f}" for frame in frames for x, y in first.heads[frame]]
        with tempfile.TemporaryDirectory() as folder:
            labels, adapted = Path(folder, "labels.csv"), Path(folder, "camera.mopn")
            labels.write_text("\n".join(["frame,x,y", *rows]))
            began = time.monotonic()
            command = ["adapt", source, "--labels", labels, "-o", adapted, "--model", model]
            subprocess.run([sys.executable, "-m", "mopn", *command], check=True)
            seconds = time.monotonic() - began
            scores = Scores.of(list(compare(EngineOptions(model=adapted).engine(), [second], mall)))
        print(
            f"{name}: {seconds:.0f} s, MAE {scores.mae:.2f} ({scores.relative_error:.1%}), "
            f"bias {scores.bias:+.2f}",
            flush=True,
        )


if __name__ == "__main__":
    cyclopts.run(main)
