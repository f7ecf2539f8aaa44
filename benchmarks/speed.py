"""Time `mopn count` beside CSRNet, from file to CSV, on the same frames and cores.

python benchmarks/speed.py [VIDEO]

Each side is a process of its own, and they take turns. A side's rate is measured between its first
and last rows, so neither is charged for starting up. It needs Linux, for peak memory.
"""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cyclopts

from mopn.rendered.clip import write_clip
from mopn.rendered.plaza import DEMO_SEED, Plaza
from mopn.video.source import open_source
from mopn.video.writer import VideoWriter

SIZE, RATE, FRAMES = (640, 480), 25, 400
CSRNET_FRAMES = 6  # each takes seconds, and each takes the same


class Timing(NamedTuple):
    fps: float
    first_row: float
    megabytes: float


def peak_megabytes(process):
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def time_rows(command, most):
    began, arrivals, megabytes = time.perf_counter(), [], 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in islice(process.stdout, 1, most + 1):
            arrivals.append(time.perf_counter() - began)
            megabytes = max(megabytes, peak_megabytes(process))
        process.kill()
        if len(arrivals) < 2:
            raise SystemExit(f"Under two frames were counted.\n{process.stderr.read().decode()}")
    return Timing((len(arrivals) - 1) / (arrivals[-1] - arrivals[0]), arrivals[0], megabytes)


def make_clip(video, path):
    if video is None:
        write_clip(Plaza(DEMO_SEED, SIZE), path, FRAMES, RATE)
        return
    with closing(VideoWriter(path, SIZE, RATE)) as writer:
        for frame in islice(open_source(video), FRAMES):
            writer.write(frame.picture(SIZE), frame.index / RATE)


def main(video: Path | None = None, /, *, rounds: int = 3):
    """VIDEO is scaled to 640x480 first. Without it, a rendered clip is used."""
    with tempfile.TemporaryDirectory() as folder:
        make_clip(video, clip := Path(folder, "clip.mp4"))
        sides = {
            "mopn": (["-m", "mopn", "count"], FRAMES),
            "CSRNet, PyTorch fp32": ([Path(__file__).with_name("csrnet_count.py")], CSRNET_FRAMES),
        }
        runs = [
            [time_rows([sys.executable, *program, clip], most) for program, most in sides.values()]
            for _ in range(rounds)
        ]
    print("| | Frames a second (range) | First row | Peak memory |\n|---|---|---|---|")
    rates = []
    for name, timings in zip(sides, zip(*runs, strict=True), strict=True):
        fps, first_row, megabytes = zip(*timings, strict=True)
        rates.append(median(fps))
        print(
            f"| {name} | {median(fps):.3g} ({min(fps):.3g} to {max(fps):.3g}) "
            f"| {median(first_row):.1f} s | {max(megabytes):.0f} MB |"
        )
    print(f"\nmopn counts {rates[0] / rates[1]:.0f} times as many frames a second.")


if __name__ == "__main__":
    cyclopts.run(main)
