"""Count real footage that a model never trained on, and compare with its labels.

python benchmarks/accuracy.py [--model M] [--only NAME ...]

MOPN_DATA names a folder that holds `mall`, `pets2009` and `tud`.
"""

import os
from itertools import islice
from pathlib import Path

import cyclopts
import numpy as np

import mopn
from mopn.labels.layout import read_matlab

MALL_TRAINING_FRAMES = 800
VIDEOS = {
    "PETS-S2L1": ("pets2009/S2L1.avi", "pets2009/S2L1.gt.txt"),
    "PETS-S2L2": ("pets2009/S2L2.mp4", "pets2009/S2L2.gt.txt"),
    "TUD": ("tud/stadtmitte.mp4", "tud/stadtmitte.gt.txt"),
}
NAMES = (*VIDEOS, "Mall-first-800", "Mall-test")


def counts_and_truth(counter, data, name):
    """Whole frames, counted with no options."""
    if name in VIDEOS:
        video, boxes = VIDEOS[name]
        counts = [result.count for result in counter.stream(data / video)]
        frames = np.loadtxt(data / boxes, delimiter=",", usecols=0).astype(int) - 1
        return np.array(counts), np.bincount(frames, minlength=len(counts))
    part = (MALL_TRAINING_FRAMES, None) if name == "Mall-test" else (0, MALL_TRAINING_FRAMES)
    results = islice(counter.stream(data / "mall" / "frames"), *part)
    truth = read_matlab(data / "mall" / "mall_gt.mat", "count")[slice(*part)]
    return np.array([result.count for result in results]), truth.astype(int)


def main(*, model: Path | None = None, only: tuple[str, ...] = NAMES):
    if "MOPN_DATA" not in os.environ:
        raise SystemExit("Set MOPN_DATA to the folder that holds mall, pets2009 and tud.")
    counter = mopn.Counter(model)
    print("| Footage | Frames | Mean count | MAE | Relative error | Bias | Correlation | Jitter |")
    print("|---|---|---|---|---|---|---|---|")
    for name in only:
        counts, truth = counts_and_truth(counter, Path(os.environ["MOPN_DATA"]), name)
        errors = counts - truth
        mae = np.abs(errors).mean()
        print(
            f"| {name} | {len(truth)} | {truth.mean():.1f} | {mae:.2f} | {mae / truth.mean():.0%} "
            f"| {errors.mean():+.2f} | {np.corrcoef(counts, truth)[0, 1]:.2f} "
            f"| {np.abs(np.diff(errors)).mean():.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    cyclopts.run(main)
