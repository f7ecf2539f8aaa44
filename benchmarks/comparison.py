"""mopn beside its peers, and beside what this machine allows, at 640x480."""

import time
from pathlib import Path
from statistics import median

import av
import numpy as np
from timing import MOPN, print_head, print_row, remade, timed

import mopn
from mopn.model.file import ModelFile

SIZE = (640, 480)
FRAMES = 400
SLOW_FRAMES = 5  # every frame costs a peer the same
YOLO_FRAMES = 200
PEERS = Path(__file__).with_name("peers")


def _sides(clip, python, folder):
    lwcc, yolo = (python, PEERS / "lwcc_count.py"), (python, PEERS / "yolo_count.py")
    timed(*yolo, "export", folder)
    return {
        "mopn": ((*MOPN, "count", clip), None),
        "mopn `--every-frame`": ((*MOPN, "count", clip, "--every-frame"), None),
        "YOLO11n, its OpenVINO graph alone": ((*yolo, "bare", folder, clip), YOLO_FRAMES),
        "YOLO11n, Ultralytics with OpenVINO": ((*yolo, "ultralytics", folder, clip), YOLO_FRAMES),
        "DM-Count, `lwcc`": ((*lwcc, "DM-Count", clip), SLOW_FRAMES),
        "CSRNet, `lwcc`": ((*lwcc, "CSRNet", clip), SLOW_FRAMES),
    }


def _print_peers(sides, rounds):
    runs = [
        [timed(*command, most_rows=most) for command, most in sides.values()] for _ in range(rounds)
    ]
    print_head(
        "Counter",
        "Frames a second (range)",
        "mopn's speed over its speed",
        "Time to the first row",
        "Peak memory",
    )
    ours = median(run[0].fps for run in runs)
    for name, timings in zip(sides, zip(*runs, strict=True), strict=True):
        _, megabytes, first_row, fps = zip(*timings, strict=True)
        print_row(
            name,
            f"{median(fps):.3g} ({min(fps):.3g} to {max(fps):.3g})",
            f"{ours / median(fps):.1f}x",
            f"{median(first_row):.1f} s",
            f"{max(megabytes):,.0f} MB",
        )


def _operations(working_size):
    """Of the convolutions in one key frame."""
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from mopn.nn.builders import restore

    network = restore(ModelFile.read()).eval()
    with torch.no_grad():
        pictures = torch.zeros(1, *working_size[::-1], 3, dtype=torch.uint8)
        state = network.decode(network.extractor(pictures)).state
        motion = [torch.zeros(1, 3, *level.shape[2:]) for level in state]
        with FlopCounterMode(display=False) as counter:
            network.decode(network.extractor(pictures), state, motion)
    return counter.get_total_flops()


def _matrix_rate(side=2048):
    matrix, seconds = np.ones((side, side), np.float32), []
    for _ in range(8):
        began = time.perf_counter()
        matrix @ matrix
        seconds.append(time.perf_counter() - began)
    return 2 * side**3 / min(seconds)


def _print_limits(clip):
    began = time.perf_counter()
    with av.open(clip) as container:
        container.streams.video[0].thread_type = "AUTO"
        frames = sum(1 for _ in container.decode(video=0))
    decoding = frames / (time.perf_counter() - began)
    keys = [result.working_size for result in mopn.Counter().stream(clip) if result.is_key]
    operations, rate = _operations(keys[-1]), _matrix_rate()
    print(
        f"\nDecoding alone gives {decoding:,.0f} frames a second. A key frame at {keys[-1]} is "
        f"{operations / 1e9:.2f} GFLOP, and matrices multiply at {rate / 1e9:.0f} GFLOP/s, which "
        f"allows {rate / operations:.0f} a second. {len(keys) / frames:.0%} of the frames are key "
        f"frames, so the limit is {rate / operations * frames / len(keys):.0f}."
    )


def compare(video, python, folder, rounds):
    clip = remade(video, folder / "compared.mp4", SIZE, FRAMES)
    _print_peers(_sides(clip, python, folder), rounds)
    _print_limits(clip)
